"""Extracting every page of a PDF in child processes. A stored page is not extracted again, so a job can resume."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from paperbook.db.connection import Pool
from paperbook.db.tables import pages
from paperbook.db.tables.bundles import BundleRow
from paperbook.domain.pages import Bookmark, Page, TextSource
from paperbook.errors import ChildError
from paperbook.extract import in_child
from paperbook.extract.in_child import Analyse
from paperbook.jobs.tasks import gather_or_cancel
from paperbook.pdf.children import Children
from paperbook.storage.store import Store

log = logging.getLogger(__name__)

T = TypeVar("T")

PAGES_AT_ONCE, BYTES_AT_ONCE = 256, 20_000_000
"""Text is extracted, stored and analysed in ranges of at most this size, so memory does not grow with a file."""
_FEWEST = 8
TEXT_DEADLINE = 120
OCR_DEADLINE = 240
MOST_FAILURES = 5
"""Pages that may crash or hang the library before the whole file is given up."""


@dataclass(frozen=True)
class Extractor:
    """Gets the text and the bookmarks of a bundle's working PDF."""

    pool: Pool
    store: Store
    children: Children

    async def extract(self, bundle: BundleRow, working: Path, analyse: Analyse[T]) -> list[T]:
        """Store the text of each page that has none yet. Returns the analysis of every page, in order."""

        async def save(found: list[Page]) -> None:
            async with self.pool.connection() as conn:
                await pages.insert(conn, bundle.firm_id, bundle.id, found)

        async with self.pool.connection() as conn:
            stored = await pages.extracted(conn, bundle.id)
        again = (None, TextSource.FAILED, TextSource.NO_LANGUAGE)
        extraction = Extraction(self.children, self.store, working, save, analyse)
        await extraction.run([number for number in range(1, bundle.pages + 1) if stored.get(number) in again])
        analysed = extraction.analysed
        for first in range(1, bundle.pages + 1, PAGES_AT_ONCE):  # Scans, and what an earlier attempt stored.
            last = min(first + PAGES_AT_ONCE - 1, bundle.pages)
            if any(number not in analysed for number in range(first, last + 1)):
                async with self.pool.connection() as conn:
                    found = await pages.between(conn, bundle.id, first, last)
                results = await asyncio.to_thread(analyse, found)
                analysed |= {page.number: result for page, result in zip(found, results, strict=True)}
        return [analysed[number] for number in range(1, bundle.pages + 1)]

    async def bookmarks(self, working: Path) -> list[Bookmark]:
        """Empty if they cannot be read: a bundle can be carved without them."""
        try:
            return await self.children.call(in_child.bookmarks, working, deadline=TEXT_DEADLINE)
        except ChildError:
            return []


def _ranges(wanted: Sequence[int], size: int, children: int) -> Iterator[Sequence[int]]:
    """Long ranges first, since each opens the file anew, and short ones last, so that the children end together."""
    most = min(PAGES_AT_ONCE, BYTES_AT_ONCE * len(wanted) // size)
    while wanted:
        count = max(_FEWEST, min(most, len(wanted) // (2 * children)))
        yield wanted[:count]
        wanted = wanted[count:]


class Extraction(Generic[T]):
    """One pass over a file: text layers first, then OCR. Pages are handed to `save` as they come."""

    def __init__(
        self,
        children: Children,
        store: Store,
        file: Path,
        save: Callable[[list[Page]], Awaitable[None]],
        analyse: Analyse[T] | None = None,
    ) -> None:
        self._children = children
        self._store = store
        self._file = file
        self._save = save
        self._analyse = analyse
        self._need_ocr: list[int] = []
        self._failures = 0
        self.analysed: dict[int, T] = {}
        """By page number. Pages that needed OCR are not analysed here."""

    async def run(self, wanted: Sequence[int]) -> None:
        """Extract the pages with these numbers."""
        children = self._children.size
        ranges = _ranges(wanted, self._file.stat().st_size, children)
        # One more than there are children, so that none is idle while a result is being saved.
        await gather_or_cancel(self._extract(ranges) for _ in range(children + 1))
        scans = iter(sorted(self._need_ocr))
        await gather_or_cancel(self._recognise(scans) for _ in range(children + 1))

    async def _extract(self, ranges: Iterator[Sequence[int]]) -> None:
        analysed: dict[int, T]
        for numbers in ranges:
            try:
                found, analysed, need_ocr = await self._children.call(
                    in_child.extract, self._file, numbers, self._analyse, deadline=TEXT_DEADLINE
                )
            except ChildError as error:
                if len(numbers) > 1:  # Find the page at fault, and keep the others.
                    await self._extract([number] for number in numbers)
                    continue
                found, analysed, need_ocr = [await self._failed(numbers[0], error)], {}, []
            self._need_ocr += need_ocr
            self.analysed |= analysed
            await self._save(found)

    async def _recognise(self, numbers: Iterator[int]) -> None:
        for number in numbers:
            try:
                page = await self._children.call(in_child.recognise, self._file, number, deadline=OCR_DEADLINE)
            except ChildError as error:
                page = await self._failed(number, error)
            await self._save([page])

    async def _failed(self, number: int, error: ChildError) -> Page:
        await self._store.check_writable()  # If the store is at fault, the page is not.
        self._failures += 1
        if self._failures > MOST_FAILURES:
            raise error
        log.warning("page %s of %s cannot be read", number, self._file)
        return Page(number, TextSource.FAILED, "")
