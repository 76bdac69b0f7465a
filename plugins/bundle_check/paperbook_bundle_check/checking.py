"""One check of a bundle. The reading is done in child processes, a few hundred pages at a time."""

from collections.abc import Mapping, Sequence

from paperbook import api
from paperbook_bundle_check import annexures, dating, paging
from paperbook_bundle_check.annexures import MainDocument
from paperbook_bundle_check.findings import Cited, Kind, Notes, Quoted, Report

AT_ONCE = 256
DEADLINE = 120


async def check(view: api.BundleView) -> Report:
    bundle, desk = view.bundle, view.desk
    if not bundle.members:
        raise api.InputError(f"The bundle is {bundle.state}, and has no members to check.")
    prints: list[paging.Print] = []
    borne: dict[int, set[str]] = {row.ordinal: set() for row in bundle.members}
    for first in range(1, bundle.pages + 1, AT_ONCE):
        pages = await view.pages(first, first + AT_ONCE - 1)
        for found, dates in await desk.in_child(_skim, pages, desk.dates, deadline=DEADLINE):
            prints.append(found)
            borne[next(row.ordinal for row in bundle.members if found.number <= row.last_page)] |= dates
    main = await view.pages(1, bundle.members[0].last_page)
    notes = Notes(bundle, view.printed)
    return await desk.in_child(_judge, notes, main, await view.readings(), prints, borne, desk.dates, deadline=DEADLINE)


async def cited_at(view: api.BundleView, ordinal: int) -> list[Quoted]:
    pages, notes = await view.pages(1, view.bundle.members[0].last_page), Notes(view.bundle, view.printed)
    members = await view.desk.in_child(_only_citations, notes, pages, (await view.readings())[0], deadline=DEADLINE)
    return members[ordinal].cited_at


def _skim(pages: Sequence[api.Page], dates: api.Dates) -> list[tuple[paging.Print, set[str]]]:
    return [(paging.print_of(page), dating.dates_in(page.text.replace("\n", " "), dates)) for page in pages]


def _only_citations(notes: Notes, pages: Sequence[api.Page], read: api.Readings) -> list[Cited]:
    return _citations(MainDocument(notes.bundle, pages, read), notes)


def _citations(main: MainDocument, notes: Notes) -> list[Cited]:
    return [
        Cited(
            ordinal=row.ordinal,
            label=row.label,
            cited_at=list(dict.fromkeys(notes.quoted(m.page, annexures.quote_of(m)) for m in main.citing(row))),
        )
        for row in notes.bundle.members
    ]


def _judge(
    notes: Notes,
    pages: Sequence[api.Page],
    readings: Mapping[int, api.Readings],
    prints: Sequence[paging.Print],
    borne: Mapping[int, set[str]],
    dates: api.Dates,
) -> Report:
    bundle = notes.bundle
    main = MainDocument(bundle, pages, readings[0])
    if doubts := [row.short_name for row in bundle.members if row.needs_review]:
        notes.not_checked.append(
            f"The cut is in doubt at {', '.join(doubts)}. What seems absent may be inside a member."
        )
    annexures.check_cited(main, prints, notes)
    annexures.check_listed(main, notes)
    annexures.check_present(main, prints, notes)
    annexures.check_series(main, prints, notes)
    dating.check_dates(main, readings, borne, dates, notes)
    paging.check_gaps(prints, notes)
    paging.check_duplicates(prints, notes)
    paging.check_unreadable(prints, notes)
    return Report(
        id=bundle.id,
        generation=bundle.generation,
        findings=sorted(notes.findings, key=lambda finding: (list(Kind).index(finding.kind), finding.page)),
        not_checked=notes.not_checked,
        members=_citations(main, notes),
    )
