"""Proving, before anything is claimed, that a clerk would have what it needs."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from paperbook.accounts.signed_urls import Signer
from paperbook.chain.link import Link
from paperbook.db.connection import Pool
from paperbook.domain.envelope import Skip
from paperbook.errors import PaperbookError, StoreError
from paperbook.storage.store import Store

GOOD_FOR = 10.0
STORE_DEADLINE = 10.0


class Hold(NamedTuple):
    skip: Skip
    reason: str


@dataclass(frozen=True)
class PreflightResult:
    legs: Sequence[Link]
    store: Hold | None
    """Or, for isolated clerks, the signing of their URLs."""

    def hold(self, local_only: bool) -> Hold | None:
        """None where a matter's clerks can start."""
        lacks = {link.leg.alias: link.lacks(local_only) for link in self.legs}
        if lacks and all(lacks.values()):
            causes = "; ".join(f"{alias}: {lack}" for alias, lack in lacks.items())
            return Hold(Skip.NO_READER, f"no leg of the chain can be used ({causes})")
        return self.store


class Preflight:
    def __init__(self, store: Store, chain: Sequence[Link], signing: Pool | None = None) -> None:
        """With `signing`, the clerks are isolated: their legs and keys are their own concern."""
        self._store = store
        self._chain = () if signing else chain
        self._signing = signing
        self._good_until = 0.0
        self._proving = asyncio.Lock()

    async def check(self) -> PreflightResult:
        """Only a write that succeeded is cached, so a mend is noticed at once."""
        async with self._proving:
            hold = None
            if (
                time.monotonic() >= self._good_until
                and (hold := await self._no_store() or await self._no_signing()) is None
            ):
                self._good_until = time.monotonic() + GOOD_FOR
            return PreflightResult(self._chain, hold)

    async def _no_signing(self) -> Hold | None:
        if self._signing is None:
            return None
        try:
            async with self._signing.connection() as conn:
                signer = await Signer.load(conn)
        except PaperbookError as error:
            return Hold(Skip.CANNOT_SIGN, str(error))
        fault = signer.fault("probe", **dict(parse_qsl(urlsplit(signer.url("probe", 60)).query)))
        return Hold(Skip.CANNOT_SIGN, f"a signed URL would be rejected: {fault}") if fault else None

    async def _no_store(self) -> Hold | None:
        try:
            async with asyncio.timeout(STORE_DEADLINE):
                await self._store.check_writable()
        except StoreError as error:
            return Hold(Skip.STORE_UNWRITABLE, str(error))
        except TimeoutError:
            return Hold(Skip.STORE_UNWRITABLE, f"the store took no write within {STORE_DEADLINE:g} s")
        return None
