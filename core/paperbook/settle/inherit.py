"""What a new generation keeps of the one before."""

from uuid import uuid4

from paperbook.db.connection import Connection
from paperbook.db.tables import drops, members, runs
from paperbook.db.tables.bundles import BundleRow
from paperbook.domain.drops import Drop
from paperbook.domain.envelope import Context, Envelope
from paperbook.domain.steps import CLERK_STEPS
from paperbook.settle.fanout import queue_clerks


async def inherit(conn: Connection, bundle: BundleRow, generation: int, *, readings: bool) -> None:
    """A kept reading arrives as the ordinary drops of a new run, so nothing downstream knows the difference."""
    await members.keep_approvals(conn, bundle.id, generation)
    unfinished = []
    for member in await runs.inheritable(conn, bundle.id, generation) if readings else ():
        new = {"run_id": uuid4(), "ordinal": member.ordinal}
        envelope = Envelope.model_validate(member.envelope | new | {"generation": generation, "label": member.label})
        await runs.claim(conn, bundle.firm_id, [(envelope, Context(member.context))])
        for body in member.bodies:
            drop = Drop.model_validate(body | new | {"seat": 0})
            await drops.insert(conn, drop)
        if len(member.bodies) < len(CLERK_STEPS):  # A clerk does the steps that were refused or had yet to come.
            unfinished.append(envelope)
    await queue_clerks(conn, bundle, unfinished)
