"""From the cards' dated events to one list of dates."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from uuid import UUID

from pydantic import BaseModel

from paperbook import api

_PLEADINGS = frozenset({"application", "petition", "affidavit"})
_SLIGHT = re.compile("an?|the|on|in|that|said|dated|is|was|are|were")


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


def chronology(view: api.BundleView, readings: Mapping[int, api.Readings], front: Sequence[api.Page]) -> Dates:
    """`front` is the main document's first pages. The dates in its index are no events."""
    bundle, dates, index_pages = view.bundle, view.desk.dates, api.index_of(front).keys()
    entries: dict[tuple[str, Basis, tuple[str, ...]], Entry] = {}
    for row in bundle.members:
        for date, what, page, quote in _events(row, readings[row.ordinal]):
            if page in index_pages:
                continue
            own = next((found for found in dates.find(what) if found.date == date), None)
            without = f"{what[: own.start]} {what[own.end :]}" if own else what
            shown = without.lstrip(" :.,–—-") if own and own.start == 0 else what  # A row of a list of dates.
            basis = _basis(row, readings[row.ordinal], page)
            entry = Entry(date=date, basis=basis, what=shown or what, sources=[])
            entry = entries.setdefault((date, basis, _gist(without)), entry)
            if all(source.page != page for source in entry.sources):
                entry.sources.append(Source(**dict(bundle.place(page, view.printed)), quote=quote))
    ordered = sorted(entries.values(), key=lambda entry: (entry.date, entry.basis))
    return Dates(id=bundle.id, generation=bundle.generation, entries=ordered, notes=list(_notes(bundle)))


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


def _gist(what: str) -> tuple[str, ...]:
    """Repeats must agree in every word that carries meaning: "falsely" or "half" makes another fact of a sentence."""
    return tuple(word for word in re.findall(r"[\w\u0900-\u0963]+", what.casefold()) if not _SLIGHT.fullmatch(word))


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
    columns = {"Date": 2.6, "Alleged": 5.5, "Shown by a document": 5.5, "Source": 3.4}
    return api.Table(f"List of dates: {name}", dates.notes, columns, rows)
