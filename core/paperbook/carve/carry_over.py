"""Deciding what a new version of a bundle takes over from the one that it replaces."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from uuid import UUID

from paperbook.carve.old_starts import OldSplit
from paperbook.db.connection import Pool
from paperbook.db.tables import members, pages, projection, replacements
from paperbook.db.tables.bundles import BundleRow
from paperbook.domain.bundle import Bundle, Row
from paperbook.domain.pages import Page
from paperbook.domain.steps import CARVED_BY_PERSON, Carried, Start
from paperbook.domain.text import plural
from paperbook.errors import NotFoundError
from paperbook.layout import label_sightings
from paperbook.layout.dates import Dates, in_words
from paperbook.layout.same_text import body_lines
from paperbook.plugins.desk import Desks
from paperbook.plugins.manager import Plugins

_OPENING_WORDS = 30
"""A title is carried over only if this many words at the start of its document are unchanged."""


@dataclass(frozen=True)
class Earlier:
    """The version that is being replaced. It has no members if it has been reverted since."""

    bundle: Bundle
    split: OldSplit


@dataclass(frozen=True)
class CarryOver:
    """Compares a bundle with the one that it replaces, and says which approvals and readings still hold."""

    pool: Pool
    plugins: Plugins
    desks: Desks
    dates: Dates

    async def earlier(self, bundle: BundleRow) -> Earlier | None:
        """Match the pages of the bundle that this one replaces, if there is one, to its own."""
        if bundle.replaces is None:
            return None
        try:
            async with self.desks.open() as desk:
                old = await desk.open(bundle.replaces)
                matches = await self.plugins.match_pages(old, await desk.open(bundle.id))
        except NotFoundError:  # It has just been deleted.
            return None
        async with self.pool.connection() as conn:
            starts = await members.starts(conn, bundle.replaces, old.bundle.generation or 0)
        relabelled = {}
        for match in (match for match in matches if match.old in starts):
            (was,) = await self._pages(old.bundle.id, match.old, match.old)
            (now,) = await self._pages(bundle.id, match.new, match.new)
            if _labels_on(was) != _labels_on(now):
                relabelled[match.old] = next(iter(_labels_on(now)), None)
        by_person = old.status.carved_by == CARVED_BY_PERSON
        old_starts = {page: start for page, (start, _) in starts.items()}
        return Earlier(old.bundle, OldSplit(old.bundle.members, old_starts, by_person, matches, relabelled))

    async def own_starts(self, bundle: BundleRow) -> tuple[list[Start], bool]:
        """Return the starts of a bundle that was split before it was marked as a new version, or else none.

        The second value says whether a person has worked on that split, so that it must stay as it is.
        """
        async with self.pool.connection() as conn:
            own = (await projection.status(conn, bundle.id)).bundle
            starts = {} if own.replaces else await members.starts(conn, bundle.id, bundle.generation or 0)
        worked_on = bundle.carved_by == CARVED_BY_PERSON or any(row.approved_by for row in own.members)
        return [start for _, (start, _) in sorted(starts.items())], worked_on and bool(starts)

    async def plan(self, bundle: BundleRow, earlier: Earlier, starts: Sequence[Start]) -> list[Carried]:
        """Return what each new member takes over, and store the matches with a list of what nothing takes."""
        split, carried, left = earlier.split, [], list(_whole_bundle_notes(earlier, bundle.pages))
        spans = [(first, after - 1) for first, after in pairwise([*(s.first_page for s in starts), bundle.pages + 1])]
        successors = _successors(split, spans)
        for row in split.rows:
            if (ordinal := successors.get(row.ordinal)) is None:
                left += _without_a_successor(row, split)
                continue
            first, last = spans[ordinal]
            unchanged = split.is_unchanged(row, first, last)
            name, date = row.title if row.approved else None, (row.date or "") if row.date_approved else None
            if not unchanged and (name, date) != (None, None):
                was = await self._pages(earlier.bundle.id, row.first_page, row.last_page)
                now = await self._pages(bundle.id, first, last)
                title_holds, date_holds = await asyncio.to_thread(self._what_holds, row, split, was, now)
                if lost := _approvals(row, title=not title_holds, date=not date_holds):
                    left.append(f"{row.short_name} has changed, or may have (PDF {first}), so check {lost}.")
                name, date = name if title_holds else None, date if date_holds else None
            carried.append(
                Carried(
                    ordinal=ordinal,
                    old_generation=earlier.bundle.generation or 0,
                    old_ordinal=row.ordinal,
                    unchanged=unchanged,
                    name=name,
                    date=date,
                )
            )
        async with self.pool.connection() as conn:
            await replacements.set_matches(conn, bundle.id, split.matches, left)
        return carried

    def _what_holds(self, row: Row, split: OldSplit, was: Sequence[Page], now: Sequence[Page]) -> tuple[bool, bool]:
        """Return whether a changed member's approved title and its date still hold.

        Each does if the words that it rests on are all still there, and the document opens as it did.
        """
        texts = ["\n".join(line.text for page in own for line in body_lines(page)) for own in (was, now)]
        opening = next((page for page in was if body_lines(page)), was[0])
        match = split.of_old.get(opening.number)
        opens_alike = (
            match is not None
            and match.new == next((page for page in now if body_lines(page)), now[0]).number
            and (match.words_before_change is None or match.words_before_change >= _OPENING_WORDS)
        )
        old_words, new_words = (Counter(re.findall(r"\w+", text.casefold())) for text in texts)
        own_words = [word for word in re.findall(r"\w+", row.title.casefold()) if len(word) > 3 or word.isdecimal()]
        old_dates, new_dates = (Counter(one.date for one in self.dates.find(text)) for text in texts)
        date = row.date or ""
        date_holds = new_dates[date] >= old_dates[date] if old_dates[date] else new_dates.keys() == old_dates.keys()
        return opens_alike and all(new_words[word] >= old_words[word] for word in own_words), opens_alike and date_holds

    async def _pages(self, bundle_id: UUID, first: int, last: int) -> list[Page]:
        async with self.pool.connection() as conn:
            return await pages.between(conn, bundle_id, first, last)


def _labels_on(page: Page) -> list[str]:
    return [str(next(iter(sighting.candidates))) for sighting in label_sightings.on_page(page) if sighting.sure]


def _successors(split: OldSplit, spans: Sequence[tuple[int, int]]) -> dict[int, int]:
    """Return, by old ordinal, the new member that has the first remaining page of that old one and of no other."""
    found = {}
    for ordinal, (first, last) in enumerate(spans):
        rows = {row.ordinal: row for page in range(first, last + 1) if (row := split.row_on.get(page))}
        opened = [row for row in rows.values() if first <= split.pages_now(row)[0] <= last]
        if len(opened) == 1:
            found[opened[0].ordinal] = ordinal
    return found


def _approvals(row: Row, *, title: bool = True, date: bool = True) -> str:
    """Name what was approved of a member, with its values."""
    named = [f"its title, approved as “{row.title}”"] if title and row.approved else []
    named += (
        [f"its date, approved as {in_words(row.date) if row.date else 'none'}"] if date and row.date_approved else []
    )
    return ", and ".join(named)


def _without_a_successor(row: Row, split: OldSplit) -> Iterator[str]:
    approved = _approvals(row)
    if now := split.pages_now(row):
        if approved or split.by_person:
            yield f"{row.short_name} is not a document of its own now (PDF {now[0]}). Check {approved or 'the split'}."
    elif approved:
        yield f"{row.short_name} is not in this version, so there is no place for {approved}."
    elif split.by_person:
        yield f"{row.short_name}, “{row.title}”, is not in this version."


def _whole_bundle_notes(earlier: Earlier, page_count: int) -> Iterator[str]:
    shared = len(earlier.split.matches)
    if 2 * shared < min(page_count, earlier.bundle.pages):
        yield f"The two have {plural(shared, 'page')} in common. See whether this is really a new version of that one."
