"""Queueing jobs."""

from collections.abc import Sequence

import procrastinate
from procrastinate.types import JSONDict

from paperbook.db.connection import Connection
from paperbook.jobs.kinds import Ids, JobKind

# It is never opened: every job is queued on its caller's connection.
_APP = procrastinate.App(connector=procrastinate.PsycopgConnector())


async def enqueue(conn: Connection, kind: JobKind, jobs: Sequence[Ids]) -> None:
    """Queue jobs in the caller's transaction, so that they commit with its rows or not at all."""
    if jobs:
        deferrer = _APP.configure_task(kind.name, queue=kind.queue, connection=conn)
        arguments: list[JSONDict] = [{**ids} for ids in jobs]
        await deferrer.batch_defer_async(*arguments)
