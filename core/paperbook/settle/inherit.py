"""Carrying approvals and readings over from one generation to the next."""

from uuid import uuid4

from paperbook.db.connection import Connection
from paperbook.db.tables import drops, members, runs
from paperbook.db.tables.bundles import BundleRow
from paperbook.domain.drops import Drop
from paperbook.domain.envelope import Context, Envelope
from paperbook.domain.steps import CLERK_STEPS
from paperbook.settle.fanout import queue_clerks


async def inherit(conn: Connection, bundle: BundleRow, generation: int, *, readings: bool) -> None:
    """Copy approvals, and with `readings` the applied results too, to members whose pages are unchanged.

    A copied result is inserted as an ordinary drop of a new run, so no later code needs a special case for it.
    """
    await members.keep_approvals(conn, bundle.id, generation)
    unfinished = []
    for member in await runs.inheritable(conn, bundle.id, generation) if readings else ():
        new_run = {"run_id": uuid4(), "ordinal": member.ordinal}
        envelope = Envelope.model_validate(
            member.envelope | new_run | {"generation": generation, "label": member.label}
        )
        await runs.claim(conn, bundle.firm_id, [(envelope, Context(member.context))])
        for body in member.bodies:
            drop = Drop.model_validate(body | new_run | {"seat": 0})
            await drops.insert(conn, drop)
        if len(member.bodies) < len(CLERK_STEPS):  # A clerk does the steps that were refused or had yet to come.
            unfinished.append(envelope)
    await queue_clerks(conn, bundle, unfinished)
