"""Signed URLs to which an isolated clerk uploads its drops. Each is for one run, step and member, and expires."""

import hmac
import time
from typing import Self

from paperbook.db.connection import Connection, fetch_one
from paperbook.errors import PaperbookError

ROOT = "/api/v1/clerks"
"""The path prefix of all routes for isolated clerks."""


class Signer:
    """Signs and verifies drop URLs with an HMAC."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    @classmethod
    async def load(cls, conn: Connection) -> Self:
        """Return a signer that uses the install's key, from the `signing_key` table."""
        row = await fetch_one(conn, "SELECT secret FROM signing_key WHERE length(secret) >= 32")
        if row is None:
            raise PaperbookError(
                "the URLs for isolated clerks cannot be signed, because the table signing_key has no key"
            )
        return cls(bytes(row.secret))

    def url(self, key: str, seconds: float) -> str:
        """Return a signed URL for a drop's key, relative to the server's root and valid for `seconds`."""
        expires = str(round(time.time() + seconds))
        return f"{ROOT}/{key}?expires={expires}&signature={self._signature(key, expires)}"

    def fault(self, key: str, expires: str, signature: str) -> str | None:
        """Return why a signed URL is invalid, or None if it is valid."""
        if not hmac.compare_digest(signature.encode(), self._signature(key, expires).encode()):
            return "The signature is wrong."
        return "The URL has expired." if int(expires) < time.time() else None

    def _signature(self, key: str, expires: str) -> str:
        return hmac.new(self._secret, f"PUT\n{key}\n{expires}".encode(), "sha256").hexdigest()
