"""The steps, and the result that each one gives."""

import datetime
import re
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from paperbook.domain.text import one_line


class Step(StrEnum):
    CARVE = "carve"
    CLASSIFY = "classify"
    CARD = "card"
    SEGMENT = "segment"


CLERK_STEPS = (Step.CLASSIFY, Step.CARD, Step.SEGMENT)
BY_A_PERSON = "person"


def _real_date(text: str) -> str:
    if not re.fullmatch(r"[0-9]{4}(-[0-9]{2}){0,2}", text):
        raise ValueError("a date is YYYY-MM-DD, YYYY-MM or YYYY")
    datetime.date.fromisoformat(f"{text}-01-01"[:10])
    return text


def _not_empty(text: str) -> str:
    if not text:
        raise ValueError("must not be empty")
    return text


Text = Annotated[str, AfterValidator(one_line), AfterValidator(_not_empty)]
PartialDate = Annotated[str, AfterValidator(_real_date)]
PageNumber = Annotated[int, Field(ge=1)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Cited(Record):
    """Something found in a member: the page of the working PDF, and the words that show it."""

    page: PageNumber
    quote: Text


class Fact(Cited):
    value: Text


class DateFact(Cited):
    value: PartialDate


class Party(Cited):
    name: Text
    role: Text | None = None


class Event(Cited):
    date: PartialDate
    what: Text


class Findings(Record):
    """What every result of a clerk's step has."""

    pages_read: list[tuple[PageNumber, PageNumber]] = []
    """The ranges of pages whose text the reader was given."""
    dropped: int = 0
    """How many facts were left out because the pages do not bear them out."""


class Classification(Findings):
    kind: Fact | None = None
    suggested_name: Text | None = None
    language: Text | None = None
    possibly_privileged: Cited | None = None

    def cited(self) -> list[Cited]:
        return [fact for fact in (self.kind, self.possibly_privileged) if fact]


class Card(Findings):
    title: Fact | None = None
    date: DateFact | None = None
    parties: list[Party] = []
    amounts: list[Fact] = []
    events: list[Event] = []
    summary: Text | None = None
    significance: Text | None = None

    def cited(self) -> list[Cited]:
        single = [fact for fact in (self.title, self.date) if fact]
        return [*single, *self.parties, *self.amounts, *self.events]


class Section(Cited):
    """A section starts on `page`, where `quote` heads it."""

    heading: Text
    last_page: PageNumber


class Segments(Findings):
    sections: list[Section] = []

    def cited(self) -> list[Cited]:
        return list(self.sections)


Reading = Classification | Card | Segments
RESULT_OF: dict[Step, type[Reading]] = {
    Step.CLASSIFY: Classification,
    Step.CARD: Card,
    Step.SEGMENT: Segments,
}


class Readings(Record):
    """The applied steps of a member's current run. A step that is pending or was refused is None."""

    classify: Classification | None = None
    card: Card | None = None
    segment: Segments | None = None


class Proposed(Record):
    first_page: int
    last_page: int
    label: Text | None = None
    title: Text | None = None


class Proposal(Record):
    """A reader's carve of one window of pages."""

    members: list[Proposed]
    continues: bool = False
    """The first member began before this window."""


class Start(Record):
    """Where a member starts, and what the carve knows of it."""

    first_page: PageNumber
    label: Text | None = None
    title: Text | None = None
    why: Text
    doubt: Text | None = None
    """Why a person should look at this member."""


class CutMember(Start):
    last_page: PageNumber
    file_key: str
    sha256: str


class Carve(Record):
    members: list[CutMember] = Field(min_length=1)
    carved_by: Text
    warning: Text | None = None

    @model_validator(mode="after")
    def _covers_pages_once(self) -> Self:
        if not covers_pages_once(self.members, 1, self.members[-1].last_page):
            raise ValueError("the members do not cover each page once")
        return self


def covers_pages_once(members: Sequence[Proposed | CutMember], first: int, last: int) -> bool:
    for member in members:
        if member.first_page != first or member.last_page < first:
            return False
        first = member.last_page + 1
    return first == last + 1
