"""Proving, before anything is claimed, that a clerk would have what it needs."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from paperbook.config import Leg
from paperbook.errors import StoreError
from paperbook.model.envelope import Skip
from paperbook.model.reader import Reader
from paperbook.storage.store import Store

GOOD_FOR = 10.0
STORE_DEADLINE = 10.0


class Link(NamedTuple):
    """A leg of the chain, with its reader."""

    leg: Leg
    reader: Reader

    def lacks(self, local_only: bool) -> str | None:
        return (
            "it is external, and the matter is local-only"
            if local_only and self.leg.is_external
            else self.reader.lacks()
        )


class Hold(NamedTuple):
    skip: Skip
    reason: str


@dataclass(frozen=True)
class Proved:
    legs: Sequence[Link]
    store: Hold | None

    def hold(self, local_only: bool) -> Hold | None:
        """None where a matter's clerks can start."""
        lacks = {link.leg.alias: link.lacks(local_only) for link in self.legs}
        if all(lacks.values()):
            causes = "; ".join(f"{alias}: {lack}" for alias, lack in lacks.items())
            return Hold(Skip.NO_READER, f"no leg of the chain can be used ({causes})")
        return self.store


class Proof:
    def __init__(self, store: Store, chain: Sequence[Link]) -> None:
        self._store = store
        self._chain = chain
        self._good_until = 0.0
        self._proving = asyncio.Lock()

    async def check(self) -> Proved:
        """Only a write that succeeded is cached, so a mend is noticed at once."""
        async with self._proving:
            hold = None
            if time.monotonic() >= self._good_until and (hold := await self._no_store()) is None:
                self._good_until = time.monotonic() + GOOD_FOR
            return Proved(self._chain, hold)

    async def _no_store(self) -> Hold | None:
        try:
            async with asyncio.timeout(STORE_DEADLINE):
                await self._store.prove_writable()
        except StoreError as error:
            return Hold(Skip.STORE_UNWRITABLE, str(error))
        except TimeoutError:
            return Hold(Skip.STORE_UNWRITABLE, f"the store took no write within {STORE_DEADLINE:g} s")
        return None
