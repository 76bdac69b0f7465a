"""Sending as one statement what many tasks ask for at the same moment.

Nothing waits for a batch to fill. The first to ask is sent at once, and those who come meanwhile go together next. So
200 clerks whose answers arrive together cost a few commits, and a lone one loses no time.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from paperbook.db.connection import Connection, Pool, through_outages

Item = TypeVar("Item")
Result = TypeVar("Result")
Statement = Callable[[Connection, Sequence[Item]], Awaitable[Sequence[Result]]]
"""One statement, which is safe to send twice, with a result for each item in order."""

_Asked = tuple[Any, asyncio.Future[Any]]
_MOST = 256


class Batches:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._waiting: dict[Statement[Any, Any], list[_Asked]] = {}
        self._senders: set[asyncio.Task[None]] = set()

    async def send(self, statement: Statement[Item, Result], item: Item) -> Result:
        """It waits out an outage."""
        return await through_outages(lambda: self._ask(statement, item))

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
            while batch := waiting[:_MOST]:
                del waiting[:_MOST]
                await self._send(statement, batch)
        finally:
            del self._waiting[statement]

    async def _send(self, statement: Statement[Any, Any], batch: list[_Asked]) -> None:
        """If it fails, each item is sent alone, so that only the one at fault is."""
        connected = False
        try:
            async with self._pool.connection() as conn:
                connected = True
                results = await statement(conn, [item for item, _ in batch])
        except Exception as error:
            if connected and len(batch) > 1:
                await asyncio.gather(*(self._send(statement, [asked]) for asked in batch))
                return
            for _, answer in batch:
                if not answer.done():
                    answer.set_exception(error)
            return
        for (_, answer), result in zip(batch, results, strict=True):
            if not answer.done():
                answer.set_result(result)
