"""Running tasks side by side, and stopping them."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")
U = TypeVar("U")

FEW_PAGES = 4
CANCEL_AGAIN = 5.0
"""Seconds that a cancelled task has to tidy up."""


async def gather_or_cancel(parts: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """The first failure stops the other parts, and is raised as itself, so that the runner can tell its kind."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(part) for part in parts]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]


async def gather_pair(one: Coroutine[Any, Any, T], other: Coroutine[Any, Any, U]) -> tuple[T, U]:
    results: list[Any] = await gather_or_cancel([one, other])
    return results[0], results[1]


async def in_thread_if_long(pages: int, work: Callable[..., T], *args: Any) -> T:
    """Work on many pages goes to a thread, lest it hold up the heartbeat. On a few, the thread would cost the most."""
    return work(*args) if pages <= FEW_PAGES else await asyncio.to_thread(work, *args)


async def wait_for_event(event: asyncio.Event, at_most: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(at_most):
            await event.wait()


def cancel(task: asyncio.Task[Any]) -> None:
    """Cancel it until it ends. Once is not enough for a task that would otherwise run for ever.

    Python 3.11's `wait_for`, which psycopg's pool uses, loses a cancellation that comes just as its wait ends.
    And psycopg may raise a database error in a cancellation's place, which a loop takes for an outage.
    """
    if task.cancel():
        task.get_loop().call_later(CANCEL_AGAIN, cancel, task)


async def cancel_and_wait(*tasks: asyncio.Task[Any]) -> None:
    """Cancel them, and wait until they have ended."""
    for task in tasks:
        cancel(task)
    await asyncio.gather(*tasks, return_exceptions=True)
