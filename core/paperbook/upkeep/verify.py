"""Checking every stored file against its checksum."""

import asyncio
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from paperbook.db.connection import Pool
from paperbook.db.tables import files
from paperbook.errors import StoreError
from paperbook.storage.store import Area, Store, sha256_of

_REMEDIES = {
    Area.ORIGINALS: "Put the file back from a backup, or remove it and ingest the same PDF again.",
    Area.WORKING: "Remove it, and ingest the same PDF again.",
    Area.MEMBERS: "Put the file back from a backup, or recut the bundle with the same starts.",
    Area.DERIVED: "Remove it, and ingest the same PDF again.",
}


class Fault(NamedTuple):
    """A stored file that is "missing", "damaged" or "unreadable", with advice on how to fix it."""

    key: str
    fault: str
    remedy: str


async def verify(pool: Pool, store: Store) -> tuple[int, list[Fault]]:
    """Check every file that a row refers to. Returns how many there are, and the faults found."""
    async with pool.connection() as conn:
        keys = await files.referenced_keys(conn)
    faults = []
    for key in sorted(keys):
        if fault := await _fault_of(store, key):
            area, bundle_id, _ = key.split("/")
            async with pool.connection() as conn:
                # Skip it if it was deleted or superseded during the check.
                if key in await files.referenced_keys(conn, UUID(bundle_id)):
                    faults.append(Fault(key, fault, _REMEDIES[Area(area)]))
    return len(keys), faults


async def _fault_of(store: Store, key: str) -> str | None:
    try:
        async with store.local(key) as path:
            return await check_file(key, path)
    except StoreError:
        if await store.has(key):
            raise
        return "missing"


async def check_file(key: str, path: Path) -> str | None:
    """Return "damaged" or "unreadable", or None if the file matches the checksum in its key."""
    try:
        return None if await asyncio.to_thread(sha256_of, path) == files.checksum(key) else "damaged"
    except OSError:
        return "unreadable"
