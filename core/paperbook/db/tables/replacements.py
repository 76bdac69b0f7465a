"""The `replacements` table: which bundle is a new version of which, and where the old one's pages went."""

from collections.abc import Sequence
from uuid import UUID

from psycopg.types.json import Jsonb

from paperbook.db.connection import Connection, fetch_all, fetch_one
from paperbook.domain.versions import PageMatch
from paperbook.errors import ConflictError, InputError, NotFoundError

IS_REPLACED = "EXISTS (SELECT FROM replacements WHERE old_id = {} AND in_force)"
"""The condition that a bundle has been replaced. Format it with the expression for the bundle's id."""

_OLD = """
WITH RECURSIVE earlier (id) AS (
    SELECT %(old)s::uuid UNION SELECT old_id FROM replacements JOIN earlier ON bundle_id = id)
SELECT b.name, b.generation, %(new)s IN (TABLE earlier) AS circular,
       (SELECT n.name FROM replacements r JOIN bundles n ON n.id = r.bundle_id
        WHERE r.old_id = b.id AND n.id <> %(new)s AND n.state NOT IN ('failed', 'reverted')) AS replaced_by,
       (SELECT o.name FROM replacements r JOIN bundles o ON o.id = r.old_id
        WHERE r.bundle_id = %(new)s AND o.id <> b.id) AS replaces_already
FROM bundles b WHERE b.id = %(old)s AND b.matter_id = %(matter)s
"""


async def check(conn: Connection, matter_id: UUID, bundle_id: UUID, old_id: UUID) -> None:
    """Raise `InputError` unless a bundle of this matter, which need not exist yet, may replace `old_id`."""
    old = await fetch_one(conn, _OLD, {"old": old_id, "new": bundle_id, "matter": matter_id})
    if old is None:
        raise NotFoundError("the bundle to replace is not in this matter")
    if bundle_id == old_id:
        raise InputError(f"it is the same file as “{old.name}”, which it was to replace")
    if old.circular:
        raise ConflictError(f"it is an earlier version of “{old.name}”, so it cannot replace that")
    if old.replaced_by:
        raise ConflictError(f"“{old.name}” is already replaced by “{old.replaced_by}”. Replace that one instead")
    if old.replaces_already:
        raise ConflictError(f"it is already here, and replaces “{old.replaces_already}”")
    if old.generation is None:
        raise ConflictError(f"“{old.name}” is not split into documents, so there is nothing to carry over from it")


async def add(conn: Connection, matter_id: UUID, bundle_id: UUID, old_id: UUID) -> bool:
    """Record that a bundle is to replace another, in place of any that failed to. Returns False if it did already."""
    # Otherwise two uploads at once could each pass the check.
    await conn.execute("SELECT FROM matters WHERE id = %s FOR NO KEY UPDATE", [matter_id])
    await check(conn, matter_id, bundle_id, old_id)
    await conn.execute("DELETE FROM replacements WHERE old_id = %s AND bundle_id <> %s", [old_id, bundle_id])
    query = "INSERT INTO replacements SELECT firm_id, id, %s FROM bundles WHERE id = %s ON CONFLICT DO NOTHING"
    return (await conn.execute(query, [old_id, bundle_id])).rowcount > 0


async def remove(conn: Connection, bundle_id: UUID) -> UUID | None:
    """Forget that a bundle replaces another, and return that one's id."""
    row = await fetch_one(conn, "DELETE FROM replacements WHERE bundle_id = %s RETURNING old_id", [bundle_id])
    return row.old_id if row else None


async def pass_over(conn: Connection, bundle_id: UUID) -> UUID | None:
    """Take a bundle out of its series of versions, so that the next replaces the one before. Returns that one's id."""
    if old_id := await remove(conn, bundle_id):
        query = "UPDATE replacements SET old_id = %s, matches = '[]' WHERE old_id = %s"
        await conn.execute(query, [old_id, bundle_id])
    return old_id


async def set_matches(conn: Connection, bundle_id: UUID, found: Sequence[PageMatch], left: Sequence[str]) -> None:
    """Store where the old version's pages are, and a sentence on each thing that could not be carried over."""
    query = "UPDATE replacements SET matches = %s, not_carried_over = %s WHERE bundle_id = %s"
    await conn.execute(query, [Jsonb(list(found)), list(left), bundle_id])


async def matches(conn: Connection, bundle_id: UUID) -> list[PageMatch]:
    """Return the pages that a bundle has in common with the one that it replaces."""
    rows = await fetch_all(conn, "SELECT matches FROM replacements WHERE bundle_id = %s", [bundle_id])
    return [PageMatch(*match) for row in rows for match in row.matches or ()]


async def set_in_force(conn: Connection, bundle_id: UUID, in_force: bool) -> UUID | None:
    """Mark the bundle that this one replaces as replaced, or as current again. Returns its id if that is a change."""
    query = """UPDATE replacements SET in_force = %(on)s
               WHERE bundle_id = %(id)s AND in_force <> %(on)s AND matches IS NOT NULL RETURNING old_id"""
    row = await fetch_one(conn, query, {"on": in_force, "id": bundle_id})
    return row.old_id if row else None
