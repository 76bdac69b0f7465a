"""A command's last word on a bundle: its files, its JSON or its table, and its exit status."""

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
    now = await snapshots.take(bundle_id, readings=cards)
    status, bundle = now.status, now.status.bundle
    async with snapshots.pool.connection() as conn:
        printed = await pages.printed(conn, bundle_id) if cards else {}
        if out and bundle.members:
            await audit.record(conn, "download", "--out", bundle_id=bundle_id)

    exits, written = [], Written()
    if out and bundle.members:
        try:
            written = await out_folder.write(store, out, status, now.files, now.index, own_folder=own_folder)
        except PaperbookError as error:
            say(str(error))
            exits.append(error.exit)
    elif out and not status.finished:
        say(f"{bundle.name} is not cut yet, so nothing was written to {out}.")
    elif out:
        say(f"{bundle.name} is {bundle.state}, so nothing was written to {out}. Any earlier files are out of date.")

    if as_json:
        files = {ordinal: str(file) for ordinal, file in written.members.items()}
        shown = now.as_json(str(written.index) if written.index else None, files).model_dump(mode="json")
        for ordinal, readings in now.readings.items():
            shown["members"][ordinal] |= readings.model_dump(mode="json")
        print(json.dumps(shown), flush=True)
    else:
        table.print_bundle(status, written, now.model_calls)
        for ordinal, readings in now.readings.items():
            print_cards(bundle.members[ordinal], readings, printed)

    for warning in bundle.warnings:
        say(f"{bundle.name}: {warning}")
    if stuck:
        say(f"{bundle.name} is waiting: {stuck}. The work stays queued.")
    if status.failure:
        say(f"{bundle.name} failed: {status.failure}. Ingest it again to start it over.")
    return worst([*exits, Exit.FAILED if stuck else _exit_of(status)])


def _exit_of(status: Status) -> Exit:
    bundle = status.bundle
    if bundle.state is BundleState.FINAL and any(row.state is MemberState.UNREAD for row in bundle.members):
        return Exit.UNREAD
    return Exit.FAILED if status.failure else Exit.OK


async def report_all(snapshots: Snapshots, bundle_ids: Sequence[UUID], as_json: bool) -> Exit:
    statuses = []
    for bundle_id in bundle_ids:
        now = await snapshots.take(bundle_id)
        statuses.append(now.status)
        if as_json:
            print(json.dumps(now.as_json(None, {}).model_dump(mode="json")))
    if statuses and not as_json:
        table.print_list(statuses)
    elif not statuses:
        say("there are no bundles yet. Try `paperbook demo`.")
    return worst(map(_exit_of, statuses))
