"""The URLs to which an isolated clerk puts its drops. Each names one run, step and member, and runs out."""

import hmac
import time
from typing import Self

from paperbook.db.connection import Connection, fetch_one
from paperbook.errors import PaperbookError

ROOT = "/api/v1/clerks"


class Signer:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    @classmethod
    async def load(cls, conn: Connection) -> Self:
        row = await fetch_one(conn, "SELECT secret FROM signing_key WHERE length(secret) >= 32")
        if row is None:
            raise PaperbookError(
                "the URLs for isolated clerks cannot be signed, because the table signing_key has no key"
            )
        return cls(bytes(row.secret))

    def url(self, key: str, seconds: float) -> str:
        """From the server's root."""
        expires = str(round(time.time() + seconds))
        return f"{ROOT}/{key}?expires={expires}&signature={self._signature(key, expires)}"

    def fault(self, key: str, expires: str, signature: str) -> str | None:
        if not hmac.compare_digest(signature.encode(), self._signature(key, expires).encode()):
            return "The signature is wrong."
        return "The URL has expired." if int(expires) < time.time() else None

    def _signature(self, key: str, expires: str) -> str:
        return hmac.new(self._secret, f"PUT\n{key}\n{expires}".encode(), "sha256").hexdigest()
