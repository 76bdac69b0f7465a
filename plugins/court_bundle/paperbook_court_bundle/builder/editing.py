"""The changes that counsel can make to a saved paper book. Each alters a `Draft` in memory."""

from dataclasses import replace
from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, BeforeValidator, Field

from paperbook import api
from paperbook_court_bundle import papers
from paperbook_court_bundle.builder.drafts import MAX_DOCUMENTS, MAX_REDACTIONS, Area, Draft, Entry, OneLine, Options
from paperbook_court_bundle.builder.planning import Planned

_UNFIX_FIRST = "That would move pages whose numbers are fixed. Unfix the numbers first."


class Wanted(BaseModel, extra="forbid"):
    """A document to add."""

    bundle: UUID
    page: int | None = Field(default=None, description="The PDF page on which it starts. Default: the whole file.")
    name: OneLine = Field(default="", max_length=255, description="Of the whole file, if not its bundle's.")


class Additions(BaseModel, extra="forbid"):
    """Documents to add, in order."""

    documents: list[Wanted] = Field(min_length=1, max_length=MAX_DOCUMENTS)
    position: int | None = Field(default=None, ge=1, description="The first one's place, from 1. Default: the end.")


class EntryChange(BaseModel, extra="forbid"):
    """What to change in a document. A field that is left out stays as it is."""

    label: OneLine = Field(default="", max_length=80, description="Empty for none.")
    title: OneLine = Field(default="", max_length=600)
    part: Annotated[Literal[1, 2], BeforeValidator(lambda sent: {"1": 1, "2": 2}.get(str(sent), sent))] = 1
    remarks: OneLine = Field(default="", max_length=120)
    position: int = Field(default=1, ge=1, description="Its new place, from 1.")


def set_options(draft: Draft, wanted: Options) -> None:
    """Set the options that were given."""
    before, draft.options = draft.options, draft.options.model_copy(update=wanted.model_dump(exclude_unset=True))
    if not draft.options.name:
        raise api.InputError("A paper book needs a name.")
    if draft.fixed_index_pages and (before.profile, before.start) != (draft.options.profile, draft.options.start):
        raise api.InputError(_UNFIX_FIRST)


async def add(matter: api.MatterView, draft: Draft, wanted: Additions) -> None:
    """Add documents from the matter's bundles."""
    if len(draft.entries) + len(wanted.documents) > MAX_DOCUMENTS:
        raise api.InputError(f"A paper book has at most {MAX_DOCUMENTS:,} documents.")
    views = {bundle: await matter.desk.open(bundle) for bundle in {one.bundle for one in wanted.documents}}
    if any(view.matter_id != matter.id for view in views.values()):
        raise api.InputError("Only this matter's documents can be added.")
    at = len(draft.entries) if wanted.position is None else wanted.position - 1
    for entry in reversed([_entry(views[one.bundle].bundle, one) for one in wanted.documents]):
        for other in (other for other in draft.entries if other.bundle == entry.bundle):
            if other.first_page <= entry.last_page and entry.first_page <= other.last_page:
                raise api.InputError(f"The pages of “{entry.title}” are in the paper book already.")
        draft.entries.insert(at, entry)


def _entry(bundle: api.Bundle, wanted: Wanted) -> Entry:
    if (page := wanted.page) is None:
        (label, title), pages = (
            papers.named_in(replace(bundle, name=wanted.name or bundle.name).stem),
            (1, bundle.pages),
        )
    elif (row := bundle.member_at(page)) and row.first_page == page:
        label, title, pages = row.label, papers.dated_title(row)[0], (row.first_page, row.last_page)
    else:
        raise api.InputError(f"No document of {bundle.name} starts on PDF page {page}. Reload the page.")
    return Entry(
        bundle=bundle.id,
        first_page=pages[0],
        last_page=pages[1],
        label=label,
        label_at_first=label,
        title=title or api.UNTITLED,
        own_title=page is None,
        whole_file=page is None,
    )


def change(draft: Draft, entry_id: UUID, wanted: EntryChange) -> None:
    """Edit or move a document."""
    entry, given = draft.entry(entry_id), wanted.model_fields_set
    if "title" in given:
        if not wanted.title:
            raise api.InputError("A document needs a title.")
        entry.title, entry.own_title = wanted.title, True
    entry.label = wanted.label or None if "label" in given else entry.label
    entry.part = wanted.part if "part" in given else entry.part
    entry.remarks = wanted.remarks if "remarks" in given else entry.remarks
    if "position" in given:
        fixed = [one.id for one in draft.entries if one.fixed_pages]
        draft.entries.remove(entry)
        draft.entries.insert(wanted.position - 1, entry)
        if fixed != [one.id for one in draft.entries if one.fixed_pages]:
            raise api.InputError(_UNFIX_FIRST)


def relabel(draft: Draft, planned: Planned, first_label: str) -> None:
    """Label the documents after the main one, in order."""
    for paper in papers.label_in_order(planned.plan.papers, first_label):
        draft.entry(paper.key).label = paper.label


def fix_numbers(draft: Draft, planned: Planned | None) -> None:
    """Fix the numbers as a plan has them or, with None, let them all be worked out afresh."""
    rows = {row.id: row for row in planned.preview.documents} if planned else {}
    if planned and not rows:
        raise api.InputError("It has no documents yet.")
    for entry in draft.entries:
        row = rows.get(entry.id)
        entry.fixed_serial, entry.fixed_pages = (row.serial or None, row.pages) if row else (None, [])
    draft.fixed_index_pages = (draft.fixed_index_pages or len(planned.preview.index_pages)) if planned else None


def redact_words(draft: Draft, words: str) -> None:
    """Have some words redacted wherever they are."""
    if len(draft.redact) >= MAX_REDACTIONS:
        raise api.InputError(f"At most {MAX_REDACTIONS} words or phrases can be redacted.")
    draft.redact = list(dict.fromkeys([*draft.redact, words]))


def redact_area(draft: Draft, entry_id: UUID, area: Area) -> None:
    """Have a part of one of a document's pages blacked out."""
    entry = draft.entry(entry_id)
    if not entry.first_page <= area.page <= entry.last_page:
        raise api.InputError(
            f"That document is on PDF {api.page_range(entry.first_page, entry.last_page)} of its bundle."
        )
    if area.left >= area.right or area.top >= area.bottom:
        raise api.InputError("The area is empty. Drag over the part of the page to black out.")
    if len(entry.areas) >= MAX_REDACTIONS:
        raise api.InputError(f"At most {MAX_REDACTIONS} areas of one document can be blacked out.")
    entry.areas.append(area)
