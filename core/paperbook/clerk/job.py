"""The clerk's job, and its office in a process that has the database."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from uuid import UUID

from psycopg.types.json import Jsonb

from paperbook.chain.backend import RunState
from paperbook.clerk.reading import Assignment, NoLegError, read_member
from paperbook.config import Leg
from paperbook.db.connection import Connection, fetch_all
from paperbook.db.tables import calls, pages, runs
from paperbook.domain.drops import Drop
from paperbook.domain.reader import ModelCall
from paperbook.domain.steps import CLERK_STEPS, Step
from paperbook.jobs import attempts
from paperbook.jobs.kinds import Ids
from paperbook.services import Services
from paperbook.settle.bundle import settling
from paperbook.settle.deliver import deliver_drop, refuse_undelivered
from paperbook.telemetry.metrics import FACTS_DROPPED, MODEL_CALLS, MODEL_TOKENS, STEP_SECONDS


async def work(services: Services, ids: Ids) -> None:
    run_id = UUID(ids["run_id"])
    if given := await assignment(services, run_id):
        try:
            await read_member(DatabaseBackend(services, run_id), given)
        except NoLegError:  # Unclaimed, the member is held with the reason until a leg can be used.
            async with settling(services, given.envelope.bundle_id) as conn:
                await runs.release_run(conn, run_id)


async def assignment(services: Services, run_id: UUID) -> Assignment | None:
    """None where the run has been superseded."""
    if (found := await services.batches.send(runs.assigned, run_id)) is None:
        return None
    envelope, delivered = found
    async with services.pool.connection() as conn:
        text = await pages.between(conn, envelope.bundle_id, envelope.first_page, envelope.last_page)
    return Assignment(envelope, text, {step: services.plugins.prompt_blocks(step) for step in CLERK_STEPS}, delivered)


async def on_failure(conn: Connection, ids: Ids, reason: str) -> None:
    if envelope := await runs.current_envelope(conn, UUID(ids["run_id"])):
        why = f"its clerk stopped, because {reason}"
        await refuse_undelivered(conn, envelope.bundle_id, envelope.run_id, envelope.ordinal, CLERK_STEPS, why)


async def _run_states(
    conn: Connection, asked: Sequence[tuple[UUID, attempts.Attempt | None]]
) -> list[tuple[bool, bool, bool]]:
    """For each run: whether its attempt holds its job, whether it still counts, and whether it is local-only."""
    return await fetch_all(
        conn,
        f"""SELECT a.job IS NULL OR EXISTS (SELECT FROM procrastinate_jobs j WHERE {attempts.HOLDS}) AS held,
                   coalesce(r.id = b.carve_run_id OR c.generation = b.generation, false) AS wanted,
                   coalesce(m.local_only, true) AS local_only
            FROM jsonb_to_recordset(%s) AS a(place integer, run uuid, {attempts.COLUMNS})
            LEFT JOIN runs r ON r.id = a.run LEFT JOIN claims c ON c.run_id = a.run
            LEFT JOIN bundles b ON b.id = r.bundle_id LEFT JOIN matters m ON m.id = b.matter_id ORDER BY a.place""",
        [Jsonb([{"place": n, "run": str(run), **(job.columns if job else {})} for n, (run, job) in enumerate(asked)])],
    )


class DatabaseBackend:
    """Implements `Backend`."""

    def __init__(self, services: Services, run_id: UUID) -> None:
        self._services = services
        self._run_id = run_id
        self.config, self.chain, self.tracing = services.config, services.chain, services.tracing

    def slot(self, leg: Leg, rank: float) -> AbstractAsyncContextManager[None]:
        return self._services.slots.hold(leg, rank)

    async def run_state(self) -> RunState:
        held, *standing = await self._services.batches.send(_run_states, (self._run_id, attempts.current.get()))
        if not held:  # A worker that was frozen may have lost its job meanwhile.
            raise attempts.ReplacedError
        return RunState(*standing)

    async def record_call(self, called: ModelCall) -> None:
        usage, metrics = called.usage, self._services.metrics
        if usage.prompt_version:
            await self._services.batches.send(calls.record, (self._run_id, called))
        metrics.count(MODEL_CALLS, leg=called.leg, step=called.step, outcome=called.outcome)
        for kind in MODEL_TOKENS.labels["kind"]:
            metrics.count(MODEL_TOKENS, getattr(usage, f"{kind}_tokens") or 0, leg=called.leg, kind=kind)

    async def deliver(self, drop: Drop) -> None:
        await deliver_drop(self._services, drop)

    async def step_ended(self, step: Step, seconds: float, dropped: int) -> None:
        self._services.metrics.observe(STEP_SECONDS, seconds, step=step)
        self._services.metrics.count(FACTS_DROPPED, dropped, step=step)
