"""Runs a search, and turns the matching pages into hits with citations and snippets."""

import asyncio
import math
import re
from bisect import bisect_right
from typing import Any
from uuid import UUID

from pydantic import BaseModel, Field

from paperbook import api
from paperbook_search.catalogue import catch_up
from paperbook_search.query import Query
from paperbook_search.words import ends_of

_SNIPPET_LEAD, _SNIPPET_LENGTH = 80, 260

_MAX_RANKED = 20_000
_SEARCHED = "(NOT v.replaced OR %(replaced)s)"
_MATCHES = (
    f"FROM search_pages p JOIN visible v ON v.id = p.bundle_id WHERE p.words @@ %(query)s::tsquery AND {_SEARCHED}"
)
_IN_PAGE_ORDER = f"""SELECT p.bundle_id, p.number, count(*) OVER () AS total, true AS exact {_MATCHES}
                     ORDER BY p.bundle_id, p.number LIMIT %(limit)s OFFSET %(offset)s"""
# Words count for more the more often they stand on a page, and the closer together.
_RANKED = f"""SELECT p.bundle_id, p.number, count(*) OVER () AS total, p.words @@ %(typed)s::tsquery AS exact,
                     ts_rank_cd(p.words, %(typed)s::tsquery, 32) AS score {_MATCHES}
              ORDER BY exact DESC, score DESC, p.bundle_id, p.number LIMIT {_MAX_RANKED}"""
_COVERAGE = f"""SELECT coalesce(sum(v.pages), 0) AS pages, coalesce(sum(s.pages), 0) AS extracted,
                   coalesce(sum(s.unreadable), 0) AS unreadable
            FROM visible v LEFT JOIN search_bundles s ON s.bundle_id = v.id WHERE {_SEARCHED}"""


class Hit(api.Place):
    """A page that matches, with a snippet of its text."""

    bundle_id: UUID
    bundle: str
    snippet: str
    highlights: list[tuple[int, int]]
    """The start and end of each match in `snippet`."""
    title: str | None = Field(description="That of the page's member.")
    date: str | None
    replaced: bool = Field(description="Whether a new version has replaced its bundle.")
    near: bool = Field(description="True if the page has the words only as OCR may have misread them.")
    runs_on: bool = Field(description="True if a phrase runs on to the next page. The snippet then does too.")
    before_the_end: str = Field(default="", exclude=True)
    """The words of such a phrase that are on this page."""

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
    left_out: int = Field(description="How many more pages match, but were too many to rank or filter.")

    @property
    def reach(self) -> str:
        """A sentence that says how many pages matched, and how many could not be searched."""
        gaps = [f"{self.unreadable_pages:,} could not be read"]
        if self.unextracted_pages:
            gaps.append(f"{self.unextracted_pages:,} have yet to be extracted")
        more = f" Another {self.left_out:,} match, and are left out: add a word." if self.left_out else ""
        return f"Found on {self.total:,} of {api.plural(self.pages, 'page')}; {' and '.join(gaps)}.{more}"


async def search(
    desk: api.Desk,
    text: str,
    within: UUID | str | None,
    limit: int,
    offset: int = 0,
    *,
    by_relevance: bool = False,
    only: api.DocumentFilter | None = None,
) -> Found:
    """Search the caller's bundles, or those `within` one matter or bundle. Raises `InputError` for an invalid query."""
    query = typed = Query.parse(text)
    await catch_up(desk, within, unfinished_too=True)
    # A replaced bundle is searched if it is asked for by its own id.
    replaced = bool(only and only.replaced) or bool(
        isinstance(within, UUID) and await desk.sql("SELECT id FROM visible WHERE id = %(id)s", {"id": within})
    )
    filtered = only.model_copy(update={"replaced": True}) if only and only.is_set else None
    if by_relevance:
        query = await asyncio.to_thread(typed.as_misread)
    params = {
        "query": query.tsquery(),
        "typed": typed.tsquery(),
        "limit": limit,
        "offset": offset,
        "replaced": replaced,
    }
    if by_relevance or filtered:
        sql = _RANKED if by_relevance else _IN_PAGE_ORDER
        matched = await desk.sql(sql, params | {"limit": _MAX_RANKED, "offset": 0}, within=within)
        documents = await desk.documents(within, {row.bundle_id for row in matched})
        groups = _by_document(
            matched, filtered.apply(documents, desk.dates) if filtered else documents, others=not filtered
        )
        if by_relevance:
            groups.sort(key=lambda group: _relevance(group[0], group[1], typed), reverse=True)
        every = [row for _, own in groups for row in own]
        rows, total, left_out = every[offset:][:limit], len(every), matched[0].total - len(matched) if matched else 0
    else:
        rows, left_out = await desk.sql(_IN_PAGE_ORDER, params, within=within), 0
        # An offset past the last hit returns no row to read the total from, so fetch the first hit for it.
        counted = rows or (offset and await desk.sql(_IN_PAGE_ORDER, params | {"limit": 1, "offset": 0}, within=within))
        total = counted[0].total if counted else 0
    (coverage,) = await desk.sql(_COVERAGE, params, within=within)
    views = {bundle_id: await desk.open(bundle_id) for bundle_id in {row.bundle_id for row in rows}}
    return Found(
        total=total,
        hits=[
            await _hit(views[row.bundle_id], row.number, typed if row.exact else query, near=not row.exact)
            for row in rows
        ],
        pages=coverage.pages,
        unreadable_pages=coverage.unreadable,
        unextracted_pages=coverage.pages - coverage.extracted,
        left_out=left_out,
    )


def _by_document(
    rows: list[Any], documents: list[api.Document], *, others: bool
) -> list[tuple[api.Document | None, list[Any]]]:
    """Group matching pages by their documents. With `others`, a bundle's pages that are in none are a group too."""
    of_bundle: dict[UUID, list[api.Document]] = {}
    for document in documents:
        of_bundle.setdefault(document.bundle_id, []).append(document)
    groups: dict[object, tuple[api.Document | None, list[Any]]] = {}
    for row in rows:
        own = of_bundle.get(row.bundle_id, [])
        at = bisect_right(own, row.number, key=lambda document: document.row.first_page) - 1
        found = own[at] if at >= 0 and row.number <= own[at].row.last_page else None
        if found or others:
            groups.setdefault((row.bundle_id, found and at), (found, []))[1].append(row)
    return list(groups.values())


def _relevance(document: api.Document | None, rows: list[Any], query: Query) -> tuple[bool, float]:
    """Rank a document by its best page, a little by its other pages, and by having the words in its title."""
    in_title = sum(bool(Query([terms], []).spans(document.row.title)) for terms in query.wanted) if document else 0
    return rows[0].exact, rows[0].score + 0.03 * math.log(len(rows)) + 0.3 * in_title / len(query.wanted)


async def _hit(view: api.BundleView, number: int, query: Query, *, near: bool) -> Hit:
    """Return the hit for one page. Its snippet is placed where it shows the most distinct matches."""
    page, *following = await view.pages(number, number + 1)
    text, spans, before_the_end = page.text, query.spans(page.text), ""
    if following and not all(Query([terms], []).spans(text) for terms in query.wanted):
        foot = ends_of(page)[1]
        seam = f"{foot}\n{ends_of(following[0])[0]}"
        if over := [(start, end) for start, end in query.spans(seam) if start < len(foot) < end]:
            text, spans, before_the_end = seam, over, foot[over[0][0] :]
    text, spans, row = text.replace("\n", " "), spans or [(0, 0)], view.bundle.member_at(number)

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
        title=row.title if row else None,
        date=row.date if row else None,
        replaced=view.bundle.replaced_by is not None,
        near=near,
        runs_on=bool(before_the_end),
        before_the_end=before_the_end,
    )
