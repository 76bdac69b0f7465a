"""The plugin's tables, and bringing them up to date with the bundles' text.

Nothing is done while a bundle is being read, when counsel is waiting. A chore catches up afterwards, and a search
first catches up on whatever it is about to look through, so its answer never depends on the chore.
"""

import asyncio
from uuid import UUID

from paperbook import api
from paperbook_search.words import vector

TABLES = [
    """CREATE TABLE search_pages (
           firm_id uuid NOT NULL,
           bundle_id uuid NOT NULL REFERENCES bundles (id) ON DELETE CASCADE,
           number integer NOT NULL,
           unreadable boolean NOT NULL,
           words tsvector NOT NULL,
           PRIMARY KEY (bundle_id, number)
       );
       -- Every search reads the whole of the pending list, so it is kept short.
       CREATE INDEX search_pages_words ON search_pages USING gin (words) WITH (gin_pending_list_limit = 512);
       CREATE TABLE search_bundles (
           firm_id uuid NOT NULL,
           bundle_id uuid PRIMARY KEY REFERENCES bundles (id) ON DELETE CASCADE,
           edition integer,
           pages integer NOT NULL,
           unreadable integer NOT NULL
       )"""
]
AT_ONCE = 64

_BEHIND = """SELECT v.id, v.edition FROM visible v LEFT JOIN search_bundles s ON s.bundle_id = v.id
             WHERE (v.edition = s.edition) IS NOT TRUE AND (%(all)s OR (v.finished AND v.edition IS NOT NULL))"""
_ADD = """INSERT INTO search_pages SELECT v.firm_id, v.id, p.number, p.unreadable, p.words::tsvector
          FROM visible v, unnest(%(numbers)s::int[], %(unreadable)s::bool[], %(words)b::text[])
              AS p (number, unreadable, words)
          ON CONFLICT (bundle_id, number) DO UPDATE SET unreadable = excluded.unreadable, words = excluded.words"""
_DONE = """INSERT INTO search_bundles SELECT v.firm_id, v.id, %(edition)s, counted.* FROM visible v,
               LATERAL (SELECT count(*), count(*) FILTER (WHERE unreadable)
                        FROM search_pages WHERE bundle_id = v.id) counted
           ON CONFLICT (bundle_id) DO UPDATE
           SET edition = excluded.edition, pages = excluded.pages, unreadable = excluded.unreadable"""


async def catch_up(desk: api.Desk, within: UUID | str | None = None, *, unfinished_too: bool = False) -> None:
    for behind in await desk.sql(_BEHIND, {"all": unfinished_too}, within=within):
        try:
            view = await desk.open(behind.id)
        except api.InputError:  # It has just been deleted.
            continue
        # Only a page that could not be read is ever extracted again.
        query = "SELECT number FROM search_pages JOIN visible ON id = bundle_id WHERE NOT unreadable"
        done = {row.number for row in await desk.sql(query, within=behind.id)}
        for first in range(1, view.bundle.pages + 1, AT_ONCE):
            last = min(first + AT_ONCE - 1, view.bundle.pages)
            if not done.issuperset(range(first, last + 1)):
                pages = [page for page in await view.pages(first, last) if page.number not in done]
                await desk.sql(_ADD, await asyncio.to_thread(_columns, pages), within=behind.id)
        await desk.sql(_DONE, {"edition": behind.edition}, within=behind.id)


def _columns(pages: list[api.Page]) -> dict[str, object]:
    return {
        "numbers": [page.number for page in pages],
        "unreadable": [page.unreadable for page in pages],
        "words": [vector(page.text[:200_000]) for page in pages],  # A tsvector holds at most 1 MB.
    }
