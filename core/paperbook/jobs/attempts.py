"""How an attempt at a job ends.

procrastinate's own statements end a job whoever asks. These end it only for the attempt that holds it, so
an attempt that has been replaced can neither finish nor retry its job.
"""

import logging
from typing import NamedTuple

from procrastinate.manager import get_channel_for_queues

from paperbook.db.connection import Connection
from paperbook.jobs.kinds import Handler, Ids

log = logging.getLogger(__name__)

(JOBS_CHANNEL,) = get_channel_for_queues(None)
_HELD = "id = %(id)s AND status = 'doing' AND attempts = %(spent)s"


class Attempt(NamedTuple):
    id: int
    spent: int
    """The attempts before this one."""
    ids: Ids


async def succeed(conn: Connection, attempt: Attempt) -> None:
    """What a job did is in the rows that it wrote, so its own row is not kept."""
    await conn.execute(f"DELETE FROM procrastinate_jobs WHERE {_HELD}", attempt._asdict())


async def requeue(conn: Connection, attempt: Attempt, *, spend: bool, delay: float = 0) -> None:
    # procrastinate notifies only of a new job, so this one would otherwise wait for a poll.
    await conn.execute(
        f"""WITH job AS (
                UPDATE procrastinate_jobs SET status = 'todo', worker_id = NULL, abort_requested = false,
                       attempts = attempts + %(spend)s, scheduled_at = now() + %(delay)s * interval '1 second'
                WHERE {_HELD} RETURNING id, queue_name
            )
            SELECT pg_notify(channel, json_build_object('type', 'job_inserted', 'job_id', id)::text)
            FROM job, unnest(ARRAY[%(channel)s, 'procrastinate_queue_v1#' || queue_name]) AS channel""",
        attempt._asdict() | {"spend": int(spend), "delay": delay, "channel": JOBS_CHANNEL},
    )


async def fail(conn: Connection, attempt: Attempt, handler: Handler, reason: str, delay: float = 0) -> None:
    """Spend the attempt. After the last one, the job ends together with its handler's last word."""
    if attempt.spent + 1 < handler.kind.attempts:
        await requeue(conn, attempt, spend=True, delay=delay)
        return
    async with conn.transaction():
        ended = await conn.execute(
            f"UPDATE procrastinate_jobs SET status = 'failed', attempts = attempts + 1 WHERE {_HELD}",
            attempt._asdict(),
        )
        if ended.rowcount and handler.give_up:
            await handler.give_up(conn, attempt.ids, reason)
    if ended.rowcount:
        log.error("%s job %s is out of attempts: %s", handler.kind.name, attempt.id, attempt.ids)
