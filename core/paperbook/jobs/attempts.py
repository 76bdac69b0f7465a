"""How an attempt at a job ends.

procrastinate's own statements end a job whoever asks. These end it only for the attempt that holds it, so
an attempt that has been replaced can neither finish nor retry its job.
"""

import logging
import random
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple
from uuid import UUID

from psycopg.types.json import Jsonb

from paperbook.db.connection import Connection, fetch_all, fetch_one
from paperbook.jobs.kinds import Handler, Ids, JobKind

log = logging.getLogger(__name__)

_HELD = "id = %(id)s AND status = 'doing' AND attempts = %(spent)s AND worker_id IS NOT DISTINCT FROM %(worker)s"
COLUMNS = "job bigint, spent integer, worker bigint"
HOLDS = "j.id = a.job AND j.status = 'doing' AND j.attempts = a.spent AND j.worker_id IS NOT DISTINCT FROM a.worker"
"""The same, for a statement about many attempts."""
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
    rows = await fetch_all(
        conn,
        """WITH RECURSIVE fetched (count, job) AS (
               SELECT 1, procrastinate_fetch_job_v2(%(queues)s::varchar[], %(worker)s)
               UNION ALL SELECT count + 1, procrastinate_fetch_job_v2(%(queues)s::varchar[], %(worker)s)
               FROM fetched WHERE count < %(most)s AND (job).id IS NOT NULL)
           SELECT (job).task_name, (job).id, (job).attempts, (job).args FROM fetched WHERE (job).id IS NOT NULL""",
        {"queues": [queue], "worker": worker_id, "most": most},
    )
    return [(row.task_name, Attempt(row.id, row.attempts, row.args, worker_id)) for row in rows]


async def take(conn: Connection, kind: JobKind, worker_id: int, firm_id: UUID) -> Attempt | None:
    """The next of one firm's jobs, for a worker that cannot fetch for itself."""
    row = await fetch_one(
        conn,
        """UPDATE procrastinate_jobs SET status = 'doing', worker_id = %s WHERE id = (
               SELECT id FROM procrastinate_jobs j
               WHERE status = 'todo' AND queue_name = %s AND coalesce(scheduled_at <= now(), true)
                 AND (SELECT firm_id FROM bundles WHERE id = (j.args ->> 'bundle_id')::uuid) = %s
               ORDER BY priority DESC, id LIMIT 1 FOR UPDATE SKIP LOCKED)
           RETURNING id, attempts, args, worker_id""",
        [worker_id, kind.queue, firm_id],
    )
    return Attempt(*row) if row else None


async def succeed(conn: Connection, done: Sequence[Attempt]) -> list[None]:
    """What a job did is in the rows that it wrote, so its own row is not kept."""
    await conn.execute(
        f"""DELETE FROM procrastinate_jobs j USING jsonb_to_recordset(%s) AS a({COLUMNS}) WHERE {HOLDS}""",
        [Jsonb([attempt.columns for attempt in done])],
    )
    return [None] * len(done)


async def requeue(conn: Connection, attempt: Attempt, *, spend: bool, delay: float = 0) -> None:
    change = "attempts = attempts + %(spend)s, scheduled_at = now() + %(delay)s * interval '1 second'"
    await _queue_again(conn, change, _HELD, attempt._asdict() | {"spend": int(spend), "delay": delay})


async def start_over(conn: Connection, job_id: int) -> None:
    """For a person: run a job that is not running now, with all its attempts."""
    async with conn.transaction():
        await _queue_again(
            conn, "attempts = 0, scheduled_at = NULL", "id = %(id)s AND status <> 'doing'", {"id": job_id}
        )
        await conn.execute("DELETE FROM job_notes WHERE job_id = %s", [job_id])


async def _queue_again(conn: Connection, change: str, where: str, params: dict[str, Any]) -> None:
    # procrastinate notifies only of a new job, so this one would otherwise wait for a poll.
    await conn.execute(
        f"""WITH job AS (
                UPDATE procrastinate_jobs SET status = 'todo', worker_id = NULL, abort_requested = false, {change}
                WHERE {where} RETURNING id, queue_name
            )
            SELECT pg_notify(
                'procrastinate_queue_v1#' || queue_name, json_build_object('type', 'job_inserted', 'job_id', id)::text
            ) FROM job""",
        params,
    )


async def hold(conn: Connection, attempt: Attempt, reason: str, delay: float) -> None:
    """Put the job off for something that is not its fault. `status` and `jobs` show the reason."""
    async with conn.transaction():
        if await _note(conn, attempt, reason, held=True, died=False) is not None:
            await requeue(conn, attempt, spend=False, delay=delay)


async def fail(conn: Connection, attempt: Attempt, handler: Handler | None, reason: str, delay: float | None) -> None:
    """Spend the attempt. After the last one, the job ends together with its handler's last word.

    With no `delay`, it is the attempt's worker that died.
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
        await conn.execute(
            f"UPDATE procrastinate_jobs SET status = 'failed', attempts = attempts + 1 WHERE {_HELD}", attempt._asdict()
        )
        if handler.on_failure:
            await handler.on_failure(conn, attempt.ids, f"it is out of attempts: {reason}")
    log.error("%s job %s is out of attempts: %s", handler.kind.name, attempt.id, attempt.ids)


async def _note(conn: Connection, attempt: Attempt, reason: str, *, held: bool, died: bool) -> int | None:
    """Lock the job and note why. Gives its count of deaths, or None where the attempt no longer holds it."""
    row = await fetch_one(
        conn,
        f"""WITH job AS (SELECT id, args FROM procrastinate_jobs WHERE {_HELD} FOR UPDATE)
            INSERT INTO job_notes (job_id, bundle_id, reason, held, deaths)
            SELECT id, args ->> 'bundle_id', %(reason)s, %(held)s, %(died)s FROM job
            ON CONFLICT (job_id) DO UPDATE SET reason = excluded.reason, held = excluded.held, noted_at = now(),
                deaths = job_notes.deaths + excluded.deaths
            RETURNING deaths""",
        attempt._asdict() | {"reason": reason, "held": held, "died": int(died)},
    )
    return row.deaths if row else None
