"""The chain's `Backend` in a process that has the database."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from uuid import UUID

from psycopg.types.json import Jsonb

from paperbook.chain.backend import RunState
from paperbook.chain.concurrency import SharedLimiter
from paperbook.chain.link import Link
from paperbook.chain.pictures import Pictures
from paperbook.config import Leg, ModelsConfig
from paperbook.db.batches import Batches
from paperbook.db.connection import Connection, fetch_all
from paperbook.db.tables import calls
from paperbook.domain.reader import ModelCall
from paperbook.jobs import attempts
from paperbook.jobs.sql import ATTEMPT_COLUMNS, ATTEMPT_HOLDS_JOB
from paperbook.telemetry.metrics import MODEL_CALLS, MODEL_TOKENS, Metrics


@dataclass(frozen=True)
class DatabaseBackend:
    """Implements `Backend` for one run."""

    chain: Sequence[Link]
    models: ModelsConfig
    limiter: SharedLimiter
    batches: Batches
    metrics: Metrics
    pictures: Pictures
    run_id: UUID

    def slot(self, leg: Leg, rank: float) -> AbstractAsyncContextManager[None]:
        return self.limiter.hold(leg, rank)

    async def run_state(self) -> RunState:
        held, wanted, local_only = await self.batches.send(_run_states, (self.run_id, attempts.current.get()))
        if not held:  # A worker that was frozen may have lost its job meanwhile.
            raise attempts.ReplacedError
        return RunState(wanted, local_only)

    async def picture(self, number: int) -> bytes | None:
        return await self.pictures.draw(self.run_id, number)

    async def record_call(self, call: ModelCall) -> None:
        if call.usage.prompt_version:
            await self.batches.send(calls.record, (self.run_id, call))
        count_call(self.metrics, call)


def count_call(metrics: Metrics, call: ModelCall) -> None:
    """Count a request to a leg, and its tokens."""
    metrics.count(MODEL_CALLS, leg=call.leg, step=call.step, outcome=call.outcome)
    for kind in MODEL_TOKENS.labels["kind"]:
        metrics.count(MODEL_TOKENS, getattr(call.usage, f"{kind}_tokens") or 0, leg=call.leg, kind=kind)


async def _run_states(
    conn: Connection, batch: Sequence[tuple[UUID, attempts.Attempt | None]]
) -> list[tuple[bool, bool, bool]]:
    """Return for each run whether its attempt holds its job, whether it is current, and whether it is local-only."""
    return await fetch_all(
        conn,
        f"""SELECT a.job IS NULL OR {ATTEMPT_HOLDS_JOB} AS held,
                   coalesce(r.id = b.carve_run_id OR c.generation = b.generation, false) AS wanted,
                   coalesce(m.local_only, true) AS local_only
            FROM jsonb_to_recordset(%s) AS a(place integer, run uuid, {ATTEMPT_COLUMNS})
            LEFT JOIN runs r ON r.id = a.run LEFT JOIN claims c ON c.run_id = a.run
            LEFT JOIN bundles b ON b.id = r.bundle_id LEFT JOIN matters m ON m.id = b.matter_id ORDER BY a.place""",
        [Jsonb([{"place": n, "run": str(run), **(job.columns if job else {})} for n, (run, job) in enumerate(batch)])],
    )
