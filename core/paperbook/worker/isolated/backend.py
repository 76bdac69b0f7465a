"""Implements `Office` for one lease."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, suppress

from paperbook.chain.backend import Standing
from paperbook.chain.concurrency import OwnSlots
from paperbook.config import Config, Leg
from paperbook.domain.drops import Drop
from paperbook.domain.reader import Called
from paperbook.domain.steps import CLERK_STEPS, Step
from paperbook.errors import PaperbookError
from paperbook.jobs.attempts import ReplacedError
from paperbook.settle.preflight import Link
from paperbook.telemetry.tracing import Tracing
from paperbook.worker.isolated.client import Line, RejectedError
from paperbook.worker.isolated.messages import Accounted, Lease, OnLease, Renewed, StepEnded


class LeasedOffice:
    def __init__(
        self,
        line: Line,
        clerk: int,
        lease: Lease,
        config: Config,
        chain: Sequence[Link],
        slots: OwnSlots,
        tracing: Tracing,
    ) -> None:
        if lacking := [step for step in CLERK_STEPS if step not in lease.urls]:  # An answer would have nowhere to go.
            raise PaperbookError(f"its envelope has no URL for {lacking[0]}")
        self._line = line
        self._lease = OnLease(clerk=clerk, job=lease.job, spent=lease.spent)
        self._urls = lease.urls
        self._slots = slots
        self.config, self.chain, self.tracing = config, chain, tracing

    def slot(self, leg: Leg, seniority: float) -> AbstractAsyncContextManager[None]:
        return self._slots.hold(leg, seniority)

    async def standing(self) -> Standing:
        renewed = Renewed.model_validate(await self._line.ask("standing", self._lease))
        self._urls = self._urls | renewed.urls
        return Standing(renewed.wanted, renewed.local_only)

    async def account(self, called: Called) -> None:
        with suppress(ReplacedError):  # The answer is delivered all the same, if it is still the first.
            await self._line.ask("account", Accounted(**dict(self._lease), called=called))

    async def deliver(self, drop: Drop) -> None:
        try:
            await self._line.put(self._urls[drop.step], drop)
        except RejectedError:  # It may have expired while the server was away.
            await self.standing()
            await self._line.put(self._urls[drop.step], drop)

    async def step_ended(self, step: Step, seconds: float, dropped: int) -> None:
        await self._line.ask("step", StepEnded(**dict(self._lease), step=step, seconds=seconds, dropped=dropped))
