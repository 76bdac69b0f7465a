"""The `pages` table: a bundle's extracted text. A member's text is a slice of it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from paperbook.db.connection import Connection, fetch_all, fetch_one
from paperbook.db.tables.bundles import PROGRESS_CHANNEL
from paperbook.domain.pages import Page, Printed, TextSource


class Progress(NamedTuple):
    extracted: int
    by_ocr: int = 0
    begun: bool = True


class Shape(NamedTuple):
    """A page's size in points, and the turns that make its text upright."""

    width: int
    height: int
    turns: int


async def insert(conn: Connection, firm_id: UUID, bundle_id: UUID, pages: Sequence[Page]) -> None:
    """A page that is there already is replaced: one that could not be read is tried again by the next carve."""
    if pages:
        columns = zip(
            *((p.number, p.source.value, p.text, p.layout, p.width, p.height, p.turns) for p in pages), strict=True
        )
        await conn.execute(
            """INSERT INTO pages (firm_id, bundle_id, number, source, text, layout, width, height, turns)
               SELECT %s, %s, *
               FROM unnest(%b::int[], %b::text[], %b::text[], %b::text[], %b::int[], %b::int[], %b::int[])
               ON CONFLICT (bundle_id, number) DO UPDATE
               SET source = excluded.source, text = excluded.text, layout = excluded.layout, turns = excluded.turns""",
            [firm_id, bundle_id, *map(list, columns)],
        )
        await conn.execute("SELECT pg_notify(%s, %s)", [PROGRESS_CHANNEL, str(bundle_id)])


async def progress(conn: Connection, bundle_id: UUID, *, job_running: bool) -> Progress:
    """How far extraction has got. It has begun once a page is stored, or a job of the bundle is running."""
    query = """SELECT count(*) AS done, count(*) FILTER (WHERE source <> 'text_layer') AS ocr
               FROM pages WHERE bundle_id = %s"""
    row = await fetch_one(conn, query, [bundle_id])
    return Progress(row.done, row.ocr, begun=row.done > 0 or job_running)


async def shapes(conn: Connection, bundle_id: UUID, first: int, last: int) -> dict[int, Shape]:
    """As each page stands once it is upright."""
    query = "SELECT number, width, height, turns FROM pages WHERE bundle_id = %s AND number BETWEEN %s AND %s"
    return {
        row.number: Shape(*((row.height, row.width) if row.turns % 2 else (row.width, row.height)), row.turns)
        for row in await fetch_all(conn, query, [bundle_id, first, last])
        if row.width and row.height
    }


async def extracted(conn: Connection, bundle_id: UUID) -> dict[int, TextSource]:
    rows = await fetch_all(conn, "SELECT number, source FROM pages WHERE bundle_id = %s", [bundle_id])
    return {row.number: TextSource(row.source) for row in rows}


async def between(conn: Connection, bundle_id: UUID, first: int, last: int, *, only_ocr: bool = False) -> list[Page]:
    rows = await fetch_all(
        conn,
        """SELECT number, source, text, layout, width, height, turns FROM pages
           WHERE bundle_id = %s AND number BETWEEN %s AND %s AND NOT (%s AND source = 'text_layer') ORDER BY number""",
        [bundle_id, first, last, only_ocr],
    )
    return [Page(row.number, TextSource(row.source), *row[2:]) for row in rows]


async def set_printed(conn: Connection, firm_id: UUID, bundle_id: UUID, printed: Mapping[int, Printed]) -> None:
    async with conn.transaction():
        await conn.execute("DELETE FROM printed_numbers WHERE bundle_id = %s", [bundle_id])
        await conn.execute(
            """INSERT INTO printed_numbers SELECT %s, %s, * FROM unnest(%s::int[], %s::text[], %s::boolean[])
               ON CONFLICT DO NOTHING""",
            [
                firm_id,
                bundle_id,
                list(printed),
                [p.text for p in printed.values()],
                [p.inferred for p in printed.values()],
            ],
        )


async def printed(conn: Connection, bundle_id: UUID) -> dict[int, Printed]:
    rows = await fetch_all(conn, "SELECT page, text, inferred FROM printed_numbers WHERE bundle_id = %s", [bundle_id])
    return {row.page: Printed(row.text, row.inferred) for row in rows}
