"""An isolated clerk's `Backend` and `StepOutput` for one lease. Both are calls to the server."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, suppress

from paperbook.chain.backend import RunState
from paperbook.chain.concurrency import LocalLimiter
from paperbook.chain.link import Link
from paperbook.config import Leg, ModelsConfig
from paperbook.domain.drops import Drop
from paperbook.domain.reader import ModelCall
from paperbook.domain.steps import CLERK_STEPS, Step
from paperbook.errors import PaperbookError
from paperbook.jobs.attempts import ReplacedError
from paperbook.worker.isolated.client import RejectedError, ServerClient
from paperbook.worker.isolated.messages import CallReport, Lease, OnLease, Renewed, StepEnded


class RemoteBackend:
    def __init__(
        self,
        client: ServerClient,
        clerk: int,
        lease: Lease,
        models: ModelsConfig,
        chain: Sequence[Link],
        limiter: LocalLimiter,
    ) -> None:
        if lacking := [step for step in CLERK_STEPS if step not in lease.urls]:  # An answer would have nowhere to go.
            raise PaperbookError(f"its envelope has no URL for {lacking[0]}")
        self._client = client
        self._lease = OnLease(clerk=clerk, job=lease.job, spent=lease.spent)
        self._urls = lease.urls
        self._limiter = limiter
        self.models, self.chain = models, chain

    def slot(self, leg: Leg, rank: float) -> AbstractAsyncContextManager[None]:
        return self._limiter.hold(leg, rank)

    async def run_state(self) -> RunState:
        renewed = Renewed.model_validate(await self._client.ask("standing", self._lease))
        self._urls = self._urls | renewed.urls
        return RunState(renewed.wanted, renewed.local_only)

    async def record_call(self, call: ModelCall) -> None:
        with suppress(ReplacedError):  # The answer is delivered all the same, if it is still the first.
            await self._client.ask("account", CallReport(**dict(self._lease), called=call))

    async def deliver(self, drop: Drop) -> None:
        try:
            await self._client.put(self._urls[drop.step], drop)
        except RejectedError:  # It may have expired while the server was away.
            await self.run_state()
            await self._client.put(self._urls[drop.step], drop)

    async def step_ended(self, step: Step, seconds: float, dropped: int) -> None:
        await self._client.ask("step", StepEnded(**dict(self._lease), step=step, seconds=seconds, dropped=dropped))
