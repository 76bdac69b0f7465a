"""Running parts of one job side by side."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
U = TypeVar("U")

_FEW_PAGES = 4


async def all_or_none(parts: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """The first failure stops the other parts, and is raised as itself, so that the runner can tell its kind."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(part) for part in parts]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]


async def both(one: Coroutine[Any, Any, T], other: Coroutine[Any, Any, U]) -> tuple[T, U]:
    results: list[Any] = await all_or_none([one, other])
    return results[0], results[1]


async def aside(pages: int, work: Callable[..., T], *args: Any) -> T:
    """Work on many pages goes to a thread, lest it hold up the heartbeat. On a few, the thread would cost the most."""
    return work(*args) if pages <= _FEW_PAGES else await asyncio.to_thread(work, *args)
