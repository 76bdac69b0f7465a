"""The `documents` plugin: one table of all of a matter's documents."""

from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field, ValidationError

from paperbook import api
from paperbook_documents import copies

PAGE_LENGTH = 100
_ORDERS: dict[str, Callable[[api.Document], str | None]] = {
    "date": lambda document: document.row.date,
    "title": lambda document: document.row.title.casefold(),
    "kind": lambda document: document.kind,
    "party": lambda document: document.parties[0].casefold() if document.parties else None,
}


class Asked(api.DocumentFilter, extra="forbid"):
    """Which documents to list, and in what order."""

    sort: Literal["bundle", "date", "title", "kind", "party"] = "bundle"
    descending: bool = False
    offset: int = Field(default=0, ge=0, le=10**9)
    limit: int = Field(default=PAGE_LENGTH, ge=1, le=1000)


class Copy(BaseModel):
    """Where a paper is."""

    bundle: UUID
    bundle_name: str
    member: int
    member_name: str
    first_page: int
    last_page: int
    printed_pages: str | None


class Paper(BaseModel):
    """One paper, with each of its copies. Its title and date are those of the copy that is best checked."""

    title: str
    date: str | None
    kind: str | None
    parties: list[str]
    approved: bool
    doubted: list[str] = Field(description="What is in doubt: `cut`, `label`, `title` or `date`.")
    copies: list[Copy]


class Listed(BaseModel):
    """Some of a matter's papers. `total` counts all that the filter allows; `kinds` and `parties` are the matter's."""

    total: int
    documents: list[Paper]
    kinds: list[str]
    parties: list[str]


class Documents(api.Plugin):
    """Lists all of a matter's documents in one table, with the same paper in two bundles shown once."""

    @api.hookimpl
    def tables(self) -> list[str]:
        return copies.TABLES

    @api.hookimpl
    def jobs(self) -> list[api.Chore]:
        return [api.Chore(copies.catch_up, every=20)]

    @api.hookimpl
    def routes(self) -> list[api.Route]:
        return [api.Route("documents", _list, Asked, scope=api.Scope.MATTER)]

    @api.hookimpl
    def panels(self) -> list[api.Panel]:
        return [
            api.Panel("Documents", (files(__name__) / "panel.html").read_text("utf-8"), _panel, scope=api.Scope.MATTER)
        ]


async def _list(matter: api.MatterView, asked: Asked) -> Listed:
    """List a matter's documents. Those with no date, kind or party come last when sorted by it."""
    every = [one for one in await matter.desk.documents(matter.id) if asked.replaced or not one.replaced]
    allowed = set(map(id, asked.apply(every, matter.desk.dates)))
    papers = [
        (min(group, key=_unchecked), group)
        for group in await copies.grouped(matter, every)
        if allowed & set(map(id, group))
    ]
    if key := _ORDERS.get(asked.sort):
        known = sorted(
            (paper for paper in papers if key(paper[0])),
            key=lambda paper: key(paper[0]) or "",
            reverse=asked.descending,
        )
        papers = known + [paper for paper in papers if not key(paper[0])]
    elif asked.descending:
        papers.reverse()
    return Listed(
        total=len(papers),
        documents=[_paper(*paper) for paper in papers[asked.offset :][: asked.limit]],
        kinds=sorted({document.kind for document in every if document.kind}),
        parties=sorted(
            {name.casefold(): name for document in every for name in document.parties}.values(), key=str.casefold
        ),
    )


def _unchecked(document: api.Document) -> tuple[bool, bool, int]:
    return not document.row.approved, document.row.state is not api.MemberState.READ, len(document.row.doubts)


def _paper(best: api.Document, group: list[api.Document]) -> Paper:
    return Paper(
        title=best.row.title,
        date=best.row.date,
        kind=best.kind,
        parties=list(best.parties),
        approved=best.row.approved,
        doubted=[doubt.about for doubt in best.row.doubts],
        copies=[
            Copy(
                bundle=one.bundle_id,
                bundle_name=one.bundle_name,
                member=one.row.ordinal,
                member_name=one.row.short_name,
                first_page=one.row.first_page,
                last_page=one.row.last_page,
                printed_pages=one.row.printed_pages,
            )
            for one in group
        ],
    )


async def _panel(matter: api.MatterView, fields: Mapping[str, str]) -> Mapping[str, object]:
    given: dict[str, Any] = {name: text for name, text in fields.items() if name in Asked.model_fields}
    sort, _, direction = fields.get("order", fields.get("sorted", "bundle")).partition(" ")
    try:
        asked = Asked.model_validate(given | {"sort": sort, "descending": bool(direction)})
    except ValidationError as error:
        raise api.InputError(f"{error.errors()[0]['msg']}.") from error
    return {"listed": await _list(matter, asked), "asked": asked}
