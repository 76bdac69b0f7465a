"""The settle job, which runs one settle pass for a bundle."""

import asyncio
from uuid import UUID

from paperbook.db.connection import Connection
from paperbook.db.tables import bundles, drops
from paperbook.jobs import workers
from paperbook.jobs.kinds import CLERK, Ids
from paperbook.settle.bundle import Settler

DEBOUNCE_DELAY = 0.025
"""Seconds to wait for the rest of a burst of drops, so that the burst costs one pass and one index render."""
_LONG_BACKLOG, _BACKLOG_DELAY = 24, 0.7


async def work(settler: Settler, ids: Ids) -> None:
    """Run a settle pass for the job's bundle."""
    bundle_id = UUID(ids["bundle_id"])
    await asyncio.sleep(DEBOUNCE_DELAY)
    async with settler.pool.connection() as conn:
        backlog = await workers.jobs_waiting(conn, CLERK, bundle_id)
    if backlog > _LONG_BACKLOG:  # Nothing waits for this pass, and many more will follow it.
        await asyncio.sleep(_BACKLOG_DELAY)
    async with settler.pool.connection() as conn:
        # Wait for any pass in progress. Until the wake is cleared no more jobs are queued for this bundle, so a slow
        # one cannot fill the slots that other bundles need.
        await bundles.lock(conn, bundle_id)
        # Commit this before the pass reads any drops, so that a drop too late for this pass queues another job.
        await drops.clear_wake(conn, bundle_id)
    await settler.settle(bundle_id)


async def on_failure(conn: Connection, ids: Ids, reason: str) -> None:
    """Record why the bundle's drops could not be settled. They keep waiting, and the sweeper queues another pass."""
    bundle_id = UUID(ids["bundle_id"])
    await drops.clear_wake(conn, bundle_id)
    await bundles.mark_unfinished(conn, bundle_id, waiting_on=f"its results cannot be saved, because {reason}")
