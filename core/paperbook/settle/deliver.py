"""The one way that a drop comes in, and how it gets its bundle a pass."""

from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID

from paperbook.db.connection import Connection
from paperbook.db.tables import drops
from paperbook.domain.drops import Drop, DropKey, Outcome
from paperbook.domain.steps import Step
from paperbook.jobs.kinds import SETTLE
from paperbook.jobs.queue import enqueue
from paperbook.services import Services
from paperbook.telemetry.metrics import DROPS
from paperbook.telemetry.tracing import traced


async def deliver(services: Services, key: DropKey, body: Mapping[str, Any]) -> bool:
    """Commit a drop, and a settle job unless one is sure to see it. False for a duplicate.

    The answer may have been paid for, so this waits out a database outage. The body is judged by the pass.
    """
    first = await services.batches.send(drops.deliver, drops.Delivery(key, body, traced()))
    if first is None:
        raise LookupError(f"there is no run {key.run_id}")
    if not first:
        services.metrics.count(DROPS, step=key.step, outcome=Outcome.DUPLICATE_CLAIMED)
    return first


async def deliver_drop(services: Services, drop: Drop) -> bool:
    return await deliver(services, drop.key, drop.model_dump(mode="json"))


async def refuse_undelivered(
    conn: Connection, bundle_id: UUID, run_id: UUID, ordinal: int | None, steps: Iterable[Step], reason: str
) -> None:
    """For a run whose job has ended for good: refuse, in the caller's transaction, what it never delivered."""
    for step in steps:
        drop = Drop(run_id=run_id, step=step, ordinal=ordinal, refusal=reason)
        await drops.insert(conn, drop)
    await wake(conn, bundle_id)


async def wake(conn: Connection, bundle_id: UUID) -> None:
    """Make sure that a pass follows the caller's transaction."""
    if await drops.wake(conn, bundle_id):
        await queue_settles(conn, [bundle_id])


async def queue_settles(conn: Connection, bundle_ids: Iterable[UUID]) -> None:
    await enqueue(conn, SETTLE, [{"bundle_id": str(bundle_id)} for bundle_id in bundle_ids])
