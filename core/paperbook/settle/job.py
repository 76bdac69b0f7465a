"""The settle job."""

import asyncio
from uuid import UUID

from paperbook.db.connection import Connection
from paperbook.db.tables import bundles, drops
from paperbook.jobs.kinds import Ids
from paperbook.settle.bundle import Settler

GATHER = 0.025
"""Seconds for the rest of a burst to arrive, so that it costs one pass and one render."""


async def work(settler: Settler, ids: Ids) -> None:
    bundle_id = UUID(ids["bundle_id"])
    await asyncio.sleep(GATHER)
    # In a commit of its own, before reading: a drop that this pass will not see then queues another.
    async with settler.pool.connection() as conn:
        await drops.clear_wake(conn, bundle_id)
    await settler.settle(bundle_id)


async def on_failure(conn: Connection, ids: Ids, reason: str) -> None:
    """The drops still wait. The hold names the cause, and has the sweeper queue them again."""
    bundle_id = UUID(ids["bundle_id"])
    await drops.clear_wake(conn, bundle_id)
    await bundles.expect_pass(conn, bundle_id, waiting_on=f"its drops cannot be settled, because {reason}")
