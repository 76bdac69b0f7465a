"""Listing jobs, and retrying, cancelling or dismissing one."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from uuid import UUID

from paperbook.db.connection import Connection, Pool, fetch_all, fetch_one
from paperbook.db.tables import audit, bundles, runs
from paperbook.errors import ConflictError, NotFoundError
from paperbook.intake import receive
from paperbook.jobs import attempts, sql, workers
from paperbook.jobs.kinds import CARVE, CLERK, FIRST_PASS, SCAN, Handler
from paperbook.settle.bundle import Settler

_JOBS = f"SELECT jobs.*, n.reason FROM {sql.ALL_JOBS} LEFT JOIN job_notes n ON n.job_id = jobs.id"


class ListedJob(NamedTuple):
    """A job as `paperbook jobs` shows it. `reason` says why it is waiting or has failed."""

    id: int
    kind: str
    state: str
    bundle: str | None
    attempts: int
    reason: str | None


async def listing(pool: Pool, stalled_after: float) -> list[ListedJob]:
    """Return every job that has not succeeded, with the reason why it is waiting or has failed."""
    async with pool.connection() as conn:
        served = await workers.served_queues(conn, stalled_after)
        rows = await fetch_all(conn, f"{_JOBS} WHERE state <> 'succeeded' ORDER BY id")
    return [
        ListedJob(
            row.id,
            "first_pass" if row.args.get("pass") == FIRST_PASS else row.kind,
            row.state,
            row.bundle_id,
            row.attempts,
            _why_unserved(row.queue, served) if row.state == "waiting" and row.queue not in served else row.reason,
        )
        for row in rows
    ]


def _why_unserved(queue: str, served: set[str]) -> str:
    """Explain why no live process takes jobs from this queue."""
    if served and queue.startswith("plugin."):
        return f"plugin {queue.removeprefix('plugin.')} is not enabled in any live worker"
    return "no isolated clerk is alive" if served and queue == CLERK.queue else "no worker is alive"


async def cancel(pool: Pool, handlers: Mapping[str, Handler], job_id: int) -> None:
    """Cancel a waiting or running job, and run its `on_failure` handler, which refuses its undelivered steps.

    If the job is running, its worker stops it at the next heartbeat.
    """
    async with pool.connection() as conn, conn.transaction():
        await conn.execute(sql.LOCK_JOB, [job_id])
        job = await _require_job(conn, job_id)
        if job.state not in ("waiting", "running"):
            raise ConflictError(f"Job {job_id} has ended already.")
        await _audit(conn, "cancel job", job)
        await conn.execute(sql.CANCEL_JOB, [job_id])
        await conn.execute(
            """INSERT INTO job_notes (job_id, reason, held, deaths) VALUES (%s, 'a person cancelled it', false, 0)
               ON CONFLICT (job_id) DO UPDATE SET reason = excluded.reason, held = false""",
            [job_id],
        )
        if (handler := handlers.get(job.kind)) and handler.on_failure:
            await handler.on_failure(conn, job.args, "a person cancelled it")


async def retry(settler: Settler, job_id: int) -> None:
    """Run a job again now. Raises `ConflictError` if it is running, or if its work has been superseded."""
    async with settler.pool.connection() as conn:
        job = await _require_job(conn, job_id)
    if job.state == "running":
        raise ConflictError(f"Job {job_id} is running.")
    refused = job.kind in (CARVE.name, SCAN.name, CLERK.name) and job.args.get("pass") != FIRST_PASS
    if job.state == "waiting" or not refused:
        async with settler.pool.connection() as conn, conn.transaction():
            await _audit(conn, "retry job", job)
            await attempts.start_over(conn, job_id)
        return
    # A failed carve or clerk has already delivered refusals, and a step's first outcome is final. So the work is redone
    # as a new run, with a new job.
    bundle_id = UUID(job.args["bundle_id"])
    async with settler.settling(bundle_id) as conn:
        bundle = await bundles.require(conn, bundle_id)
        if job.kind == CLERK.name and await runs.current_envelope(conn, UUID(job.args["run_id"])):
            await runs.release_run(conn, UUID(job.args["run_id"]))
        elif job.kind != CLERK.name and (bundle.state == "failed" or str(bundle.carve_run_id) == job.args["run_id"]):
            await receive.queue_carve(conn, bundle)
        else:
            raise ConflictError(f"The work of job {job_id} has been superseded, so there is nothing to retry.")
        await _audit(conn, "retry job", job)
        await conn.execute(sql.DELETE_JOB, [job_id])


async def dismiss(pool: Pool, job_id: int) -> None:
    """Remove a failed or cancelled job from the list."""
    async with pool.connection() as conn, conn.transaction():
        await conn.execute(sql.LOCK_JOB, [job_id])
        if (job := await _require_job(conn, job_id)).state in ("waiting", "running"):
            raise ConflictError(f"Job {job_id} has not ended. Cancel it first.")
        await _audit(conn, "dismiss job", job)
        await conn.execute(sql.DELETE_JOB, [job_id])


async def _audit(conn: Connection, action: str, job: Any) -> None:
    if bundle_id := job.args.get("bundle_id"):
        await audit.record(conn, action, f"{job.kind} {job.id}", bundle_id=UUID(bundle_id))


async def _require_job(conn: Connection, job_id: int) -> Any:
    if job := await fetch_one(conn, f"{_JOBS} WHERE id = %s", [job_id]):
        return job
    raise NotFoundError(f"There is no job {job_id}. `paperbook jobs` lists them.")
