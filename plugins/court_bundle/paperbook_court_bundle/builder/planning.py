"""Turning a saved paper book into a plan for assembly, and saying what that would print."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import UUID

from pydantic import BaseModel, Field

from paperbook import api
from paperbook_court_bundle import earlier_filing, numbering, papers, redactions
from paperbook_court_bundle.builder.drafts import Draft, Entry
from paperbook_court_bundle.papers import Paper
from paperbook_court_bundle.plan import Numbers, Plan
from paperbook_court_bundle.profiles import Profile

Courts = Callable[[str], Profile]
"""Loads a court's profile by its name."""
_DEADLINE = 120


class IndexRow(Entry):
    """A document, as the index will list it."""

    bundle_name: str
    approved: bool = Field(description="Whether a person typed or approved its title.")
    printed_title: str = Field(description="Without the redacted words. Words that only a blacked-out area has go too.")
    serial: str
    pages: list[str] = Field(description="The number that each of its pages will bear.")


class Preview(BaseModel):
    """What a build would print, and what counsel should know first."""

    index_pages: list[str] = Field(default=[], description="The numbers of the index's own pages.")
    documents: list[IndexRow] = []
    redactions: dict[str, list[str]] = Field(default={}, description="The pages that have each of the words to redact.")
    warnings: list[str] = []
    obstacles: list[str] = Field(default=[], description="Why it cannot be built as it is.")
    waiting: bool = Field(default=False, description="Whether the text of some pages is still being extracted.")
    fingerprint: str = Field(default="", description="It changes with anything that would be printed.")


@dataclass(frozen=True)
class Planned:
    """A plan whose papers' files are named by their bundles' ids, and are not fetched yet."""

    plan: Plan
    preview: Preview
    views: dict[UUID, api.BundleView]


async def plan_of(desk: api.Desk, draft: Draft, courts: Courts) -> Planned:
    """Work out a paper book's order, numbers and warnings. Raises `InputError` if its fixed numbers cannot be kept."""
    options, court = draft.options, courts(draft.options.profile)
    views = {bundle_id: await desk.open(bundle_id) for bundle_id in dict.fromkeys(e.bundle for e in draft.entries)}
    readings = {bundle_id: await view.readings() for bundle_id, view in views.items()}
    chosen = [await _paper(entry, views[entry.bundle], dict(readings[entry.bundle])) for entry in draft.entries]
    chosen = numbering.in_the_courts_order(chosen, court.layout, move=draft.fixed_index_pages is None)
    max_bytes = round(options.max_mb * 1e6) if options.max_mb else None
    plan = Plan(
        chosen,
        court,
        options.heading,
        options.start,
        max_bytes,
        Path(),
        options.strike_old_numbers,
        options.keep_comments,
    )
    if not chosen:
        return Planned(plan, Preview(obstacles=["It has no documents yet."]), views)
    kept, numbers, preview = await desk.in_child(_foresee, plan, draft, deadline=_DEADLINE)
    plan = replace(plan, papers=_only_pages(chosen, kept), numbers=numbers)
    numbered = dict(
        zip(
            (paper.key for paper in plan.papers),
            zip(numbers.serials, papers.first_pages(plan.papers), strict=True),
            strict=True,
        )
    )
    entries, words = {entry.id: entry for entry in draft.entries}, redactions.Redactions(draft.redact)
    for paper, own in zip(chosen, kept, strict=True):
        entry, (serial, first) = entries[paper.key], numbered.get(paper.key, ("", 0))
        row = _member(entry, views[entry.bundle])
        preview.documents.append(
            IndexRow(
                **dict(entry.model_copy(update={"title": paper.title, "label": paper.label})),
                bundle_name=views[entry.bundle].bundle.name,
                approved=entry.own_title or bool(row and row.approved and row.date_approved),
                printed_title=words.out_of(paper.title),
                serial=serial,
                pages=numbers.body[first : first + len(own)],
            )
        )
    for bundle in (view.bundle for view in views.values() if not view.bundle.members):
        preview.waiting |= (queued := bundle.state is api.BundleState.QUEUED)
        preview.obstacles.append(
            f"{bundle.name} is still being read." if queued else f"{bundle.name} has {bundle.tally}."
        )
    areas = [
        redactions.Area(
            at, paper.position(one.page) + 1, (10 * one.left, 10 * one.top, 10 * one.right, 10 * one.bottom)
        )
        for at, paper in enumerate(plan.papers, 1)
        for one in entries[paper.key].areas
        if any(page.number == one.page for page in paper.pages)
    ]
    printed = [row.model_dump(exclude={"fixed_serial", "fixed_pages", "bundle_name"}) for row in preview.documents]
    preview.fingerprint = hashlib.sha256(repr([options, draft.redact, numbers.front, printed]).encode()).hexdigest()
    return Planned(replace(plan, redactions=redactions.Redactions(draft.redact, areas)), preview, views)


def _member(entry: Entry, view: api.BundleView) -> api.Row | None:
    row = view.bundle.member_at(entry.first_page)
    return row if row and (row.first_page, row.last_page) == (entry.first_page, entry.last_page) else None


async def _paper(entry: Entry, view: api.BundleView, readings: dict[int, api.Readings]) -> Paper:
    extracted = {page.number: page for page in await view.pages(entry.first_page, entry.last_page)}
    numbers, file = range(entry.first_page, entry.last_page + 1), Path(str(entry.bundle))
    pages = [extracted.get(number) or api.Page(number, api.TextSource.FAILED, "") for number in numbers]
    warnings = [f"{view.bundle.name}: {warning}" for warning in view.bundle.warnings]
    if row := _member(entry, view):
        paper = papers.of_member(view, row, readings[row.ordinal], file, pages)
        own = paper.warnings[len(warnings) :]
        about_its_pages = ("No text",) if entry.whole_file else ("No text", "Check the split")
        warnings += [one for one in own if not entry.own_title or any(words in one for words in about_its_pages)]
    else:
        printed = {number: view.printed[number].text for number in numbers if number in view.printed}
        paper = Paper(file, pages, None, entry.title, printed=printed)
        if len(pages) < view.bundle.pages:
            warnings.append(f"“{entry.title}” keeps the pages that it had, though its bundle has been split again.")
    cited_as = row.label if row and not entry.whole_file else entry.label_at_first
    return replace(
        paper,
        key=entry.id,
        label=cited_as if entry.label == entry.label_at_first else entry.label,
        previous_label=cited_as,
        title=entry.title if entry.own_title else paper.title,
        part=entry.part,
        remarks=entry.remarks,
        warnings=[warning for warning in warnings if "still in the file" not in warning],  # A safe copy loses those.
    )


def _only_pages(chosen: list[Paper], kept: list[list[int]]) -> list[Paper]:
    """Return the papers as they are once the pages that were not kept are left out."""
    return earlier_filing.without_index(chosen) if sum(map(len, kept)) < sum(len(p.pages) for p in chosen) else chosen


def _foresee(plan: Plan, draft: Draft) -> tuple[list[list[int]], Numbers, Preview]:
    """Run in a child process, since laying out the index loads the PDF libraries."""
    from paperbook_court_bundle.builder.foreseeing import foresee

    return foresee(plan, draft)
