"""A quick look at a scan: OCR of only the short lines at its head and foot, where labels and page numbers are."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import pypdfium2
from PIL import Image, ImageOps

from paperbook.domain.pages import Box, Line, Page, TextSource
from paperbook.extract import tesseract
from paperbook.extract.quality import is_text
from paperbook.extract.rendering import cropped
from paperbook.extract.typed_text import read_typed_text
from paperbook.layout import margins
from paperbook.layout.labels import may_hold_label
from paperbook.pdf.pictures import has_a_huge_image

_HEIGHT, _CELL = 1400, 3  # In pixels. That is 120 dpi on A4.
_INK, _SHORT = 200, 0.45
_MAX_PIECES, _MAX_OPENING_PIECES, _OPENING_FOOT = 4, 12, 500
_UNREAD_LINE = "and so it was that the text of this line went on and on to the end of it"
"""Stands for a long line, so that the page is not taken for a slip sheet."""


def glance(file: Path, numbers: Sequence[int]) -> list[Page]:
    """Return these pages with their typed lines, and what a quick OCR finds. Sideways text is not read."""
    found = []
    with pypdfium2.PdfDocument(file) as document:
        for number in numbers:
            page = document[number - 1]
            typed = read_typed_text(page)
            lines = typed.lines if not typed.garbled else []
            if typed.needs_ocr and not has_a_huge_image(page):
                image = page.render(scale=_HEIGHT / max(page.get_size()), grayscale=True).to_pil().convert("L")
                lines = [*lines, *_lines(image, lines, opens=number == 1)]
            found.append(Page.of(number, TextSource.OCR, lines, page.get_size(), 0))
            page.close()
    return found


def _lines(image: Image.Image, typed: Sequence[Line], *, opens: bool) -> list[Line]:
    """Read the outermost short pieces of text. On a page that `opens` a document, or has a label, read its heading."""
    pieces = [
        box
        for box in _pieces(image)
        if not any(
            line.top <= (box[1] + box[3]) / 2 <= line.bottom and line.left < box[2] and box[0] < line.right
            for line in typed
        )
    ]
    short = [box for box in pieces if box[2] - box[0] < 1000 * _SHORT]
    long = [box for box in pieces if box not in short]
    # A paragraph's last line is short too, but starts where the long lines do, and is under one.
    short = [box for box in short if not any(abs(box[0] - one[0]) < 45 and -5 < box[1] - one[3] < 16 for one in long)]
    outermost = [box for box in short if box[1] < margins.LABEL.head or len(pieces) <= _MAX_PIECES][:_MAX_PIECES]
    outermost += [box for box in short if box[1] > margins.LABEL.foot][-2:]
    read = {box: _read(image, box) for box in dict.fromkeys(outermost)}
    if opens or any(may_hold_label(line.text) for lines in (typed, *read.values()) for line in lines):
        opening = [box for box in pieces if box[1] < _OPENING_FOOT][:_MAX_OPENING_PIECES]
        read |= {box: _read(image, box) for box in opening if box not in read}
    unread = (Line(_UNREAD_LINE, *box, size=11, confidence=1) for box in long if box not in read)
    return sorted([*(line for lines in read.values() for line in lines), *unread], key=lambda line: line.top)


def _pieces(image: Image.Image) -> Iterator[Box]:
    """Yield the box, in thousandths, of each run of ink that has blank space all round, from the top down."""
    ink = ImageOps.autocontrast(image.reduce(_CELL)).point(lambda grey: 255 if grey < _INK else 0)
    width, height = ink.size
    # A border, a rule down the margin or a scanner's dark edge would join all the lines into one.
    for rule in re.finditer(rb"[\x80-\xff]+", ink.resize((width, 1), Image.Resampling.BOX).tobytes()):
        ink.paste(0, (rule.start() - 2, 0, rule.end() + 2, height))
    for band in re.finditer(rb"[\x02-\xff]{2,}", ink.resize((1, height), Image.Resampling.BOX).tobytes()):
        columns = bytes(ink.crop((0, band.start(), width, band.end())).getprojection()[0])
        for run in re.finditer(rb"\x01(?:\x00{0,14}\x01)+", columns):
            yield (
                1000 * run.start() // width,
                1000 * band.start() // height,
                1000 * run.end() // width,
                1000 * band.end() // height,
            )


def _read(image: Image.Image, box: Box) -> list[Line]:
    x, y, dpi = image.width / 1000, image.height / 1000, _HEIGHT * 72 // 842
    if box[3] - box[1] > 120:
        return []
    part, left, top = cropped(
        image, (int(box[0] * x) - 8, int(box[1] * y) - 6, int(box[2] * x) + 10, int(box[3] * y) + 7)
    )
    rows = tesseract.rows(part, dpi, layout=tesseract.ONE_LINE if box[3] - box[1] < 24 else tesseract.BLOCK)
    return [
        Line(
            " ".join(word.text for word in row.words),
            int((left + row.words[0].box[0]) / x),
            int((top + min(word.box[1] for word in row.words)) / y),
            int((left + row.words[-1].box[2]) / x),
            int((top + max(word.box[3] for word in row.words)) / y),
            size=round(1.25 * row.height * 72 / dpi, 1),
            confidence=max(1, round(min(word.confidence for word in row.words))),
        )
        for row in rows
        if is_text(row)
    ]
