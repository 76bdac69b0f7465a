"""Bringing an earlier version's split to the pages of a new version."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from paperbook.carve.by_file import moved
from paperbook.domain.bundle import Row
from paperbook.domain.steps import Start, may_start_on
from paperbook.domain.versions import PageMatch

_FIRST_PAGE_GONE = "the page on which it started in the earlier version is gone"
_OTHER_LABEL = "it is from the earlier version, and this version may give it another"


@dataclass(frozen=True)
class OldSplit:
    """The members of the version that is being replaced, and where their pages are now."""

    rows: Sequence[Row]
    starts: Mapping[int, Start]
    """By old first page."""
    by_person: bool
    matches: Sequence[PageMatch]
    relabelled: Mapping[int, str | None]
    """For each old first page whose new page shows other labels than it did: the one that it shows now, if any."""

    @cached_property
    def of_old(self) -> dict[int, PageMatch]:
        """The matches, by old page."""
        return {match.old: match for match in self.matches}

    @cached_property
    def row_on(self) -> dict[int, Row]:
        """The old member of each new page that has one."""
        return {page: row for row in self.rows for page in self.pages_now(row)}

    def pages_now(self, row: Row) -> list[int]:
        """Return the new positions of those of a member's pages that are still there, in their old order."""
        return [self.of_old[page].new for page in range(row.first_page, row.last_page + 1) if page in self.of_old]

    def is_unchanged(self, row: Row, first: int, last: int) -> bool:
        """Return whether the new pages from `first` to `last` are exactly a member's, word for word."""
        return self.pages_now(row) == list(range(first, last + 1)) and all(
            page in self.of_old and self.of_old[page].words_before_change is None
            for page in range(row.first_page, row.last_page + 1)
        )

    def applied_to(self, fresh: Sequence[Start], pages: int) -> list[Start]:
        """Return the new version's starts. The old split decides for pages that it had, and `fresh` for the others."""
        own = {start.first_page: start for start in fresh}
        changed = {match.new for match in self.matches if match.words_before_change is not None}
        starts = {
            page: start
            for page, start in own.items()
            if page not in self.row_on
            or self.row_on[page] is not self.row_on.get(page - 1)
            or (page in changed and not self.by_person)
        }
        old = dict(self._old_starts(own))
        ends = dict(pairwise([*sorted(starts | old), pages + 1]))
        for page, row in old.items():
            starts[page] = self._start(row, page, ends[page] - 1, own.get(page))
        starts[1] = starts[1].model_copy(update={"label": own[1].label})
        return [
            _within(starts[page], {p for p in range(page + 1, end) if p not in self.row_on or not self.by_person})
            for page, end in ends.items()
        ]

    def _old_starts(self, own: Mapping[int, Start]) -> Iterator[tuple[int, Row]]:
        """Yield the new page on which each old member starts, unless the fresh carve has found one before it."""
        for row in self.rows:
            if not (pages := self.pages_now(row)):
                continue
            page = run_start = pages[0]
            while run_start > 1 and run_start - 1 not in self.row_on:
                run_start -= 1
            if row.ordinal and row.first_page in self.of_old and not self._has_a_new_front(row, run_start, own):
                yield page, row
            elif run_start == page or not any(at in own for at in range(run_start, page + 1)):
                yield run_start, row

    def _has_a_new_front(self, row: Row, run_start: int, own: Mapping[int, Start]) -> bool:
        """Return whether added pages before a member bear its label, as a slip sheet or a covering letter would."""
        page = self.of_old[row.first_page].new
        before = [own[at] for at in range(run_start, page) if at in own]
        return bool(before and row.label and page not in own and before[-1].label == row.label)

    def _start(self, row: Row, first: int, last: int, fresh: Start | None) -> Start:
        old = self.starts[row.first_page]
        whole = self.pages_now(row) == list(range(first, last + 1)) and last - first == row.last_page - row.first_page
        if fresh:
            start = fresh
        elif whole:
            start = moved(old, first - old.first_page)
        else:
            start = Start(first_page=first, why=old.why, descriptions={})
        if whole and not old.doubt:
            start = start.model_copy(update={"doubt": None, "possible_starts": []})
        elif not fresh and row.first_page not in self.of_old:
            start = start.model_copy(update={"doubt": _FIRST_PAGE_GONE})
        if row.first_page in self.relabelled or row.first_page not in self.of_old:
            label = (fresh and fresh.label) or self.relabelled.get(row.first_page)
            doubt = fresh.label_doubt if fresh and fresh.label else "its first page has changed"
            return start.model_copy(
                update={"label": label or old.label, "label_doubt": doubt if label or old.label else None}
            )
        if fresh and not self.by_person and old.label in (None, fresh.label):
            return start
        # Its page is as it was, but the rest of the bundle may now call it something else.
        differs = (
            fresh and fresh.label and fresh.label != old.label and not (self.by_person and self._main_is_unchanged)
        )
        return start.model_copy(
            update={"label": old.label, "label_doubt": _OTHER_LABEL if differs else old.label_doubt}
        )

    @cached_property
    def _main_is_unchanged(self) -> bool:
        return self.is_unchanged(self.rows[0], 1, self.rows[0].last_page)


def _within(start: Start, pages: set[int]) -> Start:
    """Keep only those of a start's possible starts that are on these pages."""
    kept = [one for one in start.possible_starts if one.page in pages]
    if kept == start.possible_starts:
        return start
    reasons = [one for one in (start.doubt or "").split("; ") if one != may_start_on(start.possible_starts)]
    doubt = "; ".join(filter(None, [*reasons, may_start_on(kept)])) or None
    return start.model_copy(update={"possible_starts": kept, "doubt": doubt})
