"""Finding the characters that a page stores but does not show.

What the page draws says cheaply which characters might be hidden. Only if there are any is the page rendered, and the
picture decides: a character is hidden if the page looks the same without it.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

import pypdfium2

from paperbook.domain.pages import COURT_STAMP, Box, Line
from paperbook.extract.appearance import Appearance
from paperbook.pdf.annotations import Annotation
from paperbook.pdf.drawn import Drawn, Shape, text_object
from paperbook.pdf.text_layer import Frame, TextLayer

GAP = "…"
"""Stands for covered words inside a line, so that what is left does not read as the whole."""

_SCAN = 0.5  # The fraction of a page that images cover if it is a scan.
_MAX_UNPICTURED = 0.3  # If a scan has no ink under more of its OCR layer than this, the layer is merely out of place.
_MOSTLY, _SOLID = 0.7, 0.97  # fractions of a box that are black
_SPECKS, _MIN_INK = 0.005, 0.1  # fractions of a box that differ from its background
_RUN_REACH, _MAX_STAMP_LENGTH = 9, 100  # characters
_MAX_TRIMMED = 2  # A word that has lost no more characters than this to a clipping path is kept whole.
_MIN_SIZE = 1.2  # points
_MAX_SHAPES, _MAX_SHAPES_ON_A_LINE = (
    2000,
    60,
)  # With more, whole lines are checked against the picture.
_LAST = 1 << 60  # Annotations are drawn after everything else.
_EVERYTHING = Shape((0, 0, 1000, 1000), _LAST)
_WORD = re.compile(r"\S+")


class Removed(NamedTuple):
    """The words that were removed from a page, and those of them that are under black or marked for redaction."""

    words: str
    blacked_out: str


def remove_hidden(layer: TextLayer, page: "PageView", lines: Sequence[Line]) -> Removed | None:
    """Remove a page's hidden characters from its text layer. Returns None if it has none."""
    clipped_words, clipped_parts = page.clipped(lines)
    covered, unseen = page.covered(lines) | clipped_parts, page.outside(lines) | clipped_words | page.invisible(lines)
    if not (hidden := covered | unseen):
        return None
    text = layer.text
    removed, blacked_out = (
        " ".join("".join(character if at in chosen else " " for at, character in enumerate(text)).split())
        for chosen in (hidden, page.under_black(covered, lines))
    )
    replacements = dict.fromkeys(hidden, " ")
    for line in lines:
        offsets = [at for at in range(*layer.span_of(line)) if not text[at].isspace()]
        if not hidden.issuperset(offsets):
            runs = zip([None, *offsets], offsets, strict=False)
            replacements |= {at: GAP for before, at in runs if at in covered and before not in covered}
    layer.replace(replacements)
    return Removed(removed, blacked_out)


def needs_a_warning(removed: Removed, shown: Iterable[Line]) -> bool:
    """Return whether anything was blacked out, or a hidden word is not shown on the page. A stamp is no secret."""
    if COURT_STAMP.match(removed.words) and len(removed.words) < _MAX_STAMP_LENGTH:
        return False
    shown_words = set(_letters_by_word(" ".join(line.text for line in shown)))
    unseen = (word for word in _letters_by_word(removed.words) if len(word) > 2 and word not in shown_words)
    return any(len(word) > 1 for word in _letters_by_word(removed.blacked_out)) or any(unseen)


def _letters_by_word(text: str) -> list[str]:
    return re.sub(r"[^\w\s]|_", "", text.casefold()).split()


class PageView:
    """Compares a page's text layer with what the page draws. Each public method returns offsets in the layer."""

    def __init__(
        self, page: pypdfium2.PdfPage, layer: TextLayer, frame: Frame, drawn: Drawn, annotations: Iterable[Annotation]
    ) -> None:
        self._layer, self._frame, self._drawn = layer, frame, drawn
        self._looks = Appearance(page, (frame.turns - page.get_rotation() // 90) % 4)
        self._annotations = list(annotations)
        self._is_scan = drawn.image_cover > _SCAN

    def outside(self, lines: Iterable[Line]) -> set[int]:
        """Return the characters that are outside the crop box, or too small to be seen."""
        left, bottom, right, top = self._frame.bounds
        found: set[int] = set()
        for line in lines:
            if line.left == 0 or line.top == 0 or line.right == 1000 or line.bottom == 1000:
                # A word that runs over the edge is kept whole, since a part of a figure would mislead.
                for word in self._words(line):
                    boxes = (self._layer.char_box(at) for at in word)
                    if not any(left <= (a + c) / 2 <= right and bottom <= (b + d) / 2 <= top for a, b, c, d in boxes):
                        found.update(word)
            elif 0 < line.size < _MIN_SIZE and line.bottom - line.top <= 2 and not self._is_scan:
                found.update(self._offsets(line))
        return found

    def clipped(self, lines: Sequence[Line]) -> tuple[set[int], set[int]]:
        """Return two sets: the words that clipping paths hide wholly, and the hidden parts of those that they cut."""
        clips = self._drawn.clips
        words = [word for line in (lines if clips else ()) for word in self._words_near_a_clip(line)]
        objects = {at: self._object(at) for word in words for at in word}
        hidden = {at for at, item in objects.items() if not all(_meet(c.box, self._core(at)) for c in clips[item])}
        for at in [at for word in words if not hidden.isdisjoint(word) for at in word]:
            if not all(_meet(clip.box, _centre(self._box(at, at))) for clip in clips[objects[at]]):
                hidden.add(at)  # Only the tip of a tall letter shows.
        # PDFium's text has only the first of two like objects in one place. The other may show what the first hides.
        if hidden and (repeats := self._drawn.texts.keys() - map(self._object, range(len(self._layer.text)))):
            is_marked = self._looks.marked_by(repeats)
            hidden = {at for at in hidden if not is_marked(self._box(at, at))}
        in_odd_shapes = {at: item for at, item in objects.items() if not all(c.is_rectangle for c in clips[item])}
        hidden |= self._not_shown(in_odd_shapes, lines)
        cut = (hidden.intersection(word) for word in words if not hidden.issuperset(word))
        return set().union(*filter(hidden.issuperset, words)), set().union(*(p for p in cut if len(p) > _MAX_TRIMMED))

    def covered(self, lines: Sequence[Line]) -> set[int]:
        """Return the characters under a shape, an image or an annotation, or on a box of their own colour."""
        found = self._marked_for_redaction(lines)
        # A scan's own images lie over the words that they picture.
        shapes = [shape for shape in self._drawn.shapes if not (shape.is_image and self._is_scan)]
        shapes += (Shape(mark.box, _LAST) for mark in self._annotations)
        if len(shapes) > _MAX_SHAPES:
            shapes = [_EVERYTHING]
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
                continue
            for shape in over if len(over) <= _MAX_SHAPES_ON_A_LINE else [_EVERYTHING]:
                if shape.hides_text_on_it or (shape.order > order and self._lies_over(shape, line)):
                    inside = [
                        at
                        for at in self._inside(shape.box, line)
                        if shape.hides_text_on_it or self._order(at) < shape.order
                    ]
                    suspects |= {at: self._object(at) for at in inside}
        # Light text is tried apart, since "REDACTED" in white may lie over the words that it hides.
        apart = self._drawn.light | self._drawn.unpainted
        return found | self._not_shown({at: item for at, item in suspects.items() if item not in apart}, lines)

    def invisible(self, lines: Sequence[Line]) -> set[int]:
        """Return the characters that are white on white, or unpainted with no picture of them."""
        light, unpainted = self._drawn.light, self._drawn.unpainted
        if not light and not unpainted:
            return set()
        if self._is_scan:
            unpainted = unpainted | light
            unseen = [line for line in lines if self._object(self._ends(line)[0]) in unpainted]
            blank = [line for line in unseen if self._looks.ink(line[1:5]) < _SPECKS]
            if len(blank) > _MAX_UNPICTURED * len(lines):
                return set()
            # Anything shorter is what OCR makes of a speck.
            return {at for line in blank if len(line.text) >= _RUN_REACH for at in self._offsets(line)}
        objects = {at: self._object(at) for line in lines for at in self._offsets(line)}
        found = self._not_shown({at: item for at, item in objects.items() if item in light}, lines)
        for word in _WORD.finditer(self._layer.text):
            if (
                objects.get(word.start()) in unpainted
                and self._looks.ink(self._box(word.start(), word.end() - 1)) < _SPECKS
            ):
                found.update(range(*word.span()))
        return found

    def under_black(self, covered: set[int], lines: Sequence[Line]) -> set[int]:
        """Return those of the covered characters that somebody has plainly meant to redact."""
        runs = self._runs(covered, lines)
        black = (run for run in runs if self._looks.blackness(_middle(self._box(run[0], run[-1]))) > _MOSTLY)
        return self._marked_for_redaction(lines).union(*black)

    def _words_near_a_clip(self, line: Line) -> Iterator[list[int]]:
        """Yield the words of a line that a clipping path may reach. A word ends where the clipping paths change."""
        clips = {at: self._drawn.clips.get(self._object(at), []) for at in self._offsets(line)}
        middle = _middle(line[1:5])
        if not all(clip.is_rectangle and _encloses(clip.box, middle) for clip in set().union(*clips.values())):
            for word in self._words(line):
                yield from (list(part) for around, part in groupby(word, clips.__getitem__) if around)

    def _marked_for_redaction(self, lines: Sequence[Line]) -> set[int]:
        """A redaction that is marked but not yet applied is drawn by few viewers, but its intent is plain."""
        marks = [mark.box for mark in self._annotations if mark.is_redaction]
        return {at for box in marks for line in lines if _overlap(box, line) for at in self._inside(box, line)}

    def _blacked_out(self, line: Line) -> Iterator[int]:
        """Yield the characters of a scan's OCR layer that lie where the picture has a solid black box."""
        if not self._looks.has_a_black_bar(_middle(line[1:5])):
            return
        for word in self._words(line):
            if self._looks.blackness(_middle(self._box(word[0], word[-1]))) > _SOLID:
                yield from word

    def _not_shown(self, suspects: dict[int, int], lines: Sequence[Line]) -> set[int]:
        """Return those characters, given with their text objects, that the page neither draws nor pictures."""
        hidden = self._leaving_no_mark(suspects)
        return {at for run in self._runs(hidden, lines) if not self._is_pictured(run, hidden, lines) for at in run}

    def _leaving_no_mark(self, suspects: dict[int, int]) -> set[int]:
        """Return those characters, given with their text objects, without which the page looks the same."""
        if not suspects:
            return set()
        is_marked = self._looks.marked_by(set(suspects.values()))
        unmarked = {at for at in suspects if not is_marked(self._core(at))}
        # The middle of an "o" is empty too. So where there are marks nearby, only a run of characters is hidden.
        return {at for at in unmarked if self._is_in_a_run(unmarked, at) or not is_marked(self._box(at, at))}

    def _is_in_a_run(self, offsets: set[int], at: int) -> bool:
        """Return whether a character, and three letters or digits next to it on one side, are all at these offsets."""
        text = self._layer.text
        for side in (range(at - 1, max(at - _RUN_REACH, -1), -1), range(at + 1, min(at + _RUN_REACH, len(text)))):
            run = takewhile(offsets.__contains__, (other for other in side if not text[other].isspace()))
            if sum(text[other].isalnum() for other in run) >= 3:
                return True
        return False

    def _lies_over(self, shape: Shape, line: Line) -> bool:
        """Return whether any of a line that is drawn before a shape reaches it. A table shades each cell in turn."""
        offsets = self._offsets(line)
        earlier = bisect_left(offsets, shape.order, key=self._order)
        return earlier in (0, len(offsets)) or self._box(offsets[0], offsets[earlier - 1])[2] > shape.box[0]

    def _runs(self, offsets: set[int], lines: Sequence[Line]) -> Iterator[list[int]]:
        """Group offsets into the runs that they form in each line. One letter from inside a word is no run."""
        text = self._layer.text
        for line in lines if offsets else ():
            for included, group in groupby(self._offsets(line), offsets.__contains__):
                run = list(group)
                if included and (len(run) > 1 or not text[max(run[0] - 1, 0) : run[0] + 2].isalpha()):
                    yield run

    def _is_pictured(self, run: Sequence[int], hidden: set[int], lines: Sequence[Line]) -> bool:
        """Return whether words that leave no mark are pictured, as in a logo: there is ink, but no other text."""
        box = self._box(run[0], run[-1])
        if self._looks.ink(_middle(box)) < _MIN_INK or self._looks.blackness(_middle(box)) > _MOSTLY:
            return False
        others = (at for line in lines if _overlap(box, line) for at in self._inside(box, line) if at not in hidden)
        shown = "".join(self._layer.text[at] for at in others)
        return len(shown) < 2 or shown[1:-1] in "".join(self._layer.text[at] for at in run)

    def _offsets(self, line: Line) -> list[int]:
        return [at for word in self._words(line) for at in word]

    def _words(self, line: Line) -> list[range]:
        return [range(*word.span()) for word in _WORD.finditer(self._layer.text, *self._layer.span_of(line))]

    def _order(self, at: int) -> int:
        return self._drawn.texts.get(self._object(at), 0)

    def _ends(self, line: Line) -> tuple[int, int]:
        start, end = self._layer.span_of(line)
        return start, end - 1

    def _inside(self, box: Box, line: Line) -> Iterator[int]:
        """Yield the characters of a line whose centres are between a box's sides."""
        for at in self._offsets(line):
            left, top, right, bottom = self._box(at, at)
            if box[0] <= (left + right) / 2 <= box[2] and (
                not _is_vertical(line) or box[1] <= (top + bottom) / 2 <= box[3]
            ):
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
    if _is_vertical(line):
        return box[0] <= (line.left + line.right) / 2 <= box[2] and box[1] < line.bottom and line.top < box[3]
    return box[1] <= (line.top + line.bottom) / 2 <= box[3] and box[0] < line.right and line.left < box[2]


def _centre(box: Box) -> Box:
    x, y = (box[0] + box[2]) // 2, (box[1] + box[3]) // 2
    return x, y, x, y


def _encloses(outer: Box, inner: Box) -> bool:
    return outer[0] <= inner[0] and outer[1] <= inner[1] and inner[2] <= outer[2] and inner[3] <= outer[3]


def _meet(one: Box, other: Box) -> bool:
    return one[0] <= other[2] and other[0] <= one[2] and one[1] <= other[3] and other[1] <= one[3]


def _is_vertical(line: Line) -> bool:
    return len(line.text) > 4 and line.bottom - line.top > 2 * (line.right - line.left)


def _middle(box: Box) -> Box:
    """Return a box without the top and bottom quarters of its height."""
    quarter = (box[3] - box[1]) // 4
    return box[0], box[1] + quarter, box[2], box[3] - quarter
