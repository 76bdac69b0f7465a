"""One search, from what was typed to hits that can be cited."""

import re
from uuid import UUID

from pydantic import BaseModel

from paperbook import api
from paperbook_search.catalogue import catch_up
from paperbook_search.query import Query

_BEFORE, _LENGTH = 80, 260

# In the order of the pages, not of a guess at relevance: counsel reads through all of them.
_HITS = """SELECT p.bundle_id, p.number, count(*) OVER () AS total
           FROM search_pages p JOIN visible v ON v.id = p.bundle_id
           WHERE p.words @@ %(query)s::tsquery ORDER BY p.bundle_id, p.number LIMIT %(limit)s OFFSET %(offset)s"""
_REACH = """SELECT coalesce(sum(v.pages), 0) AS pages, coalesce(sum(s.pages), 0) AS extracted,
                   coalesce(sum(s.unreadable), 0) AS unreadable
            FROM visible v LEFT JOIN search_bundles s ON s.bundle_id = v.id"""


class Hit(api.Place):
    bundle_id: UUID
    bundle: str
    snippet: str
    highlights: list[tuple[int, int]]
    """Where the words that were found start and end in `snippet`."""

    @property
    def pieces(self) -> list[str]:
        """The snippet, in stretches of which every second one is highlighted."""
        edges = [0, *(edge for span in self.highlights for edge in span), len(self.snippet)]
        return [self.snippet[edges[index] : edges[index + 1]] for index in range(len(edges) - 1)]


class Found(BaseModel):
    total: int
    hits: list[Hit]
    pages: int
    unreadable_pages: int
    unextracted_pages: int

    @property
    def reach(self) -> str:
        lacks = [f"{self.unreadable_pages:,} could not be read"]
        lacks += [f"{self.unextracted_pages:,} have yet to be extracted"] * bool(self.unextracted_pages)
        return f"Found on {self.total:,} of {api.plural(self.pages, 'page')}; {' and '.join(lacks)}."


async def search(desk: api.Desk, typed: str, within: UUID | str | None, limit: int, offset: int = 0) -> Found:
    query = Query.parse(typed)
    await catch_up(desk, within, unfinished_too=True)
    asked = {"query": query.tsquery(), "limit": limit, "offset": offset}
    rows = await desk.sql(_HITS, asked, within=within)
    counted = rows or (offset and await desk.sql(_HITS, asked | {"limit": 1, "offset": 0}, within=within))
    (reach,) = await desk.sql(_REACH, within=within)
    views = {bundle_id: await desk.open(bundle_id) for bundle_id in {row.bundle_id for row in rows}}
    return Found(
        total=counted[0].total if counted else 0,
        hits=[await _hit(views[row.bundle_id], row.number, query) for row in rows],
        pages=reach.pages,
        unreadable_pages=reach.unreadable,
        unextracted_pages=reach.pages - reach.extracted,
    )


async def _hit(view: api.BundleView, number: int, query: Query) -> Hit:
    (page,) = await view.pages(number, number)
    text, spans = page.text.replace("\n", " "), query.spans(page.text) or [(0, 0)]

    def variety(span: tuple[int, int]) -> int:
        return len({text[a:b].lower() for a, b in spans if span[0] <= a and b <= span[0] + _LENGTH - _BEFORE})

    first, after = max(spans[:50], key=variety)
    start = 0 if first <= _BEFORE else min(first, text.find(" ", first - _BEFORE) + 1 or first)
    rest = re.compile(r"\S{0,30}").match(text, max(after, min(start + _LENGTH, len(text))))
    end = rest.end() if rest else len(text)
    lead = "… " * bool(start)
    highlights: list[tuple[int, int]] = []
    for a, b in ((a - start + len(lead), b - start + len(lead)) for a, b in spans if start <= a < b <= end):
        if highlights and a <= highlights[-1][1]:
            a, b = highlights[-1][0], max(b, highlights.pop()[1])
        highlights.append((a, b))
    return Hit(
        **dict(view.bundle.place(number, view.printed)),
        bundle_id=view.bundle.id,
        bundle=view.bundle.name,
        snippet=lead + text[start:end] + " …" * (end < len(text)),
        highlights=highlights,
    )
