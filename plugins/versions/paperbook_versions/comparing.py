"""Comparing two versions of a bundle, a few hundred pages at a time."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, Field

from paperbook import api
from paperbook_versions.matching import UNREAD, Pair, Print, pairs_of, print_of
from paperbook_versions.wording import Difference, Verdict, Word, differences, words_of

_PAGES_AT_ONCE, _DEADLINE = 200, 300
_CONTEXT, _MAX_LISTED = 8, 40
Kind = Literal["added", "removed", "changed", "moved"]


class Passage(BaseModel):
    """Words of the old page, and what the new one has in their place, with the words on each side."""

    before: str
    old: str
    new: str
    after: str
    certain: bool = Field(description="False if the difference may be OCR's.")
    words_before: int = Field(default=0, exclude=True)


class Change(BaseModel):
    """Consecutive pages that were added, removed or moved, or one whose words were changed. Pages are the PDF's."""

    kind: Kind
    old_pages: list[int]
    new_pages: list[int]
    passages: list[Passage] = Field(default=[], description=f"For a changed page, its first {_MAX_LISTED} differences.")


class Unsure(BaseModel):
    """A page of which it cannot be told whether it changed."""

    old_page: int
    new_page: int
    reason: str
    passages: list[Passage] = []


class Comparison(BaseModel):
    """How a bundle's new version differs from its old one."""

    old: UUID
    new: UUID
    changes: list[Change]
    unsure: list[Unsure]
    pages: dict[int, int] = Field(description="The new PDF page of each old one that is still there.")

    def matches(self) -> list[api.PageMatch]:
        """Return the pages that are in both versions, each with how far it is unchanged."""
        differing = {change.old_pages[0]: change.passages for change in self.changes if change.kind == "changed"}
        differing |= {one.old_page: one.passages for one in self.unsure}
        unchanged = {page: min((one.words_before for one in own), default=0) for page, own in differing.items()}
        return [api.PageMatch(old, new, unchanged.get(old)) for old, new in self.pages.items()]


async def compare(old: api.BundleView, new: api.BundleView) -> Comparison:
    """Compare two bundles. Both must have all their text extracted."""
    prints = [await _prints(view) for view in (old, new)]
    pairs = await old.desk.in_child(pairs_of, *prints, deadline=_DEADLINE)
    changes = [*_absent("removed", len(prints[0]), (pair.old for pair in pairs)), *_moved(pairs)]
    changes += _absent("added", len(prints[1]), (pair.new for pair in pairs))
    unsure, differing = [], []
    for pair in pairs:
        one, other = prints[0][pair.old], prints[1][pair.new]
        if UNREAD in (one.digest, other.digest):
            unsure.append(Unsure(old_page=pair.old + 1, new_page=pair.new + 1, reason="no text could be read on it"))
        elif one.exact != other.exact:
            differing.append((pair.old + 1, pair.new + 1))
    for first in range(0, len(differing), _PAGES_AT_ONCE):
        batch = differing[first : first + _PAGES_AT_ONCE]
        pages = [await _pages(view, [pair[side] for pair in batch]) for side, view in enumerate((old, new))]
        for (a, b), passages in zip(batch, await old.desk.in_child(_passages, *pages, deadline=_DEADLINE), strict=True):
            if any(passage.certain for passage in passages):
                changes.append(Change(kind="changed", old_pages=[a], new_pages=[b], passages=passages))
            elif passages:
                unsure.append(
                    Unsure(old_page=a, new_page=b, reason="it may be misread, or only renumbered", passages=passages)
                )
    moved_to = {pair.old + 1: pair.new + 1 for pair in pairs}

    def place(change: Change) -> float:
        return change.new_pages[0] if change.new_pages else moved_to.get(change.old_pages[0] - 1, 0) + 0.5

    unsure.sort(key=lambda one: one.new_page)
    return Comparison(
        old=old.bundle.id, new=new.bundle.id, changes=sorted(changes, key=place), unsure=unsure, pages=moved_to
    )


async def _prints(view: api.BundleView) -> list[Print]:
    prints = []
    for first in range(1, view.bundle.pages + 1, _PAGES_AT_ONCE):
        pages = await view.pages(first, first + _PAGES_AT_ONCE - 1)
        prints += await view.desk.in_child(_prints_of, pages, deadline=_DEADLINE)
    return prints


def _prints_of(pages: Sequence[api.Page]) -> list[Print]:
    return [print_of(page) for page in pages]


async def _pages(view: api.BundleView, numbers: Sequence[int]) -> list[api.Page]:
    found = {page.number: page for run in _runs(sorted(numbers)) for page in await view.pages(run[0], run[-1])}
    return [found[number] for number in numbers]


def _runs(numbers: Iterable[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    for number in numbers:
        if not runs or runs[-1][-1] != number - 1:
            runs.append([])
        runs[-1].append(number)
    return runs


def _absent(kind: Kind, count: int, paired: Iterable[int]) -> Iterator[Change]:
    for run in _runs(at + 1 for at in sorted(set(range(count)) - set(paired))):
        yield Change(kind=kind, old_pages=run if kind == "removed" else [], new_pages=run if kind == "added" else [])


def _moved(pairs: Sequence[Pair]) -> list[Change]:
    found: list[Change] = []
    for pair in (pair for pair in pairs if pair.moved):
        if not found or (found[-1].old_pages[-1], found[-1].new_pages[-1]) != (pair.old, pair.new):
            found.append(Change(kind="moved", old_pages=[], new_pages=[]))
        found[-1].old_pages.append(pair.old + 1)
        found[-1].new_pages.append(pair.new + 1)
    return found


def _passages(old: Sequence[api.Page], new: Sequence[api.Page]) -> list[list[Passage]]:
    """Return each pair's differences that are more than noise. If there are too many, the certain ones are kept."""
    found = []
    for one, other in zip(map(words_of, old), map(words_of, new), strict=True):
        real = [each for each in differences(one, other) if each.verdict is not Verdict.NOISE]
        kept = sorted(real, key=lambda each: each.verdict is Verdict.UNSURE)[:_MAX_LISTED]
        found.append([_passage(each, one, other) for each in sorted(kept, key=lambda each: each.old.start)])
    return found


def _passage(difference: Difference, old: Sequence[Word], new: Sequence[Word]) -> Passage:
    def written(words: Sequence[Word], start: int, stop: int) -> str:
        return " ".join(word.written for word in words[max(0, start) : stop])

    was, now = difference.old, difference.new
    return Passage(
        before=written(new, now.start - _CONTEXT, now.start),
        old=written(old, was.start, was.stop),
        new=written(new, now.start, now.stop),
        after=written(new, now.stop, now.stop + _CONTEXT),
        certain=difference.verdict is Verdict.CHANGE,
        words_before=was.start,
    )
