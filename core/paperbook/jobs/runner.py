"""The job runner of one process: a worker for each queue, one heartbeat, one listener and the periodic tasks."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, NoReturn

import psycopg

from paperbook.db.connection import Connection, Pool, broken_after, connect, is_outage, retry_through_outages
from paperbook.db.listen import listen
from paperbook.errors import for_log
from paperbook.jobs import attempts, sql, workers
from paperbook.jobs.fetching import QueueWorker
from paperbook.jobs.grace import GracePeriod
from paperbook.jobs.kinds import Handler
from paperbook.jobs.tasks import cancel, cancel_and_wait, wait_for_event

log = logging.getLogger(__name__)


class PeriodicTask(NamedTuple):
    """A periodic task, which first runs `after` seconds from start-up, and then again after each pause of `every`."""

    name: str
    work: Callable[[], Awaitable[None]]
    every: float
    after: float


class Runner:
    """Runs a process's jobs and periodic tasks, as one registered worker."""

    def __init__(
        self,
        conninfo: str,
        pool: Pool,
        handlers: Mapping[str, Handler],
        sweep: Callable[[datetime], Awaitable[None]],
        chores: Sequence[PeriodicTask],
        *,
        stalled_after: float,
        stand_in: bool,
        setup: dict[str, list[str]],
    ) -> None:
        self._conninfo = conninfo
        self._pool = pool
        self._sweep = sweep
        self._chores = chores
        self._interval = min(stalled_after / 5, 3)
        self._stalled_after = stalled_after
        queues = sorted({handler.kind.queue for handler in handlers.values() if handler.slots})
        self._queues = {sql.channel_of(queue): QueueWorker(pool, queue, handlers) for queue in queues}
        self._identity = workers.Identity(stand_in, queues, setup)
        self._strays: set[tuple[int, int]] = set()
        self._draining = asyncio.Event()
        self._beat_now = asyncio.Event()
        self._grace = GracePeriod(stalled_after)
        self._sweep_due: asyncio.Queue[datetime] = asyncio.Queue()

    async def run(self) -> None:
        """Run jobs until drained. If cancelled, cancel the running jobs and put them back in their queues."""
        worker_id = await retry_through_outages(self._register)
        log.info("worker %s is ready", worker_id)
        try:
            if (current := asyncio.current_task()) and current.cancelling():  # A swallowed cancellation: see `cancel`.
                raise asyncio.CancelledError
            async with asyncio.TaskGroup() as group:
                background_tasks = [
                    group.create_task(listen(self._conninfo, self._queues, self._on_notify, self._wake_all)),
                    group.create_task(self._heartbeat_loop(worker_id)),
                    group.create_task(self._repeat("sweep", self._sweep_when_due)),
                    *(group.create_task(self._repeat(*chore)) for chore in self._chores),
                    *(group.create_task(queue.work(worker_id)) for queue in self._queues.values()),
                ]
                try:
                    await self._draining.wait()
                    # The heartbeat goes on while jobs drain. Without it they would be rescued, and run twice.
                    while running := self._running():
                        await asyncio.wait(running)
                finally:
                    for task in background_tasks:
                        cancel(task)
        finally:
            await self._shut_down(worker_id)

    def drain(self) -> None:
        """Take no more jobs. `run` returns when the running ones have ended."""
        for queue in self._queues.values():
            queue.stop_fetching()
        self._draining.set()

    async def _register(self) -> int:
        async with self._pool.connection() as conn:
            return await workers.register(conn, self._identity, self._stalled_after)

    def _running(self) -> dict[asyncio.Task[None], tuple[int, int]]:
        return {task: job for queue in self._queues.values() for task, job in queue.running.items()}

    async def _reconcile(self, conn: Connection, worker_id: int) -> None:
        """Cancel tasks whose jobs this worker no longer holds, and requeue jobs that it holds but is not running."""
        before = self._running()
        held = {(attempt.id, attempt.spent): attempt for attempt in await workers.held_by(conn, worker_id)}
        for task, job in before.items():
            if job not in held:  # It was rescued while we were frozen, or a person cancelled it.
                task.cancel()
        # A fetch that committed as its connection broke leaves a job that we hold but never received.
        # It is requeued only when seen twice in a row, since a fetch may simply not have returned yet.
        strays = held.keys() - {*before.values(), *self._running().values()}
        for job in strays & self._strays:
            await attempts.requeue(conn, held[job], spend=False)
        self._strays = strays

    def _on_notify(self, notify: psycopg.Notify) -> None:
        self._queues[notify.channel].woken.set()

    def _wake_all(self) -> None:
        self._beat_now.set()
        for queue in self._queues.values():
            queue.woken.set()

    async def _repeat(
        self, name: str, work: Callable[[], Awaitable[None]], every: float = 0, after: float = 0
    ) -> NoReturn:
        """Run a periodic task for ever, logging its failures."""
        await asyncio.sleep(after)
        while True:
            try:
                await work()
            except Exception as error:
                log.warning("the %s failed, and will be tried again: %s", name, for_log(error))
                if is_outage(error):
                    await self._pool.check()  # After a restart, every other pooled connection is dead too.
                    await asyncio.sleep(0.2)
                    continue
            await asyncio.sleep(every)

    async def _heartbeat_loop(self, worker_id: int) -> NoReturn:
        """Send heartbeats on a dedicated connection, so that a busy or reconnecting pool cannot delay them."""
        while True:
            connected = False
            try:
                async with await connect(self._conninfo) as conn:
                    connected = True
                    await self._beat_and_wait(conn, worker_id, new_connection=True)
                    while True:
                        await self._beat_and_wait(conn, worker_id, new_connection=False)
            except psycopg.Error as error:
                if connected:
                    log.warning("the heartbeat failed, and will be tried again: %s", for_log(error))
                await asyncio.sleep(0.2)

    async def _beat_and_wait(self, conn: Connection, worker_id: int, *, new_connection: bool) -> None:
        """Send a heartbeat, call for a sweep unless a grace period is running, and wait until the next is due."""
        self._beat_now.clear()
        with broken_after(conn, min(max(self._stalled_after / 3, 3), 10)):
            at = await workers.beat(conn, worker_id, self._identity)
            self._grace.note_heartbeat(at, new_connection=new_connection)
            if not self._grace.seconds_left and self._sweep_due.empty():
                self._sweep_due.put_nowait(at)
            await self._reconcile(conn, worker_id)
        await wait_for_event(self._beat_now, min(self._grace.seconds_left or self._interval, self._interval))

    async def _sweep_when_due(self) -> None:
        # The sweep may itself wait out an outage, so it judges other workers as of our heartbeat, and not as of now.
        await self._sweep(await self._sweep_due.get())

    async def _shut_down(self, worker_id: int) -> None:
        """Cancel the running jobs, requeue them and unregister this worker."""
        await cancel_and_wait(*self._running())
        try:
            async with self._pool.connection(timeout=3) as conn:
                await workers.leave(conn, worker_id)
        except psycopg.Error as error:
            log.warning("could not hand jobs back; another worker will rescue them: %s", for_log(error))
