"""The `kept_files` table: files that plugins have made from bundles."""

from collections.abc import Collection, Sequence
from uuid import UUID

from paperbook.db.connection import Connection, fetch_all, fetch_one
from paperbook.errors import NotFoundError


async def insert(conn: Connection, sources: Sequence[UUID], key: str) -> UUID:
    """Record a stored file, and return its id. Raises `NotFoundError` if one of its sources has been deleted."""
    row = await fetch_one(
        conn,
        """WITH source AS (SELECT id, firm_id FROM bundles WHERE id = ANY(%(sources)s) FOR KEY SHARE)
           INSERT INTO kept_files (firm_id, bundle_id, sources, file_key)
           SELECT firm_id, id, %(sources)s, %(key)s FROM source
           WHERE id = %(first)s AND (SELECT count(*) FROM source) = %(count)s RETURNING id""",
        {"sources": list(sources), "first": sources[0], "count": len(set(sources)), "key": key},
    )
    if row is None:
        raise NotFoundError("A bundle that the file was made from has been deleted.")
    kept: UUID = row.id
    return kept


async def key_of(conn: Connection, file_id: UUID, matter_ids: list[UUID] | None) -> str | None:
    """Return a file's key in the store. Unless `matter_ids` is None, all its sources must be in those matters."""
    query = """SELECT file_key FROM kept_files WHERE id = %s AND NOT EXISTS (
                   SELECT FROM bundles WHERE id = ANY(sources) AND matter_id <> ALL(%s::uuid[]))"""
    return row.file_key if (row := await fetch_one(conn, query, [file_id, matter_ids])) else None


async def delete(conn: Connection, file_ids: Collection[UUID]) -> None:
    """Delete these files' rows, except where a source is under a legal hold. The sweeper then collects the files."""
    query = """DELETE FROM kept_files WHERE id = ANY(%s) AND NOT EXISTS (
                   SELECT FROM bundles b JOIN matters m ON m.id = b.matter_id
                   WHERE b.id = ANY(sources) AND (b.legal_hold OR m.legal_hold))"""
    await conn.execute(query, [list(file_ids)])


async def delete_made_from(conn: Connection, bundle_id: UUID) -> list[str]:
    """Delete the rows of the files that were made from a bundle, and return their keys."""
    query = "DELETE FROM kept_files WHERE sources @> ARRAY[%s]::uuid[] RETURNING file_key"
    return [row.file_key for row in await fetch_all(conn, query, [bundle_id])]
