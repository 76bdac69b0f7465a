"""Delivering a drop, and ensuring that a settle pass follows. Carves and clerks import nothing else from `settle`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from psycopg.types.json import Jsonb

from paperbook.db.batches import Batches
from paperbook.db.connection import Connection, fetch_all
from paperbook.db.tables import drops
from paperbook.domain.drops import Drop, DropKey, Outcome
from paperbook.domain.steps import Step
from paperbook.jobs.kinds import SETTLE
from paperbook.jobs.queue import enqueue
from paperbook.jobs.sql import queue_jobs
from paperbook.telemetry.metrics import DROPS, Metrics
from paperbook.telemetry.tracing import trace_arguments

_SETTLE_JOBS = f"""SELECT DISTINCT ON (bundle_id) '{SETTLE.queue}' AS queue, '{SETTLE.name}' AS kind, 0 AS priority,
                          job_args || jsonb_build_object('bundle_id', bundle_id) AS args
                   FROM woken JOIN sent USING (bundle_id)"""

# One statement, so that a worker which freezes while delivering holds no lock. `queued` is joined at the end
# because Postgres runs a plain SELECT in a WITH only if something reads it.
_DELIVER = f"""
WITH sent AS (
    SELECT s.*, r.firm_id, r.bundle_id, min(place) OVER (PARTITION BY run, step) = place AS earliest
    FROM jsonb_to_recordset(%s) AS s(place integer, run uuid, step text, key text, body jsonb, job_args jsonb)
    LEFT JOIN runs r ON r.id = s.run
), dropped AS (
    INSERT INTO drops (firm_id, bundle_id, run_id, step, key, body)
    SELECT firm_id, bundle_id, run, step, key, body FROM sent WHERE earliest AND bundle_id IS NOT NULL
    ORDER BY run, step ON CONFLICT ON CONSTRAINT first_drop_stands DO NOTHING RETURNING run_id, step
), woken AS (  -- Sorted, so that two processes cannot deadlock.
    INSERT INTO wakes SELECT DISTINCT firm_id, bundle_id FROM sent WHERE bundle_id IS NOT NULL
    ORDER BY bundle_id {drops.ON_WAKE_CONFLICT}
), queued AS MATERIALIZED ({queue_jobs(_SETTLE_JOBS)})
SELECT CASE WHEN bundle_id IS NOT NULL THEN earliest AND (run, step) IN (TABLE dropped) END AS first
FROM sent, queued ORDER BY place
"""


class OutgoingDrop(NamedTuple):
    """A drop being delivered. `job_args` is added to the settle job's arguments, if this drop queues one."""

    key: DropKey
    body: Mapping[str, Any]
    job_args: Mapping[str, str] = {}


@dataclass(frozen=True)
class Delivery:
    """Delivers the drops of carves and clerks, in batches."""

    batches: Batches
    metrics: Metrics

    async def deliver(self, key: DropKey, body: Mapping[str, Any]) -> bool:
        """Commit a drop, and a settle job unless a queued one is sure to see it. Returns False for a duplicate.

        The answer may have been paid for, so this waits out a database outage. The pass validates the body.
        """
        first = await self.batches.send(insert_and_wake, OutgoingDrop(key, body, trace_arguments()))
        if first is None:
            raise LookupError(f"there is no run {key.run_id}")
        if not first:
            self.metrics.count(DROPS, step=key.step, outcome=Outcome.DUPLICATE_CLAIMED)
        return first

    async def deliver_drop(self, drop: Drop) -> bool:
        """Call `deliver` with a drop that was built in this process."""
        return await self.deliver(drop.key, drop.model_dump(mode="json"))


async def insert_and_wake(conn: Connection, batch: Sequence[OutgoingDrop]) -> list[bool | None]:
    """Insert drops, and queue a settle job for each bundle that needs one.

    Returns, for each drop, whether it is the first for its run and step; or None if the run does not exist.
    """
    sent = [
        {"place": place, "run": str(key.run_id), "step": key.step, "key": str(key), "body": body, "job_args": job_args}
        for place, (key, body, job_args) in enumerate(batch)
    ]
    return [row.first for row in await fetch_all(conn, _DELIVER, [Jsonb(sent)])]


async def refuse_undelivered(
    conn: Connection, bundle_id: UUID, run_id: UUID, ordinal: int | None, steps: Iterable[Step], reason: str
) -> None:
    """Deliver a refusal, in the caller's transaction, for each step that a failed run did not deliver."""
    for step in steps:
        drop = Drop(run_id=run_id, step=step, ordinal=ordinal, refusal=reason)
        await drops.insert(conn, drop)
    await wake(conn, bundle_id)


async def wake(conn: Connection, bundle_id: UUID) -> None:
    """Ensure that a settle pass follows the caller's transaction, by queueing a job unless one is pending."""
    if await drops.wake(conn, bundle_id):
        await queue_settles(conn, [bundle_id])


async def queue_settles(conn: Connection, bundle_ids: Iterable[UUID]) -> None:
    """Queue a settle job for each bundle, whether or not it has one."""
    await enqueue(conn, SETTLE, [{"bundle_id": str(bundle_id)} for bundle_id in bundle_ids])
