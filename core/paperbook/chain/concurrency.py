"""A leg's `max_concurrency`, held across all workers.

A request takes a ticket, and may be sent once fewer than `max_concurrency` live tickets are ahead of it. Its
holder keeps renewing it, so the slot of a process that dies or freezes comes free within one lease.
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
_TAKE = f"""WITH cleared AS (DELETE FROM leg_tickets WHERE id IN (
                SELECT id FROM leg_tickets WHERE expires_at < now() - interval '1 day' FOR UPDATE SKIP LOCKED))
            INSERT INTO leg_tickets (leg, expires_at)
            SELECT %(leg)s, {_EXPIRY} FROM pg_advisory_xact_lock({_TICKET_LOCK}) RETURNING id"""
_AHEAD = "SELECT count(*) FROM leg_tickets WHERE leg = %(leg)s AND id < %(id)s AND expires_at > now()"
_RENEW = f"UPDATE leg_tickets SET expires_at = {_EXPIRY} WHERE id = ANY(%(ids)s)"
_RETURN = f"WITH gone AS (DELETE FROM leg_tickets WHERE id = %(id)s) SELECT pg_notify('{_CHANNEL}', %(leg)s)"


class _Line:
    """This process's requests for one leg. Only as many as it has slots take tickets, the most senior first."""

    def __init__(self) -> None:
        self._inside = 0
        self._waiting: list[tuple[float, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()

    @asynccontextmanager
    async def turn(self, slots: int, rank: float) -> AsyncIterator[None]:
        called = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (rank, next(self._arrivals), called))
        self._call_next(slots)
        try:
            await called
            yield
        finally:
            if not called.cancelled():
                self._inside -= 1
                self._call_next(slots)

    def _call_next(self, slots: int) -> None:
        while self._waiting and self._inside < slots:
            *_, called = heapq.heappop(self._waiting)
            if not called.cancelled():
                self._inside += 1
                called.set_result(None)


class LocalLimiter:
    """For an isolated clerk, which can keep the limit only within its own process."""

    def __init__(self) -> None:
        self._lines: dict[str, _Line] = defaultdict(_Line)

    def hold(self, leg: Leg, rank: float) -> AbstractAsyncContextManager[None]:
        return self._lines[leg.alias].turn(leg.max_concurrency, rank) if leg.max_concurrency else nullcontext()


class SharedLimiter:
    def __init__(self, conninfo: str, pool: Pool, lease: float) -> None:
        self._conninfo = conninfo
        self._pool = pool
        self._lease = lease
        self._lines: dict[str, _Line] = defaultdict(_Line)
        self._tickets: dict[int, asyncio.Event] = {}
        self._duties: list[asyncio.Task[NoReturn]] = []

    @asynccontextmanager
    async def hold(self, leg: Leg, rank: float) -> AsyncIterator[None]:
        """A lower `rank` goes first. So a member's steps follow one another while its prompt is cached."""
        if leg.max_concurrency is None:
            yield
            return
        if not self._duties:
            listening = listen(self._conninfo, [_CHANNEL], lambda _: self._wake(), self._wake)
            self._duties = [asyncio.create_task(listening), asyncio.create_task(self._renew())]
        async with self._lines[leg.alias].turn(leg.max_concurrency, rank):
            ticket = {"leg": leg.alias, "id": (await self._ask(_TAKE, leg=leg.alias, lease=self._lease)).id}
            moved = self._tickets[ticket["id"]] = asyncio.Event()
            try:
                while (await self._ask(_AHEAD, **ticket)).count >= leg.max_concurrency:
                    await moved.wait()
                    moved.clear()
                yield
            finally:
                del self._tickets[ticket["id"]]
                with suppress(psycopg.Error):  # Then it expires.
                    async with self._pool.connection(timeout=2) as conn:
                        await conn.execute(_RETURN, ticket)

    async def close(self) -> None:
        await cancel_and_wait(*self._duties)

    async def _ask(self, query: str, **params: Any) -> Any:
        async def ask() -> Any:
            async with self._pool.connection() as conn:
                return await fetch_one(conn, query, params)

        return await retry_through_outages(ask)

    def _wake(self) -> None:
        for moved in self._tickets.values():
            moved.set()

    async def _renew(self) -> NoReturn:
        while True:
            await asyncio.sleep(self._lease / 5)
            if self._tickets:
                with suppress(psycopg.Error):
                    async with self._pool.connection() as conn:
                        await conn.execute(_RENEW, {"ids": list(self._tickets), "lease": self._lease})
                self._wake()  # A ticket that expires sends no notification.
