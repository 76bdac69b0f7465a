"""Running OCR on a page's image, in any orientation, including the stamps in its margins."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from PIL import Image, ImageDraw

from paperbook.domain.pages import Box, Line, TextSource
from paperbook.domain.scripts import DEVANAGARI
from paperbook.extract import tesseract
from paperbook.extract.best_reading import Reading, best_reading, read_script, turned
from paperbook.extract.languages import installed
from paperbook.extract.quality import confident_letters, is_text, reads_as_nothing, reads_badly
from paperbook.extract.show_through import without_show_through
from paperbook.extract.tesseract import ONE_LINE, SCATTERED, Row, Word
from paperbook.layout.margins import SECOND_OCR

_MAX_SPOTS = 6
_MAX_BLANK_INK = 0.004  # The fraction of a blank page that may be dark: specks, punch holes and a page number.


class OcrResult(NamedTuple):
    """The result of OCR on a page."""

    rows: list[Row]
    turns: int
    """The quarter turns clockwise that make the page's text upright."""
    fault: TextSource | None = None
    """Why the page could not be read, if it could not."""
    script: str | None = None
    """The script that there is no data for, if that is the fault."""


class Picture:
    """A greyscale image of a page, from which OCR reads lines."""

    def __init__(self, image: Image.Image, dpi: int) -> None:
        self._image, self._dpi = image, dpi

    def read(self, *, hindi: bool) -> OcrResult:
        """Run OCR on the whole page. Pass `hindi` if the page's broken text layer shows that it is in Hindi."""
        if hindi and DEVANAGARI not in installed():
            return OcrResult([], 0, TextSource.NO_LANGUAGE, DEVANAGARI)
        rows, turns, missing = self._hindi_reading() if hindi else self._best_reading()
        image = turned(self._image, turns)
        rows = [row for row in rows if is_text(row)]
        rows += self._read_margins(image, rows)
        if missing:
            return OcrResult(rows, turns, TextSource.NO_LANGUAGE, missing)
        if reads_as_nothing(rows):
            return OcrResult(rows, turns, TextSource.ILLEGIBLE)
        inner = image.crop((image.width // 12, image.height // 12, image.width * 11 // 12, image.height * 11 // 12))
        illegible = _ink_fraction(inner) > _MAX_BLANK_INK and confident_letters(rows) < 8
        return OcrResult(rows, turns, TextSource.ILLEGIBLE if illegible else None)

    def lines(self, found: OcrResult, besides: Sequence[Line] = ()) -> list[Line]:
        """Return a result's lines, without the words that lie inside any of the lines `besides`."""
        size = self._size(found.turns)
        rows = (Row([w for w in row.words if not _is_inside(w, besides, size)], row.height) for row in found.rows)
        return [line for row in rows if is_text(row) for line in self._lines(row, size)]

    def read_patch(self, patch: Box, turns: int) -> list[Line]:
        """Run OCR on one region of the page, after rotating the page by `turns` quarter turns."""
        image = turned(self._image, turns)
        x, y = image.width / 1000, image.height / 1000
        box = (int((patch[0] - 20) * x), int((patch[1] - 6) * y), int((patch[2] + 20) * x), int((patch[3] + 6) * y))
        return [line for row in self._read_box(image, box) for line in self._lines(row, image.size)]

    def _hindi_reading(self) -> Reading:
        return read_script(self._image, self._dpi, DEVANAGARI, 0, tesseract.rows(self._image, self._dpi))

    def _best_reading(self) -> Reading:
        """Read the page. If its other side shows through, remove that from the image, and read what is left."""
        reading = best_reading(self._image, self._dpi)
        if reads_badly(reading.rows) and (
            cleaned := without_show_through(turned(self._image, reading.turns), reading.rows, self._dpi)
        ):
            self._image = turned(cleaned, -reading.turns)
            return best_reading(self._image, self._dpi)
        return reading

    def _read_margins(self, image: Image.Image, rows: list[Row]) -> list[Row]:
        """Run OCR on the margins again, since layout analysis mistakes a stamp or a lone number for a picture."""
        rest = _erase(image.copy(), rows)
        head, foot = (depth * image.height // 1000 for depth in (SECOND_OCR.head, 1000 - SECOND_OCR.foot))
        found: list[Row] = []
        for strip in ((0, 0, image.width, head), (0, image.height - foot, image.width, image.height)):
            if _ink_fraction(rest.crop(strip)) > 0.002:
                found += self._read_box(rest, strip)
            found += (
                row
                for spot in _spots(_erase(rest, found), strip, self._dpi)
                for row in self._read_box(rest, spot, ONE_LINE)
            )
        return found

    def _read_box(self, image: Image.Image, box: Box, layout: int = SCATTERED) -> Iterator[Row]:
        """Run OCR on a box of the image, and yield its rows in the whole image's coordinates."""
        x, y = max(box[0], 0), max(box[1], 0)
        part = image.crop((x, y, max(x + 1, min(box[2], image.width)), max(y + 1, min(box[3], image.height))))
        for row in filter(is_text, tesseract.rows(part, self._dpi, layout=layout)):
            yield Row([word.moved(x, y) for word in row.words], row.height)

    def _size(self, turns: int) -> tuple[int, int]:
        return (self._image.height, self._image.width) if turns % 2 else self._image.size

    def _lines(self, row: Row, size: tuple[int, int]) -> Iterator[Line]:
        """Split a row into lines at wide gaps, such as after a margin line number or between a header and a label."""
        cuts = [i + 1 for i, (a, b) in enumerate(pairwise(row.words)) if b.box[0] - a.box[2] > 4 * row.height]
        for start, end in pairwise([0, *cuts, len(row.words)]):
            words = row.words[start:end]
            left, right = min(w.box[0] for w in words), max(w.box[2] for w in words)
            top, bottom = min(w.box[1] for w in words), max(w.box[3] for w in words)
            yield Line(
                " ".join(word.text for word in words),
                *(1000 * left // size[0], 1000 * top // size[1]),
                *(1000 * right // size[0], 1000 * bottom // size[1]),
                size=round(1.25 * row.height * 72 / self._dpi, 1),
                confidence=max(1, round(min(word.confidence for word in _alphanumeric_words(words)))),
            )


def _erase(image: Image.Image, rows: list[Row]) -> Image.Image:
    """Paint over the rows' words in white, in place, and return the image."""
    eraser = ImageDraw.Draw(image)
    for word in (word for row in rows for word in row.words):
        eraser.rectangle((word.box[0] - 3, word.box[1] - 3, word.box[2] + 3, word.box[3] + 3), fill=255)
    return image


def _spots(image: Image.Image, strip: Box, dpi: int) -> Iterator[Box]:
    """Yield the boxes of marks a few characters in size. Tesseract finds such a mark only if told where to look."""
    cell = max(1, dpi // 40)
    inked = image.crop(strip).reduce(cell).point(lambda grey: 255 if grey < 190 else 0)
    columns = bytes(inked.getprojection()[0])
    for run in islice(re.finditer(rb"\x01(?:\x00{0,5}\x01)*", columns), _MAX_SPOTS):
        _, top, _, bottom = inked.crop((run.start(), 0, run.end(), inked.height)).getbbox() or (0, 0, 0, 0)
        if 3 <= bottom - top <= 14 and len(run[0]) <= 70:
            yield (
                (run.start() - 3) * cell,
                strip[1] + (top - 3) * cell,
                (run.end() + 3) * cell,
                strip[1] + (bottom + 3) * cell,
            )


def _alphanumeric_words(words: list[Word]) -> list[Word]:
    """Return the words that have a letter or a digit, or all of them if none has."""
    return [word for word in words if any(map(str.isalnum, word.text))] or words


def _is_inside(word: Word, lines: Sequence[Line], size: tuple[int, int]) -> bool:
    """Return whether the centre of a word, in an image of this size, is inside any of the lines."""
    x, y = 500 * (word.box[0] + word.box[2]) / size[0], 500 * (word.box[1] + word.box[3]) / size[1]
    return any(line.left - 5 <= x <= line.right + 5 and line.top - 3 <= y <= line.bottom + 3 for line in lines)


def _ink_fraction(image: Image.Image) -> float:
    """Return the fraction of the image's pixels that are dark."""
    return sum(image.histogram()[:128]) / max(image.width * image.height, 1)
