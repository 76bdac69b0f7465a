"""An isolated clerk's main loop."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NoReturn

from paperbook.chain.concurrency import LocalLimiter
from paperbook.chain.link import Link
from paperbook.clerk.reading import NoLegError, read_member
from paperbook.config import Config
from paperbook.errors import ConfigError, PaperbookError, for_log, for_status
from paperbook.jobs.attempts import ReplacedError
from paperbook.jobs.tasks import cancel, cancel_and_wait
from paperbook.telemetry.metrics import JOB_SPAN
from paperbook.telemetry.tracing import PARENT, Tracing
from paperbook.worker.isolated.backend import RemoteBackend
from paperbook.worker.isolated.client import RETRY_DELAY, RejectedError, ServerClient
from paperbook.worker.isolated.messages import Ended, FromClerk, Held, Lease, Welcome

log = logging.getLogger(__name__)


class IsolatedClerk:
    """Sends heartbeats, leases jobs from the server while it has free slots, and reads each job's member."""

    def __init__(
        self, client: ServerClient, welcome: Welcome, config: Config, chain: Sequence[Link], tracing: Tracing
    ) -> None:
        self._client = client
        self._welcome = welcome
        self._me = FromClerk(clerk=welcome.clerk)
        self._config = config
        self._chain = chain
        self._tracing = tracing
        self._limiter = LocalLimiter()
        self._slots = asyncio.Semaphore(config.worker.clerks)
        self._running: dict[tuple[int, int], asyncio.Task[None]] = {}
        self._draining = asyncio.Event()

    async def run(self) -> None:
        """Work until drained. If cancelled, hand the leases back."""
        log.info("clerk %s is ready", self._me.clerk)
        try:
            async with asyncio.TaskGroup() as group:
                beating, leasing = group.create_task(self._heartbeat_loop()), group.create_task(self._lease_loop())
                try:
                    await self._draining.wait()
                    await cancel_and_wait(leasing)
                    await asyncio.gather(*self._running.values(), return_exceptions=True)
                finally:
                    cancel(leasing)
                    cancel(beating)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        finally:
            await cancel_and_wait(*self._running.values())
            with suppress(PaperbookError):  # If this fails, the leases expire instead.
                await self._client.ask("leave", self._me, retry=False)

    def drain(self) -> None:
        """Take no more leases, so that `run` returns once the current ones finish."""
        self._draining.set()

    async def _heartbeat_loop(self) -> NoReturn:
        """Send heartbeats, and reconcile the running tasks with the leases that the server says we hold."""
        unknown_before: set[tuple[int, int]] = set()
        while True:
            before = dict(self._running)
            with suppress(RejectedError):
                held = set(Held.model_validate(await self._client.ask("beat", self._me)).leases)
                for lost in before.keys() - held:  # It was taken over, cancelled or deleted.
                    before[lost].cancel()
                # If a lease's response was lost, we hold a job that we know nothing about. Hand it back once it has
                # appeared in two heartbeats in a row.
                unknown = held - before.keys() - self._running.keys()
                for job, spent in unknown & unknown_before:
                    await self._end(job, spent, "handed_back")
                unknown_before = unknown
            await asyncio.sleep(self._welcome.beat_every)

    async def _lease_loop(self) -> NoReturn:
        while True:
            await self._slots.acquire()
            try:
                answer = await self._client.ask("lease", self._me)
            except RejectedError as error:
                log.warning("no lease was given: %s", error)
                answer = await asyncio.sleep(4 * RETRY_DELAY, None)
            if answer is None:
                self._slots.release()
                continue
            lease = Lease.model_validate(answer)
            self._running[lease.job, lease.spent] = asyncio.create_task(self._work(lease))

    async def _work(self, lease: Lease) -> None:
        """Read a lease's member, and tell the server the outcome."""
        PARENT.set(lease.traceparent)
        attributes = {"job_kind": "clerk", "job_id": lease.job, "attempt": lease.spent + 1}
        try:
            with self._tracing.span(JOB_SPAN, lease.assignment.envelope.bundle_id, **attributes):
                remote = RemoteBackend(
                    self._client, self._me.clerk, lease, self._config.models, self._chain, self._limiter
                )
                await read_member(lease.assignment, remote, remote, self._config.reading, self._tracing)
            await self._end(lease.job, lease.spent, "done")
        except (ReplacedError, ConfigError):  # A revoked token also fails the heartbeat, which ends the process.
            pass
        except NoLegError as error:
            await self._end(lease.job, lease.spent, "held", f"at the isolated clerk, {error}")
        except Exception as error:
            log.warning("job %s failed: %s", lease.job, for_log(error))
            await self._end(lease.job, lease.spent, "failed", for_status(error))
        finally:
            del self._running[lease.job, lease.spent]
            self._slots.release()

    async def _end(
        self, job: int, spent: int, how: Literal["done", "handed_back", "held", "failed"], reason: str = "none"
    ) -> None:
        with suppress(ReplacedError, PaperbookError):
            await self._client.ask("end", Ended(clerk=self._me.clerk, job=job, spent=spent, how=how, reason=reason))
