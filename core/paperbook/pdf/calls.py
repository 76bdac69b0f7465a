"""The PDF work that can be sent to a child. Each imports its library there, and never in the parent."""

from collections.abc import Sequence
from pathlib import Path

from paperbook.model.pages import Bookmark, Page

PRELOAD = ("paperbook.pdf.admit", "paperbook.pdf.extract", "paperbook.pdf.cut")


def admit(upload: Path, working: Path, password: str | None) -> tuple[int, bool]:
    from paperbook.pdf.admit import admit

    return admit(upload, working, password)


def extract(file: Path, numbers: range) -> list[Page]:
    from paperbook.pdf.extract import extract

    return extract(file, numbers)


def bookmarks(file: Path) -> list[Bookmark]:
    from paperbook.pdf.extract import bookmarks

    return bookmarks(file)


def cut(working: Path, ranges: Sequence[tuple[int, int]], folder: Path) -> list[tuple[Path, str]]:
    from paperbook.pdf.cut import cut

    return cut(working, ranges, folder)
