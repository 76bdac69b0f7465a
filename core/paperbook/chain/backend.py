"""All that a clerk needs from outside itself. In a worker that is the database; for an isolated clerk, the server."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from paperbook.config import Config, Leg
from paperbook.domain.drops import Drop
from paperbook.domain.reader import Called
from paperbook.domain.steps import Step
from paperbook.settle.preflight import Link
from paperbook.telemetry.tracing import Tracing


class Standing(NamedTuple):
    wanted: bool
    """False once a recut, a retry or a revert has superseded the run."""
    local_only: bool


class Office(Protocol):
    """One run's. Each call waits out an outage, since an answer that was paid for may be in hand."""

    config: Config
    chain: Sequence[Link]
    tracing: Tracing

    def slot(self, leg: Leg, seniority: float) -> AbstractAsyncContextManager[None]: ...

    async def standing(self) -> Standing:
        """As it is now. Raises `ReplacedError` where this attempt no longer holds its job."""

    async def account(self, called: Called) -> None: ...

    async def deliver(self, drop: Drop) -> None: ...

    async def step_ended(self, step: Step, seconds: float, dropped: int) -> None: ...
