"""The routes and the panel of a matter's list of dates."""

import asyncio
from collections.abc import Mapping
from typing import Annotated
from uuid import UUID, uuid4

from pydantic import BaseModel, BeforeValidator, Field

from paperbook import api
from paperbook_chronology import edits
from paperbook_chronology.edits import Anchor
from paperbook_chronology.listing import BY_MACHINE, of_bundle
from paperbook_chronology.whole_matter import MatterDates, MatterEntry, anchors_of, for_the_court, merged, papers_of

_PAGE_LENGTH, _MAX_LENGTH = 100, 2000
_BLANK_IS_NONE = BeforeValidator(lambda given: None if given == "" else given)


class Chosen(BaseModel, extra="forbid"):
    """Which entries to list."""

    starred: bool = Field(default=False, description="Only the starred ones.")
    hidden: bool = Field(default=False, description="The hidden ones too.")
    replaced: bool = Field(default=False, description="Those of bundles that new versions have replaced too.")


class Which(BaseModel, extra="forbid"):
    """One entry."""

    id: UUID


class Change(BaseModel, extra="forbid"):
    """What to change in an entry. A field that is left out stays as it is."""

    date: str = Field(default="", max_length=100)
    what: str = Field(default="", max_length=_MAX_LENGTH)
    starred: bool = False
    hidden: bool = False


class NewEntry(BaseModel, extra="forbid"):
    """An entry of counsel's own, with the page that bears it out, if there is one."""

    date: str = Field(max_length=100, description="Such as `31 March 2025`. If it is empty, the one date in `quote`.")
    what: str = Field(max_length=_MAX_LENGTH, description="If it is empty, `quote`.")
    bundle: Annotated[UUID | None, _BLANK_IS_NONE] = None
    page: Annotated[int | None, _BLANK_IS_NONE] = None
    quote: str = Field(default="", max_length=_MAX_LENGTH)


async def listed(matter: api.MatterView, chosen: Chosen) -> MatterDates:
    """Return one list of dates for all of a matter's bundles. One event that several pages tell is one entry."""
    every = await matter.bundles()
    views = [view for view in every if chosen.replaced or not view.bundle.replaced_by]
    lists = [(view, await of_bundle(view)) for view in views if view.bundle.members]
    split = {view.bundle.id: view for view in every if view.bundle.members}
    entries = await asyncio.to_thread(
        merged, matter.id, split, lists, await papers_of(lists), await edits.of_matter(matter, replaced=chosen.replaced)
    )
    notes = [f"{view.bundle.name}: {note}" for view, dates in lists for note in dates.notes if note != BY_MACHINE]
    notes += (
        f"{view.bundle.name} has {view.bundle.tally}, so its dates are missing."
        for view in views
        if not view.bundle.members
    )
    if not chosen.replaced and (unplaced := [one for one in entries if any(told.replaced for told in one.sources)]):
        dates = "; ".join(api.date_in_words(entry.date) for entry in unplaced)
        notes.append(f"These entries cite a replaced version, since the new one lacks their words: {dates}.")
    kept = [entry for entry in entries if (chosen.hidden or not entry.hidden) and (entry.starred or not chosen.starred)]
    return MatterDates(matter=matter.id, entries=kept, notes=[*notes, BY_MACHINE])


async def write(matter: api.MatterView, dates: MatterDates, suffix: str) -> api.File:
    """Write a list in a court's form to a scratch file, in the format that `suffix` names."""
    table = for_the_court(matter.name, dates.entries, matter.desk.citations)
    await asyncio.to_thread(table.write, path := matter.desk.scratch() / f"dates{suffix}")
    return api.File(f"List of dates, {matter.name}{suffix}", path)


async def _docx(matter: api.MatterView, chosen: Chosen) -> api.File:
    """Download the matter's list of dates as a Word document, in a court's form."""
    return await write(matter, await listed(matter, chosen), ".docx")


async def _csv(matter: api.MatterView, chosen: Chosen) -> api.File:
    """Download the matter's list of dates as CSV."""
    return await write(matter, await listed(matter, chosen), ".csv")


async def _add(matter: api.MatterView, new: NewEntry) -> Which:
    """Add an entry to the matter's list of dates."""
    quote, dates = api.one_line(new.quote), matter.desk.dates
    if (new.bundle is None) != (new.page is None) or (quote and not new.bundle):
        raise api.InputError("A source needs both a bundle and a page.")
    if new.bundle and new.page is not None:
        view = await matter.desk.open(new.bundle)
        if view.matter_id != matter.id or not 1 <= new.page <= view.bundle.pages:
            raise api.InputError(f"This matter has no such bundle with a PDF page {new.page}.")
        text = "".join(page.text for page in await view.pages(new.page, new.page))
        if quote and not api.occurrences(text, quote):
            raise api.InputError(f"Those words are not on PDF page {new.page}.")
        dates = dates.for_document([text])
    quoted = {found.date for found in dates.find(quote)}
    date = quoted.pop() if len(quoted) == 1 and not new.date.strip() else _date(matter, new.date)
    what = _words(new.what.strip() or quote)
    await edits.begin(
        matter,
        edit_id := uuid4(),
        [Anchor(new.bundle, new.page, date, what, quote or None)],
        added=True,
        date=date,
        what=what,
    )
    return Which(id=edit_id)


async def _change(matter: api.MatterView, which: Which, change: Change) -> None:
    """Reword, redate, star or hide an entry. That is kept when its documents are split or read again."""
    changes = change.model_dump(exclude_unset=True)
    changes |= {"date": _date(matter, change.date)} if "date" in changes else {}
    changes |= {"what": _words(change.what)} if "what" in changes else {}
    entry = await _entry(matter, which)
    await edits.begin(matter, entry.id, anchors_of(entry), added=False)
    await edits.change(matter, entry.id, **changes)


async def _separate(matter: api.MatterView, which: Which) -> None:
    """Make an entry of each different telling in this one. Any rewording or star stays with the first."""
    entry, by_words = await _entry(matter, which), dict[str, list[Anchor]]()
    for anchor in anchors_of(entry):
        by_words.setdefault(anchor.found_what, []).append(anchor)
    first, *others = by_words.values() or [[]]
    if not others:
        raise api.InputError("That entry has only one telling.")
    await edits.begin(matter, entry.id, first, added=False)
    for anchors in others:
        await edits.begin(matter, uuid4(), anchors, added=False)
        await edits.drop_anchors(matter, entry.id, anchors)


async def _entry(matter: api.MatterView, which: Which) -> MatterEntry:
    entries = (await listed(matter, Chosen(hidden=True))).entries
    if (entry := next((entry for entry in entries if entry.id == which.id), None)) is None:
        raise api.NotFoundError("That entry is no longer in the list. Reload the page.")
    return entry


async def _undo(matter: api.MatterView, which: Which) -> None:
    """Remove an entry that was added, or undo every change to one that was found."""
    if not await edits.undo(matter, which.id):
        raise api.NotFoundError("That entry has no change to undo. Hide it instead.")


def _date(matter: api.MatterView, typed: str) -> str:
    if date := matter.desk.dates.parse(typed):
        return date
    raise api.InputError("Give one date, such as 31 March 2025, March 2025 or 2025.")


def _words(typed: str) -> str:
    if words := api.one_line(typed):
        return words
    raise api.InputError("Say what happened.")


async def panel(matter: api.MatterView, fields: Mapping[str, str]) -> Mapping[str, object]:
    """Return the values of the matter's panel: one page of the entries that its form asks for."""
    show, words = fields.get("show", ""), fields.get("words", "").casefold().split()
    dates = await listed(matter, Chosen(starred=show == "starred", hidden=show == "hidden"))
    entries = [
        entry
        for entry in dates.entries
        if (entry.hidden or show != "hidden")
        and all(
            word
            in " ".join([api.date_in_words(entry.date), entry.what, *(one.what for one in entry.sources)]).casefold()
            for word in words
        )
    ]
    offset = int(fields["offset"][:9]) if fields.get("offset", "").isdecimal() else 0
    return {
        "entries": entries[offset:][:_PAGE_LENGTH],
        "total": len(entries),
        "offset": offset,
        "step": _PAGE_LENGTH,
        "notes": dates.notes,
    }


ROUTES = [
    api.Route("chronology", listed, Chosen, scope=api.Scope.MATTER),
    api.Route("chronology.docx", _docx, Chosen, scope=api.Scope.MATTER),
    api.Route("chronology.csv", _csv, Chosen, scope=api.Scope.MATTER),
    api.Route("chronology", _add, scope=api.Scope.MATTER, method="POST", body=NewEntry),
    api.Route("chronology", _change, Which, scope=api.Scope.MATTER, method="PATCH", body=Change),
    api.Route("chronology/separate", _separate, Which, scope=api.Scope.MATTER, method="POST"),
    api.Route("chronology", _undo, Which, scope=api.Scope.MATTER, method="DELETE"),
]
