"""The fan-out: claiming members and queueing their clerks.

Every pass offers every member, whatever woke it. Who is due is read from the rows and nothing else.
"""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from uuid import UUID, uuid4

from paperbook.db.connection import Connection, catch_in_savepoint
from paperbook.db.tables import bundles, drops, projection, runs
from paperbook.db.tables.bundles import BundleRow
from paperbook.db.tables.runs import MemberClaim
from paperbook.domain.envelope import FAMILY_CONTEXT_LIMIT, Context, Envelope, Family, FanOut, Skip
from paperbook.domain.steps import Card, Classification, Step
from paperbook.domain.text import printable
from paperbook.errors import for_log, for_status
from paperbook.jobs.kinds import CLERK
from paperbook.jobs.queue import enqueue, priority
from paperbook.plugins.manager import Plugins
from paperbook.settle.preflight import Hold, PreflightResult
from paperbook.telemetry.metrics import FANOUT, FANOUT_SKIPPED, FANOUT_SPAN, Tally
from paperbook.telemetry.tracing import Tracing

log = logging.getLogger(__name__)

CONTEXT_DEADLINE = 5.0


class _HeldError(Exception):
    def __init__(self, hold: Hold) -> None:
        self.hold = hold


async def fan_out(
    conn: Connection, plugins: Plugins, tracing: Tracing, bundle_id: UUID, preflight: PreflightResult, tally: Tally
) -> str | None:
    """Offer the live members. Returns the reason where some that are due could not be claimed."""
    bundle = await bundles.require(conn, bundle_id)
    if bundle.generation is None:
        return None
    async with catch_in_savepoint(conn) as savepoint:
        member_claims = await runs.member_claims(conn, bundle_id, bundle.generation)
        with _traced(tracing, bundle, member_claims) as note:
            outcome = await _Offer(conn, plugins, bundle, bundle.generation, preflight).make(*member_claims)
            note(outcome=outcome)
    reason = None
    if isinstance(savepoint.error, _HeldError):
        outcome, (skip, reason) = FanOut.HELD, savepoint.error.hold
        tally.append((FANOUT_SKIPPED, {"reason": skip}))
        log.warning("the fan-out of bundle %s is held: %s", bundle_id, skip)
    elif savepoint.error:
        outcome, reason = FanOut.FAILED, f"the fan-out failed: {for_status(savepoint.error)}"
        log.error("the fan-out of bundle %s failed: %s", bundle_id, for_log(savepoint.error))
    tally.append((FANOUT, {"outcome": outcome}))
    return reason


@contextmanager
def _traced(tracing: Tracing, bundle: BundleRow, member_claims: Sequence[MemberClaim]) -> Iterator[Callable[..., None]]:
    """It opens as incomplete, so one that is cut short looks like no other. A single document has none."""
    if len(member_claims) == 1:
        yield lambda **_: None
        return
    about = {"firm_id": bundle.firm_id, "run_id": member_claims[0].run_id, "outcome": "fanout_incomplete"}
    with tracing.span(FANOUT_SPAN, bundle.id, **about) as note:
        try:
            yield note
        except _HeldError:
            note(outcome=FanOut.HELD)
            raise


async def queue_clerks(conn: Connection, bundle: BundleRow, envelopes: Sequence[Envelope]) -> None:
    jobs = [{"bundle_id": str(bundle.id), "run_id": str(envelope.run_id)} for envelope in envelopes]
    await enqueue(conn, CLERK, jobs, [priority(envelope.ordinal or 0, urgent=bundle.urgent) for envelope in envelopes])


class _Offer:
    def __init__(
        self, conn: Connection, plugins: Plugins, bundle: BundleRow, generation: int, preflight: PreflightResult
    ) -> None:
        self._conn = conn
        self._plugins = plugins
        self._bundle = bundle
        self._generation = generation
        self._proved = preflight

    async def make(self, main: MemberClaim, *annexures: MemberClaim) -> FanOut:
        unclaimed = [member for member in annexures if member.run_id is None]
        if self._plugins.context_provider is None:
            return await self._claim([main, *unclaimed] if main.run_id is None else unclaimed)
        if main.run_id is None:
            outcome = await self._claim([main])
            return FanOut.WAITING_FOR_MAIN if unclaimed else outcome

        read_on_part = [member for member in annexures if member.context == Context.PARTIAL]
        if not unclaimed and not read_on_part:
            return FanOut.ALREADY_CLAIMED
        settled = await drops.results(self._conn, self._bundle.id, self._generation, main.ordinal)
        if not {Step.CLASSIFY, Step.CARD} <= settled.keys():
            return FanOut.WAITING_FOR_MAIN
        classification, card = settled[Step.CLASSIFY], settled[Step.CARD]
        whole = classification is not None and card is not None
        due = unclaimed + read_on_part if whole else unclaimed
        if not due:
            return FanOut.ALREADY_CLAIMED

        family = Family(
            members=(await projection.status(self._conn, self._bundle.id)).bundle.members,
            classification=None if classification is None else Classification.model_validate(classification),
            card=None if card is None else Card.model_validate(card),
        )
        return await self._claim(due, Context.FULL if whole else Context.PARTIAL, await self._block(family))

    async def _block(self, family: Family) -> str | None:
        try:
            block = await asyncio.wait_for(asyncio.to_thread(self._plugins.family_context, family), CONTEXT_DEADLINE)
            if isinstance(block, str) and len(block) > FAMILY_CONTEXT_LIMIT:
                raise ValueError(f"it is longer than {FAMILY_CONTEXT_LIMIT} characters")
        except Exception as error:
            log.error("plugin %s gave no family context: %s", self._plugins.context_provider, for_log(error))
            raise _HeldError(Hold(Skip.CONTEXT_FAILED, f"{self._no_context()}: {for_status(error)}")) from error
        return printable(block).strip() if isinstance(block, str) else None

    def _no_context(self) -> str:
        return f"plugin {self._plugins.context_provider} gave no family context"

    async def _claim(self, due: list[MemberClaim], context: Context = Context.NONE, block: str | None = None) -> FanOut:
        if not due:
            return FanOut.ALREADY_CLAIMED
        if hold := self._proved.hold(self._bundle.local_only):
            raise _HeldError(hold)
        envelopes = [self._envelope(member, block) for member in due]
        # The guard looks at what the clerks would be handed, whatever was meant to be put there.
        if self._plugins.context_provider and any(e.ordinal and not e.family_context for e in envelopes):
            raise _HeldError(Hold(Skip.CONTEXT_MISSING, self._no_context()))

        if again := [member.ordinal for member in due if member.run_id]:
            await runs.release(self._conn, self._bundle.id, self._generation, again)
        won = set(await runs.claim(self._conn, self._bundle.firm_id, [(envelope, context) for envelope in envelopes]))
        await queue_clerks(self._conn, self._bundle, [envelope for envelope in envelopes if envelope.run_id in won])
        return FanOut.FANNED_OUT if won else FanOut.ALREADY_CLAIMED

    def _envelope(self, member: MemberClaim, block: str | None) -> Envelope:
        return Envelope(
            run_id=uuid4(),
            bundle_id=self._bundle.id,
            generation=self._generation,
            ordinal=member.ordinal,
            label=member.label,
            title=member.title,
            first_page=member.first_page,
            last_page=member.last_page,
            fence_key=self._bundle.sha256,
            urgent=self._bundle.urgent,
            note=self._bundle.note,
            family_context=block,
        )
