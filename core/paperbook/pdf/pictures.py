"""Rendering a page as an image, and finding where given words are on it."""

import io
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

import pypdfium2
from pypdfium2 import raw

from paperbook.domain.limits import MAX_IMAGE_PIXELS
from paperbook.domain.pages import Box, Line, Page
from paperbook.domain.text import occurrences
from paperbook.errors import InputError
from paperbook.pdf.text_layer import TextLayer

_MAX_ASPECT_RATIO = 4  # An image's height is at most this many times the requested width.


def has_a_huge_image(page: pypdfium2.PdfPage) -> bool:
    """Return whether the page contains an image with too many pixels to render safely."""
    sizes = (image.get_px_size() for image in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))
    return any(width * height > MAX_IMAGE_PIXELS for width, height in sizes)


def picture(file: Path, number: int, width: int, turns: int) -> bytes:
    """Render a page as a JPEG up to `width` pixels wide, rotated clockwise by `turns` quarter turns."""
    with pypdfium2.PdfDocument(file) as document:
        document.init_forms()
        page = document[number - 1]
        if has_a_huge_image(page):
            raise InputError("The page holds an image that is too large to show. Download the PDF.")
        page_width, page_height = page.get_size()[:: -1 if turns % 2 else 1]
        scale = min(width / max(page_width, 1), _MAX_ASPECT_RATIO * width / max(page_height, 1))
        image = page.render(scale=scale, rotation=90 * turns).to_pil().convert("RGB")
    image.save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return jpeg.getvalue()


def locate(file: Path, page: Page, quotes: Sequence[str]) -> list[list[Box]]:
    """Return the boxes of each quote on a page. They are exact for typed text, and estimated for text from OCR."""
    with pypdfium2.PdfDocument(file) as document:
        layer = TextLayer(document[page.number - 1])
        frame = layer.frame(page.turns)
        return [[*chain(*layer.locate(quote, frame))] or _estimate_quote_boxes(page, quote) for quote in quotes]


def locate_spans(file: Path, spans: Sequence[tuple[Page, int, int]]) -> list[list[Box]]:
    """Return the boxes of each span of text, one for each line that it covers.

    A span is a page with start and end offsets in its `text`. Other occurrences of the same words on the page are not
    included. A box is left, top, right and bottom, in thousandths of the upright page from its top left corner. It is
    exact for typed text, and estimated for text from OCR.
    """
    found = []
    with pypdfium2.PdfDocument(file) as document:
        layer_of = lru_cache(1)(lambda number: TextLayer(document[number - 1]))
        for page, start, end in spans:
            layer, words = layer_of(page.number), page.text[start:end]
            in_layer, in_text = list(layer.locate(words, layer.frame(page.turns))), occurrences(page.text, words)
            in_span = [index for index, (first, _) in enumerate(in_text) if start <= first < end]
            exact = in_span and len(in_layer) == len(in_text)
            found.append(in_layer[in_span[0]] if exact else list(_estimate_span_boxes(page.all_lines, start, end)))
    return found


def _estimate_quote_boxes(page: Page, quote: str) -> list[Box]:
    """Estimate a quote's boxes from the page's stored lines."""
    for lines in (page.all_lines, page.lines):  # A reader may have quoted the lines in either order.
        if spans := occurrences("\n".join(line.text for line in lines), quote):
            return [box for span in spans for box in _estimate_span_boxes(lines, *span)]
    return []


def _estimate_span_boxes(lines: Sequence[Line], start: int, end: int) -> Iterator[Box]:
    """Estimate the boxes of a span of the lines' text, assuming that all characters in a line are equally wide."""
    for line in lines:
        length, line_width = len(line.text), line.right - line.left
        if start < length and end > 0:
            left, right = (line.left + line_width * at // length for at in (max(start - 1, 0), min(end + 1, length)))
            yield left, line.top, right, line.bottom
        start, end = start - length - 1, end - length - 1
