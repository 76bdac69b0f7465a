"""Printing a bundle at the end of a command, writing its files, and choosing the exit status."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from uuid import UUID

from paperbook.bundles.snapshot import Snapshots
from paperbook.cli import out as out_folder
from paperbook.cli import table
from paperbook.cli.cards import print_cards
from paperbook.cli.out import Written
from paperbook.cli.session import say
from paperbook.db.tables import audit, pages
from paperbook.db.tables.projection import Status
from paperbook.domain.bundle import BundleState, MemberState
from paperbook.errors import Exit, PaperbookError
from paperbook.storage.store import Store


def worst(exits: Iterable[Exit]) -> Exit:
    """Return the most serious exit status, which is the lowest other than OK. Returns OK if there is no other."""
    return min((status for status in exits if status is not Exit.OK), default=Exit.OK)


async def report(
    snapshots: Snapshots,
    store: Store,
    bundle_id: UUID,
    as_json: bool,
    *,
    out: Path | None,
    stuck: str | None,
    own_folder: bool = False,
    cards: bool = False,
) -> Exit:
    """Print a bundle, write its files to `out` if given, and return the exit status.

    `stuck` is the reason why the caller gave up waiting for the bundle, if it did.
    """
    snapshot = await snapshots.take(bundle_id, readings=cards)
    status, bundle = snapshot.status, snapshot.status.bundle
    async with snapshots.pool.connection() as conn:
        printed = await pages.printed(conn, bundle_id) if cards else {}

    exits, written = [], Written()
    if out and bundle.members:
        try:
            written = await out_folder.write(store, out, status, snapshot.files, snapshot.index, own_folder=own_folder)
        except PaperbookError as error:
            say(str(error))
            exits.append(error.exit)
        async with snapshots.pool.connection() as conn:
            await audit.record(conn, "failed download" if exits else "download", "--out", bundle_id=bundle_id)
    elif out and not status.finished:
        say(f"{bundle.name} is not cut yet, so nothing was written to {out}.")
    elif out:
        say(f"{bundle.name} is {bundle.state}, so nothing was written to {out}. Any earlier files are out of date.")

    if as_json:
        files = {ordinal: str(file) for ordinal, file in written.members.items()}
        shown = snapshot.as_json(str(written.index) if written.index else None, files).model_dump(mode="json")
        for ordinal, readings in snapshot.readings.items():
            shown["members"][ordinal] |= readings.model_dump(mode="json")
        print(json.dumps(shown), flush=True)
    else:
        table.print_bundle(snapshot, written)
        for ordinal, readings in snapshot.readings.items():
            print_cards(bundle.members[ordinal], readings, printed)

    for warning in bundle.warnings:
        say(f"{bundle.name}: {warning}")
    for left in status.not_carried_over:
        say(f"{bundle.name}: not carried over: {left}")
    if stuck:
        say(f"{bundle.name} is waiting: {stuck}. The work stays queued.")
    if status.failure:
        say(f"{bundle.name} failed: {status.failure}. Ingest it again to start it over.")
    return worst([*exits, Exit.FAILED if stuck else _exit_status(status)])


def _exit_status(status: Status) -> Exit:
    bundle = status.bundle
    if bundle.state is BundleState.FINAL and any(row.state is MemberState.UNREAD for row in bundle.members):
        return Exit.UNREAD
    return Exit.FAILED if status.failure else Exit.OK


async def report_all(snapshots: Snapshots, bundle_ids: Sequence[UUID], as_json: bool) -> Exit:
    """Print a list of bundles, and return the most serious of their exit statuses."""
    statuses = []
    for bundle_id in bundle_ids:
        snapshot = await snapshots.take(bundle_id)
        statuses.append(snapshot.status)
        if as_json:
            print(json.dumps(snapshot.as_json(None, {}).model_dump(mode="json")))
    if statuses and not as_json:
        table.print_list(statuses)
    elif not statuses:
        say("there are no bundles yet. Try `paperbook demo`.")
    return worst(map(_exit_status, statuses))
