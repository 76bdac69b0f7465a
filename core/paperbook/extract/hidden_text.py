"""Finding the characters that a page stores but does not show.

What the page draws says cheaply which characters might be hidden. Only if there are any is the page rendered, and the
picture decides: a character is hidden if the page looks the same without it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import pypdfium2
from PIL import Image, ImageChops
from pypdfium2 import raw

from paperbook.domain.pages import Box, Line
from paperbook.pdf.annotations import Annotation
from paperbook.pdf.drawn import Drawn, Shape, set_active, text_object
from paperbook.pdf.pictures import has_a_huge_image
from paperbook.pdf.text_layer import Frame, TextLayer

GAP = "…"
"""Stands for covered words inside a line, so that what is left does not read as the whole."""

_PIXELS = 1200  # along the page's longer side
_MIN_CONTRAST, _BLACK = 12, 70  # out of 255
_SCAN = 0.5  # The fraction of a page that images cover if it is a scan.
_MAX_UNPICTURED = 0.3  # If a scan has no ink under more of its OCR layer than this, the layer is merely out of place.
_MIN_SIZE = 1.2  # points
_MAX_SHAPES = 2000  # With more, as in a drawing, every line is checked against the picture.
_LAST = 1 << 60  # Annotations are drawn after everything else.
_WORD = re.compile(r"\S+")
_REAL_WORD = re.compile(r"[^\W_]{3,}")


def remove_hidden(layer: TextLayer, page: "PageView", lines: Sequence[Line]) -> list[str]:
    """Remove a page's hidden characters from its text layer. Returns the words removed, which may be none."""
    covered, unseen = page.covered(lines), page.outside(lines) | page.invisible(lines)
    if not (hidden := covered | unseen):
        return []
    text = layer.text
    removed = "".join(character if at in hidden else " " for at, character in enumerate(text))
    replacements = dict.fromkeys(hidden, " ")
    for line in lines:
        offsets = [at for at in range(*layer.span_of(line)) if not text[at].isspace()]
        if not hidden.issuperset(offsets):
            runs = zip([None, *offsets], offsets, strict=False)
            replacements |= {at: GAP for before, at in runs if at in covered and before not in covered}
    layer.replace(replacements)
    return removed.split()


def says_more(removed: Iterable[str], shown: Iterable[Line]) -> bool:
    """Return whether hidden text has a word that the page does not show. A shadow or a stray mark has none."""
    shown_text = "".join(line.text for line in shown).replace(" ", "").casefold()
    return any(word not in shown_text for word in _REAL_WORD.findall(" ".join(removed).casefold()))


class PageView:
    """Compares a page's text layer with what the page draws. Each public method returns offsets in the layer."""

    def __init__(
        self, page: pypdfium2.PdfPage, layer: TextLayer, frame: Frame, drawn: Drawn, annotations: Iterable[Annotation]
    ) -> None:
        self._page, self._layer, self._frame, self._drawn = page, layer, frame, drawn
        self._annotations = list(annotations)
        self._is_scan = drawn.image_cover > _SCAN

    def outside(self, lines: Iterable[Line]) -> set[int]:
        """Return the characters that are outside the crop box, or too small to be seen."""
        left, bottom, right, top = self._frame.bounds
        found = set()
        for line in lines:
            if line.left == 0 or line.top == 0 or line.right == 1000 or line.bottom == 1000:
                for at in self._offsets(line):
                    a, b, c, d = self._layer.char_box(at)
                    if not (left <= (a + c) / 2 <= right and bottom <= (b + d) / 2 <= top):
                        found.add(at)
            elif 0 < line.size < _MIN_SIZE and line.bottom - line.top <= 2 and not self._is_scan:
                found.update(self._offsets(line))
        return found

    def covered(self, lines: Sequence[Line]) -> set[int]:
        """Return the characters under a shape, an image or an annotation, or on a box of their own colour."""
        # A redaction that is marked but not yet applied is drawn by few viewers, but its intent is plain.
        marks = [mark.box for mark in self._annotations if mark.kind == raw.FPDF_ANNOT_REDACT]
        found = {at for box in marks for line in lines if _overlap(box, line) for at in self._inside(box, line)}
        # A scan's own images lie over the words that they picture.
        shapes = [shape for shape in self._drawn.shapes if not (shape.is_image and self._is_scan)]
        shapes += (Shape(mark.box, _LAST) for mark in self._annotations)
        if len(shapes) > _MAX_SHAPES:
            shapes = [Shape((0, 0, 1000, 1000), _LAST)]
        scan_order = max((shape.order for shape in self._drawn.shapes if shape.is_image and self._is_scan), default=0)
        suspects: dict[int, int] = {}
        for line in lines if shapes or scan_order else ():
            over = [shape for shape in shapes if _overlap(shape.box, line)]
            if not over and not scan_order:
                continue
            first, last = (self._object(at) for at in self._ends(line))
            order = min(self._drawn.texts.get(first, 0), self._drawn.texts.get(last, 0))
            if order < scan_order or first in self._drawn.unpainted:
                found.update(self._blacked_out(line))
            else:
                boxes = (shape.box for shape in over if shape.dark or shape.order > order)
                suspects |= {at: self._object(at) for box in boxes for at in self._inside(box, line)}
        # Light text is tried apart, since "REDACTED" in white may lie over the words that it hides.
        apart = self._drawn.light | self._drawn.unpainted
        return found | self._leaving_no_mark({at: item for at, item in suspects.items() if item not in apart})

    def invisible(self, lines: Sequence[Line]) -> set[int]:
        """Return the characters that are white on white, or unpainted with no picture of them."""
        light, unpainted = self._drawn.light, self._drawn.unpainted
        if not light and not unpainted:
            return set()
        if self._is_scan:
            unpainted = unpainted | light
            unseen = [line for line in lines if self._object(self._ends(line)[0]) in unpainted]
            blank = [line for line in unseen if _contrast(self._crop(self._picture, line[1:5])) < _MIN_CONTRAST]
            if len(blank) > _MAX_UNPICTURED * len(lines):
                return set()
            return {at for line in blank for at in self._offsets(line)}
        objects = {at: self._object(at) for line in lines for at in self._offsets(line)}
        found = self._leaving_no_mark({at: item for at, item in objects.items() if item in light})
        for word in _WORD.finditer(self._layer.text):
            if objects.get(word.start()) in unpainted and self._is_plain(self._box(word.start(), word.end() - 1)):
                found.update(range(*word.span()))
        return found

    def _blacked_out(self, line: Line) -> Iterator[int]:
        """Yield the characters of a scan's OCR layer that lie where the picture has a solid black box."""
        strip = self._crop(self._picture, _middle(line[1:5]))
        black_columns = strip.point(lambda grey: 255 if grey > _BLACK else 0).getprojection()[0]
        if bytes(max(6, 2 * strip.height)) not in bytes(black_columns):
            return
        for word in _WORD.finditer(self._layer.text, *self._layer.span_of(line)):
            part = self._crop(self._picture, _middle(self._box(word.start(), word.end() - 1)))
            if sum(part.histogram()[:_BLACK]) > 0.97 * part.width * part.height:
                yield from range(*word.span())

    def _leaving_no_mark(self, suspects: dict[int, int]) -> set[int]:
        """Return those characters, given with their text objects, without which the page looks the same."""
        if not suspects or self._too_large:
            return set()
        whole, objects = self._picture, set(suspects.values())
        for item in objects:
            set_active(item, False)
        difference = ImageChops.difference(whole, self._render())
        for item in objects:
            set_active(item, True)
        marks = difference.point(lambda change: change >= _MIN_CONTRAST)
        unmarked = {at for at in suspects if not self._crop(marks, self._core(at)).getbbox()}
        # The middle of an "o" is empty too. So a character whose edges leave a mark is hidden only in a run.
        return {
            at
            for at in unmarked
            if not self._crop(marks, self._frame.box(*self._layer.ink_box(at))).getbbox()
            or self._is_in_a_run(unmarked, at)
        }

    def _is_in_a_run(self, offsets: set[int], at: int) -> bool:
        """Return whether a character's nearest four neighbours on one side are all among these offsets."""
        text = self._layer.text
        sides = (range(at - 1, max(at - 9, -1), -1), range(at + 1, min(at + 9, len(text))))
        nearest = ([other for other in side if not text[other].isspace()][:4] for side in sides)
        return any(len(side) == 4 and offsets.issuperset(side) for side in nearest)

    def _is_plain(self, box: Box) -> bool:
        return not self._too_large and _contrast(self._crop(self._picture, box)) < _MIN_CONTRAST

    @cached_property
    def _too_large(self) -> bool:
        return has_a_huge_image(self._page)

    @cached_property
    def _picture(self) -> Image.Image:
        """The upright page. If it cannot be rendered safely, it is noise, in which nothing seems hidden."""
        return Image.effect_noise((_PIXELS, _PIXELS), 64) if self._too_large else self._render()

    def _render(self) -> Image.Image:
        turns = (self._frame.turns - self._page.get_rotation() // 90) % 4
        scale = _PIXELS / max(*self._page.get_size(), 1)
        image: Image.Image = self._page.render(scale=scale, rotation=90 * turns, grayscale=True).to_pil().convert("L")
        return image

    def _crop(self, image: Image.Image, box: Box) -> Image.Image:
        """Return the part of a picture of the page that a box covers. It has at least one pixel."""
        left, top = min(box[0], 999) * image.width // 1000, min(box[1], 999) * image.height // 1000
        right, bottom = -(-box[2] * image.width // 1000), -(-box[3] * image.height // 1000)
        return image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))

    def _offsets(self, line: Line) -> list[int]:
        return [at for at in range(*self._layer.span_of(line)) if not self._layer.text[at].isspace()]

    def _ends(self, line: Line) -> tuple[int, int]:
        start, end = self._layer.span_of(line)
        return start, end - 1

    def _inside(self, box: Box, line: Line) -> Iterator[int]:
        """Yield the characters of a line whose centres are between a box's sides."""
        for at in self._offsets(line):
            left, _, right, _ = self._box(at, at)
            if box[0] <= (left + right) / 2 <= box[2]:
                yield at

    def _object(self, at: int) -> int:
        return text_object(self._layer.handle, at)

    def _box(self, first: int, last: int) -> Box:
        a, b = self._layer.char_box(first), self._layer.char_box(last)
        return self._frame.box(min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3]))

    def _core(self, at: int) -> Box:
        """Return the middle of a character's ink. A box drawn by hand often leaves the tips of the letters."""
        left, top, right, bottom = self._frame.box(*self._layer.ink_box(at))
        across, down = (right - left) // 4, (bottom - top) // 4
        return left + across, top + down, right - across, bottom - down


def _overlap(box: Box, line: Line) -> bool:
    """Return whether a box covers the middle of some of a line's height."""
    return box[1] <= (line.top + line.bottom) / 2 <= box[3] and box[0] < line.right and line.left < box[2]


def _middle(box: Box) -> Box:
    """Return a box without the top and bottom quarters of its height."""
    quarter = (box[3] - box[1]) // 4
    return box[0], box[1] + quarter, box[2], box[3] - quarter


def _contrast(image: Image.Image) -> int:
    greys = [grey for grey, count in enumerate(image.histogram()) if count]
    return greys[-1] - greys[0]
