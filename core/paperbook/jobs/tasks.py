"""Helpers for running asyncio tasks concurrently and cancelling them reliably."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")
U = TypeVar("U")

MAX_INLINE_PAGES = 4
"""Work on up to this many pages is quick enough to run on the event loop."""
RECANCEL_DELAY = 5.0
"""Seconds that a cancelled task has to clean up before it is cancelled again."""


async def gather_or_cancel(parts: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Run coroutines concurrently, and return their results in order.

    The first failure cancels the rest. It is raised without an `ExceptionGroup`, so that the runner can see its type.
    """
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(part) for part in parts]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]


async def gather_pair(one: Coroutine[Any, Any, T], other: Coroutine[Any, Any, U]) -> tuple[T, U]:
    """Run two coroutines as `gather_or_cancel` does, keeping each result's type."""
    results: list[Any] = await gather_or_cancel([one, other])
    return results[0], results[1]


async def in_thread_if_long(pages: int, work: Callable[..., T], *args: Any) -> T:
    """Call `work`, in a thread if it covers more than `MAX_INLINE_PAGES` pages, so that it cannot delay the heartbeat.

    For fewer pages, the thread would cost more than the work.
    """
    return work(*args) if pages <= MAX_INLINE_PAGES else await asyncio.to_thread(work, *args)


async def wait_for_event(event: asyncio.Event, at_most: float) -> None:
    """Wait until the event is set or `at_most` seconds have passed. A time-out raises nothing."""
    with suppress(TimeoutError):
        async with asyncio.timeout(at_most):
            await event.wait()


def cancel(task: asyncio.Task[Any]) -> None:
    """Cancel a task repeatedly until it ends, because a single cancellation can be lost.

    Python 3.11's `wait_for`, which psycopg's pool uses, loses a cancellation that comes just as its wait ends. And
    psycopg may raise a database error instead of the cancellation, which a retry loop mistakes for an outage.
    """
    if task.cancel():
        task.get_loop().call_later(RECANCEL_DELAY, cancel, task)


async def cancel_and_wait(*tasks: asyncio.Task[Any]) -> None:
    """Cancel tasks, and wait until they have ended. Their exceptions are ignored."""
    for task in tasks:
        cancel(task)
    await asyncio.gather(*tasks, return_exceptions=True)
