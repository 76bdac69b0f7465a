"""One list of dates for all of a matter's bundles, with counsel's edits applied."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID, uuid5

from pydantic import BaseModel, Field

from paperbook import api
from paperbook_chronology.edits import Anchor, Edit
from paperbook_chronology.listing import OWN_DATE, Basis, Dates, Source
from paperbook_chronology.merging import Telling

_MAX_COMPARED = 200
"""A telling is compared with at most this many entries of its date, so that time grows only with their number."""
_SAME_TELLING = 0.5
Papers = Mapping[tuple[UUID, int], object]


class Told(Source):
    """A page that tells an event, and how."""

    bundle: UUID
    bundle_name: str
    basis: Basis | None = Field(description="Null for a page that counsel gave, or that a later reading passed over.")
    what: str
    replaced: bool = Field(default=False, description="Whether a new version has replaced its bundle.")


class MatterEntry(BaseModel):
    """One event, with every page that tells it."""

    id: UUID
    date: str
    what: str
    basis: Basis | None = Field(description="That of the source whose words `what` is. Null if they are counsel's.")
    sources: list[Told]
    doubtful: bool = Field(description="Whether the date should be checked.")
    added: bool
    edited: bool
    starred: bool
    hidden: bool


class MatterDates(BaseModel):
    """A matter's list of dates, with notes on what may be missing from it."""

    matter: UUID
    entries: list[MatterEntry]
    notes: list[str]


@dataclass(eq=False)
class _Found:
    date: str
    told: Told
    telling: Telling
    doubtful: bool
    paper: object = None
    """For a document's own date: a value that is the same for copies of one paper."""


@dataclass
class _Event:
    edit: Edit | None
    found: list[_Found] = field(default_factory=list)

    def takes(self, other: _Found) -> bool:
        """A hidden entry takes only its own words again, so that nothing new is hidden unseen."""
        if other.paper and any(one.paper not in (None, other.paper) for one in self.found):
            return False
        if any(one.telling.has_the_words_of(other.telling) for one in self.found):
            return True
        if not self.found or (self.edit and self.edit.hidden):
            return False
        # Two sentences of one page are two events. A title has too few words to rule any telling out.
        told = [one for one in self.found if not one.telling.is_title] or self.found
        same_page = any((one.told.bundle, one.told.page) == (other.told.bundle, other.told.page) for one in told)
        agree = (one.telling.is_same_event(other.telling) for one in told[:10])
        return any(agree) if other.telling.is_title else all(agree) and not (same_page and told is not self.found)


async def papers_of(lists: Sequence[tuple[api.BundleView, Dates]]) -> Papers:
    """Tell apart the documents that have one title and one date, such as two people's affidavits, by their words."""
    alike: dict[tuple[str, str], list[tuple[api.BundleView, int]]] = {}
    for view, dates in lists:
        for entry in (entry for entry in dates.entries if entry.what.endswith(OWN_DATE)):
            alike.setdefault((entry.date, entry.what.casefold()), []).extend((view, one.page) for one in entry.sources)
    papers: dict[tuple[UUID, int], object] = {}
    for places in (places for places in alike.values() if len(places) > 1):
        seen: dict[tuple[UUID, int], Any] = {}
        for view, page in places:
            row, key = view.bundle.member_at(page), (view.bundle.id, page)
            words = api.body_words(
                await view.pages(row.first_page, min(row.last_page, row.first_page + 2)) if row else []
            )
            copies = (other for other in list(seen)[:20] if api.alike_but_for_ocr(seen[other], words))
            papers[key] = next(copies, key)
            if papers[key] == key:
                seen[key] = words
    return papers


def merged(
    matter_id: UUID,
    views: Mapping[UUID, api.BundleView],
    lists: Sequence[tuple[api.BundleView, Dates]],
    papers: Papers,
    edits: Sequence[Edit],
) -> list[MatterEntry]:
    """Merge the bundles' lists into one, in order of date. `views` also has the bundles that only an edit cites."""
    by_page: dict[tuple[UUID | None, int | None], list[_Found]] = {}
    for view, dates in lists:
        for found in _tellings(view, dates):
            found.paper = papers.get((view.bundle.id, found.told.page)) if found.telling.is_title else None
            by_page.setdefault((view.bundle.id, found.told.page), []).append(found)
    by_date: dict[str, list[_Event]] = {}
    for event in _edited_events(edits, by_page, views):
        by_date.setdefault(event.found[0].date if event.found else "", []).append(event)
    for found in sorted((one for own in by_page.values() for one in own), key=lambda one: one.telling.is_title):
        events = by_date.setdefault(found.date, [])
        if (taker := next((event for event in events[:_MAX_COMPARED] if event.takes(found)), None)) is None:
            events.append(taker := _Event(None))
        taker.found.append(found)
    entries = (
        _entry(matter_id, event)
        for events in by_date.values()
        for event in events
        if event.found or (event.edit and event.edit.added)
    )
    return sorted(entries, key=lambda entry: entry.date)


def anchors_of(entry: MatterEntry) -> list[Anchor]:
    """Return what to keep of an entry that has no edit yet, so that it can be recognised after a new reading."""
    return [Anchor(source.bundle, source.page, entry.date, source.what, source.quote) for source in entry.sources]


def _of_bundle(view: api.BundleView) -> dict[str, Any]:
    return {"bundle": view.bundle.id, "bundle_name": view.bundle.name, "replaced": view.bundle.replaced_by is not None}


def _tellings(view: api.BundleView, dates: Dates) -> Iterator[_Found]:
    for entry in dates.entries:
        telling = Telling(entry.what.removesuffix(OWN_DATE), entry.what.endswith(OWN_DATE))
        for source in entry.sources:
            told = Told(**dict(source), **_of_bundle(view), basis=entry.basis, what=entry.what)
            yield _Found(entry.date, told, telling, entry.doubtful)


def _edited_events(
    edits: Sequence[Edit],
    by_page: Mapping[tuple[UUID | None, int | None], list[_Found]],
    views: Mapping[UUID, api.BundleView],
) -> list[_Event]:
    """Give each edit the tellings that it was made on, and take those out of `by_page`.

    The closest matches are made first. If a new reading has lost a telling, the words that were kept stand for it.
    """
    events = [_Event(edit) for edit in edits]
    wanted = [(event, anchor) for event in events if event.edit for anchor in event.edit.anchors]
    pairs = [
        (_closeness(anchor, found), at, found)
        for at, (event, anchor) in enumerate(wanted)
        for found in _candidates(anchor, event, by_page, views)
    ]
    placed: set[int] = set()
    for closeness, at, found in sorted(pairs, key=lambda pair: -pair[0]):
        (event, anchor), on_its_page = wanted[at], by_page[found.told.bundle, found.told.page]
        if closeness >= _SAME_TELLING and at not in placed and found in on_its_page:
            on_its_page.remove(found)
            event.found.append(found)
            placed.add(at)
    for event, anchor in (pair for at, pair in enumerate(wanted) if at not in placed):
        view = views.get(anchor.bundle_id) if anchor.bundle_id else None
        outdated = anchor.found_what.endswith(OWN_DATE) and event.found
        if view and anchor.page and not outdated and not (event.edit and event.edit.hidden and not event.edit.added):
            place = dict(view.bundle.place(anchor.page, view.printed))
            told = Told(**place, **_of_bundle(view), quote=anchor.quote, basis=None, what=anchor.found_what)
            lost = told.replaced or not (event.edit and event.edit.added)
            event.found.append(_Found(anchor.found_date, told, Telling(anchor.found_what), doubtful=lost))
    return events


def _candidates(
    anchor: Anchor,
    event: _Event,
    by_page: Mapping[tuple[UUID | None, int | None], list[_Found]],
    views: Mapping[UUID, api.BundleView],
) -> Iterator[_Found]:
    """Yield the tellings that an anchor could be. An entry that is only a document's date follows its correction."""
    yield from (one for one in by_page.get((anchor.bundle_id, anchor.page), ()) if one.date == anchor.found_date)
    view = views.get(anchor.bundle_id) if anchor.bundle_id else None
    row = view.bundle.member_at(anchor.page) if view and anchor.page else None
    if row and event.edit and all(one.found_what.endswith(OWN_DATE) for one in event.edit.anchors):
        for page in range(row.first_page, row.last_page + 1):
            own = (one for one in by_page.get((anchor.bundle_id, page), ()) if one.telling.is_title)
            yield from (one for one in own if one.told.what == anchor.found_what or one.date == anchor.found_date)


def _closeness(anchor: Anchor, found: _Found) -> float:
    if anchor.found_what == found.told.what:
        return 2
    if anchor.found_what.endswith(OWN_DATE) or found.telling.is_title:  # A document's title may have been corrected.
        return anchor.found_what.endswith(OWN_DATE) and found.telling.is_title
    by_quote = Telling(anchor.quote or "").likeness(Telling(found.told.quote or ""))
    return (by_quote + max(by_quote, Telling(anchor.found_what).likeness(found.telling))) / 2


def _entry(matter_id: UUID, event: _Event) -> MatterEntry:
    edit = event.edit
    # A sentence says more than a title, and the record's words are safer than a pleading's.
    best = min(
        event.found, key=lambda one: (one.telling.only_names_a_paper, one.told.basis is not Basis.SHOWN), default=None
    )
    first = event.found[0] if event.found else None
    date, what = (
        (edit and edit.date) or (first.date if first else ""),
        (edit and edit.what) or (best.told.what if best else ""),
    )
    return MatterEntry(
        id=edit.id
        if edit
        else uuid5(matter_id, repr(first and (first.told.bundle, first.told.page, date, first.told.what))),
        date=date,
        what=what,
        basis=best.told.basis if best and not (edit and edit.what) else None,
        sources=[one.told for one in event.found],
        doubtful=bool(event.found)
        and all(one.doubtful for one in event.found)
        and (not (edit and edit.date) or all(one.told.replaced for one in event.found)),
        added=bool(edit and edit.added),
        edited=bool(edit and (edit.what or edit.date)),
        starred=bool(edit and edit.starred),
        hidden=bool(edit and edit.hidden),
    )


def for_the_court(name: str, entries: Sequence[MatterEntry], citations: api.Citations) -> api.Table:
    """Return a list in a court's form: a date, and the event with its references."""
    several = len({source.bundle for entry in entries for source in entry.sources}) > 1
    rows = []
    for entry in entries:
        cited = (
            (f"{one.bundle_name.removesuffix('.pdf')}: {one.citation}" if several else one.citation)
            + (" [a replaced version]" if one.replaced else "")
            for one in entry.sources
        )
        references = "; ".join(dict.fromkeys(cited))
        date = citations.date(entry.date) + (" [check]" if entry.doubtful else "")
        rows.append((date, entry.what.removesuffix(OWN_DATE) + (f"\n({references})" if references else "")))
    return api.Table("LIST OF DATES AND EVENTS", [name], {"Date": 3, "Event": 14}, rows)
