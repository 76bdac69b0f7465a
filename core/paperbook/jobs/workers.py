"""Registering workers, telling which are alive, and rescuing the jobs of dead ones."""

import logging
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from psycopg.types.json import Jsonb

from paperbook.db.connection import Connection, fetch_all, fetch_one
from paperbook.jobs import attempts, sql
from paperbook.jobs.kinds import CARVE, CLERK, SCAN, Handler, Ids, JobKind, JobState

log = logging.getLogger(__name__)

WORKERS_CHANNEL = "paperbook_workers"
"""The channel that is notified when a worker shuts down."""
NO_WORKER = "no worker is alive (start one with `paperbook worker`)"
NO_CLERK = "no isolated clerk is alive (start one with `paperbook clerk`)"
_BUSY_WITH = {CARVE.queue: "split", SCAN.queue: "read the scanned pages of", CLERK.queue: "index the documents of"}


class Alive(NamedTuple):
    """The number of live processes of each kind."""

    workers: int
    stand_ins: int
    isolated_clerks: int


class Identity(NamedTuple):
    """What a worker records about itself in the `workers` table."""

    stand_in: bool
    """True for a command, such as `ingest`, that runs jobs only while no real worker is alive."""
    queues: list[str]
    setup: dict[str, list[str]]
    """The settings that should be the same in every worker: its plugins and its models."""
    clerk_token: UUID | None = None
    """The id of an isolated clerk's token. None for any other worker."""


async def register(conn: Connection, identity: Identity, stalled_after: float) -> int:
    """Register a new worker and return its id. Logs a warning if its setup differs from a live worker's."""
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


async def beat(conn: Connection, worker_id: int, identity: Identity) -> datetime:
    """Record a heartbeat, inserting the worker's row if it is missing, and return its time by the database's clock.

    A worker that was presumed dead has lost its row, and cannot fetch jobs without one.
    """
    values = [worker_id, identity.stand_in, identity.queues, Jsonb(identity.setup), identity.clerk_token]
    at: datetime = (await fetch_one(conn, sql.HEARTBEAT, values)).at
    return at


async def served_queues(conn: Connection, stalled_after: float) -> set[str]:
    """Return the queues that at least one live worker serves."""
    query = f"SELECT unnest(queues) AS queue FROM {sql.LIVE_WORKERS}"
    return {row.queue for row in await fetch_all(conn, query, {"stalled_after": stalled_after})}


async def leave(conn: Connection, worker_id: int) -> None:
    """Unregister a worker, and requeue the jobs that it still holds without spending an attempt."""
    async with conn.transaction():
        for attempt in await held_by(conn, worker_id):
            await attempts.requeue(conn, attempt, spend=False)
        await conn.execute(sql.DELETE_WORKER, [worker_id])
        await conn.execute("SELECT pg_notify(%s, '')", [WORKERS_CHANNEL])


async def held_by(conn: Connection, worker_id: int) -> list[attempts.Attempt]:
    """Return the attempts that the database shows this worker as running."""
    return [attempts.Attempt(*row) for row in await fetch_all(conn, sql.JOBS_OF_WORKER, [worker_id])]


async def alive(conn: Connection, stalled_after: float) -> Alive:
    """Count the processes that have sent a heartbeat in the last `stalled_after` seconds."""
    row = await fetch_one(
        conn,
        f"""SELECT count(*) FILTER (WHERE NOT stand_in AND clerk_token IS NULL) AS workers,
                   count(*) FILTER (WHERE stand_in) AS stand_ins, count(clerk_token) AS isolated_clerks
            FROM {sql.LIVE_WORKERS}""",
        {"stalled_after": stalled_after},
    )
    return Alive(*row)


async def clerk_token_of(conn: Connection, worker_id: int) -> tuple[UUID | None] | None:
    """Return a worker's clerk token id in a 1-tuple, or None if there is no such worker.

    The tuple holds None if the worker is not an isolated clerk.
    """
    row = await fetch_one(conn, "SELECT clerk_token FROM workers WHERE id = %s", [worker_id])
    return (row.clerk_token,) if row else None


async def is_working_on(conn: Connection, bundle_id: UUID) -> bool:
    """Return whether any worker is running one of a bundle's jobs."""
    query = f"SELECT FROM {sql.RUNNING_JOBS} WHERE bundle_id = %s LIMIT 1"
    return (await conn.execute(query, [str(bundle_id)])).rowcount > 0


async def jobs_waiting(conn: Connection, kind: JobKind, bundle_id: UUID) -> int:
    """Count a bundle's jobs of a kind that no worker has taken yet."""
    query = f"SELECT count(*) AS jobs FROM {sql.WAITING_JOBS} WHERE queue = %s AND bundle_id = %s"
    return int((await fetch_one(conn, query, [kind.queue, str(bundle_id)])).jobs)


async def queued_behind(conn: Connection, bundle_id: UUID) -> str | None:
    """Say what the workers are busy with, if a bundle has jobs waiting and none running."""
    row = await fetch_one(
        conn,
        f"""WITH own AS (SELECT queue, state FROM {sql.UNFINISHED_JOBS} WHERE bundle_id = %s)
            SELECT queue FROM {sql.RUNNING_JOBS}
            WHERE queue IN (SELECT queue FROM own) AND NOT EXISTS (SELECT FROM own WHERE state = 'running')
              AND queue = ANY(%s) LIMIT 1""",
        [str(bundle_id), list(_BUSY_WITH)],
    )
    return f"its turn, while the workers {_BUSY_WITH[row.queue]} other bundles" if row else None


async def job_state(conn: Connection, kind: JobKind, ids: Ids, stalled_after: float) -> JobState | None:
    """Return the state of the latest job of a kind that has these ids, or None if it has succeeded or is gone."""
    query = f"""SELECT state, reason FROM {sql.ALL_JOBS} LEFT JOIN job_notes ON job_id = jobs.id
                WHERE kind = %s AND args @> %s ORDER BY jobs.id DESC LIMIT 1"""
    if (job := await fetch_one(conn, query, [kind.name, Jsonb(ids)])) is None:
        return None
    if job.state not in ("waiting", "running"):
        return JobState("failed", job.reason)
    if kind.queue not in await served_queues(conn, stalled_after):
        return JobState("waiting", NO_WORKER)
    return JobState(job.state, job.reason if job.state == "waiting" else None)


async def missing_process(
    conn: Connection, stalled_after: float, bundle_id: UUID, *, standing_in: bool = False
) -> str | None:
    """Return a message that names the process that a bundle needs and that is not running, or else None.

    `standing_in` means that the caller runs jobs itself, so only an isolated clerk can be missing.
    """
    if not standing_in:
        live = await alive(conn, stalled_after)
        if not live.workers and not live.stand_ins:
            return NO_WORKER
    query = f"""SELECT EXISTS (SELECT FROM {sql.WAITING_JOBS} WHERE queue = %(queue)s AND bundle_id = %(bundle)s)
                       AND NOT bool_or(%(queue)s = ANY(queues)) AS unserved
                FROM {sql.LIVE_WORKERS}"""
    row = await fetch_one(conn, query, {"queue": CLERK.queue, "bundle": str(bundle_id), "stalled_after": stalled_after})
    return NO_CLERK if row.unserved else None


async def rescue(conn: Connection, handlers: Mapping[str, Handler], stalled_after: float, as_of: datetime) -> None:
    """Requeue the jobs of workers that, at the time `as_of`, had been silent for `stalled_after` seconds.

    Each job spends an attempt, so that one that kills its worker eventually fails.
    """
    await conn.execute(sql.DELETE_DEAD_WORKERS, {"stalled_after": stalled_after, "as_of": as_of})
    for job in await fetch_all(conn, sql.JOBS_OF_DEAD_WORKERS):
        log.warning("rescuing %s job %s from a worker that stopped", job.kind, job.id)
        attempt = attempts.Attempt(job.id, job.attempts, job.args, None)
        await attempts.fail(conn, attempt, handlers.get(job.kind), "its worker stopped while working on it", None)
