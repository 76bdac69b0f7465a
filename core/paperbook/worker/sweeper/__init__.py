"""Periodic recovery and clean-up that no notification triggers. All of it is safe to run in every worker at once.

The sweeper is a plain loop in each worker and not a job, so that the stalls that it repairs cannot stall it too.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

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

    async def sweep(self, as_of: datetime) -> None:
        """Rescue the jobs of workers that were dead at the time `as_of`, and recover work that has no job."""
        async with self.pool.connection() as conn:
            await workers.rescue(conn, self.handlers, self.stalled_after, as_of)
            await stranded.recover(conn, self.handlers)

    async def tidy(self) -> None:
        """Delete old jobs and unreferenced files. This only frees space."""
        async with self.pool.connection() as conn:
            await stranded.prune_jobs(conn)
        await files.collect(self.pool, self.store)
