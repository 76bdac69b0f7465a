"""Fetching and running one queue's jobs. This replaces procrastinate's loop, which can lose or repeat a long job.

The heartbeat and the listener belong to the runner, which has one of each for all of its queues.
"""

import asyncio
import logging
from collections.abc import Mapping
from typing import NoReturn

import psycopg

from paperbook.db.batches import Batches
from paperbook.db.connection import Pool, is_outage, retry_through_outages
from paperbook.errors import StoreError, for_log, for_status
from paperbook.jobs import attempts
from paperbook.jobs.attempts import Attempt
from paperbook.jobs.kinds import Handler
from paperbook.jobs.tasks import wait_for_event

log = logging.getLogger(__name__)

POLL_INTERVAL = 2.0
"""Seconds between polls. Only a job that another process postponed needs one: every other job sends a notification."""
RETRY_DELAY = 0.5


class QueueWorker:
    """Runs one queue's jobs concurrently, up to its number of slots. Setting `woken` makes it fetch at once."""

    def __init__(self, pool: Pool, queue: str, handlers: Mapping[str, Handler]) -> None:
        self._slots = max(handler.slots for handler in handlers.values() if handler.kind.queue == queue)
        self._pool = pool
        self._batches = Batches(pool)
        self._queue = queue
        self._handlers = handlers
        self._stopped = False
        self.woken = asyncio.Event()
        self.running: dict[asyncio.Task[None], tuple[int, int]] = {}
        """The job id and the count of spent attempts for each running task."""

    async def work(self, worker_id: int) -> NoReturn:
        """Fetch and start jobs whenever a slot is free, until cancelled."""
        while True:
            self.woken.clear()  # Before the fetch, or a notification that came during it would be lost.
            if (free := self._slots - len(self.running)) and not self._stopped:
                try:
                    async with self._pool.connection() as conn:
                        fetched = await attempts.fetch(conn, self._queue, worker_id, free)
                except psycopg.Error as error:
                    level = logging.DEBUG if is_outage(error) else logging.ERROR  # The heartbeat reports an outage.
                    log.log(level, "cannot fetch a job: %s", for_log(error))
                    await asyncio.sleep(RETRY_DELAY)
                    continue
                for kind, attempt in fetched:
                    task = asyncio.create_task(self._run_attempt(kind, attempt))
                    self.running[task] = (attempt.id, attempt.spent)
                    task.add_done_callback(self._on_task_done)
                if len(fetched) == free:  # There may be more, and a slot may have come free meanwhile.
                    continue
            await wait_for_event(self.woken, POLL_INTERVAL)

    def stop_fetching(self) -> None:
        """Take no more jobs. Running jobs continue."""
        self._stopped = True

    def _on_task_done(self, task: asyncio.Task[None]) -> None:
        if len(self.running) == self._slots:
            self.woken.set()
        del self.running[task]

    async def _run_attempt(self, kind: str, attempt: Attempt) -> None:
        """Run one attempt and record how it ended. If it is cancelled, the runner requeues the job on shutdown."""
        attempts.current.set(attempt)
        handler = self._handlers.get(kind)
        failure: Exception | None = None
        try:
            if handler:
                await handler.work(attempt.ids)
        except attempts.ReplacedError:
            return
        except Exception as error:
            # procrastinate's worker would log the error's message, which may quote a document.
            log.warning("%s job %s failed: %s", kind, attempt.id, for_log(error))
            failure = error
        # Both branches retry through an outage. With one try, as in procrastinate, the job would stay `doing` for ever.
        if handler and failure is None:
            await self._batches.send(attempts.succeed, attempt)
        else:
            await retry_through_outages(lambda: self._handle_failure(attempt, handler, failure))

    async def _handle_failure(self, attempt: Attempt, handler: Handler | None, failure: Exception | None) -> None:
        """Hold, requeue or fail a job that did not succeed, according to the cause."""
        delay = RETRY_DELAY
        async with self._pool.connection() as conn:
            if handler is None or failure is None:  # Another worker may have a handler for this kind.
                delay = POLL_INTERVAL
                await attempts.hold(conn, attempt, "the worker that took it does not know this kind of job", delay)
            elif is_outage(failure):
                await attempts.requeue(conn, attempt, spend=False, delay=delay)
            elif isinstance(failure, StoreError | psycopg.errors.DiskFull):
                delay = 4 * RETRY_DELAY
                await attempts.hold(conn, attempt, for_status(failure), delay)
            else:
                delay = min(delay * 2 ** min(attempt.spent, 10), 300)
                await attempts.fail(conn, attempt, handler, for_status(failure), delay)
        asyncio.get_running_loop().call_later(delay + 0.01, self.woken.set)
