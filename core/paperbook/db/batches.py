"""Combining concurrent tasks' uses of the same SQL statement into one batched statement.

Nothing waits for a batch to fill. The first item is sent at once, and items that arrive meanwhile form the next batch.
So 200 clerks whose answers arrive together cost a few commits, and a single clerk is not delayed.

If a batch fails or is blocked by a lock, each item is retried alone, so that one bundle cannot hold up the others.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import psycopg

from paperbook.db.connection import SET_DEFAULT_LOCK_TIMEOUT, Connection, Pool, retry_through_outages

Item = TypeVar("Item")
Result = TypeVar("Result")
Statement = Callable[[Connection, Sequence[Item]], Awaitable[Sequence[Result]]]
"""A function that runs one statement for many items, and returns a result for each, in order.

It must be safe to repeat, because it is sent again if its reply is lost.
"""

_Pending = tuple[Any, asyncio.Future[Any]]
_MAX_BATCH_SIZE = 256
_RETRY_ALONE = object()
"""The result given to each item of a failed batch, which tells its caller to retry that item alone."""


class Batches:
    """Keeps a queue of items for each statement, and sends each queue in batches."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._waiting: dict[Statement[Any, Any], list[_Pending]] = {}
        self._senders: set[asyncio.Task[None]] = set()

    async def send(self, statement: Statement[Item, Result], item: Item) -> Result:
        """Run a statement for one item, batched with other callers' items, and return its result.

        During a database outage it keeps retrying.
        """

        async def send_alone() -> Result:
            async with self._pool.connection() as conn:
                return (await statement(conn, [item]))[0]

        result = await self._enqueue(statement, item)
        return await retry_through_outages(send_alone) if result is _RETRY_ALONE else result

    def _enqueue(self, statement: Statement[Item, Result], item: Item) -> asyncio.Future[Result]:
        """Add an item to its statement's queue, and return the future for its result."""
        if statement not in self._waiting:
            self._waiting[statement] = []
            # The sender is a separate task, so that cancelling one caller does not affect the others.
            self._senders.add(sender := asyncio.create_task(self._send_all(statement)))
            sender.add_done_callback(self._senders.discard)
        self._waiting[statement].append((item, future := asyncio.get_running_loop().create_future()))
        return future

    async def _send_all(self, statement: Statement[Any, Any]) -> None:
        waiting = self._waiting[statement]
        try:
            while waiting:
                await self._send_batch(statement, waiting)
        finally:
            del self._waiting[statement]

    async def _send_batch(self, statement: Statement[Any, Any], waiting: list[_Pending]) -> None:
        batch: list[_Pending] = []
        try:
            async with self._pool.connection() as conn:
                await conn.execute("SET lock_timeout = '250ms'")
                try:
                    batch, waiting[:] = waiting[:_MAX_BATCH_SIZE], waiting[_MAX_BATCH_SIZE:]
                    results = await statement(conn, [item for item, _ in batch])
                    for (_, future), result in zip(batch, results, strict=True):
                        if not future.done():
                            future.set_result(result)
                finally:
                    with suppress(psycopg.OperationalError):  # The pool discards a broken connection.
                        await conn.execute(SET_DEFAULT_LOCK_TIMEOUT)
        except Exception:
            if not batch:
                batch, waiting[:] = waiting[:], []
            for _, future in batch:
                if not future.done():
                    future.set_result(_RETRY_ALONE)
