"""What an assembly is asked for, and what it reports."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from paperbook_court_bundle.papers import Paper
from paperbook_court_bundle.profiles import Profile


@dataclass(frozen=True)
class Plan:
    papers: list[Paper]
    profile: Profile
    heading: str
    start: int
    most_bytes: int | None
    out: Path
    """Volumes are written beside it, and named after it: they link to each other by name."""


class Volume(BaseModel):
    file: str
    bytes: int
    pages: int
    first_number: str
    last_number: str


class Verdict(BaseModel):
    rule: str
    result: Literal["passed", "failed", "not checked"]
    detail: str | None = None


class Report(BaseModel):
    profile: str
    source: str
    date: date
    volumes: list[Volume]
    rules: list[Verdict]
    warnings: list[str]

    def lines(self) -> list[str]:
        return [
            *(f"{v.file}: pages {v.first_number}–{v.last_number}, {v.bytes / 1e6:.2f} MB" for v in self.volumes),
            "",
            f"{self.profile}. {self.source} ({self.date:%d %B %Y}).",
            *(f"  {rule.result:11}  {rule.rule} {rule.detail or ''}".rstrip() for rule in self.rules),
            "Only these rules were looked at. The court's rules may have changed, and it may have others.",
            *(f"Warning: {warning}" for warning in self.warnings),
        ]
