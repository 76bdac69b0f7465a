"""Enforcing a leg's `max_concurrency` across all workers.

A request takes a ticket, and may be sent once fewer than `max_concurrency` live tickets are ahead of it. The holder
keeps renewing its ticket, so the slot of a process that dies or freezes is freed within one lease.
"""

import asyncio
import heapq
import itertools
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from typing import Any, NoReturn

import psycopg

from paperbook.config import Leg
from paperbook.db.connection import Pool, fetch_one, retry_through_outages
from paperbook.db.listen import listen
from paperbook.jobs.tasks import cancel_and_wait

_CHANNEL = "paperbook_slots"
_TICKET_LOCK = 0x7061_7065_7262_6B03
_EXPIRY = "clock_timestamp() + %(lease)s * interval '1 second'"

# Without the lock, a later ticket could commit first, and find nobody ahead of it.
_TAKE_TICKET = f"""WITH cleared AS (DELETE FROM leg_tickets WHERE id IN (
                SELECT id FROM leg_tickets WHERE expires_at < now() - interval '1 day' FOR UPDATE SKIP LOCKED))
            INSERT INTO leg_tickets (leg, expires_at)
            SELECT %(leg)s, {_EXPIRY} FROM pg_advisory_xact_lock({_TICKET_LOCK}) RETURNING id"""
_COUNT_AHEAD = "SELECT count(*) FROM leg_tickets WHERE leg = %(leg)s AND id < %(id)s AND expires_at > now()"
_RENEW_TICKETS = f"UPDATE leg_tickets SET expires_at = {_EXPIRY} WHERE id = ANY(%(ids)s)"
_RELEASE_TICKET = f"WITH gone AS (DELETE FROM leg_tickets WHERE id = %(id)s) SELECT pg_notify('{_CHANNEL}', %(leg)s)"


class _WaitQueue:
    """A semaphore for this process's requests to one leg, which admits the lowest rank first.

    Only admitted requests take tickets, so a process never has more tickets than the leg has slots.
    """

    def __init__(self) -> None:
        self._admitted = 0
        self._waiting: list[tuple[float, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()

    @asynccontextmanager
    async def acquire(self, slots: int, rank: float) -> AsyncIterator[None]:
        """Wait for one of `slots` places, and hold it for the duration of the block."""
        admission = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (rank, next(self._arrivals), admission))
        self._admit_next(slots)
        try:
            await admission
            yield
        finally:
            if not admission.cancelled():
                self._admitted -= 1
                self._admit_next(slots)

    def _admit_next(self, slots: int) -> None:
        while self._waiting and self._admitted < slots:
            *_, admission = heapq.heappop(self._waiting)
            if not admission.cancelled():
                self._admitted += 1
                admission.set_result(None)


class LocalLimiter:
    """Enforces `max_concurrency` within one process only. An isolated clerk uses it, because it has no database."""

    def __init__(self) -> None:
        self._queues: dict[str, _WaitQueue] = defaultdict(_WaitQueue)

    def hold(self, leg: Leg, rank: float) -> AbstractAsyncContextManager[None]:
        """Hold one of the leg's slots for the duration of the block. The lowest `rank` goes first."""
        return self._queues[leg.alias].acquire(leg.max_concurrency, rank) if leg.max_concurrency else nullcontext()


class SharedLimiter:
    """Enforces `max_concurrency` across processes, with tickets that expire after `lease` seconds unless renewed."""

    def __init__(self, conninfo: str, pool: Pool, lease: float) -> None:
        self._conninfo = conninfo
        self._pool = pool
        self._lease = lease
        self._queues: dict[str, _WaitQueue] = defaultdict(_WaitQueue)
        self._tickets: dict[int, asyncio.Event] = {}
        self._background_tasks: list[asyncio.Task[NoReturn]] = []

    @asynccontextmanager
    async def hold(self, leg: Leg, rank: float) -> AsyncIterator[None]:
        """Hold one of the leg's slots for the duration of the block.

        Within a process the lowest `rank` goes first, so a member's steps run together while its prompt is cached.
        """
        if leg.max_concurrency is None:
            yield
            return
        if not self._background_tasks:
            listening = listen(self._conninfo, [_CHANNEL], lambda _: self._wake(), self._wake)
            self._background_tasks = [asyncio.create_task(listening), asyncio.create_task(self._renew())]
        async with self._queues[leg.alias].acquire(leg.max_concurrency, rank):
            ticket = {
                "leg": leg.alias,
                "id": (await self._fetch_one(_TAKE_TICKET, leg=leg.alias, lease=self._lease)).id,
            }
            queue_moved = self._tickets[ticket["id"]] = asyncio.Event()
            try:
                while (await self._fetch_one(_COUNT_AHEAD, **ticket)).count >= leg.max_concurrency:
                    await queue_moved.wait()
                    queue_moved.clear()
                yield
            finally:
                del self._tickets[ticket["id"]]
                with suppress(psycopg.Error):  # A ticket that cannot be deleted expires by itself.
                    async with self._pool.connection(timeout=2) as conn:
                        await conn.execute(_RELEASE_TICKET, ticket)

    async def close(self) -> None:
        """Stop the background tasks that listen for free slots and renew tickets."""
        await cancel_and_wait(*self._background_tasks)

    async def _fetch_one(self, query: str, **params: Any) -> Any:
        """Return a query's first row, retrying through outages."""

        async def fetch() -> Any:
            async with self._pool.connection() as conn:
                return await fetch_one(conn, query, params)

        return await retry_through_outages(fetch)

    def _wake(self) -> None:
        for queue_moved in self._tickets.values():
            queue_moved.set()

    async def _renew(self) -> NoReturn:
        while True:
            await asyncio.sleep(self._lease / 5)
            if self._tickets:
                with suppress(psycopg.Error):
                    async with self._pool.connection() as conn:
                        await conn.execute(_RENEW_TICKETS, {"ids": list(self._tickets), "lease": self._lease})
                self._wake()  # A ticket that expires sends no notification.
