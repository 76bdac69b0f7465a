"""Getting every page's text into the database. What is stored is never extracted twice, so a job can resume."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from pathlib import Path

from paperbook.carve.evidence import PageFeatures, features_of
from paperbook.db.tables import pages
from paperbook.db.tables.bundles import BundleRow
from paperbook.domain.pages import Page, TextSource
from paperbook.errors import ChildError
from paperbook.extract import in_child
from paperbook.jobs.tasks import gather_or_cancel
from paperbook.pdf import calls
from paperbook.services import Services

log = logging.getLogger(__name__)

PAGES_AT_ONCE, BYTES_AT_ONCE = 256, 20_000_000
"""Text is extracted, stored and looked at in ranges of at most this size, so memory does not grow with a file."""
_FEWEST = 8
TEXT_DEADLINE = 120
OCR_DEADLINE = 240
MOST_FAILURES = 5
"""Pages that may crash or hang the library before the whole file is given up."""


Store = Callable[[list[Page]], Awaitable[None]]


async def extract_bundle(
    services: Services, bundle: BundleRow, working: Path, *, strips: bool = False
) -> list[PageFeatures]:
    """Gives every page's signs, in order."""

    async def store(found: list[Page]) -> None:
        async with services.pool.connection() as conn:
            await pages.insert(conn, bundle.firm_id, bundle.id, found)

    async with services.pool.connection() as conn:
        stored = await pages.extracted(conn, bundle.id)
    again = (None, TextSource.FAILED, TextSource.NO_LANGUAGE)
    extraction = Extraction(services, working, store, strips)
    await extraction.run([number for number in range(1, bundle.pages + 1) if stored.get(number) in again])
    signs = extraction.signs
    for first in range(1, bundle.pages + 1, PAGES_AT_ONCE):  # Scans, and what an earlier attempt stored.
        last = min(first + PAGES_AT_ONCE - 1, bundle.pages)
        if any(number not in signs for number in range(first, last + 1)):
            async with services.pool.connection() as conn:
                found = await pages.between(conn, bundle.id, first, last)
            signs |= {page.number: page for page in await asyncio.to_thread(features_of, found, strips)}
    return [signs[number] for number in range(1, bundle.pages + 1)]


def _ranges(wanted: Sequence[int], size: int, children: int) -> Iterator[Sequence[int]]:
    """Long ones first, since each opens the file anew, and short ones last, so that the children end together."""
    most = min(PAGES_AT_ONCE, BYTES_AT_ONCE * len(wanted) // size)
    while wanted:
        count = max(_FEWEST, min(most, len(wanted) // (2 * children)))
        yield wanted[:count]
        wanted = wanted[count:]


class Extraction:
    def __init__(self, services: Services, working: Path, store: Store, strips: bool = False) -> None:
        self._services = services
        self._working = working
        self._store = store
        self._strips = strips
        self._for_ocr: list[int] = []
        self._failures = 0
        self.signs: dict[int, PageFeatures] = {}

    async def run(self, wanted: Sequence[int]) -> None:
        children = self._services.pdf.size
        ranges = _ranges(wanted, self._working.stat().st_size, children)
        # One more than there are children, so that none is idle while a result is being stored.
        await gather_or_cancel(self._extract(ranges) for _ in range(children + 1))
        scans = iter(sorted(self._for_ocr))
        await gather_or_cancel(self._recognise(scans) for _ in range(children + 1))

    async def _extract(self, ranges: Iterator[Sequence[int]]) -> None:
        for numbers in ranges:
            try:
                found, signs, left = await self._services.pdf.call(
                    in_child.extract, self._working, numbers, self._strips, deadline=TEXT_DEADLINE
                )
            except ChildError as error:
                if len(numbers) > 1:  # Find the page at fault, and keep the others.
                    await self._extract([number] for number in numbers)
                    continue
                found, signs, left = [await self._failed(numbers[0], error)], [], []
            self._for_ocr += left
            self.signs |= {page.number: page for page in signs}
            await self._store(found)

    async def _recognise(self, numbers: Iterator[int]) -> None:
        for number in numbers:
            try:
                page = await self._services.pdf.call(calls.recognise, self._working, number, deadline=OCR_DEADLINE)
            except ChildError as error:
                page = await self._failed(number, error)
            await self._store([page])

    async def _failed(self, number: int, error: ChildError) -> Page:
        await self._services.store.check_writable()  # If the store is at fault, the page is not.
        self._failures += 1
        if self._failures > MOST_FAILURES:
            raise error
        log.warning("page %s of %s cannot be read", number, self._working)
        return Page(number, TextSource.FAILED, "")
