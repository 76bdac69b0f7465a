"""Reading a page's text layer with PDFium: its lines, and the text of its annotations."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from paperbook.domain.pages import COURT_STAMP, Box, Line
from paperbook.domain.text import occurrences, one_line

_LINE = re.compile(r"[^\s\x02\ufffe][^\r\n\x02\ufffe]*[\x02\ufffe]?")
# PDFium marks a hyphen at the end of a line with one of the first two, and writes no line break after it.
_HYPHENS = re.compile("[\x02\ufffe\xad]")
_BOLD = re.compile(rb"bold|black|heavy", re.IGNORECASE)
# The fonts of invisible text that OCR left, ours and Tesseract's, with the confidence to give it.
_OCR_FONTS = {b"PaperbookOCR": 80, b"PaperbookOCRUnsure": 30, b"GlyphLessFont": 80}
_COLUMN_GAP, _MIN_CHARACTER_WIDTH = 3, 0.3  # ems


class Frame(NamedTuple):
    """Converts PDF coordinates to thousandths of the cropped, rotated page, measured from its top left corner."""

    bounds: tuple[float, float, float, float]
    turns: int

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        """Convert a rectangle in PDF coordinates to a `Box`, clipped to the page."""
        x0, y0, x1, y1 = self.bounds
        width, height = (x1 - x0) or 1, (y1 - y0) or 1
        a, b, c, d = (left - x0) / width, (y1 - top) / height, (right - x0) / width, (y1 - bottom) / height
        if not self.turns and 0 <= a <= c <= 1 and 0 <= b <= d <= 1:  # A fast path, which nearly every line takes.
            return round(a * 1000), round(b * 1000), round(c * 1000), round(d * 1000)
        return rotate_box(
            (_thousandths(min(a, c)), _thousandths(min(b, d)), _thousandths(max(a, c)), _thousandths(max(b, d))),
            self.turns,
        )


def rotate_box(box: Box, turns: int) -> Box:
    """Return where a box is after its page is rotated clockwise by `turns` quarter turns."""
    for _ in range(turns % 4):
        box = (1000 - box[3], box[0], 1000 - box[1], box[2])
    return box


def _thousandths(fraction: float) -> int:
    """Convert a fraction to thousandths, clamped to the page."""
    return round(fraction * 1000) if 0 <= fraction <= 1 else 1000 if fraction > 1 else 0


@lru_cache(maxsize=256)
def _font_traits(name: bytes) -> tuple[bool, int]:
    """Return whether a font is bold, and the OCR confidence to assign to its text (0 for typed text)."""
    return bool(_BOLD.search(name)), _OCR_FONTS.get(name, 0)


def _touches(last: Line, line: Line) -> bool:
    return -8 <= line.left - last.right <= 12 and last.top < (line.top + line.bottom) / 2 < last.bottom


class TextLayer:
    """The text that a page stores as text, with its positions."""

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self._page = page
        self._text_page = page.get_textpage()
        self._handle = self._text_page.raw
        count = self._text_page.count_chars()
        self._text: str = self._text_page.get_text_range(errors="replace")
        if len(self._text) != count:  # Offsets in the text are then not PDFium's indexes. This is exact, but slow.
            self._text = "".join(chr(min(raw.FPDFText_GetUnicode(self._handle, i), 0x10FFFF)) for i in range(count))
        self._spans = [(match.start(), match.start() + len(match[0].rstrip())) for match in _LINE.finditer(self._text)]
        self._rect, self._matrix, self._font = raw.FS_RECTF(), raw.FS_MATRIX(), ctypes.create_string_buffer(128)

    def upright_turns(self) -> int:
        """Return the quarter turns clockwise that make most of the displayed page's text upright."""
        votes: Counter[int] = Counter()
        for start, end in self._spans[:: len(self._spans) // 8 + 1]:
            raw.FPDFText_GetMatrix(self._handle, start, self._matrix)
            votes[round(math.atan2(self._matrix.b, self._matrix.a) / (math.pi / 2))] += end - start
        return int((votes.most_common(1)[0][0] - self._page.get_rotation() // 90) % 4) if votes else 0

    def frame(self, turns: int) -> Frame:
        """Return the `Frame` for the displayed page rotated clockwise by `turns` quarter turns."""
        return Frame(self._page.get_bbox(), self._page.get_rotation() // 90 + turns)

    def lines(self, frame: Frame, split_if: Callable[[Line], bool]) -> Iterator[Line]:
        """Yield the page's lines. Those for which `split_if` is true are split at wide gaps.

        PDFium breaks a line at a raised "th" or a Hindi vowel sign, so pieces that touch are joined again.
        """
        last: Line | None = None
        for line in self._pieces(frame, split_if):
            if last and _touches(last, line):
                gap = " " if line.left - last.right > 2 else ""
                last = last._replace(text=last.text + gap + line.text, right=max(last.right, line.right))
                continue
            if last:
                yield last
            last = line
        if last:
            yield last

    def _pieces(self, frame: Frame, split_if: Callable[[Line], bool]) -> Iterator[Line]:
        for start, end in self._spans:
            if line := self._line(start, end, frame):
                # In a margin, a label and a page number often share a baseline with a running head.
                columns = self._columns(start, end, line.size) if split_if(line) else []
                yield from filter(None, (self._line(*span, frame) for span in columns)) if len(columns) > 1 else [line]

    def annotations(self, frame: Frame) -> Iterator[tuple[Box, str]]:
        """Yield the box and text of each visible text box and stamp. These are not part of the page's text.

        A stamp's text is always empty, since only OCR can read it.
        """
        for index in range(raw.FPDFPage_GetAnnotCount(self._page)):
            annotation = raw.FPDFPage_GetAnnot(self._page, index)
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            hidden = raw.FPDFAnnot_GetFlags(annotation) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW)
            if kind in (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP) and not hidden:
                rect, words = self._rect, (raw.FPDF_WCHAR * 2000)()
                raw.FPDFAnnot_GetRect(annotation, rect)
                if kind == raw.FPDF_ANNOT_FREETEXT:  # A stamp's contents are a comment on it, not what it shows.
                    raw.FPDFAnnot_GetStringValue(annotation, b"Contents", words, ctypes.sizeof(words))
                text = one_line(bytes(words).decode("utf-16-le", errors="replace"))
                yield frame.box(rect.left, rect.bottom, rect.right, rect.top), text
            raw.FPDFPage_CloseAnnot(annotation)

    def locate(self, quote: str, frame: Frame) -> Iterator[list[Box]]:
        """For each occurrence of a quote, yield one box for each line that it covers."""
        for start, end in occurrences(self._text, quote):
            parts = [(max(first, start), min(after, end)) for first, after in self._spans]
            yield [line[1:5] for first, after in parts if first < after and (line := self._line(first, after, frame))]

    def _char_box(self, index: int) -> tuple[float, float, float, float]:
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self._handle, index, rect)
        return rect.left, rect.bottom, rect.right, rect.top

    def _line(self, start: int, end: int, frame: Frame) -> Line | None:
        if not (words := one_line(_HYPHENS.sub("-", self._text[start:end]))):
            return None
        # The box comes from the first and last characters. Using every character would triple the extraction time.
        a, b = self._char_box(start), self._char_box(end - 1)
        self._font[0] = b"\0"
        raw.FPDFText_GetFontInfo(self._handle, end - 1, self._font, len(self._font), None)
        raw.FPDFText_GetMatrix(self._handle, start, self._matrix)
        size = raw.FPDFText_GetFontSize(self._handle, start) * math.hypot(self._matrix.c, self._matrix.d)
        box = frame.box(min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3]))
        return Line(words, *box, round(size, 1) if 0 < size < 1000 else 0, *_font_traits(self._font.value))

    def _columns(self, start: int, end: int, size: float) -> list[tuple[int, int]]:
        """Split a span of the text at wide gaps. Returns no spans if it is a court stamp or cannot have a gap."""
        # A line that is barely wider than its characters need has no room for a gap.
        line_width = math.dist(self._char_box(start)[:2], self._char_box(end - 1)[:2])
        if line_width < (end - start) * size * _MIN_CHARACTER_WIDTH + _COLUMN_GAP * size or COURT_STAMP.match(
            self._text, start, end
        ):
            return []
        words = [(word.start() + start, word.end() + start) for word in re.finditer(r"\S+", self._text[start:end])]
        cuts = [
            after
            for (_, before), (after, _) in pairwise(words)
            if math.dist(self._char_box(before - 1)[:2], self._char_box(after)[:2]) > (_COLUMN_GAP + 1) * max(size, 4)
        ]
        return [(a, a + len(self._text[a:b].rstrip())) for a, b in pairwise([start, *cuts, end])]
