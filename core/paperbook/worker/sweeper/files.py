"""Collecting superseded renders, and files that no row names."""

import logging
from uuid import UUID, uuid5

from paperbook.db.connection import Connection, Pool, fetch_one
from paperbook.db.tables import bundles, files, matters
from paperbook.storage.store import Area, Store

log = logging.getLogger(__name__)

GRACE = 3600.0
"""Seconds for a download in flight to end, and for a file that was just put to get its row."""

# A carve's files are named by no row until it settles. A render counts as superseded from when the next was filed.
_BUSY = """
SELECT EXISTS (SELECT FROM bundles WHERE id = %(id)s AND carve_run_id IS NOT NULL) OR EXISTS (
    SELECT FROM derived_documents
    WHERE bundle_id = %(id)s AND greatest(filed_at, retired_at) > now() - %(grace)s * interval '1 second') AS busy
"""


async def collect(pool: Pool, store: Store) -> None:
    await store.clear_scratch()
    async for bundle_id, keys in store.bundles():
        async with pool.connection() as conn:
            if not await _unnamed(conn, bundle_id, keys):  # Most bundles need no lock.
                continue
            async with conn.transaction():
                if not await files.may_remove(conn):
                    return
                await bundles.lock(conn, bundle_id)
                unnamed = await _unnamed(conn, bundle_id, keys)
                retired = "DELETE FROM derived_documents WHERE bundle_id = %s AND file_key = ANY(%s)"
                await conn.execute(retired, [bundle_id, unnamed])
                removed = [key for key in unnamed if await store.discard(key, older_than=GRACE)]
        if removed:
            log.info("collected %s files of bundle %s", len(removed), bundle_id)


async def _unnamed(conn: Connection, bundle_id: UUID, keys: list[str]) -> list[str]:
    named = await files.named(conn, bundle_id)
    if not set(keys) - named or (await fetch_one(conn, _BUSY, {"id": bundle_id, "grace": GRACE})).busy:
        return []
    if not named:
        # An intake that died before its commit; or another database's bundle, if this store was ever shared.
        digests = [files.checksum(key) for key in keys if key.startswith(Area.ORIGINALS)]
        if not any(uuid5(m.id, digest) == bundle_id for m in await matters.all_of_them(conn) for digest in digests):
            return []
    return [key for key in keys if key not in named]
