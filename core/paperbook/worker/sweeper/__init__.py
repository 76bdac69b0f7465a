"""Picks up what no notification will. Every duty is safe to run in all workers at once.

It is a plain loop in every worker and not a job, so that it cannot be stalled by what it mends.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from paperbook.db.connection import Pool
from paperbook.jobs import workers
from paperbook.jobs.kinds import Handler
from paperbook.storage.store import Store
from paperbook.worker.sweeper import files, stranded


@dataclass(frozen=True)
class Sweeper:
    """A worker's two repeating clean-up duties."""

    pool: Pool
    store: Store
    handlers: Mapping[str, Handler]
    stalled_after: float

    async def sweep(self) -> None:
        """What a bundle may be waiting on."""
        async with self.pool.connection() as conn:
            await workers.rescue(conn, self.handlers, self.stalled_after)
            await stranded.pick_up(conn, self.handlers)

    async def tidy(self) -> None:
        """What only takes up room."""
        async with self.pool.connection() as conn:
            await stranded.prune_jobs(conn)
        await files.collect(self.pool, self.store)
