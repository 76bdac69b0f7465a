"""Finding which stored files the database refers to, and whether files may be deleted now."""

from uuid import UUID

from paperbook.db.connection import Connection, fetch_all, fetch_one

BACKUP_LOCK = 0x7061_7065_7262_6B04
"""No file is removed while a backup holds this advisory lock."""

# The last SELECT covers the member files of a carve that has been delivered but not yet applied.
_REFERENCED_KEYS = """
SELECT unnest(original_keys || working_key) AS key FROM bundles WHERE {0}
UNION SELECT file_key FROM members WHERE {1}
UNION SELECT file_key FROM derived_documents WHERE {1} AND (retired_at IS NULL OR NOT rebuildable)
UNION SELECT jsonb_path_query(body, '$.result.members[*].file_key') #>> '{{}}' FROM drops
      WHERE {1} AND step = 'carve' AND NOT settled
"""


async def referenced_keys(conn: Connection, bundle_id: UUID | None = None) -> set[str]:
    """Return the keys of the stored files that rows refer to, for one bundle or, by default, for all."""
    conditions = ("id = %(id)s", "bundle_id = %(id)s") if bundle_id else ("true", "true")
    query = _REFERENCED_KEYS.format(*conditions)
    # A database is backed up before it is upgraded, when it may not have this table yet.
    if (await fetch_one(conn, "SELECT to_regclass('kept_files') AS found")).found:
        query += f"UNION SELECT file_key FROM kept_files WHERE {conditions[1]}"
    return {row.key for row in await fetch_all(conn, query, {"id": bundle_id})}


def checksum(key: str) -> str:
    """Return a stored file's checksum, which is the last part of its key."""
    return key.rpartition("/")[2]


async def may_remove(conn: Connection) -> bool:
    """Return False if a backup is running. Otherwise block backups until the transaction ends, and return True."""
    return bool((await fetch_one(conn, "SELECT pg_try_advisory_xact_lock_shared(%s) AS free", [BACKUP_LOCK])).free)
