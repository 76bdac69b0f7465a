"""The `firms` and `matters` tables."""

from typing import NamedTuple
from uuid import UUID

from paperbook.db.connection import Connection, fetch_all, fetch_one
from paperbook.db.tables import audit, bundles
from paperbook.domain.text import one_line
from paperbook.errors import ConflictError, InputError, NotFoundError, suggest

MAX_NAME_LENGTH = 200


class Matter(NamedTuple):
    """A row of `matters`. A `local_only` matter's text is never sent to an external leg."""

    id: UUID
    name: str
    local_only: bool
    firm_id: UUID
    legal_hold: bool


async def firms(conn: Connection) -> dict[str, UUID]:
    """Return every firm's id by its name, oldest first."""
    return dict(await fetch_all(conn, "SELECT name, id FROM firms ORDER BY created_at"))


async def firm(conn: Connection, name: str | None = None) -> UUID:
    """Return the id of the named firm or, with no name, of the oldest. Raises `NotFoundError`."""
    known = await firms(conn)
    if found := next(iter(known.values())) if name is None else known.get(one_line(name)):
        return found
    raise NotFoundError(f"There is no firm {name!r}. {suggest(name or '', list(known))} --new-firm makes one.")


async def create_firm(conn: Connection, name: str) -> None:
    """Create a firm. Raises `ConflictError` if the name is taken."""
    if not (
        await conn.execute("INSERT INTO firms (name) VALUES (%s) ON CONFLICT DO NOTHING", [_valid_name(name)])
    ).rowcount:
        raise ConflictError(f"There is a firm {name!r} already.")


async def list_all(conn: Connection) -> list[Matter]:
    """Return every matter of every firm, oldest first."""
    query = "SELECT id, name, local_only, firm_id, legal_hold FROM matters ORDER BY created_at"
    return [Matter(*row) for row in await fetch_all(conn, query)]


async def by_ids(conn: Connection, matter_ids: list[UUID]) -> list[Matter]:
    """Return the matters that have these ids, sorted by name."""
    query = "SELECT id, name, local_only, firm_id, legal_hold FROM matters WHERE id = ANY(%s) ORDER BY lower(name)"
    return [Matter(*row) for row in await fetch_all(conn, query, [matter_ids])]


async def most_recent(conn: Connection, matter_ids: list[UUID], count: int) -> list[UUID]:
    """Return the ids of those of these matters that were last made, or last given a bundle."""
    query = """SELECT id FROM matters m WHERE id = ANY(%s)
               ORDER BY greatest(created_at, (SELECT max(created_at) FROM bundles WHERE matter_id = m.id)) DESC, id
               LIMIT %s"""
    return [row.id for row in await fetch_all(conn, query, [matter_ids, count])]


async def any_local_only(conn: Connection, ids: list[UUID] | None) -> bool:
    """Return whether any of these matters, or the matters of these bundles, is local-only. None means all matters.

    It is also true if one no longer exists, since what it was cannot be known.
    """
    query = """SELECT coalesce(bool_or(coalesce(m.local_only, true)), false) AS local_only
               FROM unnest(coalesce(%s::uuid[], ARRAY(SELECT id FROM matters))) given
               LEFT JOIN bundles b ON b.id = given LEFT JOIN matters m ON m.id = coalesce(b.matter_id, given)"""
    return bool((await fetch_one(conn, query, [ids])).local_only)


async def find(conn: Connection, name: str | None, firm_id: UUID | None = None) -> UUID:
    """Return the id of the matter whose name or id is `name` or, with no name, of the firm's oldest matter.

    Names are looked up in `firm_id`, which defaults to the oldest firm. An unknown name raises `NotFoundError`: a typo
    must never create a matter, because the new one would not be local-only.
    """
    matters = await list_all(conn)
    search_firm_id = firm_id or await firm(conn)
    for matter in matters:
        name_matches = matter.firm_id == search_firm_id and (name is None or matter.name == one_line(name))
        if name_matches or (str(matter.id) == name and firm_id in (None, matter.firm_id)):
            return matter.id
    hint = suggest(name or "", [matter.name for matter in matters if matter.firm_id == search_firm_id])
    missing = f"There is no matter {name!r}. {hint}" if name else "There is no matter."
    raise NotFoundError(f"{missing} `paperbook matter NAME --new` makes one.")


async def create(conn: Connection, name: str, local_only: bool, firm_id: UUID | None = None) -> UUID:
    """Create a matter, by default in the oldest firm, and return its id. Raises `ConflictError` for a taken name."""
    async with conn.transaction():
        created = await fetch_one(
            conn,
            """INSERT INTO matters (firm_id, name, local_only) SELECT %(firm)s, %(name)s, %(local_only)s
               WHERE NOT EXISTS (SELECT FROM matters WHERE firm_id = %(firm)s AND lower(name) = lower(%(name)s))
               ON CONFLICT DO NOTHING RETURNING id""",
            {"firm": firm_id or await firm(conn), "name": _valid_name(name), "local_only": local_only},
        )
        if created is None:
            raise ConflictError(f"There is a matter {one_line(name)!r} already.")
        await audit.record(conn, "new matter", "local-only" if local_only else "", matter_id=created.id)
    matter_id: UUID = created.id
    return matter_id


async def rename(conn: Connection, matter_id: UUID, name: str) -> None:
    """Rename a matter. Raises `ConflictError` for a taken name."""
    async with conn.transaction():
        await conn.execute(  # So that two matters cannot take one name at once.
            "SELECT FROM firms WHERE id = (SELECT firm_id FROM matters WHERE id = %s) FOR NO KEY UPDATE", [matter_id]
        )
        renamed = await conn.execute(
            """UPDATE matters m SET name = %(name)s WHERE id = %(id)s AND NOT EXISTS (
                   SELECT FROM matters WHERE firm_id = m.firm_id AND id <> m.id AND lower(name) = lower(%(name)s))""",
            {"id": matter_id, "name": _valid_name(name)},
        )
        if not renamed.rowcount:
            raise ConflictError(f"There is a matter {one_line(name)!r} already.")
        await bundles.announce(conn, matter_id)
        await audit.record(conn, "rename matter", matter_id=matter_id)


async def set_local_only(conn: Connection, matter_id: UUID, local_only: bool) -> None:
    """Forbid or allow external legs for a matter, and record the change in the audit log."""
    async with conn.transaction():
        await conn.execute("UPDATE matters SET local_only = %s WHERE id = %s", [local_only, matter_id])
        await audit.record(conn, "local-only" if local_only else "allow external", matter_id=matter_id)


def _valid_name(name: str) -> str:
    """Return a name normalised to one line. Raises `InputError` if it is empty or too long."""
    if not 0 < len(name := one_line(name)) <= MAX_NAME_LENGTH:
        raise InputError(f"A name is 1 to {MAX_NAME_LENGTH} characters.")
    return name
