"""Drops, each of which is one step's result. This is the only module that writes or parses a drop's key."""

import re
from enum import StrEnum
from typing import Any, NamedTuple, Self
from uuid import UUID

from pydantic import model_validator

from paperbook.domain.steps import Record, Step, Text

_KEY = re.compile(r"drops/(?P<run>[0-9a-f-]{36})/(?P<step>[a-z]+)/(?:member-(?P<ordinal>0|[1-9][0-9]*)|bundle)")


class Outcome(StrEnum):
    """What happened to a delivered drop."""

    APPLIED = "applied"
    RECORDED_ONLY = "recorded_only"
    """The drop is valid, but its run has been superseded, so it changes nothing."""
    REFUSED = "refused"
    """The drop holds a refusal, is not valid, or could not be applied."""
    OUT_OF_ORDER_DEFERRED = "out_of_order_deferred"
    """An earlier step of the run has not settled, so the drop waits for a later pass."""
    DUPLICATE_CLAIMED = "duplicate_claimed"
    """The run had already delivered this step. The first drop is kept."""


SETTLED = frozenset({Outcome.APPLIED, Outcome.RECORDED_ONLY, Outcome.REFUSED})
"""The outcomes that are final: no later pass looks at the drop again."""


class DropKey(NamedTuple):
    """A drop's identity. As text it is `drops/<run>/<step>/member-<ordinal>`, or ends in `/bundle` for a carve."""

    run_id: UUID
    step: Step
    ordinal: int | None
    """None for a carve, which is about the whole bundle. The main document is 0, not None."""

    def __str__(self) -> str:
        member = "bundle" if self.ordinal is None else f"member-{self.ordinal}"
        return f"drops/{self.run_id}/{self.step}/{member}"

    @classmethod
    def parse(cls, key: str) -> Self:
        """Parse a key's text form. Raises `ValueError` if it is malformed."""
        match = _KEY.fullmatch(key)
        if match is None:
            raise ValueError("not a drop's key")
        ordinal = None if match["ordinal"] is None else int(match["ordinal"])
        return cls(UUID(match["run"]), Step(match["step"]), ordinal)


class Drop(Record):
    """A drop's body: either a step's result or, in `refusal`, the reason why there is none."""

    run_id: UUID
    step: Step
    ordinal: int | None
    result: dict[str, Any] | None = None
    refusal: Text | None = None
    read_by: Text | None = None
    seat: int = 0
    """The clerk's position in the chain after this step. A resumed clerk starts from there."""

    @model_validator(mode="after")
    def _check_result_or_refusal(self) -> Self:
        if (self.result is None) == (self.refusal is None):
            raise ValueError("a drop holds either a result or a refusal")
        return self

    @property
    def key(self) -> DropKey:
        return DropKey(self.run_id, self.step, self.ordinal)
