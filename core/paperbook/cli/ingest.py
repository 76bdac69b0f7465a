"""`paperbook ingest` and `paperbook demo`."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from uuid import UUID

from paperbook.app import Services
from paperbook.cli import out as out_folder
from paperbook.cli import report, session
from paperbook.cli.follow import follow
from paperbook.cli.session import say
from paperbook.db.connection import Pool
from paperbook.db.tables import bundles, matters, runs
from paperbook.errors import Exit, LockedError, PaperbookError
from paperbook.jobs import workers


def ingest(
    uploads: Sequence[Sequence[Path]], out: Path | None, as_json: bool, *, wait: bool, **submission: Any
) -> Exit:
    """Submit each upload as a bundle, wait for them if `wait`, and print them.

    An upload is a bundle's volumes, in order. `submission` holds keyword arguments for `Intake.submit`.
    """
    if out:
        out_folder.check(out)
    return session.run(lambda services: _ingest(services, uploads, out, as_json, wait, submission))


def demo(out: Path | None, as_json: bool) -> Exit:
    """Generate the fictional demo bundle, and ingest it."""
    from paperbook.demo import NAME, write_demo

    with tempfile.TemporaryDirectory() as folder:
        write_demo(Path(folder, NAME))
        status = ingest([[Path(folder, NAME)]], out, as_json, wait=True)
    if out is None and not as_json:
        say("add --out DIR to get the member PDFs and Index.pdf")
    return status


async def _ingest(
    services: Services,
    uploads: Sequence[Sequence[Path]],
    out: Path | None,
    as_json: bool,
    wait: bool,
    submission: dict[str, Any],
) -> Exit:
    exits = []
    bundle_ids: dict[UUID, None] = {}
    async with services.pool.connection() as conn:
        await matters.find(conn, submission.get("matter"))
        typed = submission.get("replaces")
        on_its_own = typed is not None and typed.lower() == "none"
        submission["replaces"] = None if typed is None or on_its_own else await bundles.find(conn, typed)
    for files in uploads:
        try:
            bundle_ids[bundle_id := await services.intake.submit(files[0], files[1:], **submission)] = None
            if on_its_own:
                await services.intake.set_replaces(bundle_id, None)
        except PaperbookError as error:
            hint = " with --password" if isinstance(error, LockedError) else ""
            say(f"{files[0]}: {error}{hint}.")
            exits.append(error.exit)

    if submission.get("note"):
        await _warn_of_late_note(services.pool, bundle_ids)
    stuck: dict[UUID, str] = {}
    if wait:
        stuck = await follow(services, list(bundle_ids), work=True)
    elif bundle_ids:
        await _warn_if_no_worker(services.pool, services.config.worker.stalled_after)
    for bundle_id in bundle_ids:
        exits.append(
            await report.report(
                services.snapshots,
                services.store,
                bundle_id,
                as_json,
                out=out,
                own_folder=len(uploads) > 1,
                stuck=stuck.get(bundle_id),
            )
        )
    return report.worst(exits)


async def _warn_if_no_worker(pool: Pool, stalled_after: float) -> None:
    async with pool.connection() as conn:
        alive = await workers.alive(conn, stalled_after)
    if not alive.workers:
        say(f"the work is queued, but {workers.NO_WORKER}.")


async def _warn_of_late_note(pool: Pool, bundle_ids: Iterable[UUID]) -> None:
    """Warn about each bundle whose clerks were started without this note."""
    async with pool.connection() as conn:
        for bundle_id in bundle_ids:
            if await runs.has_other_note(conn, bundle_id):
                say(f"bundle {str(bundle_id)[:8]} already has clerks, and they do not get this note.")
