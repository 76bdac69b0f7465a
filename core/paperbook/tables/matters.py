"""The `matters` table."""

from typing import NamedTuple
from uuid import UUID

from paperbook.db.connection import Connection, every
from paperbook.errors import InputError, suggest
from paperbook.text import one_line


class Matter(NamedTuple):
    id: UUID
    name: str
    local_only: bool


async def all_of_them(conn: Connection) -> list[Matter]:
    return [Matter(*row) for row in await every(conn, "SELECT id, name, local_only FROM matters ORDER BY created_at")]


async def find(conn: Connection, name: str | None) -> UUID:
    """By name, or else the first. A slip of the keys must never make a matter: it would not be local-only."""
    matters = await all_of_them(conn)
    for matter in matters:
        if name is None or matter.name == one_line(name):
            return matter.id
    hint = suggest(name or "", [matter.name for matter in matters])
    raise InputError(f"There is no matter {name!r}. {hint} `paperbook matter NAME --new` makes one.")


async def create(conn: Connection, name: str, local_only: bool) -> None:
    if not 0 < len(name := one_line(name)) <= 200:
        raise InputError("A matter's name is 1 to 200 characters.")
    made = await conn.execute(
        """INSERT INTO matters (firm_id, name, local_only)
           SELECT firm_id, %s, %s FROM matters ORDER BY created_at LIMIT 1 ON CONFLICT DO NOTHING""",
        [name, local_only],
    )
    if not made.rowcount:
        raise InputError(f"There is a matter {name!r} already.")


async def set_local_only(conn: Connection, matter_id: UUID, local_only: bool) -> None:
    await conn.execute("UPDATE matters SET local_only = %s WHERE id = %s", [local_only, matter_id])
