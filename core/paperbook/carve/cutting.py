"""Cutting a bundle at the chosen starts, and storing each member's PDF."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from paperbook.db.connection import Pool
from paperbook.db.tables import pages
from paperbook.db.tables.bundles import BundleRow
from paperbook.domain.pages import Page
from paperbook.domain.steps import Carve, CutMember, Start
from paperbook.jobs.tasks import gather_or_cancel
from paperbook.pdf import in_child
from paperbook.pdf.children import Children
from paperbook.storage.store import Area, Store, Stored, key_for

CUT_DEADLINE = 900
PAGES_PER_BATCH = 750
"""Roughly the most pages cut in one call to a child process, so that other bundles do not wait long."""

PageRange = tuple[int, int]
"""A member's first and last page."""
CutFiles = dict[PageRange, Stored]
"""The stored PDF of each page range that has been cut."""


@dataclass(frozen=True)
class Cutter:
    """Cuts a bundle's working PDF into one stored PDF for each member."""

    pool: Pool
    store: Store
    children: Children

    async def cut(
        self,
        bundle: BundleRow,
        starts: Sequence[Start],
        carved_by: str,
        warning: str | None = None,
        files: CutFiles | None = None,
    ) -> Carve:
        """Store the members' PDFs, and return the carve that names them. Ranges in `files` are not cut again."""
        files = dict(files or {})
        ranges = await self.prepare(bundle, starts, files)
        members = [
            CutMember(**dict(start), last_page=span[1], file_key=files[span].key, sha256=files[span].sha256)
            for start, span in zip(starts, ranges, strict=True)
        ]
        return Carve(members=members, carved_by=carved_by, warning=warning)

    async def prepare(self, bundle: BundleRow, starts: Sequence[Start], files: CutFiles) -> list[PageRange]:
        """Cut and store each member that is not in `files`, and return all the members' page ranges.

        Each PDF is added to `files` as soon as it is stored, so a cancelled call keeps what it has finished.
        """
        children = self.children.size
        firsts = [start.first_page for start in starts]
        ranges = [(first, after - 1) for first, after in pairwise([*firsts, bundle.pages + 1])]
        if not (missing := [span for span in ranges if span not in files]):
            return ranges
        async with self.pool.connection() as conn:
            ocr_pages = await pages.between(conn, bundle.id, 1, bundle.pages, only_ocr=True)
        if len(ranges) == 1 and not ocr_pages:  # Reuse the file: rewriting it would break a digital signature.
            files[ranges[0]] = Stored(bundle.working_key, bundle.working_sha256)
            return ranges
        batch_count = children * math.ceil(bundle.pages / (children * PAGES_PER_BATCH))
        batches = (
            list(batch) for _, batch in groupby(missing, lambda span: (span[0] - 1) * batch_count // bundle.pages)
        )
        await gather_or_cancel(self._cut_batches(bundle, batches, ocr_pages, files) for _ in range(children))
        return ranges

    async def _cut_batches(
        self, bundle: BundleRow, batches: Iterator[list[PageRange]], ocr_pages: list[Page], files: CutFiles
    ) -> None:
        for batch in batches:
            within = [page for page in ocr_pages if batch[0][0] <= page.number <= batch[-1][1]]
            with self.store.scratch() as folder:
                async with self.store.local(bundle.working_key) as working:
                    cut = await self.children.call(in_child.cut, working, batch, folder, within, deadline=CUT_DEADLINE)
                for span, (file, sha256) in zip(batch, cut, strict=True):
                    stored = key_for(Area.MEMBERS, bundle.id, sha256)
                    await self.store.put(stored.key, file)
                    files[span] = stored
