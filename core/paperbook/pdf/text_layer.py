"""The text that a page holds as text: its lines, and its annotations' words."""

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
_OCR = {b"PaperbookOCR": 80, b"PaperbookOCRUnsure": 30, b"GlyphLessFont": 80}
_COLUMN_GAP, _TIGHT = 3, 0.3  # ems


class Frame(NamedTuple):
    """From PDF space to thousandths of the page: cropped, turned, and from the top left."""

    bounds: tuple[float, float, float, float]
    turns: int

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        x0, y0, x1, y1 = self.bounds
        width, height = (x1 - x0) or 1, (y1 - y0) or 1
        a, b, c, d = (left - x0) / width, (y1 - top) / height, (right - x0) / width, (y1 - bottom) / height
        if not self.turns and 0 <= a <= c <= 1 and 0 <= b <= d <= 1:  # As nearly every line is.
            return round(a * 1000), round(b * 1000), round(c * 1000), round(d * 1000)
        return turned((_edge(min(a, c)), _edge(min(b, d)), _edge(max(a, c)), _edge(max(b, d))), self.turns)


def turned(box: Box, turns: int) -> Box:
    for _ in range(turns % 4):
        box = (1000 - box[3], box[0], 1000 - box[1], box[2])
    return box


def _edge(fraction: float) -> int:
    return round(fraction * 1000) if 0 <= fraction <= 1 else 1000 if fraction > 1 else 0


@lru_cache(maxsize=256)
def _of_font(name: bytes) -> tuple[bool, int]:
    """Whether it is bold, and the confidence to give its text."""
    return bool(_BOLD.search(name)), _OCR.get(name, 0)


def _touches(last: Line, line: Line) -> bool:
    return -8 <= line.left - last.right <= 12 and last.top < (line.top + line.bottom) / 2 < last.bottom


class TextLayer:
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
        """The turns from the page as it is displayed to the one on which most of its text is upright."""
        votes: Counter[int] = Counter()
        for start, end in self._spans[:: len(self._spans) // 8 + 1]:
            raw.FPDFText_GetMatrix(self._handle, start, self._matrix)
            votes[round(math.atan2(self._matrix.b, self._matrix.a) / (math.pi / 2))] += end - start
        return int((votes.most_common(1)[0][0] - self._page.get_rotation() // 90) % 4) if votes else 0

    def frame(self, turns: int) -> Frame:
        return Frame(self._page.get_bbox(), self._page.get_rotation() // 90 + turns)

    def lines(self, frame: Frame, split_if: Callable[[Line], bool]) -> Iterator[Line]:
        """The page's lines. Those for which `split_if` is true are split at wide gaps.

        PDFium breaks a line at a raised "th" or a Hindi vowel sign, so pieces that touch are joined again.
        """
        last: Line | None = None
        for line in self._pieces(frame, split_if):
            if last and _touches(last, line):
                gap = " " * (line.left - last.right > 2)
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
                apart = self._columns(start, end, line.size) if split_if(line) else []
                yield from filter(None, (self._line(*span, frame) for span in apart)) if len(apart) > 1 else [line]

    def annotations(self, frame: Frame) -> Iterator[tuple[Box, str]]:
        """Text boxes and stamps, which are seen on the page but are not in its text. A stamp may have no words."""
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

    def places_of(self, quote: str, frame: Frame) -> Iterator[list[Box]]:
        """For each place where the words stand, a box for each of its lines."""
        for start, end in occurrences(self._text, quote):
            parts = [(max(first, start), min(after, end)) for first, after in self._spans]
            yield [line[1:5] for first, after in parts if first < after and (line := self._line(first, after, frame))]

    def _char(self, index: int) -> tuple[float, float, float, float]:
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self._handle, index, rect)
        return rect.left, rect.bottom, rect.right, rect.top

    def _line(self, start: int, end: int, frame: Frame) -> Line | None:
        if not (words := one_line(_HYPHENS.sub("-", self._text[start:end]))):
            return None
        # Two characters give a line its box. Asking for each one's would triple the time of extraction.
        a, b = self._char(start), self._char(end - 1)
        self._font[0] = b"\0"
        raw.FPDFText_GetFontInfo(self._handle, end - 1, self._font, len(self._font), None)
        raw.FPDFText_GetMatrix(self._handle, start, self._matrix)
        size = raw.FPDFText_GetFontSize(self._handle, start) * math.hypot(self._matrix.c, self._matrix.d)
        box = frame.box(min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3]))
        return Line(words, *box, round(size, 1) if 0 < size < 1000 else 0, *_of_font(self._font.value))

    def _columns(self, start: int, end: int, size: float) -> list[tuple[int, int]]:
        # Words that are close together cover little more than this, and so leave no room for a gap.
        across = math.dist(self._char(start)[:2], self._char(end - 1)[:2])
        if across < (end - start) * size * _TIGHT + _COLUMN_GAP * size or COURT_STAMP.match(self._text, start, end):
            return []
        words = [(word.start() + start, word.end() + start) for word in re.finditer(r"\S+", self._text[start:end])]
        cuts = [
            after
            for (_, before), (after, _) in pairwise(words)
            if math.dist(self._char(before - 1)[:2], self._char(after)[:2]) > (_COLUMN_GAP + 1) * max(size, 4)
        ]
        return [(a, a + len(self._text[a:b].rstrip())) for a, b in pairwise([start, *cuts, end])]
