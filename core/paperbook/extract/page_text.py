"""Getting each page's text, and deciding page by page whether that takes OCR."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pypdfium2
from pypdfium2 import raw

from paperbook.domain.pages import COURT_STAMP, Bookmark, Box, Line, Page, TextSource
from paperbook.domain.text import one_line
from paperbook.extract.legibility import gibberish, is_broken_hindi, is_garbled_line
from paperbook.layout import margins
from paperbook.pdf.pictures import has_a_huge_image
from paperbook.pdf.text_layer import TextLayer, turned

_SCANT_TEXT = 300  # characters: room for a typed label, a page number and a watermark
_GIBBERISH, _POOR_SCAN = 0.3, 0.1
_DRAWN_TEXT = 100  # paths: a page with this many and no text may have had its letters turned into outlines
_MOST_BOOKMARKS = 20_000


@dataclass
class _Typed:
    """What a page gives without OCR."""

    lines: list[Line]
    turns: int
    needs_ocr: bool
    garbled: bool
    hindi: bool
    patches: list[Box]
    """Parts of an otherwise sound page that only OCR can read."""


def extract(file: Path, numbers: Sequence[int]) -> tuple[list[Page], list[int]]:
    """The pages whose text layer serves, and the numbers of those that are left for `recognise`."""
    done, left = [], []
    with pypdfium2.PdfDocument(file) as document:
        for number in numbers:
            try:
                page = document[number - 1]
                typed = _typed(page)
            except pypdfium2.PdfiumError:
                done.append(Page(number, TextSource.FAILED, ""))
                continue
            if typed.needs_ocr or typed.patches:
                left.append(number)
            else:
                done.append(Page.of(number, TextSource.TEXT_LAYER, typed.lines, page.get_size(), typed.turns))
            page.close()
    return done, left


def recognise(file: Path, number: int) -> Page:
    from paperbook.extract import ocr  # Most bundles never load Tesseract.

    with pypdfium2.PdfDocument(file) as document:
        page = document[number - 1]
        typed, size = _typed(page), page.get_size()
        if has_a_huge_image(page):
            return Page.of(number, TextSource.FAILED, typed.lines, size, typed.turns)
        picture = ocr.Picture(page)

    if not typed.needs_ocr:
        seen = [line for patch in typed.patches for line in picture.read_patch(patch, typed.turns)]
        kept = [line for line in typed.lines if not is_garbled_line(line.text) or not _under(line, seen)]
        return Page.of(number, TextSource.BOTH if seen else TextSource.TEXT_LAYER, kept + seen, size, typed.turns)

    found = picture.read(hindi=typed.hindi)
    if found.fault and typed.hindi:  # What is left of its text may still show a label.
        return Page.of(number, found.fault, typed.lines, size, typed.turns)
    kept = [
        Line(line.text, *turned(line[1:5], found.turns - typed.turns), *line[5:])
        for line in typed.lines
        if COURT_STAMP.match(line.text) or not (typed.garbled or is_garbled_line(line.text))
    ]
    seen = [line for line in found.lines if not _under(line, kept)]
    source = TextSource.BOTH if seen and kept else TextSource.OCR if seen or not kept else TextSource.TEXT_LAYER
    return Page.of(number, found.fault or source, kept + seen, size, found.turns)


def _under(line: Line, others: list[Line]) -> bool:
    x, y = (line.left + line.right) / 2, (line.top + line.bottom) / 2
    return any(o.left - 5 <= x <= o.right + 5 and o.top - 3 <= y <= o.bottom + 3 for o in others)


def _typed(page: pypdfium2.PdfPage) -> _Typed:
    layer = TextLayer(page)
    turns = layer.upright_turns()
    frame = layer.frame(turns)
    lines = list(layer.lines(frame, split_if=margins.RUNNING_LINE.hold_all_of))
    patches = [line[1:5] for line in lines if margins.ADDED_LINE.hold(line) and is_garbled_line(line.text)]
    for box, text in layer.annotations(frame):
        if text:
            lines.append(Line(text, *box, size=12))
        else:
            patches.append(box)

    body = "\n".join(line.text for line in lines if not COURT_STAMP.match(line.text))
    # What a court stamps in the margins, at whatever length, does not make a scan a typed page.
    junk, scant = (
        gibberish(body),
        sum(len(line.text) for line in lines if margins.FILING_STAMP.surround(line) and line.right > 80) < _SCANT_TEXT,
    )
    covered, paths = _pictures(page) if scant or junk > _POOR_SCAN else (0, 0)
    hindi = not body.isascii() and is_broken_hindi(body)
    garbled = hindi or junk > (_POOR_SCAN if covered > 0.5 else _GIBBERISH)
    unseen = scant and (covered > (0.1 if body else 0) or (paths > _DRAWN_TEXT and len(body) < 60))
    return _Typed(lines, turns, garbled or unseen, garbled, hindi, patches[:4])


def _pictures(page: pypdfium2.PdfPage) -> tuple[float, int]:
    """The share of the page that images cover, and the number of paths on it."""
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
    found = []
    with pypdfium2.PdfDocument(file) as document:
        for _, item in zip(range(_MOST_BOOKMARKS), document.get_toc(), strict=False):
            index = destination.get_index() if (destination := item.get_dest()) else None
            if index is not None and index < len(document):
                found.append(Bookmark(index + 1, item.level, _title(item)))
    return found


def _title(item: pypdfium2.PdfBookmark) -> str:
    try:
        return one_line(item.get_title())
    except UnicodeDecodeError:
        return ""
