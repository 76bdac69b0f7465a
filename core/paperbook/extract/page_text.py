"""Extracting each page's text, and deciding page by page whether it needs OCR."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pypdfium2
from pypdfium2 import raw

from paperbook.domain.pages import COURT_STAMP, Bookmark, Box, Line, Page, TextSource
from paperbook.domain.text import one_line
from paperbook.extract.legibility import gibberish_ratio, is_broken_hindi, is_garbled_line
from paperbook.layout import margins
from paperbook.pdf.pictures import has_a_huge_image
from paperbook.pdf.text_layer import TextLayer, rotate_box

_MIN_BODY_LENGTH = 300  # characters: room for a typed label, a page number and a watermark
_MAX_GIBBERISH, _MAX_SCAN_GIBBERISH = 0.3, 0.1  # Above these fractions of gibberish, a typed page or a scan gets OCR.
_OUTLINED_TEXT_PATHS = 100  # paths: a page with this many and no text may have had its letters turned into outlines
_MAX_BOOKMARKS = 20_000


@dataclass
class _TypedText:
    """A page's text layer, and whether it can be used without OCR."""

    lines: list[Line]
    turns: int
    needs_ocr: bool
    garbled: bool
    hindi: bool
    patches: list[Box]
    """Regions of an otherwise usable page that only OCR can read."""


def extract(file: Path, numbers: Sequence[int]) -> tuple[list[Page], list[int]]:
    """Return the pages that need no OCR, and the numbers of those that must be passed to `recognise`.

    A page that PDFium cannot load is returned empty, and marked as failed.
    """
    done, need_ocr = [], []
    with pypdfium2.PdfDocument(file) as document:
        for number in numbers:
            try:
                page = document[number - 1]
                typed = _read_text_layer(page)
            except pypdfium2.PdfiumError:
                done.append(Page(number, TextSource.FAILED, ""))
                continue
            if typed.needs_ocr or typed.patches:
                need_ocr.append(number)
            else:
                done.append(Page.of(number, TextSource.TEXT_LAYER, typed.lines, page.get_size(), typed.turns))
            page.close()
    return done, need_ocr


def recognise(file: Path, number: int) -> Page:
    """Run OCR on a page, or on the regions that need it, and merge the result with its usable typed lines."""
    from paperbook.extract import ocr  # Most bundles never load Tesseract.

    with pypdfium2.PdfDocument(file) as document:
        page = document[number - 1]
        typed, size = _read_text_layer(page), page.get_size()
        if has_a_huge_image(page):
            return Page.of(number, TextSource.FAILED, typed.lines, size, typed.turns)
        picture = ocr.Picture(page)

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
    ocr_lines = [line for line in found.lines if not _overlaps(line, kept)]
    source = (
        TextSource.BOTH if ocr_lines and kept else TextSource.OCR if ocr_lines or not kept else TextSource.TEXT_LAYER
    )
    return Page.of(number, found.fault or source, kept + ocr_lines, size, found.turns)


def _overlaps(line: Line, others: list[Line]) -> bool:
    """Return whether the centre of a line is inside any of the other lines."""
    x, y = (line.left + line.right) / 2, (line.top + line.bottom) / 2
    return any(o.left - 5 <= x <= o.right + 5 and o.top - 3 <= y <= o.bottom + 3 for o in others)


def _read_text_layer(page: pypdfium2.PdfPage) -> _TypedText:
    """Read a page's text layer and annotations, and decide whether it needs OCR."""
    layer = TextLayer(page)
    turns = layer.upright_turns()
    frame = layer.frame(turns)
    lines = list(layer.lines(frame, split_if=margins.RUNNING_LINE.fully_contain))
    patches = [line[1:5] for line in lines if margins.ADDED_LINE.contain(line) and is_garbled_line(line.text)]
    for box, text in layer.annotations(frame):
        if text:
            lines.append(Line(text, *box, size=12))
        else:
            patches.append(box)

    body = "\n".join(line.text for line in lines if not COURT_STAMP.match(line.text))
    junk = gibberish_ratio(body)
    # Text in the margins is not counted: a court's stamp, however long, does not make a scan a typed page.
    body_length = sum(len(line.text) for line in lines if margins.FILING_STAMP.surround(line) and line.right > 80)
    little_text = body_length < _MIN_BODY_LENGTH
    covered, paths = _graphics(page) if little_text or junk > _MAX_SCAN_GIBBERISH else (0, 0)
    hindi = not body.isascii() and is_broken_hindi(body)
    garbled = hindi or junk > (_MAX_SCAN_GIBBERISH if covered > 0.5 else _MAX_GIBBERISH)
    text_in_graphics = little_text and (
        covered > (0.1 if body else 0) or (paths > _OUTLINED_TEXT_PATHS and len(body) < 60)
    )
    return _TypedText(lines, turns, garbled or text_in_graphics, garbled, hindi, patches[:4])


def _graphics(page: pypdfium2.PdfPage) -> tuple[float, int]:
    """Return the fraction of the page that images cover, and the number of vector paths on it."""
    covered, paths = 0.0, 0
    for item in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]):
        if item.type == raw.FPDF_PAGEOBJ_PATH:
            paths += 1
            continue
        bounds, inner = item.get_bounds(), item
        while inner := inner.container:
            bounds = inner.get_matrix().on_rect(*bounds)
        covered += (bounds[2] - bounds[0]) * (bounds[3] - bounds[1])
    width, height = page.get_size()
    return covered / max(width * height, 1), paths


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
