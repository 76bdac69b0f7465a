"""A command's last word on a bundle: its files, its JSON or its table, and its exit status."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import UUID

from paperbook.cli import out as out_folder
from paperbook.cli import table
from paperbook.cli.cards import print_cards
from paperbook.cli.follow import NO_WORKER
from paperbook.cli.out import Written
from paperbook.cli.session import say
from paperbook.db.connection import Connection
from paperbook.errors import Exit, PaperbookError
from paperbook.jobs import workers
from paperbook.model.bundle import BundleState, MemberState, Row
from paperbook.model.steps import CLERK_STEPS
from paperbook.services import Services
from paperbook.tables import calls, derived, drops, members, pages, projection
from paperbook.tables.projection import Status


def worst(exits: Iterable[Exit]) -> Exit:
    return min((status for status in exits if status is not Exit.OK), default=Exit.OK)


async def report(
    services: Services,
    bundle_id: UUID,
    as_json: bool,
    *,
    out: Path | None,
    stuck: str | None,
    own_folder: bool = False,
    cards: bool = False,
) -> Exit:
    async with services.pool.connection() as conn, conn.transaction():
        await conn.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")  # The index must be these rows'.
        status = await _status(conn, services, bundle_id)
        bundle, generation = status.bundle, status.bundle.generation or 0
        account = await calls.totals(conn, bundle_id)
        files = await members.files(conn, bundle_id, generation)
        index = await derived.live(conn, bundle_id, "index", services.plugins.names)
        printed = await pages.printed(conn, bundle_id) if cards else {}
        read = [await drops.results(conn, bundle_id, generation, row.ordinal) for row in bundle.members if cards]

    exits, written = [], Written()
    if out and bundle.members:
        try:
            written = await out_folder.write(services.store, out, status, files, index, own_folder=own_folder)
        except PaperbookError as error:
            say(str(error))
            exits.append(error.exit)
    elif out and not status.finished:
        say(f"{bundle.name} is not cut yet, so nothing was written to {out}.")

    if as_json:
        shown = to_json(status, written, account)
        for member, results in zip(shown["members"], read, strict=False):
            member |= {step.value: results.get(step) for step in CLERK_STEPS}
        print(json.dumps(shown), flush=True)
    else:
        table.print_bundle(status, written, account)
        for row, results in zip(bundle.members, read, strict=False):
            print_cards(row, results, printed)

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


async def report_all(services: Services, bundle_ids: Sequence[UUID], as_json: bool) -> Exit:
    async with services.pool.connection() as conn:
        statuses = [await _status(conn, services, bundle_id) for bundle_id in bundle_ids]
        for status in statuses if as_json else ():
            print(json.dumps(to_json(status, Written(), await calls.totals(conn, status.bundle.id))))
    if statuses and not as_json:
        table.print_list(statuses)
    elif not statuses:
        say("there are no bundles yet. Try `paperbook demo`.")
    return worst(map(_exit_of, statuses))


async def _status(conn: Connection, services: Services, bundle_id: UUID) -> Status:
    status = await projection.status(conn, bundle_id)
    if status.finished or status.waiting_on or any(await workers.alive(conn, services.config.worker.stalled_after)):
        return status
    return replace(status, waiting_on=NO_WORKER)


def to_json(status: Status, written: Written, account: Sequence[calls.Total]) -> dict[str, Any]:
    bundle = status.bundle
    return {
        "id": str(bundle.id),
        "name": bundle.name,
        "matter": status.matter,
        "state": bundle.state,
        "generation": bundle.generation,
        "pages": bundle.pages,
        "waiting_on": status.waiting_on,
        "failure": status.failure,
        "carved_by": status.carved_by,
        "model_calls": [total._asdict() for total in account],
        "warnings": bundle.warnings,
        "index": str(written.index) if written.index else None,
        "members": [_member(row, written.members.get(row.ordinal)) for row in bundle.members],
    }


def _member(row: Row, file: Path | None) -> dict[str, Any]:
    return {
        "ordinal": row.ordinal,
        "label": row.label,
        "title": row.title,
        "approved": row.approved,
        "first_page": row.first_page,
        "last_page": row.last_page,
        "first_printed": row.first_printed and row.first_printed._asdict(),
        "last_printed": row.last_printed and row.last_printed._asdict(),
        "unreadable_pages": row.unreadable_pages,
        "why": row.why,
        "state": row.state,
        "date": row.date,
        "needs_review": row.needs_review,
        "review_reason": row.review_reason,
        "read_by": row.read_by,
        "unread_reason": row.unread_reason,
        "context": row.context,
        "file": str(file) if file else None,
    }
