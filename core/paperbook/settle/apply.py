"""Applying a bundle's waiting drops in step order. A drop that fails does not affect the others."""

import logging
from uuid import UUID

from paperbook.db.connection import Connection, catch_in_savepoint
from paperbook.db.tables import bundles, drops, members
from paperbook.db.tables.drops import Verdict, WaitingDrop
from paperbook.domain.drops import SETTLED, Outcome
from paperbook.domain.steps import Carve, Step
from paperbook.errors import for_log, for_status
from paperbook.settle.inherit import inherit
from paperbook.settle.judge import judge, refused
from paperbook.telemetry.metrics import DROPS, Tally

log = logging.getLogger(__name__)


async def apply_drops(conn: Connection, bundle_id: UUID, tally: Tally) -> None:
    """Decide and record the outcome of each of a bundle's waiting drops, and add the outcomes to `tally`."""
    waiting = await drops.waiting(conn, bundle_id)
    # Clerks' drops go first: their `current` flag refers to the generation that a waiting carve would replace.
    verdicts = _judge_in_order([w for w in waiting if w.step != Step.CARVE])
    if await drops.fall_back(conn, [verdict for verdict in verdicts if verdict.outcome is Outcome.REFUSED]):
        waiting = await drops.waiting(conn, bundle_id)
        verdicts = _judge_in_order([w for w in waiting if w.step != Step.CARVE])
    verdicts = await _record(conn, verdicts)
    verdicts += [await _apply_carve(conn, bundle_id, w) for w in waiting if w.step == Step.CARVE]
    if any(verdict.step is Step.CARVE and verdict.outcome is Outcome.APPLIED for verdict in verdicts):
        verdicts += await _record(conn, _judge_in_order(await drops.waiting(conn, bundle_id)))  # inherited readings
    for verdict in verdicts:
        tally.append((DROPS, {"step": verdict.step, "outcome": verdict.outcome}))
        if verdict.outcome is Outcome.REFUSED:
            log.info("the %s of run %s in bundle %s is refused", verdict.step, verdict.run_id, bundle_id)


def _judge_in_order(waiting: list[WaitingDrop]) -> list[Verdict]:
    """Judge drops in step order, so that one pass can settle several steps of a run."""
    settled = {drop.run_id: set(map(Step, drop.settled_steps)) for drop in waiting}
    verdicts = []
    for drop in sorted(waiting, key=lambda drop: list(Step).index(Step(drop.step))):
        verdict = judge(drop, settled[drop.run_id])
        if verdict.outcome in SETTLED:
            settled[drop.run_id].add(verdict.step)
        elif drop.deferred:
            continue  # An earlier pass has already deferred and counted it.
        verdicts.append(verdict)
    return verdicts


async def _record(conn: Connection, verdicts: list[Verdict]) -> list[Verdict]:
    """Store verdicts in one statement, and return those that were stored.

    If the statement fails, each is retried under its own savepoint, and the drop at fault is refused.
    """
    if not verdicts:
        return []
    async with catch_in_savepoint(conn) as savepoint:
        await drops.record(conn, verdicts)
    if savepoint.error is None:
        return verdicts
    if len(verdicts) > 1:
        return [recorded for verdict in verdicts for recorded in await _record(conn, [verdict])]
    refusal = _refuse_after_error(verdicts[0], savepoint.error)
    await drops.record(conn, [refusal])
    return [refusal]


async def _apply_carve(conn: Connection, bundle_id: UUID, waiting: WaitingDrop) -> Verdict:
    """Judge a carve's drop and, if it is applied, create the new generation with its members."""
    verdict = judge(waiting, set())
    if verdict.outcome is Outcome.APPLIED:
        async with catch_in_savepoint(conn) as savepoint:
            bundle = await bundles.require(conn, bundle_id)
            carve = Carve.model_validate(waiting.body["result"])
            generation = await bundles.next_generation(conn, bundle_id, carve)
            await members.insert(conn, bundle.firm_id, bundle_id, generation, carve)
            await inherit(conn, bundle, generation, carve)
        if savepoint.error:
            verdict = _refuse_after_error(verdict, savepoint.error)
    if verdict.reason and waiting.current and waiting.ordinal is None:
        await bundles.fail_carve(conn, bundle_id, verdict.reason)
    await drops.record(conn, [verdict])
    return verdict


def _refuse_after_error(verdict: Verdict, error: Exception) -> Verdict:
    """Log an error that was raised while applying a drop, and return a refusal for the drop."""
    log.error("the %s of run %s could not be applied: %s", verdict.step, verdict.run_id, for_log(error))
    return refused(verdict, f"the drop could not be applied ({for_status(error)})")
