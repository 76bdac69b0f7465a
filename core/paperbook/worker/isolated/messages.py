"""What an isolated clerk and the server say to each other. Both must be of one version, so it is no public API."""

from typing import Literal

from pydantic import BaseModel, Field

from paperbook.clerk.reading import Assignment
from paperbook.config import ReadingConfig
from paperbook.domain.reader import ModelCall
from paperbook.domain.steps import Step, Text

LONG_POLL = 20.0


class Hello(BaseModel):
    version: str


class Welcome(BaseModel):
    clerk: int
    beat_every: float
    reading: ReadingConfig
    """The firm's, so that 03.04.2024 is the same day wherever it is read."""


class FromClerk(BaseModel):
    clerk: int = Field(ge=1, lt=2**63)


class Held(BaseModel):
    leases: list[tuple[int, int]]


class OnLease(FromClerk):
    job: int = Field(ge=1, lt=2**63)
    spent: int = Field(ge=0, lt=2**31)


class Lease(BaseModel):
    job: int
    spent: int
    traceparent: str | None
    assignment: Assignment
    urls: dict[Step, str]


class Renewed(BaseModel):
    wanted: bool
    local_only: bool
    urls: dict[Step, str]


class CallReport(OnLease):
    called: ModelCall


class StepEnded(OnLease):
    step: Step
    seconds: float = Field(ge=0)
    dropped: int = Field(ge=0)


class Ended(OnLease):
    how: Literal["done", "handed_back", "held", "failed"]
    reason: Text = "no reason was given"
