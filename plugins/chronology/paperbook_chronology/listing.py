"""From the cards' dated events to one list of dates."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple
from uuid import UUID

from pydantic import BaseModel

from paperbook import api

_PLEADINGS = frozenset({"application", "petition", "affidavit"})
_SLIGHT = re.compile("an?|the|on|of|by|in|at|for|and|was|were|is|its|that|said|dated|vide|ha[sd]")
_DENIALS = frozenset({"not", "no", "never", "without", "nor", "neither", "नहीं"})


class Basis(StrEnum):
    ALLEGED = "alleged"
    SHOWN = "shown"


class Source(api.Place):
    quote: str | None
    """None for a date that a person set."""


class Entry(BaseModel):
    date: str
    basis: Basis
    what: str
    sources: list[Source]


class Dates(BaseModel):
    id: UUID
    generation: int | None
    entries: list[Entry]
    notes: list[str]


class _Gist(NamedTuple):
    words: list[str]
    particulars: frozenset[str]

    def repeats(self, other: "_Gist") -> bool:
        """One says nothing that the other does not, in the same order. "A paid B" is no repeat of "B paid A"."""
        short, long = sorted((self, other), key=lambda gist: len(gist.words))
        rest = iter(long.words)
        within = all(word in rest for word in short.words)
        denials = _DENIALS.intersection(short.words) == _DENIALS.intersection(long.words)
        return (
            within and denials and len(short.words) >= min(3, len(long.words)) and short.particulars <= long.particulars
        )


def chronology(view: api.BundleView, readings: Mapping[int, api.Readings], front: Sequence[api.Page]) -> Dates:
    """`front` is the main document's first pages. The dates in its index are no events."""
    bundle, printed, dates, index_pages = view.bundle, view.printed, view.desk.dates, api.index_of(front).keys()
    days: dict[tuple[str, Basis], list[tuple[Entry, _Gist]]] = {}
    for row in bundle.members:
        for date, what, page, quote in _events(row, readings[row.ordinal]):
            if page in index_pages:
                continue
            if (opening := next(dates.find(what), None)) and opening.start == 0:  # A row of a list of dates.
                what = what[opening.end :].lstrip(" :.,–—-") or what
            basis, gist = _basis(row, readings[row.ordinal], page), _gist(what, dates)
            source = Source(**dict(bundle.place(page, printed)), quote=quote)
            day = days.setdefault((date, basis), [])
            index = next((index for index, (_, other) in enumerate(day) if gist.repeats(other)), None)
            if index is None:
                day.append((Entry(date=date, basis=basis, what=what, sources=[source]), gist))
                continue
            entry, other = day[index]
            entry.sources += [source] * (source not in entry.sources)
            if len(gist.words) > len(other.words):
                entry.what, day[index] = what, (entry, gist)
    entries = [entry for key in sorted(days) for entry, _ in days[key]]
    return Dates(id=bundle.id, generation=bundle.generation, entries=entries, notes=list(_notes(bundle)))


def _events(row: api.Row, read: api.Readings) -> Iterator[tuple[str, str, int, str | None]]:
    card = read.card or api.Card()
    fact = card.date if card.date and card.date.value == row.date else None
    if row.date and not (fact and any(fact.quote in event.quote for event in card.events)):  # Its own date is one too.
        title = row.short_name if row.title == api.UNTITLED else row.title
        yield row.date, f"{title} (its date)", fact.page if fact else row.first_page, fact.quote if fact else None
    yield from ((event.date, event.what, event.page, event.quote) for event in card.events)


def _basis(row: api.Row, read: api.Readings, page: int) -> Basis:
    """The order under challenge is bound in with a petition, and an application behind it, with no label."""
    if row.ordinal == 0:
        sections = read.segment.sections if read.segment else []
        order = any(s.page <= page <= s.last_page and re.match("(?i)impugned", s.heading) for s in sections)
        return Basis.SHOWN if order else Basis.ALLEGED
    kind = read.classify.kind.value if read.classify and read.classify.kind else None
    return Basis.ALLEGED if row.label is None and kind in _PLEADINGS else Basis.SHOWN


def _gist(what: str, dates: api.Dates) -> _Gist:
    if found := next(dates.find(what), None):
        what = f"{what[: found.start]} {what[found.end :]}"
    words = [word for word in re.findall(r"[\w\u0900-\u0963]+", what.casefold()) if not _SLIGHT.fullmatch(word)]
    return _Gist(words, frozenset(word for word in words if word.isdigit()))


def _notes(bundle: api.Bundle) -> Iterator[str]:
    for state, words in (
        (api.MemberState.PENDING, "have yet to be read"),
        (api.MemberState.UNREAD, "could not be read"),
    ):
        if names := [row.short_name for row in bundle.members if row.state is state]:
            yield f"These {words}, so their dates are missing: {', '.join(names)}."
    if pages := [page for row in bundle.members for page in row.unreadable_pages]:
        yield f"No text could be read on PDF {api.page_list(pages)}."
    yield "The dates were read by machine, and some may have been missed. Check each against its page before citing."


def as_table(name: str, dates: Dates, *, dates_in_words: bool) -> api.Table:
    rows = [
        (
            api.date_in_words(entry.date) if dates_in_words else entry.date,
            entry.what if entry.basis is Basis.ALLEGED else "",
            entry.what if entry.basis is Basis.SHOWN else "",
            "\n".join(dict.fromkeys(source.citation for source in entry.sources)),
        )
        for entry in dates.entries
    ]
    columns = {"Date": 1.5, "Alleged": 3.5, "Shown by a document": 3.5, "Source": 2.1}
    return api.Table(f"List of dates: {name}", dates.notes, columns, rows)
