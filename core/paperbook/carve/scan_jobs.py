"""A long scan's pages as jobs that any worker can take: a quick first pass over them all, and then their full text."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from paperbook.carve.preview import preview_of
from paperbook.db.connection import Connection, Pool
from paperbook.db.tables import bundles, drops, page_ranges, pages
from paperbook.db.tables.bundles import BundleRow
from paperbook.db.tables.page_ranges import Range
from paperbook.domain.pages import Page, TextSource
from paperbook.errors import ChildError
from paperbook.extract import in_child
from paperbook.extract.bundle_text import OCR_DEADLINE, Extraction, Extractor
from paperbook.jobs.kinds import CARVE, FIRST_PASS, SCAN, Ids
from paperbook.jobs.queue import enqueue, priority, share_among_matters
from paperbook.storage.store import Store

log = logging.getLogger(__name__)

MAX_IN_THE_CARVE = 4
"""A carve reads this many scanned pages itself, since jobs and a provisional index would not be worth their cost."""
PAGES_PER_RANGE, PAGES_PER_FIRST_PASS = 3, 16
EXTRACTED = "extracted"
"""The argument of the carve job that follows the last range."""


@dataclass(frozen=True)
class ScanJobs:
    """Queues and works ranges of scanned pages."""

    pool: Pool
    store: Store
    extractor: Extractor
    models_file: Path | None

    async def queue(self, bundle: BundleRow, run_id: UUID, numbers: Sequence[int]) -> None:
        """Claim these pages in ranges, and queue a job for each, unless an earlier attempt has."""
        passes = [(False, PAGES_PER_RANGE), *([(True, PAGES_PER_FIRST_PASS)] if bundle.generation is None else [])]
        ranges = [
            (Range(run_id, first_pass, numbers[at]), numbers[at : at + size])
            for first_pass, size in passes
            for at in range(0, len(numbers), size)
        ]
        ids = {"bundle_id": str(bundle.id), "run_id": str(run_id)}
        async with self.pool.connection() as conn, conn.transaction():
            await bundles.lock(conn, bundle.id)
            if (now := await _if_current(conn, bundle.id, run_id)) and not await page_ranges.exist(conn, run_id):
                await page_ranges.claim(conn, bundle.id, ranges)
                jobs = [
                    ids | {"pass": FIRST_PASS if one.first_pass else "full", "page": str(one.first_page)}
                    for one, _ in ranges
                ]
                await enqueue(conn, SCAN, jobs, [priority(0, urgent=now.urgent)] * len(jobs))
                await share_among_matters(conn, SCAN)

    async def work(self, ids: Ids) -> None:
        """Read one range. It does nothing if the range is done, or its carve has ended or been superseded."""
        one = Range(UUID(ids["run_id"]), ids["pass"] == FIRST_PASS, int(ids["page"]))
        async with self.pool.connection() as conn:
            bundle = await _if_current(conn, UUID(ids["bundle_id"]), one.run_id)
            begun = bundle and await page_ranges.begin(conn, one)
        if bundle and begun:
            async with self.store.local(bundle.working_key) as working:
                if one.first_pass:
                    await self._first_pass(bundle, one, working, begun[0])
                else:
                    await self._full_text(bundle, one, working, *begun)

    async def _full_text(self, bundle: BundleRow, one: Range, working: Path, numbers: list[int], crashes: int) -> None:
        extraction: Extraction[None] = self.extractor.of(bundle, working)
        extraction.failures = crashes
        await extraction.scans(numbers, at_once=1)
        async with self.pool.connection() as conn, conn.transaction():
            await bundles.lock(conn, bundle.id)
            if await page_ranges.finish(conn, one, extraction.failures - crashes):
                job = {"bundle_id": str(bundle.id), "run_id": str(one.run_id), EXTRACTED: "true"}
                await enqueue(conn, CARVE, [job], [priority(bundle.pages, urgent=bundle.urgent)])

    async def _first_pass(self, bundle: BundleRow, one: Range, working: Path, numbers: list[int]) -> None:
        """Glance at some pages and, if they are the last, make the provisional index.

        A crash is retried once. After a second, there is no provisional index, and the bundle goes on.
        """
        found = await self._glance(working, numbers) or await self._glance(working, numbers)
        async with self.pool.connection() as conn:
            if found or not numbers:  # An index with pages left out would give their documents to the one before.
                await page_ranges.save_found(conn, one, found)
            glanced = await page_ranges.all_found(conn, one.run_id)
            extracted = await pages.between(conn, bundle.id, 1, bundle.pages) if glanced is not None else []
        rows = None
        if glanced is not None:
            known = {page.number: page for page in (*glanced, *extracted)}
            every = [known.get(number) or Page(number, TextSource.FAILED, "") for number in range(1, bundle.pages + 1)]
            given = (every, {page.number for page in extracted}, await self.extractor.bookmarks(working), bundle.parts)
            with suppress(ChildError):
                rows = await self.extractor.children.call(preview_of, *given, self.models_file, deadline=OCR_DEADLINE)
        async with self.pool.connection() as conn, conn.transaction():
            await bundles.lock(conn, bundle.id)
            await page_ranges.finish(conn, one)
            if rows:
                await page_ranges.set_preview(conn, one.run_id, rows)
                await bundles.announce(conn, bundle.id)

    async def _glance(self, working: Path, numbers: list[int]) -> list[Page]:
        try:
            return await self.extractor.ocr_children.call(in_child.glance, working, numbers, deadline=OCR_DEADLINE)
        except ChildError as error:
            log.warning("the first pass over pages %s of %s failed: %s", numbers, working, error)
            return []


async def _if_current(conn: Connection, bundle_id: UUID, run_id: UUID) -> BundleRow | None:
    bundle = await bundles.get(conn, bundle_id)
    return bundle if bundle and bundle.carve_run_id == run_id and not await drops.has_any(conn, run_id) else None
