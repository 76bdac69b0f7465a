"""Following bundles' changes for event streams, with one LISTEN connection and one snapshot for all viewers."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import NoReturn
from uuid import UUID

import psycopg

from paperbook.bundles.snapshot import Snapshot, Snapshots
from paperbook.db.listen import listen
from paperbook.db.tables.bundles import PROGRESS_CHANNEL
from paperbook.errors import for_log
from paperbook.jobs.kinds import CLERK
from paperbook.jobs.sql import channel_of
from paperbook.jobs.tasks import cancel, wait_for_event

log = logging.getLogger(__name__)

KEEP_ALIVE = 15.0
"""Seconds without a change after which a stream is sent a keep-alive."""
MIN_INTERVAL, INTERVAL_PER_STREAM, MAX_INTERVAL = 0.1, 0.02, 2.0
"""The pause between two snapshots of a bundle, in seconds. It grows with the streams that must be sent each one."""
POLL_INTERVAL, POLL_INTERVAL_FINISHED = 2.0, 30.0
"""Seconds between checks for changes that send no notification, such as a worker's death."""


@dataclass
class Update:
    """One state of a bundle, shared by all the streams that follow it."""

    snapshot: Snapshot
    rendered: dict[str, str] = field(default_factory=dict)
    """The rendered text for each event name, so that 200 streams cost one rendering."""


@dataclass
class _Watch:
    """The state shared by all the streams that follow one bundle."""

    woken: asyncio.Event = field(default_factory=asyncio.Event)
    refreshed: asyncio.Event = field(default_factory=asyncio.Event)
    latest: Update | None = None
    started_at: float = 0
    """When the latest snapshot was started, on the monotonic clock."""
    streams: int = 0
    task: asyncio.Task[None] | None = None

    def announce(self) -> None:
        """Wake every stream that is waiting for a snapshot."""
        self.refreshed.set()
        self.refreshed = asyncio.Event()


class LiveUpdates:
    """Tells event streams when a bundle changes, and isolated clerks' long polls when a job is queued."""

    def __init__(self, conninfo: str, snapshots: Snapshots) -> None:
        self._conninfo = conninfo
        self._snapshots = snapshots
        self._watches: dict[str, _Watch] = {}
        self.closed = False
        self.turn = asyncio.Lock()
        """Streams take turns at the database, so that a page never queues behind a crowd of them."""
        self.clerk_queued = asyncio.Event()
        """Set, and replaced, when a clerk's job is queued."""

    async def listen(self) -> NoReturn:
        """Receive the database's notifications until cancelled."""
        await listen(
            self._conninfo,
            [PROGRESS_CHANNEL, channel_of(CLERK.queue)],
            self._on_notify,
            self._wake_all,
        )

    def close(self) -> None:
        """End all streams and long polls, so that the server can shut down."""
        self.closed = True
        self.clerk_queued.set()
        for watch in self._watches.values():
            watch.announce()

    async def follow(self, bundle_id: UUID) -> AsyncGenerator[Update | None]:
        """Yield the bundle's state now and after each change, and None after `KEEP_ALIVE` seconds without one.

        The iteration ends if a snapshot fails, so that no viewer mistakes an old state for the current one.
        """
        watch = self._watches.get(str(bundle_id))
        if watch is None or watch.task is None or watch.task.done():
            watch = self._watches[str(bundle_id)] = _Watch()
            watch.task = asyncio.create_task(self._keep_refreshing(bundle_id, watch))
        since, sent, task = time.monotonic(), None, watch.task
        watch.streams += 1
        watch.woken.set()
        try:
            while not self.closed and not task.done():
                if watch.started_at >= since and watch.latest is not sent:
                    yield (sent := watch.latest)
                    continue
                try:
                    async with asyncio.timeout(KEEP_ALIVE):
                        while not (
                            self.closed or task.done() or (watch.started_at >= since and watch.latest is not sent)
                        ):
                            await watch.refreshed.wait()
                except TimeoutError:
                    yield None
        finally:
            watch.streams -= 1
            if not watch.streams:
                cancel(task)
                if self._watches.get(str(bundle_id)) is watch:
                    del self._watches[str(bundle_id)]

    async def _keep_refreshing(self, bundle_id: UUID, watch: _Watch) -> None:
        """Take a snapshot whenever the watch is woken or its polling interval passes, until one fails."""
        try:
            while True:
                watch.woken.clear()
                started_at = time.monotonic()
                snapshot = await self._snapshots.take(bundle_id)
                if watch.latest is None or snapshot != watch.latest.snapshot:
                    watch.latest = Update(snapshot)
                watch.started_at = started_at
                watch.announce()
                await asyncio.sleep(min(MIN_INTERVAL + INTERVAL_PER_STREAM * watch.streams, MAX_INTERVAL))
                await wait_for_event(watch.woken, POLL_INTERVAL_FINISHED if snapshot.status.finished else POLL_INTERVAL)
        except Exception as error:
            log.warning("stopped following bundle %s: %s", bundle_id, for_log(error))
            watch.announce()

    def _on_notify(self, notify: psycopg.Notify) -> None:
        if notify.channel != PROGRESS_CHANNEL:
            self.clerk_queued.set()
            self.clerk_queued = asyncio.Event()
        elif watch := self._watches.get(notify.payload):
            watch.woken.set()

    def _wake_all(self) -> None:
        for watch in self._watches.values():
            watch.woken.set()
