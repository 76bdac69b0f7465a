"""Runs all the checks on a bundle. Pages are analysed in child processes, a few hundred at a time."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import groupby

from paperbook import api
from paperbook_bundle_check import annexures, dating, paging, pleading
from paperbook_bundle_check.annexures import MainDocument
from paperbook_bundle_check.findings import Cited, FindingCollector, Kind, Quoted, Report

PAGES_PER_BATCH = 256
DEADLINE_SECONDS = 120


async def check(view: api.BundleView) -> Report:
    """Check the bundle and return the report. Raises `InputError` if it has no members."""
    return await view.remember("check", Report, _check)


async def _check(view: api.BundleView) -> Report:
    bundle, desk = view.bundle, view.desk
    if not bundle.members:
        raise api.InputError(f"The bundle has {bundle.tally}.")
    summaries: list[paging.PageSummary] = []
    member_dates: dict[int, set[str]] = {row.ordinal: set() for row in bundle.members}
    starts = [row.first_page for row in bundle.members]
    for first in range(1, bundle.pages + 1, PAGES_PER_BATCH):
        pages = await view.pages(first, first + PAGES_PER_BATCH - 1)
        summarised = await desk.in_child(_summarise_pages, pages, starts, desk.dates, deadline=DEADLINE_SECONDS)
        for summary, dates in summarised:
            summaries.append(summary)
            member_dates[bisect_right(starts, summary.number) - 1] |= dates
    main_pages = await view.pages(1, bundle.members[0].last_page)
    notes = FindingCollector(bundle, view.printed)
    pleading.check_amounts(await pleading.against_record(view), notes)
    return await desk.in_child(
        _run_checks,
        notes,
        main_pages,
        await view.readings(),
        summaries,
        member_dates,
        desk.dates,
        deadline=DEADLINE_SECONDS,
    )


async def cited_at(view: api.BundleView, ordinal: int) -> list[Quoted]:
    """Return the places where the main document cites one member, without running the checks."""
    pages, notes = await view.pages(1, view.bundle.members[0].last_page), FindingCollector(view.bundle, view.printed)
    members = await view.desk.in_child(
        _find_citations, notes, pages, (await view.readings())[0], deadline=DEADLINE_SECONDS
    )
    return members[ordinal].cited_at


def _summarise_pages(
    pages: Sequence[api.Page], starts: Sequence[int], dates: api.Dates
) -> list[tuple[paging.PageSummary, set[str]]]:
    """Return each page's summary, and its dates in its own member's order. Runs in a child process."""
    summarised = []
    for _, group in groupby(pages, lambda page: bisect_right(starts, page.number)):
        member = list(group)
        own = dates.for_document(page.text for page in member)
        summarised += [(paging.summarise(page), dating.dates_in(page.text.replace("\n", " "), own)) for page in member]
    return summarised


def _find_citations(notes: FindingCollector, pages: Sequence[api.Page], readings: api.Readings) -> list[Cited]:
    """Parse the main document's `pages`, and return its citations of each member. Runs in a child process."""
    return _citations(MainDocument(notes.bundle, pages, readings), notes)


def _citations(main: MainDocument, notes: FindingCollector) -> list[Cited]:
    return [
        Cited(
            ordinal=row.ordinal,
            label=row.label,
            cited_at=list(dict.fromkeys(notes.quoted(m.page, annexures.quote_of(m)) for m in main.citations_of(row))),
        )
        for row in notes.bundle.members
    ]


def _run_checks(
    notes: FindingCollector,
    pages: Sequence[api.Page],
    readings: Mapping[int, api.Readings],
    summaries: Sequence[paging.PageSummary],
    member_dates: Mapping[int, set[str]],
    dates: api.Dates,
) -> Report:
    """Run every check and build the report. `pages` is the main document's only. Runs in a child process."""
    bundle = notes.bundle
    main = MainDocument(bundle, pages, readings[0])
    if doubtful := [row.short_name for row in bundle.members if row.needs_review]:
        notes.not_checked.append(
            f"The split is in doubt at {', '.join(doubtful)}. What seems absent may be inside another document."
        )
    annexures.check_cited(main, summaries, notes)
    annexures.check_listed(main, summaries, notes)
    annexures.check_present(main, summaries, notes)
    annexures.check_series(main, summaries, notes)
    dating.check_dates(main, readings, member_dates, dates.for_document(page.text for page in pages), notes)
    paging.check_gaps(summaries, notes)
    paging.check_duplicates(summaries, notes)
    paging.check_unreadable(summaries, notes)
    return Report(
        id=bundle.id,
        generation=bundle.generation,
        findings=sorted(notes.findings, key=lambda finding: (list(Kind).index(finding.kind), finding.page)),
        not_checked=notes.not_checked,
        members=_citations(main, notes),
    )
