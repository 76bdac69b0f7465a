"""The settle pass: one transaction, under the bundle's lock, that applies drops and does all that follows."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from uuid import UUID

from paperbook.db.connection import Connection
from paperbook.db.tables import bundles, projection
from paperbook.services import Services
from paperbook.settle.apply import apply_drops
from paperbook.settle.fanout import fan_out
from paperbook.settle.plugin_hooks import run_settle_hooks
from paperbook.telemetry.metrics import SETTLE_SECONDS, SETTLE_SPAN, Tally


@asynccontextmanager
async def settling(services: Services, bundle_id: UUID) -> AsyncIterator[Connection]:
    """Take the bundle's lock, let the block make its change, and run the pass in the same transaction."""
    preflight = await services.proof.check()  # It may be slow, so it comes before the transaction.
    tally: Tally = []
    began = time.monotonic()
    with services.tracing.span(SETTLE_SPAN, bundle_id):
        async with services.pool.connection() as conn, conn.transaction():
            await bundles.lock(conn, bundle_id)
            yield conn

            await apply_drops(conn, bundle_id, tally)
            held = await fan_out(conn, services, bundle_id, preflight, tally)
            status = await projection.status(conn, bundle_id)
            owed = await run_settle_hooks(conn, services, status.bundle, tally)

            waiting_on = "; ".join([held, *owed] if held else owed) or None
            await bundles.end_pass(conn, bundle_id, status.bundle.state, waiting_on, status.all_settled)
    services.metrics.add(tally)
    services.metrics.observe(SETTLE_SECONDS, time.monotonic() - began)


async def settle(services: Services, bundle_id: UUID) -> None:
    async with settling(services, bundle_id):
        pass
