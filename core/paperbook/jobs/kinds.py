"""The kinds of job, and what a runner must be told of each."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `--help` loads this module, and must load no database library.
    from paperbook.db.connection import Connection

Ids = dict[str, str]
"""A job's arguments. They are logged and kept in the queue, so they are ids and never text."""


@dataclass(frozen=True)
class JobKind:
    name: str
    queue: str
    attempts: int = 3


CARVE = JobKind("carve", queue="pdf")
CLERK = JobKind("clerk", queue="clerk")
SETTLE = JobKind("settle", queue="settle", attempts=5)


@dataclass(frozen=True)
class Handler:
    kind: JobKind
    slots: int
    """Jobs at once in its queue, in one process. With none, the process leaves that queue to others."""
    work: Callable[[Ids], Awaitable[None]]
    on_failure: Callable[["Connection", Ids, str], Awaitable[None]] | None = None
    """Called with the reason, in the transaction that ends a job that is out of attempts."""
