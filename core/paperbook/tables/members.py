"""The `members` table."""

from uuid import UUID

from psycopg.types.json import Jsonb

from paperbook.db.connection import Connection, every
from paperbook.model.pages import UNREADABLE
from paperbook.model.steps import Carve
from paperbook.storage.store import Stored


async def insert(conn: Connection, firm_id: UUID, bundle_id: UUID, generation: int, carve: Carve) -> None:
    rows = [member.model_dump() | {"ordinal": ordinal} for ordinal, member in enumerate(carve.members)]
    unreadable = [source.value for source in UNREADABLE]
    await conn.execute(
        """INSERT INTO members (firm_id, bundle_id, generation, ordinal, first_page, last_page, label,
                                carve_title, why, review_reason, file_key, sha256, unreadable_pages)
           SELECT %(firm)s, %(bundle)s, %(generation)s, m.*, ARRAY(
               SELECT number FROM pages WHERE bundle_id = %(bundle)s AND number BETWEEN m.first_page AND m.last_page
               AND source = ANY(%(unreadable)s) ORDER BY number)
           FROM jsonb_to_recordset(%(rows)s) AS m(
               ordinal integer, first_page integer, last_page integer, label text,
               title text, why text, doubt text, file_key text, sha256 text)""",
        {"firm": firm_id, "bundle": bundle_id, "generation": generation, "rows": Jsonb(rows), "unreadable": unreadable},
    )


async def approve_name(conn: Connection, bundle_id: UUID, generation: int, ordinal: int, name: str) -> None:
    await conn.execute(
        "UPDATE members SET approved_name = %s WHERE bundle_id = %s AND generation = %s AND ordinal = %s",
        [name, bundle_id, generation, ordinal],
    )


async def files(conn: Connection, bundle_id: UUID, generation: int) -> dict[int, Stored]:
    rows = await every(
        conn,
        "SELECT ordinal, file_key, sha256 FROM members WHERE bundle_id = %s AND generation = %s",
        [bundle_id, generation],
    )
    return {row.ordinal: Stored(row.file_key, row.sha256) for row in rows}
