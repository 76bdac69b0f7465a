"""A drop: one step's result. This is the only module that writes or parses a drop's key."""

import re
from enum import StrEnum
from typing import Any, NamedTuple, Self
from uuid import UUID

from pydantic import model_validator

from paperbook.domain.steps import Record, Step, Text

_KEY = re.compile(r"drops/(?P<run>[0-9a-f-]{36})/(?P<step>[a-z]+)/(?:member-(?P<ordinal>0|[1-9][0-9]*)|bundle)")


class Outcome(StrEnum):
    APPLIED = "applied"
    RECORDED_ONLY = "recorded_only"
    REFUSED = "refused"
    OUT_OF_ORDER_DEFERRED = "out_of_order_deferred"
    DUPLICATE_CLAIMED = "duplicate_claimed"


SETTLED = frozenset({Outcome.APPLIED, Outcome.RECORDED_ONLY, Outcome.REFUSED})


class DropKey(NamedTuple):
    run_id: UUID
    step: Step
    ordinal: int | None
    """None for a carve, which is about the whole bundle. The main document is 0, not None."""

    def __str__(self) -> str:
        member = "bundle" if self.ordinal is None else f"member-{self.ordinal}"
        return f"drops/{self.run_id}/{self.step}/{member}"

    @classmethod
    def parse(cls, key: str) -> Self:
        match = _KEY.fullmatch(key)
        if match is None:
            raise ValueError("not a drop's key")
        ordinal = None if match["ordinal"] is None else int(match["ordinal"])
        return cls(UUID(match["run"]), Step(match["step"]), ordinal)


class Drop(Record):
    """The body: a result, or the reason that there is none."""

    run_id: UUID
    step: Step
    ordinal: int | None
    result: dict[str, Any] | None = None
    refusal: Text | None = None
    read_by: Text | None = None
    seat: int = 0
    """The clerk's place in the chain after this step. A resumed clerk starts from it."""

    @model_validator(mode="after")
    def _one_answer(self) -> Self:
        if (self.result is None) == (self.refusal is None):
            raise ValueError("a drop holds either a result or a refusal")
        return self

    @property
    def key(self) -> DropKey:
        return DropKey(self.run_id, self.step, self.ordinal)
