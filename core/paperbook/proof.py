"""Proving, before anything is claimed, that a clerk would have what it needs."""

import asyncio
import time
from collections.abc import Mapping
from typing import NamedTuple

from paperbook.errors import StoreError
from paperbook.model.envelope import Skip
from paperbook.model.reader import Reader
from paperbook.storage.store import Store

GOOD_FOR = 10.0
STORE_DEADLINE = 10.0


class Hold(NamedTuple):
    skip: Skip
    reason: str


class Proof:
    def __init__(self, store: Store, readers: Mapping[str, Reader]) -> None:
        self._store = store
        self._readers = readers
        self._good_until = 0.0
        self._proving = asyncio.Lock()

    async def hold(self) -> Hold | None:
        """None where clerks can start. Only that answer is cached, so a mend is noticed at once."""
        async with self._proving:
            if time.monotonic() < self._good_until:
                return None
            hold = self._no_reader() or await self._no_store()
            if hold is None:
                self._good_until = time.monotonic() + GOOD_FOR
            return hold

    def _no_reader(self) -> Hold | None:
        lacks = {alias: reader.lacks() for alias, reader in self._readers.items()}
        if all(lacks.values()):
            causes = "; ".join(f"{alias}: {lack}" for alias, lack in lacks.items())
            return Hold(Skip.NO_READER, f"no leg of the chain can be used ({causes})")
        return None

    async def _no_store(self) -> Hold | None:
        try:
            async with asyncio.timeout(STORE_DEADLINE):
                await self._store.prove_writable()
        except StoreError as error:
            return Hold(Skip.STORE_UNWRITABLE, str(error))
        except TimeoutError:
            return Hold(Skip.STORE_UNWRITABLE, f"the store took no write within {STORE_DEADLINE:g} s")
        return None
