"""From a list of starts to stored member PDFs."""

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
from paperbook.storage.store import Area, Store, Stored, name_for

CUT_DEADLINE = 900
SHARE = 750
"""Pages in one call to a child, so that another bundle's turn comes soon."""

Pages = tuple[int, int]
CutFiles = dict[Pages, Stored]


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
        """Store the members' PDFs, and return the carve that names them. Those in `files` are not cut again."""
        files = dict(files or {})
        ranges = await self.prepare(bundle, starts, files)
        members = [
            CutMember(**dict(start), last_page=each[1], file_key=files[each].key, sha256=files[each].sha256)
            for start, each in zip(starts, ranges, strict=True)
        ]
        return Carve(members=members, carved_by=carved_by, warning=warning)

    async def prepare(self, bundle: BundleRow, starts: Sequence[Start], files: CutFiles) -> list[Pages]:
        """Add to `files` each member's PDF that it lacks, as soon as that is stored. Returns the members' pages."""
        children = self.children.size
        firsts = [start.first_page for start in starts]
        ranges = [(first, after - 1) for first, after in pairwise([*firsts, bundle.pages + 1])]
        if not (wanted := [each for each in ranges if each not in files]):
            return ranges
        async with self.pool.connection() as conn:
            recognised = await pages.between(conn, bundle.id, 1, bundle.pages, only_ocr=True)
        if len(ranges) == 1 and not recognised:  # Nothing to cut or to add, and a copy would break a signature.
            files[ranges[0]] = Stored(bundle.working_key, bundle.working_sha256)
            return ranges
        count = children * math.ceil(bundle.pages / (children * SHARE))
        shares = (list(share) for _, share in groupby(wanted, lambda each: (each[0] - 1) * count // bundle.pages))
        await gather_or_cancel(self._cut_shares(bundle, shares, recognised, files) for _ in range(children))
        return ranges

    async def _cut_shares(
        self, bundle: BundleRow, shares: Iterator[list[Pages]], recognised: list[Page], files: CutFiles
    ) -> None:
        for share in shares:
            within = [page for page in recognised if share[0][0] <= page.number <= share[-1][1]]
            with self.store.scratch() as folder:
                async with self.store.local(bundle.working_key) as working:
                    cut = await self.children.call(in_child.cut, working, share, folder, within, deadline=CUT_DEADLINE)
                for each, (file, sha256) in zip(share, cut, strict=True):
                    stored = name_for(Area.MEMBERS, bundle.id, sha256)
                    await self.store.put(stored.key, file)
                    files[each] = stored
