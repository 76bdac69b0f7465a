"""`paperbook jobs`."""

import json
from collections.abc import Mapping

from paperbook.cli import session, table
from paperbook.errors import Exit
from paperbook.jobs.kinds import Handler
from paperbook.settle.bundle import Settler
from paperbook.upkeep import job_admin
from paperbook.worker.wiring import handlers


def jobs(retry: int | None, cancel: int | None, as_json: bool) -> Exit:
    """Cancel or retry a job if asked to, then list the jobs that have not succeeded."""

    async def run(settler: Settler, job_handlers: Mapping[str, Handler], stalled_after: float) -> Exit:
        if cancel is not None:
            await job_admin.cancel(settler.pool, job_handlers, cancel)
        if retry is not None:
            await job_admin.retry(settler, retry)
        listed = await job_admin.listing(settler.pool, stalled_after)
        if as_json:
            for job in listed:
                print(json.dumps(job._asdict()))
        elif listed:
            rows = [(str(j.id), j.kind, j.state, (j.bundle or "")[:8], str(j.attempts), _reason(j)) for j in listed]
            table.print_rows(("Job", "Kind", "State", "Bundle", "Attempts", "Reason"), rows)
        else:
            session.say("no job is waiting, running or failed.")
        return Exit.OK

    return session.run(lambda services: run(services.settler, handlers(services), services.config.worker.stalled_after))


def _reason(job: job_admin.ListedJob) -> str:
    return job.reason or ("the workers are busy with other jobs" if job.state == "waiting" else "")
