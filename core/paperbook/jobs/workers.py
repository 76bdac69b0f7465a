"""Which workers are alive, and what becomes of the jobs of one that is not."""

import logging
from collections.abc import Mapping
from typing import NamedTuple
from uuid import UUID

from psycopg.types.json import Jsonb

from paperbook.db.connection import Connection, fetch_all, fetch_one
from paperbook.jobs import attempts
from paperbook.jobs.kinds import Handler

log = logging.getLogger(__name__)

WORKERS_CHANNEL = "paperbook_workers"
NO_WORKER = "no worker is alive (start one with `paperbook worker`)"
NO_CLERK = "no isolated clerk is alive (start one with `paperbook clerk`)"
_BEATING = "last_heartbeat > now() - %s * interval '1 second'"


class Alive(NamedTuple):
    workers: int
    stand_ins: int
    isolated_clerks: int


class Identity(NamedTuple):
    stand_in: bool
    queues: list[str]
    setup: dict[str, list[str]]
    """What every worker should have alike: its plugins and its models."""
    clerk_token: UUID | None = None
    """An isolated clerk's."""


async def register(conn: Connection, identity: Identity, stalled_after: float) -> int:
    query = f"SELECT id, setup FROM workers JOIN procrastinate_workers USING (id) WHERE {_BEATING}"
    query += " AND clerk_token IS NULL"
    for other in await fetch_all(conn, query, [stalled_after]):
        for what, ours in identity.setup.items():
            if (theirs := other.setup.get(what)) != ours:
                log.warning(
                    "this worker's %s differ from live worker %s's: %s, against %s", what, other.id, ours, theirs
                )
    row = await fetch_one(conn, "SELECT nextval(pg_get_serial_sequence('procrastinate_workers', 'id')) AS id")
    await beat(conn, row.id, identity)
    return int(row.id)


async def beat(conn: Connection, worker_id: int, identity: Identity) -> None:
    """It inserts too: a worker that was taken for dead has lost its row, and could fetch no job without one."""
    await conn.execute(
        """WITH beat AS (
               INSERT INTO procrastinate_workers (id) OVERRIDING SYSTEM VALUE VALUES (%s)
               ON CONFLICT (id) DO UPDATE SET last_heartbeat = now() RETURNING id
           )
           INSERT INTO workers SELECT id, %s, %s, %s, %s FROM beat ON CONFLICT DO NOTHING""",
        [worker_id, identity.stand_in, identity.queues, Jsonb(identity.setup), identity.clerk_token],
    )


async def served_queues(conn: Connection, stalled_after: float) -> set[str]:
    query = f"SELECT unnest(queues) AS queue FROM workers JOIN procrastinate_workers USING (id) WHERE {_BEATING}"
    return {row.queue for row in await fetch_all(conn, query, [stalled_after])}


async def leave(conn: Connection, worker_id: int) -> None:
    """Hand back whatever this worker still holds, without spending an attempt."""
    async with conn.transaction():
        for attempt in await held_by(conn, worker_id):
            await attempts.requeue(conn, attempt, spend=False)
        await conn.execute("DELETE FROM procrastinate_workers WHERE id = %s", [worker_id])
        await conn.execute("SELECT pg_notify(%s, '')", [WORKERS_CHANNEL])


async def held_by(conn: Connection, worker_id: int) -> list[attempts.Attempt]:
    query = "SELECT id, attempts, args, worker_id FROM procrastinate_jobs WHERE worker_id = %s AND status = 'doing'"
    return [attempts.Attempt(*row) for row in await fetch_all(conn, query, [worker_id])]


async def alive(conn: Connection, stalled_after: float) -> Alive:
    row = await fetch_one(
        conn,
        f"""SELECT count(*) FILTER (WHERE NOT stand_in AND clerk_token IS NULL) AS workers,
                   count(*) FILTER (WHERE stand_in) AS stand_ins, count(clerk_token) AS isolated_clerks
            FROM workers JOIN procrastinate_workers USING (id) WHERE {_BEATING}""",
        [stalled_after],
    )
    return Alive(*row)


async def clerk_token_of(conn: Connection, worker_id: int) -> tuple[UUID | None] | None:
    row = await fetch_one(conn, "SELECT clerk_token FROM workers WHERE id = %s", [worker_id])
    return (row.clerk_token,) if row else None


async def missing_process(
    conn: Connection, stalled_after: float, bundle_id: UUID, *, standing_in: bool = False
) -> str | None:
    """Which kind of process an unfinished bundle is waiting for, where none is alive."""
    if not standing_in:
        live = await alive(conn, stalled_after)
        if not live.workers and not live.stand_ins:
            return NO_WORKER
    query = f"""SELECT EXISTS (SELECT FROM procrastinate_jobs
                               WHERE status = 'todo' AND queue_name = 'clerk' AND args ->> 'bundle_id' = %s)
                       AND NOT bool_or('clerk' = ANY(queues)) AS unserved
                FROM workers JOIN procrastinate_workers USING (id) WHERE {_BEATING}"""
    return NO_CLERK if (await fetch_one(conn, query, [str(bundle_id), stalled_after])).unserved else None


async def rescue(conn: Connection, handlers: Mapping[str, Handler], stalled_after: float) -> None:
    """Take back dead workers' jobs. It spends an attempt, so that a job that kills its worker comes to an end."""
    await conn.execute(f"DELETE FROM procrastinate_workers WHERE NOT {_BEATING}", [stalled_after])
    orphans = await fetch_all(
        conn,
        "SELECT id, attempts, args, task_name FROM procrastinate_jobs WHERE status = 'doing' AND worker_id IS NULL",
    )
    for job in orphans:
        log.warning("rescuing %s job %s from a worker that stopped", job.task_name, job.id)
        attempt = attempts.Attempt(job.id, job.attempts, job.args, None)
        await attempts.fail(conn, attempt, handlers.get(job.task_name), "its worker stopped while working on it", None)
