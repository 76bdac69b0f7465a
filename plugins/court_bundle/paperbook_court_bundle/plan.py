"""The input to an assembly, and the report that it returns."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from paperbook_court_bundle.papers import Paper
from paperbook_court_bundle.profiles import Profile
from paperbook_court_bundle.redactions import Redactions


class Numbers(NamedTuple):
    """What a filing prints as the number of each page of its index, of each page after that, and of each paper."""

    front: list[str]
    body: list[str]
    serials: list[str]


@dataclass(frozen=True)
class Plan:
    """What to assemble, and how."""

    papers: list[Paper]
    profile: Profile
    heading: str
    start: int
    """The first page number."""
    max_bytes: int | None
    """The size limit of each volume. None means one volume of any size."""
    out: Path
    """The output file. Volumes are written beside it and named after it, and link to each other by those names."""
    strike_old_numbers: bool = False
    keep_comments: bool = False
    redactions: Redactions = field(default_factory=Redactions)
    numbers: Numbers | None = None
    """The numbers to print. None has them worked out afresh."""
    progress_file: Path | None = None

    def report_progress(self, stage: str, percent: float) -> None:
        """Say how far the assembly has got, to whatever reads `progress_file`."""
        if self.progress_file:
            self.progress_file.write_text(f"{percent:.0f} {stage}.")


class Volume(BaseModel):
    """One PDF of an assembled bundle, with the numbers stamped on its first and last pages."""

    file: str
    bytes: int
    pages: int
    first_number: str
    last_number: str


class Verdict(BaseModel):
    """The result of checking one of the court's rules."""

    rule: str
    result: Literal["passed", "failed", "not checked"]
    detail: str | None = None


class Report(BaseModel):
    """The result of an assembly. `profile`, `source` and `date` identify the court's rules that were checked."""

    profile: str
    source: str
    date: date
    volumes: list[Volume]
    rules: list[Verdict]
    warnings: list[str]
    removed: list[str]

    def lines(self) -> list[str]:
        """Return the report as lines of plain text."""
        return [
            *(f"{v.file}: pages {v.first_number}–{v.last_number}, {v.bytes / 1e6:.2f} MB" for v in self.volumes),
            "",
            f"{self.profile}. {self.source} ({self.date:%d %B %Y}).",
            *(f"  {rule.result:11}  {rule.rule} {rule.detail or ''}".rstrip() for rule in self.rules),
            "Only these rules were looked at. The court's rules may have changed, and it may have others.",
            *(f"Removed: {what}" for what in self.removed),
            *(f"Warning: {warning}" for warning in self.warnings),
        ]
