"""Which stored files the rows name. A key ends in its file's checksum."""

from uuid import UUID

from paperbook.db.connection import Connection, fetch_all, fetch_one

BACKUP_LOCK = 0x7061_7065_7262_6B04
"""No file is removed while a backup holds this advisory lock."""

# The last is a carve that has been delivered, and that no pass has yet made members of.
_NAMED = """
SELECT unnest(original_keys || working_key) AS key FROM bundles WHERE {0}
UNION SELECT file_key FROM members WHERE {1}
UNION SELECT file_key FROM derived_documents WHERE {1} AND (retired_at IS NULL OR NOT rebuildable)
UNION SELECT jsonb_path_query(body, '$.result.members[*].file_key') #>> '{{}}' FROM drops
      WHERE {1} AND step = 'carve' AND NOT settled
"""


async def named(conn: Connection, bundle_id: UUID | None = None) -> set[str]:
    """For one bundle, or else for all."""
    query = _NAMED.format("id = %(id)s", "bundle_id = %(id)s") if bundle_id else _NAMED.format("true", "true")
    return {row.key for row in await fetch_all(conn, query, {"id": bundle_id})}


def checksum(key: str) -> str:
    return key.rpartition("/")[2]


async def may_remove(conn: Connection) -> bool:
    """If so, no backup starts until the caller's transaction ends."""
    return bool((await fetch_one(conn, "SELECT pg_try_advisory_xact_lock_shared(%s) AS free", [BACKUP_LOCK])).free)
