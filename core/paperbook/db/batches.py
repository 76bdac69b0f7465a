"""Sending as one statement what many tasks ask for at the same moment.

Nothing waits for a batch to fill. The first to ask is sent at once, and those who come meanwhile go together next. So
200 clerks whose answers arrive together cost a few commits, and a lone one loses no time.

If a batch fails or meets a lock, each of its items is sent alone, so that one bundle's trouble holds up no other.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import psycopg

from paperbook.db.connection import USUAL_LOCK_WAIT, Connection, Pool, retry_through_outages

Item = TypeVar("Item")
Result = TypeVar("Result")
Statement = Callable[[Connection, Sequence[Item]], Awaitable[Sequence[Result]]]
"""One statement, with a result for each item in order. It is sent again if its reply is lost."""

_Asked = tuple[Any, asyncio.Future[Any]]
_MOST = 256
_GO_ALONE = object()


class Batches:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._waiting: dict[Statement[Any, Any], list[_Asked]] = {}
        self._senders: set[asyncio.Task[None]] = set()

    async def send(self, statement: Statement[Item, Result], item: Item) -> Result:
        """It waits out an outage."""

        async def alone() -> Result:
            async with self._pool.connection() as conn:
                return (await statement(conn, [item]))[0]

        result = await self._ask(statement, item)
        return await retry_through_outages(alone) if result is _GO_ALONE else result

    def _ask(self, statement: Statement[Item, Result], item: Item) -> asyncio.Future[Result]:
        if statement not in self._waiting:
            self._waiting[statement] = []
            # A task of its own, so that one caller's being cancelled costs the others nothing.
            self._senders.add(sender := asyncio.create_task(self._send_all(statement)))
            sender.add_done_callback(self._senders.discard)
        self._waiting[statement].append((item, answer := asyncio.get_running_loop().create_future()))
        return answer

    async def _send_all(self, statement: Statement[Any, Any]) -> None:
        waiting = self._waiting[statement]
        try:
            while waiting:
                await self._send_some(statement, waiting)
        finally:
            del self._waiting[statement]

    async def _send_some(self, statement: Statement[Any, Any], waiting: list[_Asked]) -> None:
        batch: list[_Asked] = []
        try:
            async with self._pool.connection() as conn:
                await conn.execute("SET lock_timeout = '250ms'")
                try:
                    batch, waiting[:] = waiting[:_MOST], waiting[_MOST:]
                    results = await statement(conn, [item for item, _ in batch])
                    for (_, answer), result in zip(batch, results, strict=True):
                        if not answer.done():
                            answer.set_result(result)
                finally:
                    with suppress(psycopg.OperationalError):  # Then the pool discards it.
                        await conn.execute(USUAL_LOCK_WAIT)
        except Exception:
            if not batch:
                batch, waiting[:] = waiting[:], []
            for _, answer in batch:
                if not answer.done():
                    answer.set_result(_GO_ALONE)
