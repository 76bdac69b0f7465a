"""All that a clerk needs from outside itself. In a worker that is the database; for an isolated clerk, the server."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from paperbook.config import Config, Leg
from paperbook.domain.drops import Drop
from paperbook.domain.reader import ModelCall
from paperbook.domain.steps import Step
from paperbook.settle.preflight import Link
from paperbook.telemetry.tracing import Tracing


class RunState(NamedTuple):
    wanted: bool
    """False once a recut, a retry or a revert has superseded the run."""
    local_only: bool


class Backend(Protocol):
    """One run's. Each call waits out an outage, since an answer that was paid for may be in hand."""

    config: Config
    chain: Sequence[Link]
    tracing: Tracing

    def slot(self, leg: Leg, rank: float) -> AbstractAsyncContextManager[None]: ...

    async def run_state(self) -> RunState:
        """As it is now. Raises `ReplacedError` where this attempt no longer holds its job."""

    async def record_call(self, called: ModelCall) -> None: ...

    async def deliver(self, drop: Drop) -> None: ...

    async def step_ended(self, step: Step, seconds: float, dropped: int) -> None: ...
