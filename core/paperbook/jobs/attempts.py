"""Starting and ending an attempt at a job. Only the attempt that holds a job can end it."""

import logging
import random
from collections.abc import Sequence
from contextvars import ContextVar
from typing import NamedTuple
from uuid import UUID

from psycopg.types.json import Jsonb

from paperbook.db.connection import Connection, fetch_all, fetch_one
from paperbook.jobs import sql
from paperbook.jobs.kinds import Handler, Ids, JobKind

log = logging.getLogger(__name__)

MAX_WORKER_DEATHS = 8
"""How many times a job's worker may die before the job fails.

It is higher than a job's limit on errors, because a job that kills its worker also interrupts healthy jobs.
"""


class Attempt(NamedTuple):
    """One worker's attempt at one job. `id` is the job's id, and `ids` is its arguments."""

    id: int
    spent: int
    """The number of attempts that were used up before this one."""
    ids: Ids
    worker: int | None

    @property
    def columns(self) -> dict[str, int | None]:
        """The values that identify this attempt, named as in `sql.ATTEMPT_COLUMNS`."""
        return {"job": self.id, "spent": self.spent, "worker": self.worker}


current: ContextVar[Attempt | None] = ContextVar("attempt", default=None)
"""The attempt that the current task is running. None outside a job."""


class ReplacedError(Exception):
    """This attempt no longer holds its job."""


async def fetch(conn: Connection, queue: str, worker_id: int, limit: int) -> list[tuple[str, Attempt]]:
    """Take up to `limit` jobs from a queue in one statement, and return each job's kind and attempt."""
    rows = await fetch_all(conn, sql.FETCH, {"queue": queue, "worker": worker_id, "most": limit})
    return [(row.kind, Attempt(row.id, row.attempts, row.args, worker_id)) for row in rows]


async def take(conn: Connection, kind: JobKind, worker_id: int, firm_id: UUID) -> Attempt | None:
    """Take one firm's next job of a kind on behalf of an isolated clerk. Returns None if no job is due."""
    row = await fetch_one(conn, sql.TAKE_FOR_FIRM, {"worker": worker_id, "queue": kind.queue, "firm": firm_id})
    return Attempt(*row) if row else None


async def succeed(conn: Connection, done: Sequence[Attempt]) -> list[None]:
    """Delete jobs that succeeded, since their results are in the rows that they wrote.

    Returns a None for each, as `Batches.send` requires.
    """
    await conn.execute(sql.DELETE_SUCCEEDED, [Jsonb([attempt.columns for attempt in done])])
    return [None] * len(done)


async def requeue(conn: Connection, attempt: Attempt, *, spend: bool, delay: float = 0) -> None:
    """Put a job back in its queue, due in `delay` seconds. With `spend`, this attempt counts against its limit."""
    await conn.execute(sql.RETRY_LATER, attempt._asdict() | {"spend": int(spend), "delay": delay})


async def start_over(conn: Connection, job_id: int) -> None:
    """Queue a job again with its attempts reset, at a person's request. A running job is not requeued."""
    async with conn.transaction():
        await conn.execute(sql.START_OVER, {"id": job_id})
        await conn.execute("DELETE FROM job_notes WHERE job_id = %s", [job_id])


async def hold(conn: Connection, attempt: Attempt, reason: str, delay: float) -> None:
    """Postpone a job that is not at fault, without spending an attempt. `status` and `jobs` show the reason."""
    async with conn.transaction():
        if await _record_reason(conn, attempt, reason, held=True, died=False) is not None:
            await requeue(conn, attempt, spend=False, delay=delay)


async def fail(conn: Connection, attempt: Attempt, handler: Handler | None, reason: str, delay: float | None) -> None:
    """Spend the attempt and requeue the job or, if it has none left, fail it and run `on_failure` in one transaction.

    A `delay` of None means that the attempt's worker died. With no `handler`, the job is always requeued.
    """
    async with conn.transaction():
        deaths = await _record_reason(conn, attempt, reason, held=False, died=delay is None)
        if deaths is None:
            return
        errors = attempt.spent + 1 - deaths
        if handler is None or (deaths < MAX_WORKER_DEATHS and errors < handler.kind.attempts):
            # A random delay separates jobs whose worker keeps dying, so that the job at fault soon runs alone.
            jitter = random.uniform(0, min(deaths - 1, 3)) if deaths > 1 else 0
            await requeue(conn, attempt, spend=True, delay=jitter if delay is None else delay)
            return
        await conn.execute(sql.MARK_FAILED, attempt._asdict())
        if handler.on_failure:
            await handler.on_failure(conn, attempt.ids, f"it is out of attempts: {reason}")
    log.error("%s job %s is out of attempts: %s", handler.kind.name, attempt.id, attempt.ids)


async def _record_reason(conn: Connection, attempt: Attempt, reason: str, *, held: bool, died: bool) -> int | None:
    """Lock the job and record the reason. Returns its count of worker deaths, or None if the attempt has lost it."""
    note = {"reason": reason, "held": held, "died": int(died)}
    row = await fetch_one(conn, sql.NOTE_REASON, attempt._asdict() | note)
    return row.deaths if row else None
