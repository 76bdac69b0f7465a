"""The steps, and the type of each one's result."""

import datetime
import re
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from paperbook.domain.text import one_line, page_list


class Step(StrEnum):
    """A question put to a reader: the `carve` of a bundle, or one of a clerk's three steps on a member."""

    CARVE = "carve"
    CLASSIFY = "classify"
    CARD = "card"
    SEGMENT = "segment"


CLERK_STEPS = (Step.CLASSIFY, Step.CARD, Step.SEGMENT)
"""A clerk's steps, in the order in which they run and settle."""
CARVED_BY_PERSON = "person"
"""The value of `carved_by` when a person made the carve."""


def check_date(text: str) -> str:
    """Return a `PartialDate` as it is. Raises `ValueError` for any other text."""
    if not re.fullmatch(r"[0-9]{4}(-[0-9]{2}){0,2}", text):
        raise ValueError("a date is YYYY-MM-DD, YYYY-MM or YYYY")
    datetime.date.fromisoformat(f"{text}-01-01"[:10])
    return text


def _check_not_empty(text: str) -> str:
    if not text:
        raise ValueError("must not be empty")
    return text


Text = Annotated[str, AfterValidator(one_line), AfterValidator(_check_not_empty)]
"""A string that is normalised to one line with no control characters, and must not be empty."""
PartialDate = Annotated[str, AfterValidator(check_date)]
"""A valid date written as `YYYY-MM-DD`, `YYYY-MM` or `YYYY`."""
PageNumber = Annotated[int, Field(ge=1)]


class Record(BaseModel):
    """The base of immutable models that reject unknown fields."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Cited(Record):
    """Something found in a member, with its page in the working PDF and a quote that supports it."""

    page: PageNumber
    quote: Text
    doubt: Text | None = Field(default=None, exclude_if=lambda doubt: doubt is None)
    """Why a person should check it. A checked reader puts any text here to say that it is unsure."""


class Fact(Cited):
    """A text value, with the page and quote that support it."""

    value: Text


class DateFact(Cited):
    """A date (`YYYY-MM-DD`, `YYYY-MM` or `YYYY`), with the page and quote that support it."""

    value: PartialDate
    doubt: Text | None = None


class Party(Cited):
    """A person or organisation that the document names, with its role if known."""

    name: Text
    role: Text | None = None


class Event(Cited):
    """A dated event that the document mentions."""

    date: PartialDate
    what: Text
    doubt: Text | None = None


class Findings(Record):
    """The fields that the results of all three of a clerk's steps share."""

    pages_read: list[tuple[PageNumber, PageNumber]] = []
    """The ranges of pages whose text the reader was given."""
    dropped: int = 0
    """How many facts were left out because the pages do not support them."""


class Classification(Findings):
    """The result of `classify`: the kind of document, a suggested name, its language and any sign of privilege."""

    kind: Fact | None = None
    suggested_name: Text | None = None
    language: Text | None = None
    possibly_privileged: Cited | None = None

    def cited(self) -> list[Cited]:
        """Return every fact that has a page and a quote."""
        return [fact for fact in (self.kind, self.possibly_privileged) if fact]


class Card(Findings):
    """The result of `card`: a member's title, date, parties, amounts, events, summary and significance."""

    title: Fact | None = None
    date: DateFact | None = None
    parties: list[Party] = []
    amounts: list[Fact] = []
    events: list[Event] = []
    summary: Text | None = None
    significance: Text | None = None
    listed_title: Text | None = None
    """In place of `title`, what the rest of the bundle calls the member. It has no quote from the member's pages."""
    title_doubt: Text | None = None
    """Why a person should check the title."""
    undated_doubt: Text | None = Field(default=None, exclude_if=lambda doubt: doubt is None)
    """Why a person should look for a date, though the card has none."""
    other_titles: list[Text] = []
    other_dates: list[PartialDate] = []
    """The runners-up, likeliest first. These last five fields are discarded from a checked reader's card."""

    def cited(self) -> list[Cited]:
        """Return every fact that has a page and a quote."""
        single = [fact for fact in (self.title, self.date) if fact]
        return [*single, *self.parties, *self.amounts, *self.events]


class Section(Cited):
    """A section of a member, from `page` to `last_page`. `quote` is the text that starts it."""

    heading: Text
    last_page: PageNumber


class Segments(Findings):
    """The result of `segment`: a member's sections."""

    sections: list[Section] = []

    def cited(self) -> list[Cited]:
        """Return the sections, each of which has a page and a quote."""
        return list(self.sections)


Reading = Classification | Card | Segments
"""The result of any one of a clerk's steps."""
RESULT_TYPES: dict[Step, type[Reading]] = {
    Step.CLASSIFY: Classification,
    Step.CARD: Card,
    Step.SEGMENT: Segments,
}
"""The result type of each of a clerk's steps."""


class Readings(Record):
    """The results of a member's current run, by step. A step that is pending or was refused has no result."""

    classify: Classification | None = None
    card: Card | None = None
    segment: Segments | None = None


class Proposed(Record):
    """One member in a reader's proposed carve."""

    first_page: int
    last_page: int
    label: Text | None = None
    title: Text | None = None
    unsure: bool = False
    """True if the reader is unsure that a document starts on `first_page`."""


class Proposal(Record):
    """A reader's proposed carve of one window of pages."""

    members: list[Proposed]
    continues: bool = False
    """True if the first member began before this window."""


class PossibleStart(Record):
    """A page inside a member on which another document may start, with the evidence for that."""

    page: PageNumber
    label: Text | None = None
    why: Text


def may_start_on(possible: Sequence[PossibleStart]) -> str | None:
    """Return the doubt that possible starts raise, or None if there are none."""
    return f"another document may start on PDF {page_list(one.page for one in possible)}" if possible else None


class Start(Record):
    """The page on which a member starts, with its label, its title and the carve's reason for starting there."""

    first_page: PageNumber
    label: Text | None = None
    title: Text | None = None
    why: Text
    doubt: Text | None = None
    """Why a person should check this member's cut. None if there is no doubt."""
    label_doubt: Text | None = None
    possible_starts: list[PossibleStart] = []
    descriptions: dict[str, Text] | None = None
    """What the rest of the bundle calls the member: its `index`, a `citation` or a `bookmark`."""


class CutMember(Start):
    """A member whose own PDF has been cut and stored."""

    last_page: PageNumber
    file_key: str
    sha256: str


class Carried(Record):
    """What a member takes over from a member of the bundle that its own replaces."""

    ordinal: int
    old_generation: int
    old_ordinal: int
    unchanged: bool
    """Whether its words are the same. It then takes every approval and, if the main document's are, the reading."""
    name: str | None
    date: str | None
    """The approved title and date that still hold although its words have changed."""


class Carve(Record):
    """The result of `carve`: the bundle's members in order, which cover each page once."""

    members: list[CutMember] = Field(min_length=1)
    carved_by: Text
    warning: Text | None = None
    carried: list[Carried] = Field(default=[], exclude_if=lambda carried: not carried)

    @model_validator(mode="after")
    def _check_covers_pages_once(self) -> Self:
        if not covers_pages_once(self.members, 1, self.members[-1].last_page):
            raise ValueError("the members do not cover each page once")
        return self


def covers_pages_once(members: Sequence[Proposed | CutMember], first: int, last: int) -> bool:
    """Return whether the members, in order, cover pages `first` to `last` with no gap or overlap."""
    for member in members:
        if member.first_page != first or member.last_page < first:
            return False
        first = member.last_page + 1
    return first == last + 1
