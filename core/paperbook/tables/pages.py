"""The `pages` table: a bundle's extracted text. A member's text is a slice of it."""

from collections.abc import Sequence
from uuid import UUID

from paperbook.db.connection import Connection, every
from paperbook.model.pages import Page, TextSource


async def insert(conn: Connection, firm_id: UUID, bundle_id: UUID, pages: Sequence[Page]) -> None:
    await conn.execute(
        """INSERT INTO pages (firm_id, bundle_id, number, source, text, layout)
           SELECT %s, %s, * FROM unnest(%b::integer[], %b::text[], %b::text[], %b::text[])
           ON CONFLICT DO NOTHING""",
        [
            firm_id,
            bundle_id,
            [page.number for page in pages],
            [page.source.value for page in pages],
            [page.text for page in pages],
            [page.layout for page in pages],
        ],
    )


async def extracted(conn: Connection, bundle_id: UUID) -> set[int]:
    return {row.number for row in await every(conn, "SELECT number FROM pages WHERE bundle_id = %s", [bundle_id])}


async def between(conn: Connection, bundle_id: UUID, first: int, last: int) -> list[Page]:
    rows = await every(
        conn,
        """SELECT number, source, text, layout FROM pages
           WHERE bundle_id = %s AND number BETWEEN %s AND %s ORDER BY number""",
        [bundle_id, first, last],
    )
    return [Page(row.number, TextSource(row.source), row.text, row.layout) for row in rows]
