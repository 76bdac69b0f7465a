"""Runs a search, and turns the matching pages into hits with citations and snippets."""

import re
from uuid import UUID

from pydantic import BaseModel

from paperbook import api
from paperbook_search.catalogue import catch_up
from paperbook_search.query import Query

_SNIPPET_LEAD, _SNIPPET_LENGTH = 80, 260

# Hits are in page order, and not ranked by relevance, because a lawyer reads through all of them.
_HITS = """SELECT p.bundle_id, p.number, count(*) OVER () AS total
           FROM search_pages p JOIN visible v ON v.id = p.bundle_id
           WHERE p.words @@ %(query)s::tsquery ORDER BY p.bundle_id, p.number LIMIT %(limit)s OFFSET %(offset)s"""
_COVERAGE = """SELECT coalesce(sum(v.pages), 0) AS pages, coalesce(sum(s.pages), 0) AS extracted,
                   coalesce(sum(s.unreadable), 0) AS unreadable
            FROM visible v LEFT JOIN search_bundles s ON s.bundle_id = v.id"""


class Hit(api.Place):
    """A page that matches, with a snippet of its text."""

    bundle_id: UUID
    bundle: str
    snippet: str
    highlights: list[tuple[int, int]]
    """The start and end of each match in `snippet`."""

    @property
    def pieces(self) -> list[str]:
        """The snippet split into pieces that are alternately plain and highlighted, starting with a plain one."""
        edges = [0, *(edge for span in self.highlights for edge in span), len(self.snippet)]
        return [self.snippet[edges[index] : edges[index + 1]] for index in range(len(edges) - 1)]


class Found(BaseModel):
    """The hits asked for, the total number of matching pages, and how many pages could not be searched."""

    total: int
    hits: list[Hit]
    pages: int
    unreadable_pages: int
    unextracted_pages: int

    @property
    def reach(self) -> str:
        """A sentence that says how many pages matched, and how many could not be searched."""
        gaps = [f"{self.unreadable_pages:,} could not be read"]
        if self.unextracted_pages:
            gaps.append(f"{self.unextracted_pages:,} have yet to be extracted")
        return f"Found on {self.total:,} of {api.plural(self.pages, 'page')}; {' and '.join(gaps)}."


async def search(desk: api.Desk, text: str, within: UUID | str | None, limit: int, offset: int = 0) -> Found:
    """Search the caller's bundles, or those `within` one matter or bundle. Raises `InputError` for an invalid query."""
    query = Query.parse(text)
    await catch_up(desk, within, unfinished_too=True)
    params = {"query": query.tsquery(), "limit": limit, "offset": offset}
    rows = await desk.sql(_HITS, params, within=within)
    # An offset past the last hit returns no row to read the total from, so fetch the first hit for it.
    counted = rows or (offset and await desk.sql(_HITS, params | {"limit": 1, "offset": 0}, within=within))
    (coverage,) = await desk.sql(_COVERAGE, within=within)
    views = {bundle_id: await desk.open(bundle_id) for bundle_id in {row.bundle_id for row in rows}}
    return Found(
        total=counted[0].total if counted else 0,
        hits=[await _hit(views[row.bundle_id], row.number, query) for row in rows],
        pages=coverage.pages,
        unreadable_pages=coverage.unreadable,
        unextracted_pages=coverage.pages - coverage.extracted,
    )


async def _hit(view: api.BundleView, number: int, query: Query) -> Hit:
    """Return the hit for one page. Its snippet is placed where it shows the most distinct matches."""
    (page,) = await view.pages(number, number)
    text, spans = page.text.replace("\n", " "), query.spans(page.text) or [(0, 0)]

    def distinct_matches(span: tuple[int, int]) -> int:
        return len(
            {text[a:b].lower() for a, b in spans if span[0] <= a and b <= span[0] + _SNIPPET_LENGTH - _SNIPPET_LEAD}
        )

    match_start, match_end = max(spans[:50], key=distinct_matches)
    start = (
        0
        if match_start <= _SNIPPET_LEAD
        else min(match_start, text.find(" ", match_start - _SNIPPET_LEAD) + 1 or match_start)
    )
    rest_of_word = re.compile(r"\S{0,30}").match(text, max(match_end, min(start + _SNIPPET_LENGTH, len(text))))
    end = rest_of_word.end() if rest_of_word else len(text)
    lead = "… " if start else ""
    tail = " …" if end < len(text) else ""
    highlights: list[tuple[int, int]] = []
    for a, b in ((a - start + len(lead), b - start + len(lead)) for a, b in spans if start <= a < b <= end):
        if highlights and a <= highlights[-1][1]:
            a, b = highlights[-1][0], max(b, highlights.pop()[1])
        highlights.append((a, b))
    return Hit(
        **dict(view.bundle.place(number, view.printed)),
        bundle_id=view.bundle.id,
        bundle=view.bundle.name,
        snippet=lead + text[start:end] + tail,
        highlights=highlights,
    )
