"""The extraction functions that are run in a child process.

Each imports PDFium or Tesseract when it is called, so the parent process never loads them.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from paperbook.domain.ocr import OcrEngine
from paperbook.domain.pages import Bookmark, Page

T = TypeVar("T")

Analyse = Callable[[Sequence[Page]], list[T]]
"""A function that returns one result for each page. It is sent to a child process, so it must be picklable."""


def extract(
    file: Path, numbers: Sequence[int], analyse: Analyse[T] | None
) -> tuple[list[Page], dict[int, T], list[int]]:
    """Return the pages with a usable text layer, their analyses by page number, and the numbers that need OCR.

    The analysis is done here because the pages' lines are already in memory.
    """
    from paperbook.extract.page_text import extract

    found, need_ocr = extract(file, numbers)
    analysed: dict[int, T] = {}
    if analyse:
        with suppress(Exception):  # Keep the text if analysis fails. The parent repeats it, and reports the error.
            analysed = {page.number: result for page, result in zip(found, analyse(found), strict=True)}
    return found, analysed, need_ocr


def recognise(file: Path, number: int, engine: OcrEngine) -> Page:
    """Return one page's text, using OCR."""
    from paperbook.extract.page_text import recognise

    return recognise(file, number, engine)


def glance(file: Path, numbers: Sequence[int]) -> list[Page]:
    """Return what a quick first pass reads of some scanned pages."""
    from paperbook.extract.first_pass import glance

    return glance(file, numbers)


def page_count(file: Path) -> int:
    import pypdfium2

    with pypdfium2.PdfDocument(file) as document:
        return len(document)


def bookmarks(file: Path) -> list[Bookmark]:
    from paperbook.extract.page_text import bookmarks

    return bookmarks(file)


def check_ocr() -> None:
    """Raise if the OCR data for English, or for an installed script, cannot be loaded."""
    from PIL import Image

    from paperbook.extract import languages, tesseract

    for script in (None, *languages.installed()):
        tesseract.rows(Image.new("L", (200, 200), 255), 200, script=script)
