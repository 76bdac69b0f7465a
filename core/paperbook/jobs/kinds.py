"""The kinds of job, and the handler that a runner needs for each."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:  # `--help` loads this module, and must load no database library.
    from paperbook.db.connection import Connection

Ids = dict[str, str]
"""A job's arguments. They are logged and kept in the queue, so they are ids and never text."""


@dataclass(frozen=True)
class JobKind:
    """A kind of job: its name, its queue, and how many attempts may raise before the job fails."""

    name: str
    queue: str
    attempts: int = 3


class JobState(NamedTuple):
    """How a job that has not succeeded stands. `reason` says why it failed, or what it waits for."""

    state: Literal["waiting", "running", "failed"]
    reason: str | None


CARVE = JobKind("carve", queue="pdf")
SCAN = JobKind("scan", queue="ocr")
CLERK = JobKind("clerk", queue="clerk")
SETTLE = JobKind("settle", queue="settle", attempts=5)
FIRST_PASS = "first"
"""The `pass` argument of a scan job that serves only the provisional index."""


@dataclass(frozen=True)
class Handler:
    """How this process runs one kind of job."""

    kind: JobKind
    slots: int
    """How many jobs of its queue run at once in this process. With 0, the queue is left to other processes."""
    work: Callable[[Ids], Awaitable[None]]
    on_failure: Callable[["Connection", Ids, str], Awaitable[None]] | None = None
    """Called with the reason when a job is out of attempts, in the transaction that marks the job failed."""
