"""A bundle's rows: the one projection that the commands and the index all read."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from uuid import UUID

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

    @property
    def needs_review(self) -> bool:
        return self.review_reason is not None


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


def counts(states: Iterable[MemberState]) -> str:
    """Such as "15 read, 1 unread"."""
    tally = Counter(states)
    shown = (MemberState.READ, MemberState.UNREAD, MemberState.PENDING)
    return ", ".join(f"{tally[state]} {state}" for state in shown if tally[state] or state is MemberState.READ)
