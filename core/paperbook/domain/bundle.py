"""A bundle and its members' rows, as the commands, the web pages and the index all show them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from uuid import UUID

from paperbook.domain.pages import Printed, cite
from paperbook.domain.steps import Record, Step
from paperbook.domain.text import page_list, plural, without_suffix
from paperbook.domain.versions import Version

UNTITLED = "Untitled document"
"""The title shown for a member when no person, reader or carve has given it one."""


class BundleState(StrEnum):
    """How far a bundle has got.

    It is `queued` until it is carved, `draft` while any member is pending, and then `final`. It is `failed` if its
    carve failed and it has no members, and `reverted` once a person has undone its carve.
    """

    QUEUED = "queued"
    DRAFT = "draft"
    FINAL = "final"
    FAILED = "failed"
    REVERTED = "reverted"


class MemberState(StrEnum):
    """Whether a member's card is still awaited (`pending`), was applied (`read`) or was refused (`unread`)."""

    PENDING = "pending"
    READ = "read"
    UNREAD = "unread"


class Doubt(Record):
    """Something in a row that a person should check, with the reason and the PDF page to look at."""

    about: str
    """What is in doubt: `cut`, `label`, `title` or `date`."""
    reason: str
    page: int


class FailedStep(Record):
    """A step of a member's latest reading that failed, and why."""

    step: Step
    reason: str
    earlier_kept: bool
    """True if the member had been read before, and still shows that result."""


_STATE_IN_WORDS = {
    MemberState.READ: "indexed",
    MemberState.UNREAD: "could not be indexed",
    MemberState.PENDING: "indexing",
}
_WITHOUT_MEMBERS = {
    BundleState.QUEUED: "Not yet split",
    BundleState.FAILED: "Could not be split",
    BundleState.REVERTED: "Split undone",
}
_STEP_IN_WORDS = {Step.CLASSIFY: "kind", Step.CARD: "title, date and facts", Step.SEGMENT: "sections"}


@dataclass(frozen=True)
class Row:
    """One member of a bundle, as the index lists it. Pages are positions in the working PDF, from 1."""

    ordinal: int
    """The member's position in the bundle. The main document is 0."""
    label: str | None
    """The bundle's own word and number for the member, such as "Annexure P-1". None if it has none."""
    title: str
    approved: bool
    """True if a person chose or approved the title. Otherwise the title is only a proposal."""
    first_page: int
    last_page: int
    state: MemberState
    date: str | None
    """The document's date as `YYYY-MM-DD`, `YYYY-MM` or `YYYY`, or None."""
    read_by: str | None
    """The alias of the leg that answered the member's card."""
    unread_reason: str | None
    review_reason: str | None
    """Why a person should check the member's cut. None if the carve had no doubt."""
    context: str | None
    """How much family context the member's clerk got: `full`, `partial` or `none`. None before it has a clerk."""

    why: str = ""
    """The carve's reason for starting a member at `first_page`."""
    first_printed: Printed | None = None
    last_printed: Printed | None = None
    unreadable_pages: tuple[int, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    """What a person should check. Approval clears all but the cut's doubt."""
    other_titles: tuple[str, ...] = ()
    other_dates: tuple[str, ...] = ()
    """The runners-up for a title or a date that no person has approved, likeliest first."""
    failed_steps: tuple[FailedStep, ...] = ()
    date_approved: bool = False
    """True if a person set or approved the date, or that there is none."""
    approved_by: tuple[str, ...] = ()
    """The names of the people who set or approved the title and the date."""

    @property
    def checked(self) -> bool:
        """Whether a person has approved its title and its date, and no doubt is left."""
        return self.approved and self.date_approved and not self.doubts

    @property
    def standing(self) -> str:
        """Its state in a lawyer's words: "indexing", "indexed", "could not be indexed" or "checked"."""
        return "checked" if self.checked else _STATE_IN_WORDS[self.state]

    @property
    def printed_pages(self) -> str | None:
        """The range of printed page numbers, such as "48–52", or "[47]–52" where a number is inferred.

        An end with no printed number is shown as "?". None if neither end has one.
        """
        ends = [str(end or "?") for end in (self.first_printed, self.last_printed)]
        if ends == ["?", "?"]:
            return None
        return ends[0] if self.first_page == self.last_page else "–".join(ends)

    @property
    def notes(self) -> list[str]:
        """Warnings for anyone who cites this member, each as a sentence."""
        notes = {
            "Could not be indexed": self.unread_reason,
            "Partly indexed": self.state is MemberState.READ and self._failures(earlier_kept=False),
            "The earlier entry is kept": self._failures(earlier_kept=True),
            "Check the split": self.review_reason,
            **{f"Check the {doubt.about}": doubt.reason for doubt in self.doubts if doubt.about != "cut"},
            "No text could be read on": self.unreadable_pages and f"PDF {page_list(self.unreadable_pages)}",
            "Indexed with less background": self.context == "partial"
            and self.state is MemberState.READ
            and "the main document was not fully indexed",
        }
        return [f"{lead}: {note}." for lead, note in notes.items() if note]

    def _failures(self, *, earlier_kept: bool) -> str:
        by_reason: dict[str, list[str]] = {}
        for failed in self.failed_steps:
            if failed.earlier_kept == earlier_kept:
                by_reason.setdefault(failed.reason, []).append(_STEP_IN_WORDS[failed.step])
        found = "found again" if earlier_kept else "found"
        return "; ".join(
            f"its {', and its '.join(steps)} could not be {found} ({why})" for why, steps in by_reason.items()
        )

    @property
    def may_retry(self) -> bool:
        """Whether its reading has ended, and a step of it failed."""
        return bool(self.failed_steps) and self.state is not MemberState.PENDING

    def doubted(self, about: str) -> bool:
        """Return whether there is a doubt about the member's `cut`, `label`, `title` or `date`."""
        return any(doubt.about == about for doubt in self.doubts)

    @property
    def short_name(self) -> str:
        """The member's label or, if it has none, "Main document" or a name such as "Document 3"."""
        return self.label or (f"Document {self.ordinal}" if self.ordinal else "Main document")

    @property
    def needs_review(self) -> bool:
        """Whether a person should check the member's cut. `review_reason` says why."""
        return self.review_reason is not None


class PreviewRow(Record):
    """A row of the provisional index, which a first pass over a scan's heads and feet gives."""

    label: str | None
    title: str
    first_page: int
    last_page: int


class Place(Record):
    """A page as it is cited: its member, its position in the PDF and its printed number."""

    member: int | None
    """The ordinal of the member that contains the page. None before the carve."""
    member_name: str | None
    page: int
    printed: str | None
    """The number printed on the page, in square brackets if it is inferred. None if the page has none."""

    @property
    def citation(self) -> str:
        """The place as text, such as "Annexure P-1, p. 48 (PDF 71)"."""
        return ", ".join(filter(None, [self.member_name, cite(self.page, self.printed)]))


@dataclass(frozen=True)
class Bundle:
    """A snapshot of a bundle, with a row for each member of its live generation."""

    id: UUID
    name: str
    pages: int
    state: BundleState
    generation: int | None
    """The live generation's number. None while the bundle has no members."""
    members: tuple[Row, ...]
    warnings: tuple[str, ...] = ()
    replaces: Version | None = None
    """The earlier version that it has replaced."""
    replaced_by: Version | None = None

    @property
    def stem(self) -> str:
        """The bundle's name without a suffix such as ".pdf"."""
        return without_suffix(self.name)

    @property
    def standing(self) -> str:
        """Its state in a lawyer's words, such as "Indexing: 9 of 16", "Indexed: 3 to check" or "Checked by" a name."""
        if not self.members:
            return _WITHOUT_MEMBERS[self.state]
        if pending := sum(row.state is MemberState.PENDING for row in self.members):
            return f"Indexing: {len(self.members) - pending} of {len(self.members)}"
        if not (unchecked := [row for row in self.members if not row.checked]):
            names = sorted({name for row in self.members for name in row.approved_by})
            return f"Checked by {' and '.join(names)}" if names else "Checked"
        unread = sum(row.state is MemberState.UNREAD for row in unchecked)
        if unread == len(self.members):
            return "Could not be indexed"
        to_check = sum(bool(row.doubts or row.failed_steps) for row in unchecked if row.state is MemberState.READ)
        counted = ((to_check, "to check"), (unread, _STATE_IN_WORDS[MemberState.UNREAD]))
        return f"Indexed: {', '.join(f'{count} {words}' for count, words in counted if count)}".removesuffix(": ")

    @property
    def tally(self) -> str:
        """Its members counted in a lawyer's words, such as "16 documents: 15 indexed, 1 could not be indexed"."""
        if not self.members:
            return f"no documents ({self.standing.lower()})"
        states = Counter(row.state for row in self.members)
        counted = (f"{states[state]} {words}" for state, words in _STATE_IN_WORDS.items() if states[state])
        return f"{plural(len(self.members), 'document')}: {', '.join(counted)}"

    def place(self, page: int, printed: Mapping[int, Printed]) -> Place:
        """Return how to cite a PDF page. `printed` holds the printed page numbers, by PDF page."""
        row, printed_number = self.member_at(page), printed.get(page)
        return Place(
            member=row.ordinal if row else None,
            member_name=row.short_name if row else None,
            page=page,
            printed=str(printed_number) if printed_number else None,
        )

    def member_at(self, page: int) -> Row | None:
        """Return the member that contains a PDF page, or None if no member does."""
        at = bisect_right(self.members, page, key=lambda row: row.first_page) - 1
        return self.members[at] if at >= 0 and page <= self.members[at].last_page else None


def counts(states: Iterable[MemberState]) -> str:
    """Summarise members' states, as in "15 read, 1 unread". Only the "read" count is shown when it is zero."""
    tally = Counter(states)
    shown = (MemberState.READ, MemberState.UNREAD, MemberState.PENDING)
    return ", ".join(f"{tally[state]} {state}" for state in shown if tally[state] or state is MemberState.READ)
