"""Running OCR on a page's image, in any orientation, including the stamps in its margins."""

import math
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import pypdfium2
from PIL import Image, ImageDraw

from paperbook.domain.limits import MAX_RENDERED_PIXELS
from paperbook.domain.pages import Box, Line, TextSource
from paperbook.extract import tesseract
from paperbook.extract.languages import hindi_data
from paperbook.extract.tesseract import ONE_LINE, PAGE, SCATTERED, Row, Word
from paperbook.layout.margins import SECOND_OCR

DPI = 200
_MIN_CONFIDENCE = 70
_MAX_SPOTS = 6
_MAX_BLANK_INK = 0.004  # The fraction of a blank page that may be dark: specks, punch holes and a page number.


class OcrResult(NamedTuple):
    """The result of OCR on a page."""

    lines: list[Line]
    turns: int
    """The quarter turns clockwise that make the page's text upright."""
    fault: TextSource | None = None
    """Why the page could not be read, if it could not."""


class Picture:
    """A page rendered in greyscale for OCR."""

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        width, height = page.get_size()
        scale = min(DPI / 72, math.sqrt(MAX_RENDERED_PIXELS / max(width * height, 1)))
        self._dpi = max(70, round(scale * 72))
        self._image: Image.Image = page.render(scale=scale, grayscale=True).to_pil().convert("L")

    def read(self, *, hindi: bool) -> OcrResult:
        """Run OCR on the whole page. Pass `hindi` if the page's broken text layer shows that it is in Hindi."""
        if hindi and not hindi_data():
            return OcrResult([], 0, TextSource.NO_LANGUAGE)
        turns, rows, hindi = (
            (0, tesseract.rows(self._image, self._dpi, language="hin"), True) if hindi else self._best_reading()
        )
        image = self._rotated(turns)
        rows = [row for row in rows if _is_text(row)]
        rows += self._read_margins(image, rows)
        lines = [line for row in rows for line in self._lines(row, image)]
        if hindi and not hindi_data():
            return OcrResult([line for line in lines if line.sure], turns, TextSource.NO_LANGUAGE)
        inner = image.crop((image.width // 12, image.height // 12, image.width * 11 // 12, image.height * 11 // 12))
        illegible = _ink_fraction(inner) > _MAX_BLANK_INK and _confident_letters(rows) < 8
        return OcrResult(lines, turns, TextSource.ILLEGIBLE if illegible else None)

    def read_patch(self, patch: Box, turns: int) -> list[Line]:
        """Run OCR on one region of the page, after rotating the page by `turns` quarter turns."""
        image = self._rotated(turns)
        x, y = image.width / 1000, image.height / 1000
        box = (int((patch[0] - 20) * x), int((patch[1] - 6) * y), int((patch[2] + 20) * x), int((patch[3] + 6) * y))
        return [line for row in self._read_box(image, box) for line in self._lines(row, image)]

    def _best_reading(self) -> tuple[int, list[Row], bool]:
        """Find the orientation and language that read best. Returns the turns, the rows, and whether it is Hindi.

        Most pages are upright and in English, so that is tried first. Others are tried only if the result is poor.
        """
        rows = tesseract.rows(self._image, self._dpi)
        if not _reads_badly(rows):
            return 0, rows, False
        detected = tesseract.orientation(self._image, self._dpi)
        hindi = bool(detected and detected.devanagari)
        language = "hin" if hindi and hindi_data() else "eng"
        little_text = sum(len(row.words) for row in rows) < 25
        # With little text, layout analysis may find none, and only trying each orientation shows the right one.
        trials = (
            [0, 1, 3, 2]
            if little_text
            else [detected.turns]
            if detected and (detected.turns or language != "eng")
            else []
        )
        best = (0, rows)
        for turns in trials:
            tried = tesseract.rows(
                self._rotated(turns), self._dpi, language=language, layout=SCATTERED if little_text else PAGE
            )
            if _confident_letters(tried) > _confident_letters(best[1]):
                best = (turns, tried)
            if _confident_letters(best[1]) >= 8 and not _reads_badly(best[1], min_letters=1):
                break
        return *best, hindi and (language == "hin" or _reads_badly(best[1]))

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
        for row in filter(_is_text, tesseract.rows(part, self._dpi, layout=layout)):
            moved = [w._replace(box=(w.box[0] + x, w.box[1] + y, w.box[2] + x, w.box[3] + y)) for w in row.words]
            yield Row(moved, row.height)

    def _rotated(self, turns: int) -> Image.Image:
        return self._image.rotate(-90 * turns, expand=True) if turns else self._image

    def _lines(self, row: Row, image: Image.Image) -> Iterator[Line]:
        """Split a row into lines at wide gaps, such as after a margin line number or between a header and a label."""
        cuts = [i + 1 for i, (a, b) in enumerate(pairwise(row.words)) if b.box[0] - a.box[2] > 4 * row.height]
        for start, end in pairwise([0, *cuts, len(row.words)]):
            words = row.words[start:end]
            left, right = min(w.box[0] for w in words), max(w.box[2] for w in words)
            top, bottom = min(w.box[1] for w in words), max(w.box[3] for w in words)
            yield Line(
                " ".join(word.text for word in words),
                *(1000 * left // image.width, 1000 * top // image.height),
                *(1000 * right // image.width, 1000 * bottom // image.height),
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


def _is_text(row: Row) -> bool:
    """Return whether a row is text, and not noise from a seal, a signature or a photograph."""
    return any(any(map(str.isalnum, word.text)) and (word.confidence > 45 or len(word.text) >= 6) for word in row.words)


def _is_upright(word: Word) -> bool:
    return len(word.text) < 3 or word.box[2] - word.box[0] > 0.9 * (word.box[3] - word.box[1])


def _confident_letters(rows: list[Row]) -> int:
    """Count the characters in upright words of three or more characters that OCR is confident of."""
    words = (word for row in rows for word in row.words)
    return sum(
        len(word.text)
        for word in words
        if word.confidence >= _MIN_CONFIDENCE and len(word.text) > 2 and _is_upright(word)
    )


def _reads_badly(rows: list[Row], min_letters: int = 30) -> bool:
    letters = sum(len(word.text) for row in rows for word in row.words if len(word.text) > 2)
    return _confident_letters(rows) < max(min_letters, 0.65 * letters)


def _ink_fraction(image: Image.Image) -> float:
    """Return the fraction of the image's pixels that are dark."""
    return sum(image.histogram()[:128]) / max(image.width * image.height, 1)
