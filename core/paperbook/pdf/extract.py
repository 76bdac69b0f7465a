"""A PDF's text layer, with the position of each line, and its bookmarks."""

import ctypes
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import pypdfium2
from pypdfium2 import raw

from paperbook.model.pages import Bookmark, Line, Page, TextSource
from paperbook.text import one_line

_LINE = re.compile(r"[^\s\x02\ufffe][^\r\n\x02\ufffe]*[\x02\ufffe]?")
# PDFium marks a hyphen at the end of a line with one of the first two, and writes no line break after it.
_HYPHENS = re.compile("[\x02\ufffe\xad]")
_BOLD = re.compile(rb"bold|black|heavy", re.IGNORECASE)
_SCANT_TEXT = 200  # characters: room for a court's stamp and a typed label
_MOST_BOOKMARKS = 20_000

Place = Callable[[float, float], tuple[float, float]]


def extract(file: Path, numbers: range) -> list[Page]:
    with pypdfium2.PdfDocument(file) as document:
        return [_page(document, number) for number in numbers]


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


def _page(document: pypdfium2.PdfDocument, number: int) -> Page:
    try:
        page = document[number - 1]
        text_page = page.get_textpage()
    except pypdfium2.PdfiumError:
        return Page(number, TextSource.FAILED, "", "[]")
    try:
        lines = list(_lines(text_page, _placer(page)))
        text = "\n".join(line.text for line in lines)
        pictured = len(text) < _SCANT_TEXT and _is_pictured(page)
    finally:
        page.close()
    source = TextSource.IMAGE_ONLY if pictured else TextSource.TEXT_LAYER
    return Page(number, source, text, json.dumps([line[1:] for line in lines], separators=(",", ":")))


def _lines(text_page: pypdfium2.PdfTextPage, place: Place) -> Iterator[Line]:
    handle = text_page.raw
    count = text_page.count_chars()
    text = text_page.get_text_range(errors="replace")
    if len(text) != count:  # Offsets in the text are then not PDFium's indexes. This is exact, but slow.
        text = "".join(chr(min(raw.FPDFText_GetUnicode(handle, i), 0x10FFFF)) for i in range(count))
    start, end, font = raw.FS_RECTF(), raw.FS_RECTF(), ctypes.create_string_buffer(128)
    for match in _LINE.finditer(text):
        words = one_line(_HYPHENS.sub("-", match[0]))
        if not words:
            continue
        # Two characters give a line its box. Asking for each one's would triple the time of extraction.
        first, last = match.start(), match.start() + len(match[0].rstrip()) - 1
        raw.FPDFText_GetLooseCharBox(handle, first, start)
        raw.FPDFText_GetLooseCharBox(handle, last, end)
        font[0] = b"\0"
        raw.FPDFText_GetFontInfo(handle, last, font, len(font), None)
        x0, y0 = place(min(start.left, end.left), max(start.top, end.top))
        x1, y1 = place(max(start.right, end.right), min(start.bottom, end.bottom))
        sideways = abs(start.top - end.top) > max(abs(start.left - end.left), start.top - start.bottom)
        size = start.right - start.left if sideways else start.top - start.bottom
        edges = (_edge(min(x0, x1)), _edge(min(y0, y1)), _edge(max(x0, x1)), _edge(max(y0, y1)))
        yield Line(words, *edges, round(size, 1) if 0 < size < 1000 else 0, bool(_BOLD.search(font.value)))


def _edge(fraction: float) -> int:
    return round(fraction * 1000) if 0 <= fraction <= 1 else 1000 if fraction > 1 else 0


def _placer(page: pypdfium2.PdfPage) -> Place:
    """From PDF space to fractions of the page as it is displayed: cropped, rotated, and from the top left."""
    left, bottom, right, top = page.get_bbox()
    width, height, turns = (right - left) or 1, (top - bottom) or 1, page.get_rotation() // 90

    def place(x: float, y: float) -> tuple[float, float]:
        across, down = (x - left) / width, (top - y) / height
        for _ in range(turns):
            across, down = 1 - down, across
        return across, down

    return place


def _is_pictured(page: pypdfium2.PdfPage) -> bool:
    """Whether images cover a good part of the page. A logo on a slip sheet does not."""
    covered = 0.0
    for image in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]):
        bounds, inner = image.get_bounds(), image
        while inner := inner.container:
            bounds = inner.get_matrix().on_rect(*bounds)
        covered += (bounds[2] - bounds[0]) * (bounds[3] - bounds[1])
    width, height = page.get_size()
    return bool(covered > 0.25 * width * height)
