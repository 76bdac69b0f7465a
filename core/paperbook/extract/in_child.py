"""Extraction's calls to a child process. Each imports PDFium or Tesseract there, so the parent never loads them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from paperbook.domain.pages import Bookmark, Page

T = TypeVar("T")

Analyse = Callable[[Sequence[Page]], list[T]]
"""Gives one result for each page. It is sent to a child, so it must be possible to pickle it."""


def extract(
    file: Path, numbers: Sequence[int], analyse: Analyse[T] | None
) -> tuple[list[Page], dict[int, T], list[int]]:
    """Returns the pages with a usable text layer, their analyses by page number, and the numbers that need OCR.

    The analysis is done here because the pages' lines are already in memory.
    """
    from paperbook.extract.page_text import extract

    found, need_ocr = extract(file, numbers)
    analysed: dict[int, T] = {}
    if analyse:
        with suppress(Exception):  # A fault must not cost a page its text. The parent tries again, and reports it.
            analysed = {page.number: result for page, result in zip(found, analyse(found), strict=True)}
    return found, analysed, need_ocr


def recognise(file: Path, number: int) -> Page:
    from paperbook.extract.page_text import recognise

    return recognise(file, number)


def bookmarks(file: Path) -> list[Bookmark]:
    from paperbook.extract.page_text import bookmarks

    return bookmarks(file)


def check_ocr(hindi: bool) -> None:
    """Raises if a language's OCR data cannot be loaded."""
    from PIL import Image

    from paperbook.extract import tesseract

    for language in ("eng", "hin") if hindi else ("eng",):
        tesseract.rows(Image.new("L", (200, 200), 255), 200, language=language)
