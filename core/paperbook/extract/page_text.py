"""Extracting each page's text, and deciding page by page whether it needs OCR."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pypdfium2

from paperbook.domain.pages import COURT_STAMP, Bookmark, Line, Page, TextSource
from paperbook.domain.text import one_line
from paperbook.extract.legibility import is_garbled_line
from paperbook.extract.typed_text import TypedText, read_typed_text
from paperbook.layout.hyphens import with_whole_words
from paperbook.layout.line_numbers import without_line_numbers
from paperbook.pdf.pictures import has_a_huge_image
from paperbook.pdf.text_layer import rotate_box

if TYPE_CHECKING:
    from paperbook.extract.ocr import Picture

_MAX_BOOKMARKS = 20_000


def extract(file: Path, numbers: Sequence[int]) -> tuple[list[Page], list[int]]:
    """Return the pages that need no OCR, and the numbers of those that must be passed to `recognise`.

    A page that PDFium cannot load is returned empty, and marked as failed.
    """
    done, need_ocr = [], []
    with pypdfium2.PdfDocument(file) as document:
        document.init_forms()
        for number in numbers:
            try:
                page = document[number - 1]
                typed = read_typed_text(page)
            except pypdfium2.PdfiumError:
                done.append(Page(number, TextSource.FAILED, ""))
                continue
            if typed.needs_ocr or typed.patches:
                need_ocr.append(number)
            else:
                done.append(
                    Page.of(
                        number,
                        TextSource.TEXT_LAYER,
                        typed.lines,
                        page.get_size(),
                        typed.turns,
                        hidden_text=typed.hidden_text,
                    )
                )
            page.close()
    return done, need_ocr


def recognise(file: Path, number: int) -> Page:
    """Run OCR on a page, or on the regions that need it, and merge the result with its usable typed lines."""
    from paperbook.extract import ocr  # Most bundles never load Tesseract.

    with pypdfium2.PdfDocument(file) as document:
        document.init_forms()
        page = document[number - 1]
        typed, size = read_typed_text(page), page.get_size()
        picture = None if has_a_huge_image(page) else ocr.Picture(page)
    return replace(_with_ocr(number, typed, size, picture), hidden_text=typed.hidden_text)


def _with_ocr(number: int, typed: TypedText, size: tuple[float, float], picture: "Picture | None") -> Page:
    if picture is None:
        return Page.of(number, TextSource.FAILED, typed.lines, size, typed.turns)
    if not typed.needs_ocr:
        ocr_lines = [line for patch in typed.patches for line in picture.read_patch(patch, typed.turns)]
        kept = [line for line in typed.lines if not is_garbled_line(line.text) or not _overlaps(line, ocr_lines)]
        return Page.of(
            number, TextSource.BOTH if ocr_lines else TextSource.TEXT_LAYER, kept + ocr_lines, size, typed.turns
        )

    found = picture.read(hindi=typed.hindi)
    if found.fault and typed.hindi:  # The broken text layer may still contain a label.
        return Page.of(number, found.fault, typed.lines, size, typed.turns)
    kept = [
        Line(line.text, *rotate_box(line[1:5], found.turns - typed.turns), *line[5:])
        for line in typed.lines
        if COURT_STAMP.match(line.text) or not (typed.garbled or is_garbled_line(line.text))
    ]
    ocr_lines = with_whole_words([line for line in without_line_numbers(found.lines) if not _overlaps(line, kept)])
    source = (
        TextSource.BOTH if ocr_lines and kept else TextSource.OCR if ocr_lines or not kept else TextSource.TEXT_LAYER
    )
    poor_layer = typed.garbled and not found.fault
    return Page.of(number, found.fault or source, kept + ocr_lines, size, found.turns, poor_layer=poor_layer)


def _overlaps(line: Line, others: list[Line]) -> bool:
    """Return whether the centre of a line is inside any of the other lines."""
    x, y = (line.left + line.right) / 2, (line.top + line.bottom) / 2
    return any(o.left - 5 <= x <= o.right + 5 and o.top - 3 <= y <= o.bottom + 3 for o in others)


def bookmarks(file: Path) -> list[Bookmark]:
    """Return the PDF's bookmarks that point to one of its pages."""
    found = []
    with pypdfium2.PdfDocument(file) as document:
        for _, item in zip(range(_MAX_BOOKMARKS), document.get_toc(), strict=False):
            index = destination.get_index() if (destination := item.get_dest()) else None
            if index is not None and index < len(document):
                found.append(Bookmark(index + 1, item.level, _title(item)))
    return found


def _title(item: pypdfium2.PdfBookmark) -> str:
    try:
        return one_line(item.get_title())
    except UnicodeDecodeError:
        return ""
