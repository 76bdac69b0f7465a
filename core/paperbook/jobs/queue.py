"""Queueing jobs."""

from collections.abc import Sequence
from uuid import UUID

from psycopg.types.json import Jsonb

from paperbook.db.connection import Connection
from paperbook.jobs import sql
from paperbook.jobs.kinds import Ids, JobKind
from paperbook.telemetry.tracing import trace_arguments

URGENT = 1_000_000
"""The amount added to the priority of an urgent bundle's jobs."""

_ENQUEUE = sql.queue_jobs(
    "SELECT * FROM jsonb_to_recordset(%s) AS given(queue text, kind text, priority integer, args jsonb)"
)


async def enqueue(conn: Connection, kind: JobKind, jobs: Sequence[Ids], priorities: Sequence[int] = ()) -> None:
    """Queue jobs in the caller's transaction, so that they commit with its rows or not at all."""
    rows = [
        {"queue": kind.queue, "kind": kind.name, "priority": priority, "args": ids | trace_arguments()}
        for ids, priority in zip(jobs, priorities or [0] * len(jobs), strict=True)
    ]
    if rows:
        await conn.execute(_ENQUEUE, [Jsonb(rows)])


def priority(place: int, *, urgent: bool) -> int:
    """Return a job's priority. `place` is a member's ordinal or a carve's page count, and a lower one runs sooner."""
    return (URGENT if urgent else 0) - place


async def raise_priority(conn: Connection, bundle_id: UUID) -> None:
    """Make a bundle's waiting jobs urgent."""
    await conn.execute(sql.RAISE_PRIORITY, {"by": URGENT, "bundle": str(bundle_id)})


async def share_among_matters(conn: Connection, kind: JobKind) -> None:
    """Reorder the waiting scan jobs so that matters take turns. Urgent ones come first, and then every first pass."""
    await conn.execute(sql.TAKE_TURNS, {"queue": kind.queue, "urgent": URGENT})
