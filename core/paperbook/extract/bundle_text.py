"""Extracting every page of a PDF in child processes. A stored page is not extracted again, so a job can resume."""

import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from paperbook.db.connection import Pool
from paperbook.db.tables import pages
from paperbook.db.tables.bundles import BundleRow
from paperbook.domain.ocr import OcrEngine
from paperbook.domain.pages import Bookmark, Page, TextSource
from paperbook.errors import ChildError
from paperbook.extract import in_child
from paperbook.extract.engines import permitted
from paperbook.extract.in_child import Analyse
from paperbook.jobs.tasks import gather_or_cancel
from paperbook.pdf.children import Children
from paperbook.storage.store import Store

log = logging.getLogger(__name__)

T = TypeVar("T")

PAGES_AT_ONCE, BYTES_AT_ONCE = 256, 20_000_000
"""Text is extracted, stored and analysed in ranges of at most this size, so memory does not grow with a file."""
_MIN_BATCH_PAGES = 8
TEXT_DEADLINE = 120
OCR_DEADLINE = 240
MAX_FAILURES = 5
"""How many pages may crash or hang the PDF library before extraction of the whole file fails."""


@dataclass(frozen=True)
class Extractor:
    """Gets the text and the bookmarks of a bundle's working PDF."""

    pool: Pool
    store: Store
    children: Children
    ocr_children: Children
    ocr: OcrEngine

    def of(self, bundle: BundleRow, working: Path, analyse: Analyse[T] | None = None) -> "Extraction[T]":
        """Return an extraction that stores its pages as a bundle's."""

        async def save(found: list[Page]) -> None:
            async with self.pool.connection() as conn:
                await pages.insert(conn, bundle.firm_id, bundle.id, found)

        ocr = permitted(self.ocr, local_only=bundle.local_only)
        return Extraction(self.children, self.ocr_children, self.store, working, save, ocr, analyse)

    async def missing(self, bundle: BundleRow) -> list[int]:
        """Return the numbers of the pages that have no text yet, or that are worth another try."""
        async with self.pool.connection() as conn:
            stored = await pages.extracted(conn, bundle.id)
        needs_extraction = (None, TextSource.FAILED, TextSource.NO_LANGUAGE)
        return [number for number in range(1, bundle.pages + 1) if stored.get(number) in needs_extraction]

    async def analyses(self, bundle: BundleRow, analysed: dict[int, T], analyse: Analyse[T]) -> list[T]:
        """Return the analysis of every page, in order. Those that are not in `analysed` are made from stored pages."""
        for first in range(1, bundle.pages + 1, PAGES_AT_ONCE):  # Scans, and what an earlier attempt stored.
            last = min(first + PAGES_AT_ONCE - 1, bundle.pages)
            if any(number not in analysed for number in range(first, last + 1)):
                async with self.pool.connection() as conn:
                    found = await pages.between(conn, bundle.id, first, last)
                results = await self.children.call(analyse, found, deadline=TEXT_DEADLINE)
                analysed |= {page.number: result for page, result in zip(found, results, strict=True)}
        return [analysed[number] for number in range(1, bundle.pages + 1)]

    async def bookmarks(self, working: Path) -> list[Bookmark]:
        """Return the PDF's bookmarks, or none if they cannot be read: a bundle can be carved without them."""
        try:
            return await self.children.call(in_child.bookmarks, working, deadline=TEXT_DEADLINE)
        except ChildError:
            return []


def _batches(wanted: Sequence[int], file_size: int, children: int) -> Iterator[Sequence[int]]:
    """Split page numbers into batches for the child processes. `file_size` is in bytes.

    Long batches come first, since each batch reopens the file. Short ones come last, so that the children finish
    together.
    """
    max_pages = min(PAGES_AT_ONCE, BYTES_AT_ONCE * len(wanted) // file_size)
    while wanted:
        count = max(_MIN_BATCH_PAGES, min(max_pages, len(wanted) // (2 * children)))
        yield wanted[:count]
        wanted = wanted[count:]


class Extraction(Generic[T]):
    """One pass over a file: text layers first, then OCR. Pages are passed to `save` as they are extracted."""

    def __init__(
        self,
        children: Children,
        ocr_children: Children,
        store: Store,
        file: Path,
        save: Callable[[list[Page]], Awaitable[None]],
        ocr: OcrEngine,
        analyse: Analyse[T] | None = None,
    ) -> None:
        self._children, self._ocr_children = children, ocr_children
        self._store = store
        self._file = file
        self._save = save
        self._ocr = ocr
        self._analyse = analyse
        self._need_ocr: list[int] = []
        self.failures = 0
        """How many pages have crashed or hung the PDF library."""
        self.analysed: dict[int, T] = {}
        """The results of `analyse`, by page number. Pages that needed OCR are not analysed here."""

    async def run(self, wanted: Sequence[int]) -> None:
        """Extract the pages with these numbers."""
        await self.scans(await self.text_layers(wanted))

    async def text_layers(self, wanted: Sequence[int]) -> list[int]:
        """Extract those of these pages that need no OCR, and return the numbers of the others."""
        children = self._children.size
        batches = _batches(wanted, self._file.stat().st_size, children)
        # One more task than there are children, so that none is idle while a result is being saved.
        await gather_or_cancel(self._extract(batches) for _ in range(children + 1))
        return sorted(self._need_ocr)

    async def scans(self, numbers: Sequence[int], at_once: int | None = None) -> None:
        """Run OCR on these pages: by default, as many at once as there are child processes."""
        waiting = iter(numbers)
        await gather_or_cancel(self._recognise(waiting) for _ in range(at_once or self._ocr_children.size))

    async def _extract(self, batches: Iterator[Sequence[int]]) -> None:
        analysed: dict[int, T]
        for numbers in batches:
            try:
                found, analysed, need_ocr = await self._children.call(
                    in_child.extract, self._file, numbers, self._analyse, deadline=TEXT_DEADLINE
                )
            except ChildError as error:
                if len(numbers) > 1:  # Find the page at fault, and keep the others.
                    await self._extract([number] for number in numbers)
                    continue
                found, analysed, need_ocr = [await self._failed_page(numbers[0], error)], {}, []
            self._need_ocr += need_ocr
            self.analysed |= analysed
            await self._save(found)

    async def _recognise(self, numbers: Iterator[int]) -> None:
        for number in numbers:
            try:
                page = await self._ocr_children.call(
                    in_child.recognise, self._file, number, self._ocr, deadline=OCR_DEADLINE
                )
            except ChildError as error:
                page = await self._failed_page(number, error)
            await self._save([page])

    async def _failed_page(self, number: int, error: ChildError) -> Page:
        """Return an empty page marked as failed, or raise `error` once too many pages have failed."""
        await self._store.check_writable()  # Raises if the real cause is the store, such as a full disk.
        self.failures += 1
        if self.failures > MAX_FAILURES:
            raise error
        log.warning("page %s of %s cannot be read", number, self._file)
        return Page(number, TextSource.FAILED, "")
