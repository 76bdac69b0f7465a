"""Recovering work that has no job to do it, and deleting old jobs."""

import logging
from collections.abc import Mapping

from paperbook.db.connection import Connection, fetch_all, fetch_one
from paperbook.jobs import sql
from paperbook.jobs.kinds import CARVE, CLERK, SCAN, SETTLE, Handler
from paperbook.settle.deliver import queue_settles

log = logging.getLogger(__name__)

JOB_RETENTION = "30 days"
BATCH = 1000
_SWEEP_LOCK = 0x7061_7065_7262_6B02

# Bundles that need a settle pass and have no settle job. `waiting_on` covers a held fan-out, a failed hook and a failed
# index render. Waiting drops and wakes remain whatever happened to the job that should have handled them.
_NEEDING_A_SETTLE = f"""
SELECT id FROM (
    SELECT id FROM bundles WHERE waiting_on IS NOT NULL AND coalesce(next_pass_at <= now(), true)
    UNION SELECT bundle_id FROM drops WHERE NOT settled AND outcome IS NULL
    UNION SELECT bundle_id FROM wakes
) owed
WHERE id::text NOT IN (SELECT bundle_id FROM {sql.UNFINISHED_JOBS} WHERE kind = %s)
"""

# Runs with undelivered steps and no job. This must be one statement, so that it sees one snapshot: a run and its job
# commit together, and the job ends only after the run's last drop, so a queued or running run never matches.
_RUNS_WITHOUT_A_JOB = f"""
SELECT run.* FROM (
    SELECT id AS bundle_id, carve_run_id AS id, 1 AS steps FROM bundles WHERE NOT finished AND carve_run_id IS NOT NULL
    UNION ALL
    SELECT b.id, c.run_id, 3 FROM bundles b JOIN claims c ON c.bundle_id = b.id AND c.generation = b.generation
    WHERE NOT b.finished
) run
WHERE run.id::text NOT IN (SELECT run_id FROM {sql.UNFINISHED_JOBS} WHERE kind IN (%s, %s, %s))
  AND steps > (SELECT count(*) FROM drops WHERE run_id = run.id)
"""


async def recover(conn: Connection, handlers: Mapping[str, Handler]) -> None:
    """Fail the runs whose jobs are gone, and queue any missing settle jobs. Only one worker does so at a time."""
    async with conn.transaction():
        if not (await fetch_one(conn, "SELECT pg_try_advisory_xact_lock(%s) AS ours", [_SWEEP_LOCK])).ours:
            return
        for run in await fetch_all(conn, _RUNS_WITHOUT_A_JOB, [CARVE.name, SCAN.name, CLERK.name]):
            log.warning("ending run %s, which has no job left", run.id)
            if on_failure := handlers[CARVE.name if run.steps == 1 else CLERK.name].on_failure:
                await on_failure(conn, {"bundle_id": str(run.bundle_id), "run_id": str(run.id)}, "its job is gone")
        await queue_settles(conn, [row.id for row in await fetch_all(conn, _NEEDING_A_SETTLE, [SETTLE.name])])


async def prune_jobs(conn: Connection) -> None:
    """Delete old jobs in batches, each in its own transaction, so that no lock is held for long."""
    while (await conn.execute(sql.DELETE_OLD_JOBS, {"age": JOB_RETENTION, "most": BATCH})).rowcount == BATCH:
        pass
