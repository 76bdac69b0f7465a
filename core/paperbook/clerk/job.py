"""The clerk job, in a process that has the database."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from uuid import UUID

from paperbook.chain.backend import Backend
from paperbook.clerk.reading import Assignment, NoLegError, read_member
from paperbook.config import ReadingConfig
from paperbook.db.batches import Batches
from paperbook.db.connection import Connection
from paperbook.db.tables import pages, runs
from paperbook.domain.drops import Drop
from paperbook.domain.steps import CLERK_STEPS, Step
from paperbook.jobs.kinds import Ids
from paperbook.pdf.children import Children
from paperbook.plugins.manager import Plugins
from paperbook.settle.deliver import Delivery, refuse_undelivered
from paperbook.telemetry.metrics import FACTS_DROPPED, STEP_SECONDS, Metrics
from paperbook.telemetry.tracing import Tracing


@dataclass(frozen=True)
class DatabaseOutput:
    """Implements `StepOutput` in a process that has the database."""

    delivery: Delivery
    metrics: Metrics

    async def deliver(self, drop: Drop) -> None:
        await self.delivery.deliver_drop(drop)

    async def step_ended(self, step: Step, seconds: float, dropped: int) -> None:
        self.metrics.observe(STEP_SECONDS, seconds, step=step)
        self.metrics.count(FACTS_DROPPED, dropped, step=step)


@dataclass(frozen=True)
class ClerkJob:
    """The clerk job's handler, which loads a run's member and reads it."""

    batches: Batches
    plugins: Plugins
    backend_for: Callable[[UUID], Backend]
    """Returns the chain's backend for a run's id."""
    output: DatabaseOutput
    release_claim: Callable[[UUID, UUID], Awaitable[None]]
    """Takes the ids of a bundle and a run."""
    reading: ReadingConfig
    tracing: Tracing
    children: Children

    async def work(self, ids: Ids) -> None:
        """Read the member of the job's run. Does nothing if the run has been superseded."""
        run_id = UUID(ids["run_id"])
        if assignment := await self.assignment(run_id):
            try:
                await read_member(
                    assignment, self.backend_for(run_id), self.output, self.reading, self.tracing, self.children
                )
            except NoLegError:  # The fan-out then holds the member, with the reason, until a leg can be used.
                await self.release_claim(assignment.envelope.bundle_id, run_id)

    async def assignment(self, run_id: UUID) -> Assignment | None:
        """Return all that a clerk needs to read a run's member, or None if the run has been superseded."""
        if (found := await self.batches.send(runs.assigned, run_id)) is None:
            return None
        envelope, delivered = found
        text = await self.batches.send(pages.of_ranges, (envelope.bundle_id, envelope.first_page, envelope.last_page))
        return Assignment(envelope, text, {step: self.plugins.prompt_blocks(step) for step in CLERK_STEPS}, delivered)


async def on_failure(conn: Connection, ids: Ids, reason: str) -> None:
    """Refuse the steps that the job did not deliver, so that its member does not stay pending."""
    if envelope := await runs.current_envelope(conn, UUID(ids["run_id"])):
        why = f"the work stopped, because {reason}"
        await refuse_undelivered(conn, envelope.bundle_id, envelope.run_id, envelope.ordinal, CLERK_STEPS, why)
