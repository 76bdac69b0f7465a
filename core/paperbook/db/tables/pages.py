"""A bundle's extracted text, in the tables `pages`, `printed_numbers` and `running_lines`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from psycopg.types.json import Jsonb

from paperbook.db.connection import Connection, fetch_all, fetch_one
from paperbook.db.tables.bundles import PROGRESS_CHANNEL
from paperbook.domain.pages import UNREADABLE, Page, Printed, TextSource

_EXTRACTED = "number, source, text, layout, width, height, turns, hidden_text, script, poor_layer"
"""The columns that extraction fills. Each is named after a field of `Page`."""


class Progress(NamedTuple):
    """How many of a bundle's pages have been extracted, how many of them needed OCR, and whether work has begun."""

    extracted: int
    by_ocr: int = 0
    begun: bool = True


class Shape(NamedTuple):
    """A page's size in points once it is upright, and the clockwise quarter turns that make it upright."""

    width: int
    height: int
    turns: int


async def insert(conn: Connection, firm_id: UUID, bundle_id: UUID, pages: Sequence[Page]) -> None:
    """Store pages, and notify progress. An existing page is replaced, since a later carve retries unreadable pages."""
    if pages:
        columns = [[getattr(page, name) for page in pages] for name in _EXTRACTED.split(", ")]
        await conn.execute(
            f"""INSERT INTO pages (firm_id, bundle_id, {_EXTRACTED})
                SELECT %s, %s, * FROM unnest(%b::int[], %s::text[], %b::text[], %b::text[], %b::int[], %b::int[],
                                             %b::int[], %b::boolean[], %s::text[], %b::boolean[])
                ON CONFLICT (bundle_id, number) DO UPDATE
                SET ({_EXTRACTED}) = (excluded.{_EXTRACTED.replace(", ", ", excluded.")})""",
            [firm_id, bundle_id, *columns],
        )
        await conn.execute("SELECT pg_notify(%s, %s)", [PROGRESS_CHANNEL, str(bundle_id)])


async def progress(conn: Connection, bundle_id: UUID, *, job_running: bool) -> Progress:
    """Return the extraction's progress. It has begun once a page is stored or one of the bundle's jobs is running."""
    query = """SELECT count(*) AS done, count(*) FILTER (WHERE source <> 'text_layer') AS ocr
               FROM pages WHERE bundle_id = %s"""
    row = await fetch_one(conn, query, [bundle_id])
    return Progress(row.done, row.ocr, begun=row.done > 0 or job_running)


async def shapes(conn: Connection, bundle_id: UUID, first: int, last: int) -> dict[int, Shape]:
    """Return the shape of each page from `first` to `last`, by number. Pages of unknown size are left out."""
    query = "SELECT number, width, height, turns FROM pages WHERE bundle_id = %s AND number BETWEEN %s AND %s"
    return {
        row.number: Shape(*((row.height, row.width) if row.turns % 2 else (row.width, row.height)), row.turns)
        for row in await fetch_all(conn, query, [bundle_id, first, last])
        if row.width and row.height
    }


async def extracted(conn: Connection, bundle_id: UUID) -> dict[int, TextSource]:
    """Return the text source of each page that has been extracted, by number."""
    rows = await fetch_all(conn, "SELECT number, source FROM pages WHERE bundle_id = %s", [bundle_id])
    return {row.number: TextSource(row.source) for row in rows}


async def unread_scripts(conn: Connection, bundle_id: UUID) -> list[str | None]:
    """Return each distinct `Page.script` of the pages that OCR had no data for."""
    query = "SELECT DISTINCT script FROM pages WHERE bundle_id = %s AND source = 'no_language'"
    return [row.script for row in await fetch_all(conn, query, [bundle_id])]


async def between(conn: Connection, bundle_id: UUID, first: int, last: int, *, only_ocr: bool = False) -> list[Page]:
    """Return the extracted pages from `first` to `last`, in order. `only_ocr` leaves out pure text-layer pages."""
    rows = await fetch_all(
        conn,
        f"""SELECT {_EXTRACTED}, running FROM pages LEFT JOIN running_lines USING (bundle_id, number)
            WHERE bundle_id = %s AND number BETWEEN %s AND %s AND NOT (%s AND source = 'text_layer') ORDER BY number""",
        [bundle_id, first, last, only_ocr],
    )
    return list(map(_page, rows))


async def of_ranges(conn: Connection, wanted: Sequence[tuple[UUID, int, int]]) -> list[list[Page]]:
    """Do as `between` does for several ranges, each given as a bundle's id, a first page and a last."""
    rows = await fetch_all(
        conn,
        f"""SELECT own.*, place FROM unnest(%s::uuid[], %s::int[], %s::int[]) WITH ORDINALITY AS r(id, a, b, place),
            LATERAL (SELECT {_EXTRACTED}, running FROM pages LEFT JOIN running_lines USING (bundle_id, number)
                     WHERE bundle_id = r.id AND number BETWEEN a AND b ORDER BY number OFFSET 0) own
            ORDER BY place, number""",
        list(map(list, zip(*wanted, strict=True))),
    )
    found: list[list[Page]] = [[] for _ in wanted]
    for row in rows:
        found[row.place - 1].append(_page(row))
    return found


def _page(row: Any) -> Page:
    extracted: dict[str, Any] = {name: getattr(row, name) for name in _EXTRACTED.split(", ")}
    extracted |= {"source": TextSource(row.source), "running": tuple(row.running or ())}
    return Page(**extracted)


async def texts(conn: Connection, bundle_id: UUID, first: int, last: int) -> list[tuple[int, str]]:
    """Return the number and the text of each page from `first` to `last` that could be read, in order."""
    query = """SELECT number, text FROM pages WHERE bundle_id = %s AND number BETWEEN %s AND %s
               AND source <> ALL(%s) ORDER BY number"""
    return await fetch_all(conn, query, [bundle_id, first, last, [source.value for source in UNREADABLE]])


async def set_printed(conn: Connection, firm_id: UUID, bundle_id: UUID, printed: Mapping[int, Printed]) -> None:
    """Replace all of a bundle's printed page numbers."""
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


async def set_running(conn: Connection, firm_id: UUID, bundle_id: UUID, running: Mapping[int, Sequence[int]]) -> None:
    """Replace all of a bundle's running headers and footers. They are given as `Page.running`, by page number."""
    async with conn.transaction():
        await conn.execute("DELETE FROM running_lines WHERE bundle_id = %s", [bundle_id])
        await conn.execute(
            """INSERT INTO running_lines SELECT %s, %s, * FROM jsonb_to_recordset(%s) AS r(number int, running int[])
               ON CONFLICT DO NOTHING""",
            [firm_id, bundle_id, Jsonb([{"number": number, "running": lines} for number, lines in running.items()])],
        )


async def printed(conn: Connection, bundle_id: UUID) -> dict[int, Printed]:
    """Return a bundle's printed page numbers, by PDF page."""
    rows = await fetch_all(conn, "SELECT page, text, inferred FROM printed_numbers WHERE bundle_id = %s", [bundle_id])
    return {row.page: Printed(row.text, row.inferred) for row in rows}
