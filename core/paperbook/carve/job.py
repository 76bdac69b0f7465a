"""The carve job: extract, carve, cut, and deliver the drop."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from uuid import UUID

from paperbook.carve.ask_model import RULES, CarveDecision, ModelCarver
from paperbook.carve.by_file import starts_by_file
from paperbook.carve.carry_over import CarryOver, Earlier
from paperbook.carve.cutting import CutFiles, Cutter
from paperbook.carve.evidence import Evidence, features_of
from paperbook.carve.scan_jobs import EXTRACTED, MAX_IN_THE_CARVE, ScanJobs
from paperbook.db.connection import Connection, Pool
from paperbook.db.tables import bundles, drops, page_ranges, pages
from paperbook.db.tables.bundles import BundleRow
from paperbook.domain.drops import Drop
from paperbook.domain.limits import MAX_MEMBERS
from paperbook.domain.pages import TextSource
from paperbook.domain.scripts import missing_ocr_data
from paperbook.domain.steps import CARVED_BY_PERSON, Carve, Start, Step
from paperbook.errors import ChildError, InputError, PaperbookError
from paperbook.extract.bundle_text import Extractor
from paperbook.jobs.kinds import FIRST_PASS, Ids
from paperbook.jobs.tasks import cancel_and_wait, gather_pair
from paperbook.layout import fitted
from paperbook.settle.deliver import Delivery, refuse_undelivered
from paperbook.storage.store import Store
from paperbook.telemetry.metrics import STEP_SECONDS, STEP_SPAN, Metrics
from paperbook.telemetry.tracing import Tracing


@dataclass(frozen=True)
class CarveJob:
    """Extracts, carves and cuts a stored bundle, and delivers the result as a drop."""

    pool: Pool
    store: Store
    extractor: Extractor
    scan_jobs: ScanJobs
    model: ModelCarver
    cutter: Cutter
    carry_over: CarryOver
    delivery: Delivery
    tracing: Tracing
    metrics: Metrics
    models_file: Path | None

    async def work(self, ids: Ids) -> None:
        """Run the job. It does nothing if the bundle is gone, the run was superseded, or its drop exists already."""
        bundle_id, run_id = UUID(ids["bundle_id"]), UUID(ids["run_id"])
        async with self.pool.connection() as conn:
            bundle = await bundles.get(conn, bundle_id)
            if bundle is None or bundle.carve_run_id != run_id or await drops.has_any(conn, run_id):
                return
            if EXTRACTED not in ids and await page_ranges.exist(conn, run_id):
                return  # The last range queues another carve job.
        began = time.monotonic()
        try:
            with self.tracing.span(STEP_SPAN, bundle_id, step=Step.CARVE, run_id=run_id):
                if (evidence := await self._evidence(bundle, run_id, extracted=EXTRACTED in ids)) is None:
                    return
                result = (await self._carve(bundle, run_id, evidence)).model_dump(mode="json")
            drop = Drop(run_id=run_id, step=Step.CARVE, ordinal=None, result=result)
        except ChildError:  # A library may report a full disk as any error, so check for that first.
            await self.store.check_writable()
            raise
        except InputError as error:
            drop = Drop(run_id=run_id, step=Step.CARVE, ordinal=None, refusal=str(error))
        await self.delivery.deliver_drop(drop)
        self.metrics.observe(STEP_SECONDS, time.monotonic() - began, step=Step.CARVE)

    async def _evidence(self, bundle: BundleRow, run_id: UUID, *, extracted: bool) -> Evidence | None:
        """Extract the pages and analyse them. Returns None if its scans have been left to jobs of their own."""
        analyse = partial(features_of, excerpts=self.model.will_ask(bundle), firsts=list(bundle.parts) or [1])
        async with self.store.local(bundle.working_key) as working:
            extraction = self.extractor.of(bundle, working, analyse)
            wanted = [] if extracted else await self.extractor.missing(bundle)
            scans, bookmarks = await gather_pair(extraction.text_layers(wanted), self.extractor.bookmarks(working))
            if len(scans) > MAX_IN_THE_CARVE:
                await self.scan_jobs.queue(bundle, run_id, scans)
                return None
            await extraction.scans(scans)
        return Evidence(await self.extractor.analyses(bundle, extraction.analysed, analyse), bookmarks, bundle.parts)

    async def _carve(self, bundle: BundleRow, run_id: UUID, evidence: Evidence) -> Carve:
        by_rules = await asyncio.to_thread(starts_by_file, evidence, fitted.load(self.models_file).cut)
        files: CutFiles = {}

        async def cut_early() -> None:
            """Cut at the rules' starts while the model is being asked, since it usually agrees with them."""
            if self.model.will_ask(bundle) and len(by_rules) <= MAX_MEMBERS:
                with suppress(PaperbookError):  # The final cut will hit the same error, and report it.
                    await self.cutter.prepare(bundle, by_rules, files)

        async def store_margins() -> None:
            async with self.pool.connection() as conn:
                await pages.set_printed(conn, bundle.firm_id, bundle.id, evidence.printed)
                await pages.set_running(conn, bundle.firm_id, bundle.id, evidence.running)

        early, earlier = asyncio.create_task(cut_early()), None
        try:
            if bundle.replaces:
                await store_margins()  # Pages are matched without their running headers.
                earlier = await self.carry_over.earlier(bundle)
                starts, carved_by, warning = await self._decide_again(bundle, run_id, evidence, by_rules, earlier)
            else:
                deciding = self.model.decide(bundle, run_id, evidence, by_rules)
                (starts, carved_by, warning), _ = await gather_pair(deciding, store_margins())
            if len(starts) > MAX_MEMBERS:
                raise InputError(f"it has {len(starts):,} documents, and the limit is {MAX_MEMBERS:,}")
            if [start.first_page for start in starts] == [start.first_page for start in by_rules]:
                await early
        finally:
            await cancel_and_wait(early)
        if scripts := {page.script for page in evidence.pages if page.source is TextSource.NO_LANGUAGE}:
            warning = f"{warning or ''} Some pages are in {missing_ocr_data(scripts)}".lstrip()
        carve = await self.cutter.cut(bundle, starts, carved_by, warning, files)
        return (
            carve.model_copy(update={"carried": await self.carry_over.plan(bundle, earlier, starts)})
            if earlier
            else carve
        )

    async def _decide_again(
        self, bundle: BundleRow, run_id: UUID, evidence: Evidence, by_rules: list[Start], earlier: Earlier | None
    ) -> CarveDecision:
        """Carve a new version of a bundle. No model is asked unless the earlier split leaves some page undecided."""
        own, worked_on = await self.carry_over.own_starts(bundle)
        if own:
            fresh = CarveDecision(own, bundle.carved_by or RULES)
        elif earlier and len(earlier.split.row_on) == bundle.pages:
            fresh = CarveDecision(by_rules, RULES)
        else:
            fresh = await self.model.decide(bundle, run_id, evidence, by_rules)
        if worked_on or not (earlier and earlier.split.rows):
            return fresh
        starts = await asyncio.to_thread(earlier.split.applied_to, fresh.starts, bundle.pages)
        return fresh._replace(starts=starts, carved_by=CARVED_BY_PERSON if earlier.split.by_person else fresh.carved_by)


async def on_failure(conn: Connection, ids: Ids, reason: str) -> None:
    """Refuse the carve, so that the bundle ends as failed and does not stay queued."""
    if ids.get("pass") == FIRST_PASS:  # Only the provisional index is lost.
        return
    refusal = f"it could not be split, because {reason}"
    await refuse_undelivered(conn, UUID(ids["bundle_id"]), UUID(ids["run_id"]), None, [Step.CARVE], refusal)
