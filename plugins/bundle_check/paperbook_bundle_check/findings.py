"""What a check reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from uuid import UUID

from pydantic import BaseModel

from paperbook import api


class Kind(StrEnum):
    CITED_BUT_ABSENT = "cited_but_absent"
    LISTED_BUT_ABSENT = "listed_but_absent"
    DATE_MISMATCH = "date_mismatch"
    LABEL_GAP = "label_gap"
    PAGE_GAP = "page_gap"
    DUPLICATE_PAGES = "duplicate_pages"
    PRESENT_BUT_UNCITED = "present_but_uncited"
    UNREADABLE_PAGE = "unreadable_page"


class Quoted(api.Place):
    quote: str | None
    """None only for a page that has no text."""


class Finding(Quoted):
    kind: Kind
    label: str | None
    message: str
    compare: Quoted | None
    """The other page, where two disagree or repeat."""


class Cited(BaseModel):
    ordinal: int
    label: str | None
    cited_at: list[Quoted]


class Report(BaseModel):
    id: UUID
    generation: int | None
    findings: list[Finding]
    not_checked: list[str]
    members: list[Cited]


@dataclass
class Notes:
    """Where the checks write."""

    bundle: api.Bundle
    printed: Mapping[int, api.Printed]
    findings: list[Finding] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)

    def quoted(self, page: int, quote: str | None) -> Quoted:
        return Quoted(**dict(self.bundle.place(page, self.printed)), quote=quote)

    def find(
        self,
        kind: Kind,
        page: int,
        quote: str | None,
        message: str,
        label: object = None,
        compare: Quoted | None = None,
    ) -> None:
        where = dict(self.quoted(page, quote))
        self.findings.append(
            Finding(**where, kind=kind, label=str(label) if label else None, message=message, compare=compare)
        )
