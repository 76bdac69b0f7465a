"""The carve job: extract, carve, cut, and deliver the drop."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from paperbook.carve.ask_model import ask_model, model_will_be_asked
from paperbook.carve.cutting import Cutter
from paperbook.carve.evidence import Evidence
from paperbook.carve.scoring import choose_starts
from paperbook.db.connection import Connection
from paperbook.db.tables import bundles, drops, pages
from paperbook.db.tables.bundles import BundleRow
from paperbook.domain.drops import Drop
from paperbook.domain.limits import MOST_MEMBERS
from paperbook.domain.pages import Bookmark, TextSource
from paperbook.domain.steps import Carve, Step
from paperbook.errors import ChildError, InputError, PaperbookError
from paperbook.extract.bundle_text import TEXT_DEADLINE, extract_bundle
from paperbook.jobs.kinds import Ids
from paperbook.jobs.tasks import cancel_and_wait, gather_pair
from paperbook.pdf import calls
from paperbook.services import Services
from paperbook.settle.deliver import deliver_drop, refuse_undelivered
from paperbook.telemetry.metrics import STEP_SECONDS, STEP_SPAN

NO_HINDI = (
    "Some pages are in Hindi, and could not be read. Install Tesseract's Hindi data on the worker (on Debian: "
    "apt-get install tesseract-ocr-hin), and ingest the file again."
)


async def work(services: Services, ids: Ids) -> None:
    bundle_id, run_id = UUID(ids["bundle_id"]), UUID(ids["run_id"])
    async with services.pool.connection() as conn:
        bundle = await bundles.get(conn, bundle_id)
        if bundle is None or bundle.carve_run_id != run_id or await drops.has_any(conn, run_id):
            return
    began = time.monotonic()
    try:
        with services.tracing.span(STEP_SPAN, bundle_id, step=Step.CARVE, run_id=run_id):
            result = (await _carve(services, bundle, run_id)).model_dump(mode="json")
        drop = Drop(run_id=run_id, step=Step.CARVE, ordinal=None, result=result)
    except ChildError:  # A library may report a full disk as anything at all.
        await services.store.check_writable()
        raise
    except InputError as error:
        drop = Drop(run_id=run_id, step=Step.CARVE, ordinal=None, refusal=str(error))
    await deliver_drop(services, drop)
    services.metrics.observe(STEP_SECONDS, time.monotonic() - began, step=Step.CARVE)


async def on_failure(conn: Connection, ids: Ids, reason: str) -> None:
    why = f"it could not be cut, because {reason}"
    await refuse_undelivered(conn, UUID(ids["bundle_id"]), UUID(ids["run_id"]), None, [Step.CARVE], why)


async def _bookmarks(services: Services, working: Path) -> list[Bookmark]:
    try:
        return await services.pdf.call(calls.bookmarks, working, deadline=TEXT_DEADLINE)
    except ChildError:  # They are the least of the evidence.
        return []


async def _carve(services: Services, bundle: BundleRow, run_id: UUID) -> Carve:
    async with services.store.local(bundle.working_key) as working:
        signs, bookmarks = await gather_pair(
            extract_bundle(services, bundle, working, strips=model_will_be_asked(services, bundle)),
            _bookmarks(services, working),
        )
    evidence = Evidence(signs, bookmarks, dict(sorted((int(page), name) for page, name in bundle.parts.items())))
    rules = await asyncio.to_thread(choose_starts, evidence)
    cutter = Cutter(services, bundle)

    async def meanwhile() -> None:
        """A model mostly agrees with the rules, so their cut is made while it thinks. A fault here will come again."""
        if model_will_be_asked(services, bundle) and len(rules) <= MOST_MEMBERS:
            with suppress(PaperbookError):
                await cutter.prepare(rules)

    async def number_pages() -> None:
        async with services.pool.connection() as conn:
            await pages.set_printed(conn, bundle.firm_id, bundle.id, evidence.printed)

    early = asyncio.create_task(meanwhile())
    try:
        opinion = ask_model(services, bundle, run_id, evidence, rules)
        (starts, carved_by, warning), _ = await gather_pair(opinion, number_pages())
        if len(starts) > MOST_MEMBERS:
            raise InputError(f"it has {len(starts):,} members, and the limit is {MOST_MEMBERS:,}")
        if [start.first_page for start in starts] == [start.first_page for start in rules]:
            await early
    finally:
        await cancel_and_wait(early)
    no_hindi = any(page.source is TextSource.NO_LANGUAGE for page in evidence.pages)
    return await cutter.cut(starts, carved_by, " ".join(filter(None, [warning, NO_HINDI * no_hindi])) or None)
