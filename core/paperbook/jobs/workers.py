"""Which workers are alive, and what becomes of the jobs of one that is not."""

import logging
from collections.abc import Mapping
from typing import NamedTuple
from uuid import UUID

from psycopg.types.json import Jsonb

from paperbook.db.connection import Connection, fetch_all, fetch_one
from paperbook.jobs import attempts, sql
from paperbook.jobs.kinds import CLERK, Handler

log = logging.getLogger(__name__)

WORKERS_CHANNEL = "paperbook_workers"
NO_WORKER = "no worker is alive (start one with `paperbook worker`)"
NO_CLERK = "no isolated clerk is alive (start one with `paperbook clerk`)"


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
    query = f"SELECT id, setup FROM {sql.LIVE_WORKERS} WHERE clerk_token IS NULL"
    for other in await fetch_all(conn, query, {"stalled_after": stalled_after}):
        for what, ours in identity.setup.items():
            if (theirs := other.setup.get(what)) != ours:
                log.warning(
                    "this worker's %s differ from live worker %s's: %s, against %s", what, other.id, ours, theirs
                )
    row = await fetch_one(conn, sql.NEW_WORKER_ID)
    await beat(conn, row.id, identity)
    return int(row.id)


async def beat(conn: Connection, worker_id: int, identity: Identity) -> None:
    """It inserts too: a worker that was taken for dead has lost its row, and could fetch no job without one."""
    await conn.execute(
        sql.HEARTBEAT,
        [worker_id, identity.stand_in, identity.queues, Jsonb(identity.setup), identity.clerk_token],
    )


async def served_queues(conn: Connection, stalled_after: float) -> set[str]:
    query = f"SELECT unnest(queues) AS queue FROM {sql.LIVE_WORKERS}"
    return {row.queue for row in await fetch_all(conn, query, {"stalled_after": stalled_after})}


async def leave(conn: Connection, worker_id: int) -> None:
    """Hand back whatever this worker still holds, without spending an attempt."""
    async with conn.transaction():
        for attempt in await held_by(conn, worker_id):
            await attempts.requeue(conn, attempt, spend=False)
        await conn.execute(sql.DELETE_WORKER, [worker_id])
        await conn.execute("SELECT pg_notify(%s, '')", [WORKERS_CHANNEL])


async def held_by(conn: Connection, worker_id: int) -> list[attempts.Attempt]:
    return [attempts.Attempt(*row) for row in await fetch_all(conn, sql.JOBS_OF_WORKER, [worker_id])]


async def alive(conn: Connection, stalled_after: float) -> Alive:
    row = await fetch_one(
        conn,
        f"""SELECT count(*) FILTER (WHERE NOT stand_in AND clerk_token IS NULL) AS workers,
                   count(*) FILTER (WHERE stand_in) AS stand_ins, count(clerk_token) AS isolated_clerks
            FROM {sql.LIVE_WORKERS}""",
        {"stalled_after": stalled_after},
    )
    return Alive(*row)


async def clerk_token_of(conn: Connection, worker_id: int) -> tuple[UUID | None] | None:
    row = await fetch_one(conn, "SELECT clerk_token FROM workers WHERE id = %s", [worker_id])
    return (row.clerk_token,) if row else None


async def is_working_on(conn: Connection, bundle_id: UUID) -> bool:
    """Whether any worker is running one of a bundle's jobs."""
    query = f"SELECT FROM {sql.RUNNING_JOBS} WHERE bundle_id = %s LIMIT 1"
    return (await conn.execute(query, [str(bundle_id)])).rowcount > 0


async def missing_process(
    conn: Connection, stalled_after: float, bundle_id: UUID, *, standing_in: bool = False
) -> str | None:
    """Which kind of process an unfinished bundle is waiting for, where none is alive."""
    if not standing_in:
        live = await alive(conn, stalled_after)
        if not live.workers and not live.stand_ins:
            return NO_WORKER
    query = f"""SELECT EXISTS (SELECT FROM {sql.WAITING_JOBS} WHERE queue = %(queue)s AND bundle_id = %(bundle)s)
                       AND NOT bool_or(%(queue)s = ANY(queues)) AS unserved
                FROM {sql.LIVE_WORKERS}"""
    row = await fetch_one(conn, query, {"queue": CLERK.queue, "bundle": str(bundle_id), "stalled_after": stalled_after})
    return NO_CLERK if row.unserved else None


async def rescue(conn: Connection, handlers: Mapping[str, Handler], stalled_after: float) -> None:
    """Take back dead workers' jobs. It spends an attempt, so that a job that kills its worker comes to an end."""
    await conn.execute(sql.DELETE_DEAD_WORKERS, {"stalled_after": stalled_after})
    for job in await fetch_all(conn, sql.JOBS_OF_DEAD_WORKERS):
        log.warning("rescuing %s job %s from a worker that stopped", job.kind, job.id)
        attempt = attempts.Attempt(job.id, job.attempts, job.args, None)
        await attempts.fail(conn, attempt, handlers.get(job.kind), "its worker stopped while working on it", None)
