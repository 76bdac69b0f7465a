"""The `members` table."""

from collections.abc import Sequence
from uuid import UUID

from psycopg.types.json import Jsonb

from paperbook.db.connection import Connection, fetch_all
from paperbook.db.tables import audit
from paperbook.domain.pages import UNREADABLE
from paperbook.domain.steps import Carried, Carve, Start
from paperbook.storage.store import Stored


async def insert(conn: Connection, firm_id: UUID, bundle_id: UUID, generation: int, carve: Carve) -> None:
    """Insert a carve's members as a generation, each with the list of its unreadable pages."""
    rows = [member.model_dump() | {"ordinal": ordinal} for ordinal, member in enumerate(carve.members)]
    unreadable = [source.value for source in UNREADABLE]
    await conn.execute(
        """INSERT INTO members (firm_id, bundle_id, generation, ordinal, first_page, last_page, label,
                                carve_title, why, review_reason, label_doubt, descriptions, possible_starts,
                                file_key, sha256, unreadable_pages)
           SELECT %(firm)s, %(bundle)s, %(generation)s, m.*, ARRAY(
               SELECT number FROM pages WHERE bundle_id = %(bundle)s AND number BETWEEN m.first_page AND m.last_page
               AND source = ANY(%(unreadable)s) ORDER BY number)
           FROM jsonb_to_recordset(%(rows)s) AS m(
               ordinal integer, first_page integer, last_page integer, label text,
               title text, why text, doubt text, label_doubt text, descriptions jsonb, possible_starts jsonb,
               file_key text, sha256 text)""",
        {"firm": firm_id, "bundle": bundle_id, "generation": generation, "rows": Jsonb(rows), "unreadable": unreadable},
    )


async def approve(
    conn: Connection,
    bundle_id: UUID,
    generation: int,
    ordinal: int,
    name: str | None,
    date: str | None,
    *,
    saw_card: bool = True,
) -> None:
    """Store the title and date that the current actor approved for a member.

    None leaves that value unchanged. An empty `date` means that the member has no date. `saw_card` is false if the
    card arrived after the person looked.
    """
    await conn.execute(
        """UPDATE members m SET approved_name = coalesce(%(name)s, approved_name),
               name_approved_by = CASE WHEN %(name)s::text IS NULL THEN name_approved_by ELSE %(by)s END,
               date_approved_by = CASE WHEN %(date)s::text IS NULL THEN date_approved_by ELSE %(by)s END,
               approved_date = coalesce(%(date)s, approved_date),
               date_seen = CASE WHEN %(date)s::text IS NULL THEN date_seen ELSE coalesce((
                   SELECT d.date FROM claims c JOIN drops d ON d.run_id = c.run_id AND d.step = 'card'
                       AND %(saw_card)s
                   WHERE (c.bundle_id, c.generation, c.ordinal) = (m.bundle_id, m.generation, m.ordinal)), '') END
           WHERE bundle_id = %(bundle)s AND generation = %(generation)s AND ordinal = %(ordinal)s""",
        {"name": name, "date": date, "by": audit.actor().name, "bundle": bundle_id}
        | {"generation": generation, "ordinal": ordinal, "saw_card": saw_card},
    )


async def clear_cut_doubt(conn: Connection, bundle_id: UUID, generation: int, ordinal: int) -> None:
    """Remove the doubt about a member's cut."""
    await conn.execute(
        """UPDATE members SET review_reason = NULL, possible_starts = '[]'
           WHERE bundle_id = %s AND generation = %s AND ordinal = %s""",
        [bundle_id, generation, ordinal],
    )


async def keep_approvals(conn: Connection, bundle_id: UUID, generation: int) -> None:
    """Copy approved titles and dates from the previous generation to the members whose pages are unchanged."""
    await conn.execute(
        """UPDATE members new SET approved_name = old.approved_name, approved_date = old.approved_date,
               name_approved_by = old.name_approved_by, date_approved_by = old.date_approved_by,
               date_seen = old.date_seen FROM members old
           WHERE new.bundle_id = %s AND new.generation = %s AND old.bundle_id = new.bundle_id
             AND old.generation = new.generation - 1
             AND (old.first_page, old.last_page) = (new.first_page, new.last_page)""",
        [bundle_id, generation],
    )


async def carry_approvals(
    conn: Connection, bundle_id: UUID, generation: int, old_id: UUID, carried: Sequence[Carried]
) -> None:
    """Copy approved titles and dates from the bundle that this one replaces, to members that have none of their own."""
    join = """FROM jsonb_to_recordset(%(carried)s)
                  AS c(ordinal int, old_generation int, old_ordinal int, unchanged boolean, name text, date text)
              JOIN members old ON (old.bundle_id, old.generation, old.ordinal) = (%(old)s, old_generation, old_ordinal)
              WHERE (new.bundle_id, new.generation, new.ordinal) = (%(bundle)s, %(generation)s, c.ordinal)"""
    listed = Jsonb([one.model_dump() for one in carried])
    params = {"bundle": bundle_id, "generation": generation, "old": old_id, "carried": listed}
    for what, also in (("name", ""), ("date", ", date_seen = old.date_seen")):
        await conn.execute(
            f"""UPDATE members new SET approved_{what} = old.approved_{what},
                    {what}_approved_by = old.{what}_approved_by{also} {join}
                AND new.approved_{what} IS NULL AND (c.unchanged OR c.{what} = old.approved_{what})""",
            params,
        )


async def starts(conn: Connection, bundle_id: UUID, generation: int) -> dict[int, tuple[Start, int]]:
    """Return each member's `Start` and last page, by its first page."""
    rows = await fetch_all(
        conn,
        """SELECT first_page, last_page, label, carve_title AS title, why, review_reason AS doubt, label_doubt,
                  descriptions, possible_starts
           FROM members WHERE bundle_id = %s AND generation = %s""",
        [bundle_id, generation],
    )
    return {row.first_page: (Start.model_validate(row, from_attributes=True), row.last_page) for row in rows}


async def labels(conn: Connection, bundle_ids: list[UUID]) -> dict[tuple[UUID, int, int], str]:
    """Return the labels of these bundles' members in every generation, by bundle id, generation and ordinal."""
    query = "SELECT bundle_id, generation, ordinal, label FROM members WHERE bundle_id = ANY(%s) AND label IS NOT NULL"
    return {
        (row.bundle_id, row.generation, row.ordinal): row.label for row in await fetch_all(conn, query, [bundle_ids])
    }


async def approved_dates(conn: Connection, bundle_id: UUID, generation: int) -> dict[int, str]:
    """Return the dates that a person approved, by ordinal. An empty one means that the member has no date."""
    rows = await fetch_all(
        conn,
        """SELECT ordinal, approved_date FROM members
           WHERE bundle_id = %s AND generation = %s AND approved_date IS NOT NULL""",
        [bundle_id, generation],
    )
    return {row.ordinal: row.approved_date for row in rows}


async def files(conn: Connection, bundle_id: UUID, generation: int) -> dict[int, Stored]:
    """Return each member's stored PDF, by ordinal."""
    rows = await fetch_all(
        conn,
        "SELECT ordinal, file_key, sha256 FROM members WHERE bundle_id = %s AND generation = %s",
        [bundle_id, generation],
    )
    return {row.ordinal: Stored(row.file_key, row.sha256) for row in rows}
