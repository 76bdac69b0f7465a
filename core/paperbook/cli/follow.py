"""Waiting for bundles to finish, and showing their progress. Each settle pass's NOTIFY wakes the wait."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from uuid import UUID

import psycopg

from paperbook.app import Services
from paperbook.bundles.outlook import outlook_of
from paperbook.cli import table
from paperbook.db.connection import is_outage
from paperbook.db.listen import listen
from paperbook.db.tables import projection
from paperbook.db.tables.bundles import PROGRESS_CHANNEL
from paperbook.errors import PaperbookError
from paperbook.jobs import workers
from paperbook.jobs.runner import Runner
from paperbook.jobs.tasks import cancel_and_wait, wait_for_event
from paperbook.worker import wiring

POLL_INTERVAL = 1.0
"""Seconds between checks for what sends no notification: a worker's death, and how long a hold has lasted."""


class _StandIn:
    """Works jobs in this process, for as long as no worker is alive."""

    def __init__(self, new_runner: Callable[[], Awaitable[Runner]]) -> None:
        self._new_runner = new_runner
        self._runner: Runner | None = None
        self._tasks: list[asyncio.Task[None]] = []

    async def update(self, alive: workers.Alive) -> None:
        """Start a runner if no worker is alive, and drain it if one is. Re-raises the error of a failed runner."""
        for task in self._tasks:
            if task.done():
                task.result()
        if self._runner and alive.workers:
            self._runner.drain()  # A running job may already have paid for model calls, so let it finish here.
            self._runner = None
        elif not self._runner and not alive.workers:
            self._runner = await self._new_runner()
            self._tasks.append(asyncio.create_task(self._runner.run()))

    async def stop(self) -> None:
        """Cancel the runners, which hand their jobs back."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


async def follow(services: Services, bundle_ids: Sequence[UUID], *, work: bool) -> dict[UUID, str]:
    """Show progress until each bundle has finished, or has been stuck for `stalled_after`.

    With `work`, this process works the jobs while no worker is alive. Returns the reason for each stuck bundle.
    """
    with table.live() as show:
        return await _follow(services, bundle_ids, show, work)


async def _follow(services: Services, bundle_ids: Sequence[UUID], show: table.Show, work: bool) -> dict[UUID, str]:
    limit = services.config.worker.stalled_after
    woken = asyncio.Event()
    payloads = {"", *map(str, bundle_ids)}
    channels = (PROGRESS_CHANNEL, workers.WORKERS_CHANNEL)
    listener = asyncio.create_task(
        listen(services.conninfo, channels, lambda n: woken.set() if n.payload in payloads else None, woken.set)
    )
    stand_in = _StandIn(partial(wiring.runner, services, stand_in=True))
    following, last_contact = list(bundle_ids), time.monotonic()
    stuck_since: dict[UUID, float] = {}
    stuck: dict[UUID, str] = {}
    try:
        while following:
            woken.clear()
            try:
                async with services.pool.connection(timeout=limit) as conn:
                    statuses = [await projection.status(conn, bundle_id) for bundle_id in following]
                    uncut = (status for status in statuses if not status.bundle.members)
                    remarks = {status.bundle.id: (await outlook_of(conn, status)).remark for status in uncut}
                    alive = await workers.alive(conn, limit)
                    may_be_unserved = services.config.clerks.isolated or not (work or alive.workers)
                    missing_processes = {
                        b: await workers.missing_process(conn, limit, b, standing_in=work)
                        for b in following
                        if may_be_unserved
                    }
            except psycopg.Error as error:
                if not is_outage(error):
                    raise
                if time.monotonic() - last_contact > limit:
                    raise PaperbookError(f"The database has been out of reach for {limit:g} s.") from error
                await asyncio.sleep(0.1)
                continue
            last_contact = time.monotonic()
            show(statuses, remarks)
            for status in statuses:
                bundle_id = status.bundle.id
                reason = status.waiting_on or missing_processes.get(bundle_id)
                if status.finished:
                    following.remove(bundle_id)
                elif reason is None:
                    stuck_since.pop(bundle_id, None)
                elif last_contact - stuck_since.setdefault(bundle_id, last_contact) >= limit:
                    stuck[bundle_id] = reason
                    following.remove(bundle_id)
            if following:
                if work:
                    await stand_in.update(alive)
                await wait_for_event(woken, POLL_INTERVAL)
    finally:
        await asyncio.gather(stand_in.stop(), cancel_and_wait(listener))
    return stuck
