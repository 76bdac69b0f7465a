"""Merges the dated events on the members' cards into one list of dates."""

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from uuid import UUID

from pydantic import BaseModel

from paperbook import api

_BOTH_ORDERS_WORDS = "points to both orders of day and month"
_BOTH_ORDERS = (api.Dates(day_first=True), api.Dates(day_first=False))
_PLEADINGS = frozenset({"application", "petition", "affidavit"})
BY_MACHINE = "The dates were read by machine, and some may have been missed. Check each against its page before citing."
OWN_DATE = " (its date)"
"""What follows a document's title where the event is the document's own date."""
_STOP_WORDS = re.compile("an?|the|on|in|that|said|dated|is|was|are|were")


class Basis(StrEnum):
    """Whether an event is only alleged in a pleading, or is shown by a document."""

    ALLEGED = "alleged"
    SHOWN = "shown"


class Source(api.Place):
    """A page that records an event, with a quote from it."""

    quote: str | None
    """None for a date that a person set."""


class Entry(BaseModel):
    """One dated event, with every page that records it."""

    date: str
    basis: Basis
    what: str
    sources: list[Source]
    doubtful: bool = False
    """Whether the date should be checked. The list's notes say why."""


class Dates(BaseModel):
    """A bundle's list of dates, with notes on what may be missing from it."""

    id: UUID
    generation: int | None
    entries: list[Entry]
    notes: list[str]


async def of_bundle(view: api.BundleView) -> Dates:
    """Return the bundle's dated events, in order of date. A partial date comes before the full dates within it."""
    if not view.bundle.members:
        raise api.InputError(f"The bundle has {view.bundle.tally}.")
    front_pages = await view.pages(1, min(view.bundle.members[0].last_page, 60))
    return await asyncio.to_thread(_chronology, view, await view.readings(), front_pages)


def _chronology(view: api.BundleView, readings: Mapping[int, api.Readings], front_pages: Sequence[api.Page]) -> Dates:
    """Return the bundle's events in order of date, with repeats merged.

    `front_pages` is the main document's first pages. They are used to find its index, whose dates are not events.
    """
    bundle, index_pages = view.bundle, api.index_of(front_pages).keys()
    entries: dict[tuple[str, Basis, tuple[str, ...]], Entry] = {}
    cited: set[tuple[int, int]] = set()
    for row in bundle.members:
        for date, what, page, quote, doubtful in _events(row, readings[row.ordinal]):
            if page in index_pages:
                continue
            match = next((found for dates in _BOTH_ORDERS for found in dates.find(what) if found.date == date), None)
            undated = f"{what[: match.start]} {what[match.end :]}" if match else what
            text = (
                undated.lstrip(" :.,–—-") if match and match.start == 0 else what
            )  # Drop a leading date, as in a table row.
            basis = _basis(row, readings[row.ordinal], page)
            entry = Entry(date=date, basis=basis, what=text or what, sources=[], doubtful=doubtful)
            entry = entries.setdefault((date, basis, _content_words(undated)), entry)
            if (id(entry), page) not in cited:
                cited.add((id(entry), page))
                entry.sources.append(Source(**dict(bundle.place(page, view.printed)), quote=quote))
    ordered = sorted(entries.values(), key=lambda entry: (entry.date, entry.basis))
    return Dates(
        id=bundle.id, generation=bundle.generation, entries=ordered, notes=[*_doubts(view, readings), *_notes(bundle)]
    )


def _events(row: api.Row, member_readings: api.Readings) -> Iterator[tuple[str, str, int, str | None, bool]]:
    """Yield a member's events as (date, what, page, quote, doubtful). Its own date is one, unless an event has it."""
    card = member_readings.card or api.Card()
    fact = card.date if card.date and card.date.value == row.date else None
    if row.date and not (fact and any(fact.quote in event.quote for event in card.events)):
        title = row.short_name if row.title == api.UNTITLED else row.title
        yield (
            row.date,
            title + OWN_DATE,
            fact.page if fact else row.first_page,
            fact.quote if fact else None,
            row.doubted("date"),
        )
    yield from ((event.date, event.what, event.page, event.quote, bool(event.doubt)) for event in card.events)


def _basis(row: api.Row, member_readings: api.Readings, page: int) -> Basis:
    """Return whether an event on this page of a member is alleged or shown.

    The main document alleges, except for the impugned order bound into it. Other members show, except for a pleading
    with no label, such as an application that follows the petition.
    """
    if row.ordinal == 0:
        sections = member_readings.segment.sections if member_readings.segment else []
        in_order = any(s.page <= page <= s.last_page and re.match("(?i)impugned", s.heading) for s in sections)
        return Basis.SHOWN if in_order else Basis.ALLEGED
    kind = member_readings.classify.kind.value if member_readings.classify and member_readings.classify.kind else None
    return Basis.ALLEGED if row.label is None and kind in _PLEADINGS else Basis.SHOWN


def _content_words(what: str) -> tuple[str, ...]:
    """Return the words that two events must share to be merged as repeats.

    Only a few stop words are dropped, because one word such as "falsely" or "half" makes a different fact.
    """
    return tuple(word for word in re.findall(r"[\w\u0900-\u0963]+", what.casefold()) if not _STOP_WORDS.fullmatch(word))


def _doubts(view: api.BundleView, readings: Mapping[int, api.Readings]) -> Iterator[str]:
    """Yield a warning for each member that has dates which should be checked."""
    for row in view.bundle.members:
        card = readings[row.ordinal].card or api.Card()
        doubtful = {event.date for event in card.events if event.doubt}
        for doubt in row.doubts:
            if doubt.about == "date" and row.date and row.date not in doubtful:
                yield f"Check the date of {row.short_name}, {api.date_in_words(row.date)}: {doubt.reason}."
        by_reason: dict[str, set[str]] = {}
        for event in card.events:
            if event.doubt:
                by_reason.setdefault(_BOTH_ORDERS_WORDS if "both orders" in event.doubt else event.doubt, set()).add(
                    event.date
                )
        for reason, dates in by_reason.items():
            listed = ", ".join(map(api.date_in_words, sorted(dates)))
            if reason == _BOTH_ORDERS_WORDS:
                yield f"{row.short_name} {reason}. Check these dates: {listed}."
            else:
                yield f"Check what {row.short_name} says of {listed}: {reason}."


def _notes(bundle: api.Bundle) -> Iterator[str]:
    """Yield warnings about dates that may be missing from the list."""
    for state, words in (
        (api.MemberState.PENDING, "have yet to be indexed"),
        (api.MemberState.UNREAD, "could not be read"),
    ):
        if names := [row.short_name for row in bundle.members if row.state is state]:
            yield f"These {words}, so their dates are missing: {', '.join(names)}."
    if pages := [page for row in bundle.members for page in row.unreadable_pages]:
        yield f"No text could be read on PDF {api.page_list(pages)}."
    yield BY_MACHINE


def as_table(name: str, dates: Dates, *, dates_in_words: bool) -> api.Table:
    """Return the list of dates as a table for export, with alleged and shown events in separate columns."""
    rows = [
        (
            api.date_in_words(entry.date) if dates_in_words else entry.date,
            entry.what if entry.basis is Basis.ALLEGED else "",
            entry.what if entry.basis is Basis.SHOWN else "",
            "\n".join(dict.fromkeys(source.citation for source in entry.sources)),
        )
        for entry in dates.entries
    ]
    columns = {"Date": 2.6, "Pleaded": 5.5, "In the record": 5.5, "Source": 3.4}
    return api.Table(f"List of dates: {name}", dates.notes, columns, rows)
