"""From a list of starts to stored member PDFs."""

import asyncio
from collections.abc import Sequence
from itertools import chain, groupby

from paperbook.model.pages import Page
from paperbook.model.steps import Carve, CutMember, Start
from paperbook.pdf import calls
from paperbook.services import Services
from paperbook.storage.store import Area, Stored, name_for
from paperbook.tables import pages
from paperbook.tables.bundles import BundleRow
from paperbook.together import all_or_none

CUT_DEADLINE = 900
SHARE = 500


async def cut(
    services: Services, bundle: BundleRow, starts: Sequence[Start], carved_by: str, warning: str | None = None
) -> Carve:
    lasts = [start.first_page - 1 for start in starts[1:]] + [bundle.pages]
    ranges = [(start.first_page, last) for start, last in zip(starts, lasts, strict=True)]
    async with services.pool.connection() as conn:
        recognised = await pages.between(conn, bundle.id, 1, bundle.pages, only_ocr=True)
    if len(ranges) == 1 and not recognised:  # Nothing to cut or to add, and a copy would break a signature.
        files = [Stored(bundle.working_key, bundle.working_sha256)]
    else:
        # In shares of a few hundred pages, so that another bundle's turn at a child comes soon.
        count = max(services.pdf.size, bundle.pages // SHARE)
        shares = [list(share) for _, share in groupby(ranges, lambda pages: (pages[0] - 1) * count // bundle.pages)]
        at_once = asyncio.Semaphore(services.pdf.size)

        async def cut_share(share: list[tuple[int, int]]) -> list[Stored]:
            async with at_once:
                return await _cut(services, bundle, share, recognised)

        files = list(chain(*await all_or_none(map(cut_share, shares))))
    return Carve(
        members=[
            CutMember(**start.model_dump(), last_page=last, file_key=file.key, sha256=file.sha256)
            for start, last, file in zip(starts, lasts, files, strict=True)
        ],
        carved_by=carved_by,
        warning=warning,
    )


async def _cut(
    services: Services, bundle: BundleRow, ranges: list[tuple[int, int]], recognised: list[Page]
) -> list[Stored]:
    within = [page for page in recognised if ranges[0][0] <= page.number <= ranges[-1][1]]
    stored = []
    with services.store.scratch() as folder:
        async with services.store.local(bundle.working_key) as working:
            files = await services.pdf.call(calls.cut, working, ranges, folder, within, deadline=CUT_DEADLINE)
        for file, sha256 in files:
            stored.append(name_for(Area.MEMBERS, bundle.id, sha256))
            await services.store.put(stored[-1].key, file)
    return stored
