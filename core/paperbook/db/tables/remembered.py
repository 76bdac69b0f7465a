"""The `remembered` table: what plugins have worked out from finished bundles."""

from uuid import UUID

from paperbook.db.connection import Connection, fetch_one


async def look_up(conn: Connection, bundle_id: UUID, name: str, inputs: str) -> tuple[str, str | None]:
    """Return the fingerprint of `inputs` with the bundle's current runs, and the result that was stored under it."""
    row = await fetch_one(
        conn,
        """SELECT now.fingerprint, result FROM (
               SELECT md5(%(inputs)s || coalesce(string_agg(run_id::text, '' ORDER BY run_id), '')) AS fingerprint
               FROM claims WHERE bundle_id = %(id)s) now
           LEFT JOIN remembered r ON (bundle_id, name, r.fingerprint) = (%(id)s, %(name)s, now.fingerprint)""",
        {"id": bundle_id, "name": name, "inputs": inputs},
    )
    return row.fingerprint, row.result


async def store(conn: Connection, bundle_id: UUID, name: str, fingerprint: str, result: str) -> None:
    """Store a result in place of any earlier one of that name."""
    await conn.execute(
        """INSERT INTO remembered SELECT firm_id, id, %s, %s, %s FROM bundles WHERE id = %s FOR KEY SHARE
           ON CONFLICT (bundle_id, name) DO UPDATE SET fingerprint = excluded.fingerprint, result = excluded.result""",
        [name, fingerprint, result, bundle_id],
    )
