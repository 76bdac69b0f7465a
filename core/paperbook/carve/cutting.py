"""From a list of starts to stored member PDFs."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from paperbook.db.tables import pages
from paperbook.db.tables.bundles import BundleRow
from paperbook.domain.pages import Page
from paperbook.domain.steps import Carve, CutMember, Start
from paperbook.jobs.tasks import gather_or_cancel
from paperbook.pdf import calls
from paperbook.services import Services
from paperbook.storage.store import Area, Stored, name_for

CUT_DEADLINE = 900
SHARE = 750
"""Pages in one call to a child, so that another bundle's turn comes soon."""

Pages = tuple[int, int]


class Cutter:
    """It cuts no range of pages twice."""

    def __init__(self, services: Services, bundle: BundleRow) -> None:
        self._services = services
        self._bundle = bundle
        self._files: dict[Pages, Stored] = {}

    async def cut(self, starts: Sequence[Start], carved_by: str, warning: str | None = None) -> Carve:
        members = [
            CutMember(**dict(start), last_page=each[1], file_key=self._files[each].key, sha256=self._files[each].sha256)
            for start, each in zip(starts, await self.prepare(starts), strict=True)
        ]
        return Carve(members=members, carved_by=carved_by, warning=warning)

    async def prepare(self, starts: Sequence[Start]) -> list[Pages]:
        bundle, children = self._bundle, self._services.pdf.size
        firsts = [start.first_page for start in starts]
        ranges = [(first, after - 1) for first, after in pairwise([*firsts, bundle.pages + 1])]
        if not (wanted := [each for each in ranges if each not in self._files]):
            return ranges
        async with self._services.pool.connection() as conn:
            recognised = await pages.between(conn, bundle.id, 1, bundle.pages, only_ocr=True)
        if len(ranges) == 1 and not recognised:  # Nothing to cut or to add, and a copy would break a signature.
            self._files[ranges[0]] = Stored(bundle.working_key, bundle.working_sha256)
            return ranges
        count = children * math.ceil(bundle.pages / (children * SHARE))
        shares = (list(share) for _, share in groupby(wanted, lambda each: (each[0] - 1) * count // bundle.pages))
        await gather_or_cancel(self._cut_shares(shares, recognised) for _ in range(children))
        return ranges

    async def _cut_shares(self, shares: Iterator[list[Pages]], recognised: list[Page]) -> None:
        services, store = self._services, self._services.store
        for share in shares:
            within = [page for page in recognised if share[0][0] <= page.number <= share[-1][1]]
            with store.scratch() as folder:
                async with store.local(self._bundle.working_key) as working:
                    files = await services.pdf.call(calls.cut, working, share, folder, within, deadline=CUT_DEADLINE)
                for each, (file, sha256) in zip(share, files, strict=True):
                    stored = name_for(Area.MEMBERS, self._bundle.id, sha256)
                    await store.put(stored.key, file)
                    self._files[each] = stored
