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

MOST_DEATHS = 8
"""More than a job's own attempts, because a job that kills its worker takes its healthy neighbours along."""


class Attempt(NamedTuple):
    id: int
    spent: int
    """The attempts before this one."""
    ids: Ids
    worker: int | None

    @property
    def columns(self) -> dict[str, int | None]:
        return {"job": self.id, "spent": self.spent, "worker": self.worker}


current: ContextVar[Attempt | None] = ContextVar("attempt", default=None)


class ReplacedError(Exception):
    """This attempt no longer holds its job."""


async def fetch(conn: Connection, queue: str, worker_id: int, most: int) -> list[tuple[str, Attempt]]:
    """procrastinate's own fetch, again and again in one statement. Gives each job with its kind."""
    rows = await fetch_all(conn, sql.FETCH, {"queues": [queue], "worker": worker_id, "most": most})
    return [(row.kind, Attempt(row.id, row.attempts, row.args, worker_id)) for row in rows]


async def take(conn: Connection, kind: JobKind, worker_id: int, firm_id: UUID) -> Attempt | None:
    """The next of one firm's jobs, for a worker that cannot fetch for itself."""
    row = await fetch_one(conn, sql.TAKE_FOR_FIRM, {"worker": worker_id, "queue": kind.queue, "firm": firm_id})
    return Attempt(*row) if row else None


async def succeed(conn: Connection, done: Sequence[Attempt]) -> list[None]:
    """What a job did is in the rows that it wrote, so its own row is not kept."""
    await conn.execute(sql.DELETE_SUCCEEDED, [Jsonb([attempt.columns for attempt in done])])
    return [None] * len(done)


async def requeue(conn: Connection, attempt: Attempt, *, spend: bool, delay: float = 0) -> None:
    await conn.execute(sql.RETRY_LATER, attempt._asdict() | {"spend": int(spend), "delay": delay})


async def start_over(conn: Connection, job_id: int) -> None:
    """For a person: run a job that is not running now, with all its attempts."""
    async with conn.transaction():
        await conn.execute(sql.START_OVER, {"id": job_id})
        await conn.execute("DELETE FROM job_notes WHERE job_id = %s", [job_id])


async def hold(conn: Connection, attempt: Attempt, reason: str, delay: float) -> None:
    """Put the job off for something that is not its fault. `status` and `jobs` show the reason."""
    async with conn.transaction():
        if await _note(conn, attempt, reason, held=True, died=False) is not None:
            await requeue(conn, attempt, spend=False, delay=delay)


async def fail(conn: Connection, attempt: Attempt, handler: Handler | None, reason: str, delay: float | None) -> None:
    """Spend the attempt. After the last one, mark the job failed and run `on_failure` in the same transaction.

    A `delay` of None means that the attempt's worker died.
    """
    async with conn.transaction():
        deaths = await _note(conn, attempt, reason, held=False, died=delay is None)
        if deaths is None:
            return
        errors = attempt.spent + 1 - deaths
        if handler is None or (deaths < MOST_DEATHS and errors < handler.kind.attempts):
            # Jobs that keep dying together are spread out, so that the one at fault soon dies alone.
            spread = random.uniform(0, min(deaths - 1, 3)) if deaths > 1 else 0
            await requeue(conn, attempt, spend=True, delay=spread if delay is None else delay)
            return
        await conn.execute(sql.MARK_FAILED, attempt._asdict())
        if handler.on_failure:
            await handler.on_failure(conn, attempt.ids, f"it is out of attempts: {reason}")
    log.error("%s job %s is out of attempts: %s", handler.kind.name, attempt.id, attempt.ids)


async def _note(conn: Connection, attempt: Attempt, reason: str, *, held: bool, died: bool) -> int | None:
    """Lock the job and note why. Gives its count of deaths, or None where the attempt no longer holds it."""
    note = {"reason": reason, "held": held, "died": int(died)}
    row = await fetch_one(conn, sql.NOTE_REASON, attempt._asdict() | note)
    return row.deaths if row else None
