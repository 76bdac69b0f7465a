"""Picks up what no notification will: dead workers' jobs, and bundles that are owed a pass.

It is a plain loop in every worker and not a job, so that it cannot be stalled by what it mends.
"""

from collections.abc import Mapping

from paperbook.db.connection import every, one
from paperbook.jobs import workers
from paperbook.jobs.kinds import SETTLE, Handler
from paperbook.services import Services
from paperbook.settle.deliver import queue_settles

_SWEEP_LOCK = 0x7061_7065_7262_6B02

# A hold covers a held fan-out, a failed hook and an index that could not be drawn. The other two are
# there whatever became of the job that should have served them.
_OWED_A_PASS = """
SELECT id FROM (
    SELECT id FROM bundles WHERE waiting_on IS NOT NULL
    UNION SELECT bundle_id FROM drops WHERE NOT settled AND outcome IS NULL
    UNION SELECT bundle_id FROM wakes
) owed
WHERE id::text NOT IN (
    SELECT args ->> 'bundle_id' FROM procrastinate_jobs WHERE task_name = %s AND status IN ('todo', 'doing')
)
"""


async def sweep(services: Services, handlers: Mapping[str, Handler]) -> None:
    async with services.pool.connection() as conn:
        await workers.rescue(conn, handlers, services.config.worker.stalled_after)
        async with conn.transaction():
            if (await one(conn, "SELECT pg_try_advisory_xact_lock(%s) AS ours", [_SWEEP_LOCK])).ours:
                await queue_settles(conn, [row.id for row in await every(conn, _OWED_A_PASS, [SETTLE.name])])
