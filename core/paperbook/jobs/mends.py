"""procrastinate's worker for one queue, with the parts replaced that would lose or repeat a long job.

It keeps the stock fetching and running of jobs. The heartbeat and the listener belong to the runner, which
has one of each for all of its queues.
"""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NoReturn

import procrastinate
from procrastinate.exceptions import ConnectorException
from procrastinate.job_context import JobContext
from procrastinate.worker import Worker
from psycopg.errors import DiskFull

from paperbook.db.connection import Pool, is_outage, through_outages
from paperbook.errors import StoreError, for_log, for_status
from paperbook.jobs import attempts
from paperbook.jobs.kinds import Handler

log = logging.getLogger(__name__)

POLL = 2.0
"""Only for a job that another process put off. Every other job is announced."""
RETRY_DELAY = 0.5


class QueueWorker(Worker):
    def __init__(self, app: procrastinate.App, pool: Pool, queue: str, handlers: Mapping[str, Handler]) -> None:
        slots = max(handler.slots for handler in handlers.values() if handler.kind.queue == queue)
        super().__init__(app, queues=[queue], concurrency=slots)
        self._pool = pool
        self._handlers = handlers
        # The stock event is cleared after a fetch, which loses a notification that came during it.
        self.woken = asyncio.Event()

    async def work(self, worker_id: int) -> NoReturn:
        self.worker_id = worker_id
        while True:
            self.woken.clear()
            try:
                await self._fetch_and_process_jobs()  # type: ignore[no-untyped-call]
            except ConnectorException as error:
                log.debug("cannot fetch a job: %s", for_log(error))
                await asyncio.sleep(RETRY_DELAY)
                continue
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL):
                    await self.woken.wait()

    def stop_fetching(self) -> None:
        self._stop_event.set()

    @property
    def running(self) -> dict[asyncio.Task[Any], tuple[int | None, int]]:
        """Each task with its job and attempt."""
        return {task: (context.job.id, context.job.attempts) for task, context in self._running_jobs.items()}

    async def _process_job(self, context: JobContext) -> None:
        """Run one attempt. If it is cancelled, the runner hands the job back as it leaves."""
        job = context.job
        assert job.id is not None
        attempt = attempts.Attempt(
            job.id, job.attempts, {k: str(v) for k, v in job.task_kwargs.items()}, self.worker_id
        )
        attempts.current.set(attempt)
        handler = self._handlers.get(job.task_name)
        failure: Exception | None = None
        try:
            if handler:
                await handler.work(attempt.ids)
        except attempts.ReplacedError:
            return
        except Exception as error:
            # The stock worker would log the error's message, which may quote a document.
            log.warning("%s job %s failed: %s", job.task_name, job.id, for_log(error))
            failure = error
        # The stock worker tries once, so a job that ended during an outage stayed `doing` for ever.
        await through_outages(lambda: self._end(attempt, handler, failure))

    async def _end(self, attempt: attempts.Attempt, handler: Handler | None, failure: Exception | None) -> None:
        delay = RETRY_DELAY
        async with self._pool.connection() as conn:
            if handler is None:  # The stock worker would fail it for good, though another worker may know it.
                delay = POLL
                await attempts.hold(conn, attempt, "the worker that took it does not know this kind of job", delay)
            elif failure is None:
                await attempts.succeed(conn, attempt)
                return
            elif is_outage(failure):
                await attempts.requeue(conn, attempt, spend=False, delay=delay)
            elif isinstance(failure, StoreError | DiskFull):
                delay = 4 * RETRY_DELAY
                await attempts.hold(conn, attempt, for_status(failure), delay)
            else:
                delay = min(delay * 2 ** min(attempt.spent, 10), 300)
                await attempts.fail(conn, attempt, handler, for_status(failure), delay)
        asyncio.get_running_loop().call_later(delay + 0.01, self.woken.set)
