"""The `page_ranges` table: the claims on a carve's scanned pages, and the provisional index that they give."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import NamedTuple
from uuid import UUID

from psycopg.types.json import Jsonb

from paperbook.db.connection import Connection, fetch_all, fetch_one
from paperbook.domain.bundle import PreviewRow
from paperbook.domain.pages import Page, TextSource

_ONE = "run_id = %(run_id)s AND first_pass = %(first_pass)s AND first_page = %(first_page)s"


class Range(NamedTuple):
    """What identifies a claim."""

    run_id: UUID
    first_pass: bool
    first_page: int


async def exist(conn: Connection, run_id: UUID) -> bool:
    """Return whether a carve has handed out its scanned pages."""
    return (await conn.execute("SELECT FROM page_ranges WHERE run_id = %s LIMIT 1", [run_id])).rowcount > 0


async def claim(conn: Connection, bundle_id: UUID, ranges: Sequence[tuple[Range, Sequence[int]]]) -> None:
    """Record ranges, each with its pages' numbers, in place of those of any earlier carve."""
    await conn.execute("DELETE FROM page_ranges WHERE bundle_id = %s", [bundle_id])
    rows = [one._asdict() | {"run_id": str(one.run_id), "numbers": list(numbers)} for one, numbers in ranges]
    await conn.execute(
        """INSERT INTO page_ranges SELECT firm_id, id, r.* FROM bundles,
               jsonb_to_recordset(%s) AS r(run_id uuid, first_pass boolean, first_page int, numbers int[])
           WHERE id = %s""",
        [Jsonb(rows), bundle_id],
    )


async def begin(conn: Connection, one: Range) -> tuple[list[int], int] | None:
    """Return a range's pages that have no text yet, and its carve's crashes so far. None if it is done or gone."""
    row = await fetch_one(
        conn,
        f"""UPDATE page_ranges r SET begun_at = now() WHERE {_ONE} AND done_at IS NULL
            RETURNING ARRAY(SELECT n FROM unnest(numbers) n WHERE NOT EXISTS (
                          SELECT FROM pages WHERE bundle_id = r.bundle_id AND number = n
                          AND source NOT IN ('failed', 'no_language'))) AS numbers,
                      (SELECT sum(crashes) FROM page_ranges WHERE run_id = r.run_id)::int AS crashes""",
        one._asdict(),
    )
    return (row.numbers, row.crashes) if row else None


async def save_found(conn: Connection, one: Range, found: Sequence[Page]) -> None:
    """Store what a first pass read."""
    pages = Jsonb([astuple(page)[:6] for page in found])
    await conn.execute(f"UPDATE page_ranges SET found = %(found)s WHERE {_ONE}", one._asdict() | {"found": pages})


async def all_found(conn: Connection, run_id: UUID) -> list[Page] | None:
    """Return what a carve's first pass read, or None while a part of it is still to come."""
    of_run = "FROM page_ranges WHERE run_id = %(run)s AND first_pass"
    query = f"SELECT found {of_run} AND NOT EXISTS (SELECT {of_run} AND found IS NULL)"
    rows = await fetch_all(conn, query, {"run": run_id})
    return [Page(page[0], TextSource(page[1]), *page[2:]) for row in rows for page in row.found] if rows else None


async def finish(conn: Connection, one: Range, crashes: int = 0) -> bool:
    """Mark a range as done, and return whether it was the last of its pass. The caller must hold the bundle's lock."""
    query = f"UPDATE page_ranges SET done_at = now(), crashes = %(crashes)s WHERE {_ONE} AND done_at IS NULL"
    if not (await conn.execute(query, one._asdict() | {"crashes": crashes})).rowcount:
        return False
    query = "SELECT FROM page_ranges WHERE run_id = %s AND first_pass = %s AND done_at IS NULL LIMIT 1"
    return not (await conn.execute(query, [one.run_id, one.first_pass])).rowcount


async def set_preview(conn: Connection, run_id: UUID, rows: Sequence[PreviewRow]) -> None:
    """Store a carve's provisional index, and forget the pages that it was made from."""
    await conn.execute(
        "UPDATE runs SET preview = %s WHERE id = %s", [Jsonb([row.model_dump() for row in rows]), run_id]
    )
    await conn.execute("UPDATE page_ranges SET found = NULL WHERE run_id = %s", [run_id])


async def outlook(conn: Connection, bundle_id: UUID) -> tuple[list[PreviewRow] | None, int | None]:
    """Return a queued bundle's provisional index, and the seconds that its scans need at the last minute's pace."""
    row = await fetch_one(
        conn,
        """SELECT (SELECT preview FROM runs WHERE id = b.carve_run_id), (
               SELECT ceil(extract(epoch FROM max(done_at) - min(begun_at) FILTER (WHERE done_at IS NOT NULL))
                           * sum(cardinality(numbers)) FILTER (WHERE done_at IS NULL)
                           / sum(cardinality(numbers)) FILTER (WHERE done_at IS NOT NULL))::int
               FROM page_ranges WHERE run_id = b.carve_run_id AND NOT first_pass
                 AND coalesce(done_at > now() - interval '1 minute', true)
               HAVING count(done_at) > 1) AS seconds
           FROM bundles b WHERE id = %s AND state = 'queued'""",
        [bundle_id],
    )
    return (row.preview and [PreviewRow(**one) for one in row.preview], row.seconds) if row else (None, None)
