"""Collecting superseded renders, and files that no row names."""

import logging
from uuid import UUID, uuid5

from paperbook.db.connection import Connection, every, one
from paperbook.services import Services
from paperbook.storage.store import Area
from paperbook.tables import bundles, matters

log = logging.getLogger(__name__)

GRACE = 3600.0
"""Seconds for a download in flight to end, and for a file that was just put to get its row."""
SCRATCH_GRACE = 86_400.0
BACKUP_LOCK = 0x7061_7065_7262_6B04
"""Nothing is collected while anyone holds this advisory lock exclusively."""

_NAMED = """
SELECT unnest(original_keys || working_key) AS key FROM bundles WHERE id = %(id)s
UNION SELECT file_key FROM members WHERE bundle_id = %(id)s
UNION SELECT file_key FROM derived_documents WHERE bundle_id = %(id)s AND (retired_at IS NULL OR NOT rebuildable)
"""
# A carve's files are named by no row until it settles. A render counts as superseded from when the next was filed.
_BUSY = """
SELECT EXISTS (SELECT FROM bundles WHERE id = %(id)s AND carve_run_id IS NOT NULL) OR EXISTS (
    SELECT FROM derived_documents
    WHERE bundle_id = %(id)s AND greatest(filed_at, retired_at) > now() - %(grace)s * interval '1 second') AS busy
"""


async def collect(services: Services) -> None:
    await services.store.clear_scratch(SCRATCH_GRACE)
    async for bundle_id, keys in services.store.bundles():
        async with services.pool.connection() as conn:
            if not await _unnamed(conn, bundle_id, keys):  # Most bundles need no lock.
                continue
            async with conn.transaction():
                if not (await one(conn, "SELECT pg_try_advisory_xact_lock_shared(%s) AS free", [BACKUP_LOCK])).free:
                    return
                await bundles.lock(conn, bundle_id)
                unnamed = await _unnamed(conn, bundle_id, keys)
                retired = "DELETE FROM derived_documents WHERE bundle_id = %s AND file_key = ANY(%s)"
                await conn.execute(retired, [bundle_id, unnamed])
                removed = [key for key in unnamed if await services.store.discard(key, older_than=GRACE)]
        if removed:
            log.info("collected %s files of bundle %s", len(removed), bundle_id)


async def _unnamed(conn: Connection, bundle_id: UUID, keys: list[str]) -> list[str]:
    named = {row.key for row in await every(conn, _NAMED, {"id": bundle_id})}
    if not set(keys) - named or (await one(conn, _BUSY, {"id": bundle_id, "grace": GRACE})).busy:
        return []
    if not named:
        # An intake that died before its commit; or another database's bundle, if this store was ever shared.
        digests = [key.rpartition("/")[2] for key in keys if key.startswith(Area.ORIGINALS)]
        if not any(uuid5(m.id, digest) == bundle_id for m in await matters.all_of_them(conn) for digest in digests):
            return []
    return [key for key in keys if key not in named]
