"""Carrying approvals and readings over to a new generation: from the one before, or from a replaced bundle."""

import re
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from paperbook.db.connection import Connection
from paperbook.db.tables import drops, members, replacements, runs
from paperbook.db.tables.bundles import BundleRow
from paperbook.domain.drops import Drop
from paperbook.domain.envelope import Context, Envelope
from paperbook.domain.steps import CARVED_BY_PERSON, CLERK_STEPS, Carve
from paperbook.settle.deliver import wake
from paperbook.settle.fanout import queue_clerks


async def inherit(conn: Connection, bundle: BundleRow, generation: int, carve: Carve) -> None:
    """Copy approvals to members whose pages are unchanged and, unless all is to be read afresh, the results too."""
    await members.keep_approvals(conn, bundle.id, generation)
    newly_replaced = bundle.replaces and await replacements.set_in_force(conn, bundle.id, True)
    if carve.carved_by == CARVED_BY_PERSON or newly_replaced:
        await _reuse(conn, bundle, generation, await runs.inheritable(conn, bundle.id, generation))
    if newly_replaced:
        await wake(conn, newly_replaced)  # Its index must say so.
    if bundle.replaces and carve.carried:
        await members.carry_approvals(conn, bundle.id, generation, bundle.replaces, carve.carried)
        unchanged = [one for one in carve.carried if one.unchanged]
        if any(one.ordinal == one.old_ordinal == 0 for one in unchanged):
            found = await runs.of_earlier_version(conn, bundle.id, generation, bundle.replaces, unchanged)
            await _reuse(conn, bundle, generation, found)


async def _reuse(conn: Connection, bundle: BundleRow, generation: int, found: Sequence[runs.Inheritable]) -> None:
    """Insert each earlier result as an ordinary drop of a new run, so that no later code needs a special case."""
    unfinished = []
    for member in found:
        new_run, shift = (
            {"run_id": uuid4(), "ordinal": member.ordinal},
            member.first_page - member.envelope["first_page"],
        )
        own = {"bundle_id": bundle.id, "generation": generation, "label": member.label, "fence_key": bundle.sha256}
        envelope = Envelope.model_validate(_shifted(member.envelope, shift) | new_run | own)
        await runs.claim(conn, bundle.firm_id, [(envelope, Context(member.context))])
        for body in member.bodies:
            await drops.insert(conn, Drop.model_validate(_shifted(body, shift) | new_run | {"seat": 0}))
        if len(member.bodies) < len(CLERK_STEPS):  # A clerk does the steps that were refused or had yet to come.
            unfinished.append(envelope)
    await queue_clerks(conn, bundle, unfinished)


def _shifted(value: Any, by: int, key: str = "") -> Any:
    """Return a drop's or an envelope's JSON with each page number moved by some pages."""
    if isinstance(value, dict):
        return {name: _shifted(own, by, name) for name, own in value.items()}
    if isinstance(value, list):
        return [_shifted(own, by, key) for own in value]
    if key == "summary" and value:  # The offline reader's names its page.
        return re.sub(r"(?<=\(PDF )\d+(?=\))", lambda number: str(int(number[0]) + by), value, count=1)
    return value + by if key in ("page", "first_page", "last_page", "pages_read") else value
