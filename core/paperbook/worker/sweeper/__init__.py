"""Picks up what no notification will. Every duty is safe to run in all workers at once.

It is a plain loop in every worker and not a job, so that it cannot be stalled by what it mends.
"""

from collections.abc import Mapping

from paperbook.jobs import workers
from paperbook.jobs.kinds import Handler
from paperbook.services import Services
from paperbook.worker.sweeper import files, stranded


class Sweeper:
    def __init__(self, services: Services, handlers: Mapping[str, Handler]) -> None:
        self._services = services
        self._handlers = handlers

    async def sweep(self) -> None:
        """What a bundle may be waiting on."""
        async with self._services.pool.connection() as conn:
            await workers.rescue(conn, self._handlers, self._services.config.worker.stalled_after)
            await stranded.pick_up(conn, self._handlers)

    async def tidy(self) -> None:
        """What only takes up room."""
        async with self._services.pool.connection() as conn:
            await stranded.prune_jobs(conn)
        await files.collect(self._services)
