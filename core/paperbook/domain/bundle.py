"""A bundle's rows: the one projection that the commands and the index all read."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from uuid import UUID

from paperbook.domain.pages import Printed, cite
from paperbook.domain.steps import Record
from paperbook.domain.text import page_list

UNTITLED = "Untitled document"
"""The title of a row for which nobody has one."""


class BundleState(StrEnum):
    QUEUED = "queued"
    DRAFT = "draft"
    FINAL = "final"
    FAILED = "failed"
    REVERTED = "reverted"


class MemberState(StrEnum):
    PENDING = "pending"
    READ = "read"
    UNREAD = "unread"


@dataclass(frozen=True)
class Row:
    ordinal: int
    label: str | None
    title: str
    approved: bool
    """A person chose the title. Otherwise it is only proposed."""
    first_page: int
    last_page: int
    state: MemberState
    date: str | None
    read_by: str | None
    unread_reason: str | None
    review_reason: str | None
    context: str | None
    """What its clerk was told about the filing: `full`, `partial` or `none`. None before it has a clerk."""

    why: str = ""
    """Why it starts where it does."""
    first_printed: Printed | None = None
    last_printed: Printed | None = None
    unreadable_pages: tuple[int, ...] = ()

    @property
    def printed_pages(self) -> str | None:
        """Such as "48–52", or "[47]–52" where one is inferred. An end that bears no number is a question mark."""
        ends = [str(end or "?") for end in (self.first_printed, self.last_printed)]
        return None if ends == ["?", "?"] else ends[0] if self.first_page == self.last_page else "–".join(ends)

    @property
    def notes(self) -> list[str]:
        """What whoever cites from it should know."""
        notes = {
            "Unread": self.unread_reason,
            "Check the cut": self.review_reason,
            "No text could be read on": self.unreadable_pages and f"PDF {page_list(self.unreadable_pages)}",
            "Read on partial context": self.context == "partial"
            and self.state is MemberState.READ
            and "the main document was not fully read",
        }
        return [f"{lead}: {note}." for lead, note in notes.items() if note]

    @property
    def short_name(self) -> str:
        return self.label or (f"Member {self.ordinal}" if self.ordinal else "Main document")

    @property
    def needs_review(self) -> bool:
        return self.review_reason is not None


class Place(Record):
    """A page as it is cited."""

    member: int | None
    """Its member's ordinal. None before the carve."""
    member_name: str | None
    page: int
    printed: str | None
    """The number that it bears, in square brackets where that is inferred."""

    @property
    def citation(self) -> str:
        return ", ".join(filter(None, [self.member_name, cite(self.page, self.printed)]))


@dataclass(frozen=True)
class Bundle:
    id: UUID
    name: str
    pages: int
    state: BundleState
    generation: int | None
    """That of the live members. None while there are none."""
    members: tuple[Row, ...]
    warnings: tuple[str, ...] = ()

    @property
    def stem(self) -> str:
        return re.sub(r"(?i)\.pdf$", "", self.name)

    def place(self, page: int, printed: Mapping[int, Printed]) -> Place:
        row, borne = self.member_at(page), printed.get(page)
        return Place(
            member=row.ordinal if row else None,
            member_name=row.short_name if row else None,
            page=page,
            printed=str(borne) if borne else None,
        )

    def member_at(self, page: int) -> Row | None:
        return next((row for row in self.members if row.first_page <= page <= row.last_page), None)


def counts(states: Iterable[MemberState]) -> str:
    """Such as "15 read, 1 unread"."""
    tally = Counter(states)
    shown = (MemberState.READ, MemberState.UNREAD, MemberState.PENDING)
    return ", ".join(f"{tally[state]} {state}" for state in shown if tally[state] or state is MemberState.READ)
