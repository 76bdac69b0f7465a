"""One listener for all event streams, and one look at a bundle for all who are watching it."""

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

QUIET = 15.0
PAUSE = 0.1
WATCH, WATCH_FINISHED = 2.0, 30.0
"""Seconds between looks for what sends no notification, such as a worker's death."""


@dataclass
class Update:
    snapshot: Snapshot
    rendered: dict[str, str] = field(default_factory=dict)
    """Each form that it has been sent in, so that 200 streams cost one rendering."""


@dataclass
class _Watch:
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    looked: asyncio.Event = field(default_factory=asyncio.Event)
    look: Update | None = None
    began: float = 0
    streams: int = 0
    task: asyncio.Task[None] | None = None

    def announce(self) -> None:
        self.looked.set()
        self.looked = asyncio.Event()


class LiveUpdates:
    def __init__(self, conninfo: str, snapshots: Snapshots) -> None:
        self._conninfo = conninfo
        self._snapshots = snapshots
        self._watches: dict[str, _Watch] = {}
        self.closed = False
        self.clerk_queued = asyncio.Event()
        """Set, and replaced, when a clerk's job is queued."""

    async def listen(self) -> NoReturn:
        await listen(
            self._conninfo,
            [PROGRESS_CHANNEL, channel_of(CLERK.queue)],
            self._heard,
            self._wake_all,
        )

    def close(self) -> None:
        self.closed = True
        self.clerk_queued.set()
        for watch in self._watches.values():
            watch.announce()

    async def follow(self, bundle_id: UUID) -> AsyncGenerator[Update | None]:
        """The bundle as it is now, and again after each change. None after a quiet while.

        It ends where the bundle cannot be looked at, so that nobody goes on taking an old state for the true one.
        """
        watch = self._watches.get(str(bundle_id))
        if watch is None or watch.task is None or watch.task.done():
            watch = self._watches[str(bundle_id)] = _Watch()
            watch.task = asyncio.create_task(self._keep_looking(bundle_id, watch))
        since, sent, task = time.monotonic(), None, watch.task
        watch.streams += 1
        watch.woken.set()
        try:
            while not self.closed and not task.done():
                if watch.began >= since and watch.look is not sent:
                    yield (sent := watch.look)
                    continue
                try:
                    async with asyncio.timeout(QUIET):
                        while not (self.closed or task.done() or (watch.began >= since and watch.look is not sent)):
                            await watch.looked.wait()
                except TimeoutError:
                    yield None
        finally:
            watch.streams -= 1
            if not watch.streams:
                cancel(task)
                if self._watches.get(str(bundle_id)) is watch:
                    del self._watches[str(bundle_id)]

    async def _keep_looking(self, bundle_id: UUID, watch: _Watch) -> None:
        try:
            while True:
                watch.woken.clear()
                began = time.monotonic()
                now = await self._snapshots.take(bundle_id)
                if watch.look is None or now != watch.look.snapshot:
                    watch.look = Update(now)
                watch.began = began
                watch.announce()
                await asyncio.sleep(PAUSE)
                await wait_for_event(watch.woken, WATCH_FINISHED if now.status.finished else WATCH)
        except Exception as error:
            log.warning("stopped following bundle %s: %s", bundle_id, for_log(error))
            watch.announce()

    def _heard(self, notify: psycopg.Notify) -> None:
        if notify.channel != PROGRESS_CHANNEL:
            self.clerk_queued.set()
            self.clerk_queued = asyncio.Event()
        elif watch := self._watches.get(notify.payload):
            watch.woken.set()

    def _wake_all(self) -> None:
        for watch in self._watches.values():
            watch.woken.set()
