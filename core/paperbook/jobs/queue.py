"""Queueing jobs."""

from collections.abc import Sequence
from uuid import UUID

import procrastinate

from paperbook.db.connection import Connection
from paperbook.jobs.kinds import Ids, JobKind
from paperbook.telemetry.tracing import traced

URGENT = 1_000_000

# It is never opened: every job is queued on its caller's connection.
_APP = procrastinate.App(connector=procrastinate.PsycopgConnector())


async def enqueue(conn: Connection, kind: JobKind, jobs: Sequence[Ids], priorities: Sequence[int] = ()) -> None:
    """Queue jobs in the caller's transaction, so that they commit with its rows or not at all."""
    deferrer = _APP.configure_task(kind.name, queue=kind.queue)
    made = [
        deferrer.make_new_job(**ids, **traced()).evolve(priority=priority)
        for ids, priority in zip(jobs, priorities or [0] * len(jobs), strict=True)
    ]
    if made:
        await _APP.job_manager.batch_defer_jobs_async(made, connection=conn)


def priority(place: int, *, urgent: bool) -> int:
    """`place` is a member's ordinal, or a carve's pages. So every bundle's first members go before any's hundredth."""
    return URGENT * urgent - place


async def raise_priority(conn: Connection, bundle_id: UUID) -> None:
    """Make urgent those of a bundle's jobs that are queued already."""
    await conn.execute(
        """UPDATE procrastinate_jobs SET priority = priority + %s
           WHERE status = 'todo' AND priority <= 0 AND args ->> 'bundle_id' = %s""",
        [URGENT, str(bundle_id)],
    )
