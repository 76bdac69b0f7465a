"""A page as a person sees it: its picture, and where on it some words stand."""

import io
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import pypdfium2
from pypdfium2 import raw

from paperbook.domain.limits import MOST_IMAGE_PIXELS
from paperbook.domain.pages import Box, Line, Page
from paperbook.domain.text import occurrences
from paperbook.errors import InputError
from paperbook.pdf.text_layer import TextLayer

_TALLEST = 4  # widths


def has_a_huge_image(page: pypdfium2.PdfPage) -> bool:
    sizes = (image.get_px_size() for image in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))
    return any(width * height > MOST_IMAGE_PIXELS for width, height in sizes)


def picture(file: Path, number: int, width: int, turns: int) -> bytes:
    """A JPEG, turned so that its text is upright."""
    with pypdfium2.PdfDocument(file) as document:
        document.init_forms()
        page = document[number - 1]
        if has_a_huge_image(page):
            raise InputError("The page holds an image that is too large to show. Download the PDF.")
        across, down = page.get_size()[:: -1 if turns % 2 else 1]
        scale = min(width / max(across, 1), _TALLEST * width / max(down, 1))
        image = page.render(scale=scale, rotation=90 * turns).to_pil().convert("RGB")
    image.save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return jpeg.getvalue()


def locate(file: Path, page: Page, quotes: Sequence[str]) -> list[list[Box]]:
    """Each quote's boxes: exact in typed text, and by its share of the line in text from OCR."""
    with pypdfium2.PdfDocument(file) as document:
        layer = TextLayer(document[page.number - 1])
        frame = layer.frame(page.turns)
        return [[*chain(*layer.places_of(quote, frame))] or _by_lines(page, quote) for quote in quotes]


def locate_spans(file: Path, spans: Sequence[tuple[Page, int, int]]) -> list[list[Box]]:
    """The boxes of stretches of pages' text, and not those of the same words elsewhere on the page."""
    found = []
    with pypdfium2.PdfDocument(file) as document:
        for page, start, end in spans:
            layer, words = TextLayer(document[page.number - 1]), page.text[start:end]
            places, known = list(layer.places_of(words, layer.frame(page.turns))), occurrences(page.text, words)
            ours = [index for index, (first, _) in enumerate(known) if start <= first < end]
            exact = ours and len(places) == len(known)
            found.append(places[ours[0]] if exact else list(_share(page.all_lines, start, end)))
    return found


def _by_lines(page: Page, quote: str) -> list[Box]:
    for lines in (page.all_lines, page.lines):  # A reader may have met them in either order.
        if spans := occurrences("\n".join(line.text for line in lines), quote):
            return [box for span in spans for box in _share(lines, *span)]
    return []


def _share(lines: Sequence[Line], start: int, end: int) -> Iterator[Box]:
    for line in lines:
        length, across = len(line.text), line.right - line.left
        if start < length and end > 0:
            left, right = (line.left + across * at // length for at in (max(start - 1, 0), min(end + 1, length)))
            yield left, line.top, right, line.bottom
        start, end = start - length - 1, end - length - 1
