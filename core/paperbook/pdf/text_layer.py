"""Reading a page's text layer with PDFium: its lines, and where their characters are."""

import ctypes
import math
import re
import struct
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice, pairwise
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
_RECT = struct.Struct("4f")
_SUBSET_PREFIX = re.compile(r"^[A-Z]{6}\+")
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")
_COLUMN_GAP, _MIN_CHARACTER_WIDTH = 3, 0.3  # ems

Span = tuple[int, int]
"""The offset of a first character, and the offset after a last one."""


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
def _font_traits(name: bytes) -> tuple[bool, int, str]:
    """Return whether a font is bold, the OCR confidence to assign to its text (0 for typed text), and its name."""
    confidence = _OCR_FONTS.get(name, 0)
    readable = "" if confidence else _SUBSET_PREFIX.sub("", one_line(name.decode(errors="replace")))
    return bool(_BOLD.search(name)), confidence, readable


def _touches(last: Line, line: Line) -> bool:
    return -8 <= line.left - last.right <= 12 and last.top < (line.top + line.bottom) / 2 < last.bottom


class TextLayer:
    """The text that a page stores as text, with its positions. Offsets are PDFium's indexes of characters."""

    def __init__(self, page: pypdfium2.PdfPage) -> None:
        self._page = page
        self._text_page = page.get_textpage()
        self.handle = self._text_page.raw
        count = self._text_page.count_chars()
        self.text: str = self._text_page.get_text_range(errors="replace")
        if len(self.text) != count:  # Offsets in the text are then not PDFium's indexes. This is exact, but slow.
            self.text = "".join(chr(min(raw.FPDFText_GetUnicode(self.handle, i), 0x10FFFF)) for i in range(count))
        self._find_spans()
        self._returned: dict[
            int, tuple[Line, Span]
        ] = {}  # By identity, since lines that are off the page may be equal.
        self._rect, self._matrix, self._font = raw.FS_RECTF(), raw.FS_MATRIX(), ctypes.create_string_buffer(128)
        self._to_rect, self._to_matrix = ctypes.byref(self._rect), ctypes.byref(self._matrix)

    def _find_spans(self) -> None:
        self._spans = [(match.start(), match.start() + len(match[0].rstrip())) for match in _LINE.finditer(self.text)]
        self._with_hyphens = _HYPHENS.sub("-", self.text)

    def replace(self, characters: Mapping[int, str]) -> None:
        """Replace the characters at these offsets, one for one, in all that is read from now on."""
        self.text = "".join(characters.get(offset, character) for offset, character in enumerate(self.text))
        self._find_spans()

    def upright_turns(self) -> int:
        """Return the quarter turns clockwise that make most of the displayed page's text upright."""
        votes: Counter[int] = Counter()
        for start, end in self._spans[:: len(self._spans) // 8 + 1]:
            raw.FPDFText_GetMatrix(self.handle, start, self._matrix)
            votes[round(math.atan2(self._matrix.b, self._matrix.a) / (math.pi / 2))] += end - start
        return int((votes.most_common(1)[0][0] - self._page.get_rotation() // 90) % 4) if votes else 0

    def frame(self, turns: int) -> Frame:
        """Return the `Frame` for the displayed page rotated clockwise by `turns` quarter turns."""
        return Frame(self._page.get_bbox(), self._page.get_rotation() // 90 + turns)

    def lines(self, frame: Frame, split_if: Callable[[Line], bool]) -> list[Line]:
        """Return the page's lines. Those for which `split_if` is true are split at wide gaps."""
        return self._joined(self._pieces(frame, split_if))

    def _joined(self, pieces: Iterable[tuple[Line | None, Span]]) -> list[Line]:
        """Join pieces that touch. PDFium breaks a line at a raised "th" or a Hindi vowel sign."""
        lines: list[Line] = []
        for line, span in pieces:
            if line is None:
                continue
            if lines and _touches(last := lines[-1], line):
                gap = " " if line.left - last.right > 2 else ""
                lines[-1] = last._replace(text=last.text + gap + line.text, right=max(last.right, line.right))
                self._returned[id(lines[-1])] = lines[-1], (self.span_of(last)[0], span[1])
            else:
                lines.append(line)
                self._returned[id(line)] = line, span
        return lines

    def _pieces(self, frame: Frame, split_if: Callable[[Line], bool]) -> Iterator[tuple[Line | None, Span]]:
        for span in self._spans:
            line = self._line(*span, frame)
            # In a margin, a label and a page number often share a baseline with a running head.
            if line and split_if(line) and self._may_have_a_gap(*span, line.size):
                parts = self._split(*span, (_COLUMN_GAP + 1) * max(line.size, 4))
                yield from ((self._line(*part, frame), part) for part in parts) if len(parts) > 1 else [(line, span)]
            else:
                yield line, span

    def span_of(self, line: Line) -> Span:
        """Return the offsets of a line that this layer returned."""
        return self._returned[id(line)][1]

    def without_first_word(self, line: Line, frame: Frame) -> list[Line]:
        """Return what is left of one of this layer's lines without its first word."""
        start, end = self.span_of(line)
        second = next(islice(_WORD.finditer(self.text, start, end), 1, None), None)
        return self._between(second.start(), end, frame) if second else []

    def pieces_of(self, line: Line) -> int:
        """Return how many text objects draw one of this layer's lines."""
        start, end = self.span_of(line)
        return int(raw.FPDFText_CountRects(self.handle, start, end - start))

    def split_at_gaps(self, line: Line, frame: Frame, ems: float) -> list[Line]:
        """Split one of this layer's lines wherever two words are more than `ems` apart."""
        parts = self._split(*self.span_of(line), ems * max(line.size, 4))
        return [piece for part in parts for piece in self._between(*part, frame)] if len(parts) > 1 else [line]

    def _between(self, start: int, end: int, frame: Frame) -> list[Line]:
        return self._joined((self._line(*part, frame), part) for part in self._spans_between(start, end))

    def _spans_between(self, start: int, end: int) -> list[Span]:
        """Return the parts of the lines' spans that lie between two offsets."""
        first, last = (bisect_right(self._spans, (offset, len(self.text))) for offset in (start, end))
        parts = ((max(a, start), min(b, end)) for a, b in self._spans[max(first - 1, 0) : last])
        return [(a, b) for a, b in parts if a < b]

    def locate(self, quote: str, frame: Frame) -> Iterator[list[Box]]:
        """For each occurrence of a quote, yield one box for each line that it covers."""
        for start, end in occurrences(self.text, quote):
            yield [line[1:5] for part in self._spans_between(start, end) if (line := self._line(*part, frame))]

    def char_box(self, offset: int) -> tuple[float, float, float, float]:
        """Return a character's left, bottom, right and top in PDF coordinates, at the full height of its font."""
        raw.FPDFText_GetLooseCharBox(self.handle, offset, self._to_rect)
        left, top, right, bottom = _RECT.unpack(self._rect)  # This is faster than reading four fields.
        return left, bottom, right, top

    def ink_box(self, offset: int) -> tuple[float, float, float, float]:
        """Like `char_box`, but only as large as the character's own shape."""
        left, bottom, right, top = self._text_page.get_charbox(offset)
        return left, bottom, right, top

    def _line(self, start: int, end: int, frame: Frame) -> Line | None:
        if not (words := one_line(self._with_hyphens[start:end])):
            return None
        # The box comes from the first and last characters. Using every character would triple the extraction time.
        a, b = self.char_box(start), self.char_box(end - 1)
        self._font[0] = b"\0"
        raw.FPDFText_GetFontInfo(self.handle, end - 1, self._font, len(self._font), None)
        raw.FPDFText_GetMatrix(self.handle, start, self._to_matrix)
        size = raw.FPDFText_GetFontSize(self.handle, start) * math.hypot(self._matrix.c, self._matrix.d)
        box = frame.box(min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3]))
        return Line(words, *box, round(size, 1) if 0 < size < 1000 else 0, *_font_traits(self._font.value))

    def _may_have_a_gap(self, start: int, end: int, size: float) -> bool:
        """Return False for a court's stamp, and for a span that is barely wider than its characters need."""
        width = math.dist(self.char_box(start)[:2], self.char_box(end - 1)[:2])
        has_room = width >= ((end - start) * _MIN_CHARACTER_WIDTH + _COLUMN_GAP) * size
        return has_room and not COURT_STAMP.match(self.text, start, end)

    def _split(self, start: int, end: int, gap: float) -> list[Span]:
        """Split a span where a word's last character and the next one's first are more than `gap` points apart."""
        parts = []
        for before, after in pairwise(_WORD.finditer(self.text, start, end)):
            if math.dist(self.char_box(before.end() - 1)[:2], self.char_box(after.start())[:2]) > gap:
                parts.append((start, before.end()))
                start = after.start()
        return [*parts, (start, end)]
