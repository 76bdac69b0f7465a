"""The clerk's job, and its office in a process that has the database."""

from contextlib import AbstractAsyncContextManager
from uuid import UUID

from paperbook.clerk.office import Standing
from paperbook.clerk.reading import Assignment, NoLegError, read_member
from paperbook.config import Leg
from paperbook.db.connection import Connection, through_outages
from paperbook.jobs import attempts
from paperbook.jobs.kinds import Ids
from paperbook.metrics import FACTS_DROPPED, MODEL_CALLS, MODEL_TOKENS, STEP_SECONDS
from paperbook.model.drops import Drop
from paperbook.model.reader import Called
from paperbook.model.steps import CLERK_STEPS, Step
from paperbook.services import Services
from paperbook.settle.bundle import settling
from paperbook.settle.deliver import deliver_drop, refuse_the_rest
from paperbook.tables import calls, drops, pages, runs


async def work(services: Services, ids: Ids) -> None:
    run_id = UUID(ids["run_id"])
    if given := await assignment(services, run_id):
        try:
            await read_member(OwnOffice(services, run_id), given)
        except NoLegError:  # Unclaimed, the member is held with the reason until a leg can be used.
            async with settling(services, given.envelope.bundle_id) as conn:
                await runs.release_run(conn, run_id)


async def assignment(services: Services, run_id: UUID) -> Assignment | None:
    """None where the run has been superseded."""
    async with services.pool.connection() as conn:
        if (envelope := await runs.current_envelope(conn, run_id)) is None:
            return None
        delivered = await drops.delivered(conn, run_id)
        text = await pages.between(conn, envelope.bundle_id, envelope.first_page, envelope.last_page)
    return Assignment(envelope, text, {step: services.plugins.prompt_blocks(step) for step in CLERK_STEPS}, delivered)


async def give_up(conn: Connection, ids: Ids, reason: str) -> None:
    if envelope := await runs.current_envelope(conn, UUID(ids["run_id"])):
        why = f"its clerk stopped, because {reason}"
        await refuse_the_rest(conn, envelope.bundle_id, envelope.run_id, envelope.ordinal, CLERK_STEPS, why)


class OwnOffice:
    """Implements `Office`."""

    def __init__(self, services: Services, run_id: UUID) -> None:
        self._services = services
        self._run_id = run_id
        self.config, self.chain, self.tracing = services.config, services.chain, services.tracing

    def slot(self, leg: Leg, seniority: float) -> AbstractAsyncContextManager[None]:
        return self._services.slots.hold(leg, seniority)

    async def standing(self) -> Standing:
        async def look() -> Standing:
            async with self._services.pool.connection() as conn:
                await attempts.confirm(conn)
                return Standing(*await runs.standing(conn, self._run_id))

        return await through_outages(look)

    async def account(self, called: Called) -> None:
        async def record() -> None:
            async with self._services.pool.connection() as conn:
                await calls.record(conn, self._run_id, called)

        usage, metrics = called.usage, self._services.metrics
        if usage.prompt_version:
            await through_outages(record)
        metrics.count(MODEL_CALLS, leg=called.leg, step=called.step, outcome=called.outcome)
        for kind in MODEL_TOKENS.labels["kind"]:
            metrics.count(MODEL_TOKENS, getattr(usage, f"{kind}_tokens") or 0, leg=called.leg, kind=kind)

    async def deliver(self, drop: Drop) -> None:
        await deliver_drop(self._services, drop)

    async def step_ended(self, step: Step, seconds: float, dropped: int) -> None:
        self._services.metrics.observe(STEP_SECONDS, seconds, step=step)
        self._services.metrics.count(FACTS_DROPPED, dropped, step=step)
