"""The PDF work that can be sent to a child. Each imports its library there, and never in the parent."""

from collections.abc import Sequence
from pathlib import Path

from paperbook.domain.pages import Bookmark, Box, CheckedPdf, Page


def admit(upload: Path, working: Path, password: str | None) -> CheckedPdf:
    from paperbook.intake.pdf_format import admit

    return admit(upload, working, password)


def join(sources: Sequence[Path], joined: Path) -> None:
    from paperbook.intake.pdf_format import join

    join(sources, joined)


def recognise(file: Path, number: int) -> Page:
    from paperbook.extract.page_text import recognise

    return recognise(file, number)


def bookmarks(file: Path) -> list[Bookmark]:
    from paperbook.extract.page_text import bookmarks

    return bookmarks(file)


def cut(
    working: Path, ranges: Sequence[tuple[int, int]], folder: Path, recognised: Sequence[Page] = ()
) -> list[tuple[Path, str]]:
    from paperbook.pdf.cut import cut

    return cut(working, ranges, folder, recognised)


def picture(file: Path, number: int, width: int, turns: int) -> bytes:
    from paperbook.pdf.pictures import picture

    return picture(file, number, width, turns)


def locate(file: Path, page: Page, quotes: Sequence[str]) -> list[list[Box]]:
    from paperbook.pdf.pictures import locate

    return locate(file, page, quotes)


def check_ocr(hindi: bool) -> None:
    """Raises where a language's data cannot be loaded."""
    from PIL import Image

    from paperbook.extract import tesseract

    for language in ("eng", "hin")[: 1 + hindi]:
        tesseract.rows(Image.new("L", (200, 200), 255), 200, language=language)
