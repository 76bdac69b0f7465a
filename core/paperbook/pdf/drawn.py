"""What a page draws, in order: its text objects, and the images, shapes and clipping paths that can hide them."""

import ctypes
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from paperbook.domain.pages import Box
from paperbook.pdf.text_layer import Frame

_MAX_NESTING = 15
_LIGHT, _DARK, _FAINT = 235, 110, 16  # out of 255
_MIN_COVER = 3  # thousandths of the page. Anything thinner is a rule or an underline.
_LETTER = 40  # thousandths of the page
_RECTANGLE, _MAX_SEGMENTS = 5, 3000
_UNPAINTED = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)


def _by_address(function: Any, returns: Any = ctypes.c_int) -> Callable[..., int]:
    """Return a PDFium function that takes plain addresses. It is called for every object, and this is much faster."""
    arguments = (kind if kind in (ctypes.c_int, ctypes.c_ulong) else ctypes.c_void_p for kind in function.argtypes)
    return ctypes.PYFUNCTYPE(returns, *arguments)(_address(function))


def _address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


_page_object = _by_address(raw.FPDFPage_GetObject, ctypes.c_void_p)
_form_object = _by_address(raw.FPDFFormObj_GetObject, ctypes.c_void_p)
_form_count = _by_address(raw.FPDFFormObj_CountObjects)
_type = _by_address(raw.FPDFPageObj_GetType)
_bounds = _by_address(raw.FPDFPageObj_GetBounds)
_matrix = _by_address(raw.FPDFPageObj_GetMatrix)
_fill_colour = _by_address(raw.FPDFPageObj_GetFillColor)
_draw_mode = _by_address(raw.FPDFPath_GetDrawMode)
_stroke_width = _by_address(raw.FPDFPageObj_GetStrokeWidth)
_segment_count = _by_address(raw.FPDFPath_CountSegments)
_segment = _by_address(raw.FPDFPath_GetPathSegment, ctypes.c_void_p)
_segment_type = _by_address(raw.FPDFPathSegment_GetType)
_point = _by_address(raw.FPDFPathSegment_GetPoint)
_clip = _by_address(raw.FPDFPageObj_GetClipPath, ctypes.c_void_p)
_clip_path_count = _by_address(raw.FPDFClipPath_CountPaths)
_clip_segment_count = _by_address(raw.FPDFClipPath_CountPathSegments)
_clip_segment = _by_address(raw.FPDFClipPath_GetPathSegment, ctypes.c_void_p)
_render_mode = _by_address(raw.FPDFTextObj_GetTextRenderMode)
set_active = _by_address(raw.FPDFPageObj_SetIsActive)
"""Takes an object's address, and whether the page is to be rendered with it."""
text_object = _by_address(raw.FPDFText_GetTextObject, ctypes.c_void_p)
"""Takes a text page and an offset, and returns the address of the object that draws that character."""


class Shape(NamedTuple):
    """An image or a filled shape. `order` is its place among all that the page draws."""

    box: Box
    order: int
    is_image: bool = False
    hides_text_on_it: bool = False
    """Whether it is dark, or has the colour of some of the page's text."""


class Clip(NamedTuple):
    """A clipping path, which hides all that is outside `box`. Any but an upright rectangle hides some of it too."""

    box: Box
    is_rectangle: bool


@dataclass
class Drawn:
    """A page's objects, including those inside its form XObjects. Text objects are known by their addresses."""

    texts: dict[int, int] = field(default_factory=dict)
    """The order of each text object."""
    light: set[int] = field(default_factory=set)
    """The text objects that are white or nearly transparent."""
    unpainted: set[int] = field(default_factory=set)
    """The text objects that paint nothing, as an OCR layer does."""
    clips: dict[int, list[Clip]] = field(default_factory=dict)
    """The clipping paths of each painted text object that has any. PDFium omits a lone rectangle that hides nothing."""
    shapes: list[Shape] = field(default_factory=list)
    paths: int = 0

    @property
    def image_cover(self) -> float:
        """The fraction of the page that images cover. Overlapping images are each counted."""
        boxes = (shape.box for shape in self.shapes if shape.is_image)
        return sum((right - left) * (bottom - top) for left, top, right, bottom in boxes) / 1e6


def drawn(page: pypdfium2.PdfPage, frame: Frame) -> Drawn:
    """Return what a page draws."""
    walk = _Walk(frame)
    walk.visit(partial(_page_object, _address(page.raw)), raw.FPDFPage_CountObjects(page), [], [])
    hiding = {order for order, colour in walk.fills.items() if max(colour) < _DARK or colour in walk.text_colours}
    walk.found.shapes = [shape._replace(hides_text_on_it=shape.order in hiding) for shape in walk.found.shapes]
    return walk.found


class _Walk:
    """One pass over a page's objects."""

    def __init__(self, frame: Frame) -> None:
        self.found, self._frame, self._order = Drawn(), frame, 0
        self.text_colours: set[tuple[int, ...]] = set()
        self.fills: dict[int, tuple[int, ...]] = {}
        """The colour of each shape, by its order."""
        self._integers, self._floats = (ctypes.c_uint * 4)(), (ctypes.c_float * 6)()
        self._to_integers, self._to_floats = (
            [ctypes.addressof(array) + 4 * index for index in range(4)] for array in (self._integers, self._floats)
        )

    def visit(
        self, object_at: Callable[[int], int], count: int, matrices: list[pypdfium2.PdfMatrix], clips: list[Clip]
    ) -> None:
        """Record the objects of a page or a form.

        `matrices` take their coordinates to the page's, innermost first. `clips` are those of the enclosing forms.
        """
        found, colour, known = self.found, self._integers, dict[int, Clip]()
        for item in map(object_at, range(count)):
            self._order += 1
            if (kind := _type(item)) == raw.FPDF_PAGEOBJ_TEXT:
                found.texts[item] = self._order
                if _render_mode(item) in _UNPAINTED:
                    found.unpainted.add(item)
                    continue
                if clips or _clip_path_count(_clip(item)) > 0:
                    found.clips[item] = [*clips, *self._clips(item, matrices, known)]
                if _fill_colour(item, *self._to_integers):
                    if min(rgb := colour[:3]) >= _LIGHT or colour[3] < _FAINT:
                        found.light.add(item)
                    elif max(rgb) >= _DARK:
                        self.text_colours.add(tuple(rgb))
            elif kind != raw.FPDF_PAGEOBJ_FORM:
                found.paths += kind == raw.FPDF_PAGEOBJ_PATH
                self._add_shape(item, kind, matrices)
            elif len(matrices) < _MAX_NESTING and _matrix(item, self._to_floats[0]):
                matrix = pypdfium2.PdfMatrix(*self._floats)
                around = [*clips, *self._clips(item, matrices, known)]
                self.visit(partial(_form_object, item), _form_count(item), [matrix, *matrices], around)

    def _clips(self, item: int, matrices: list[pypdfium2.PdfMatrix], known: dict[int, Clip]) -> Iterator[Clip]:
        """Yield an object's clipping paths. Objects share them, so each is kept in `known` by its first segment."""
        for path in range(_clip_path_count(clip := _clip(item))):
            if not (first := _clip_segment(clip, path, 0)):
                continue
            if first not in known:
                segments = map(partial(_clip_segment, clip, path), range(_clip_segment_count(clip, path)))
                xs, ys = zip(*(points := list(map(self._point_of, segments))), strict=True)
                box = self._box((min(xs), min(ys), max(xs), max(ys)), matrices)
                is_upright = all(m.b == m.c == 0 or m.a == m.d == 0 for m in matrices)
                known[first] = Clip(box, is_upright and len(xs) <= _RECTANGLE and set(points) == set(product(xs, ys)))
            yield known[first]

    def _point_of(self, segment: int) -> tuple[float, float]:
        _point(segment, *self._to_floats[:2])
        return self._floats[0], self._floats[1]

    def _add_shape(self, item: int, kind: int, matrices: list[pypdfium2.PdfMatrix]) -> None:
        outline = kind == raw.FPDF_PAGEOBJ_PATH and _draw_mode(item, *self._to_integers[:2]) and not self._integers[0]
        # An outline covers nothing, unless it is drawn as thickly as with a marker pen.
        if outline and self._pen_width(item, matrices) <= 2 * _MIN_COVER:
            return
        if not _bounds(item, *self._to_floats):
            return
        box = self._box(self._floats[:4], matrices)
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            self.found.shapes.append(Shape(box, self._order, is_image=True))
        elif _is_thick(box):
            colour = tuple(self._integers[:3]) if _fill_colour(item, *self._to_integers) else (255, 255, 255)
            self.fills[self._order] = colour
            # One path may hold all the rules of a table, or all the boxes of a redaction.
            several = not outline and box[2] - box[0] > _LETTER and _RECTANGLE < _segment_count(item) < _MAX_SEGMENTS
            parts = filter(_is_thick, self._subpaths(item, matrices)) if several else [box]
            self.found.shapes += [Shape(part, self._order) for part in parts]

    def _pen_width(self, path: int, matrices: list[pypdfium2.PdfMatrix]) -> float:
        _matrix(path, self._to_floats[0])
        scales = (abs(m.a * m.d - m.b * m.c) for m in (pypdfium2.PdfMatrix(*self._floats), *matrices))
        scale = math.sqrt(math.prod(scales))
        return float(self._floats[0] * scale) if _stroke_width(path, self._to_floats[0]) else 0

    def _subpaths(self, path: int, matrices: list[pypdfium2.PdfMatrix]) -> Iterator[Box]:
        _matrix(path, self._to_floats[0])
        matrices = [pypdfium2.PdfMatrix(*self._floats), *matrices]
        subpaths: list[list[tuple[float, float]]] = []
        for segment in map(partial(_segment, path), range(_segment_count(path))):
            if _segment_type(segment) == raw.FPDF_SEGMENT_MOVETO or not subpaths:
                subpaths.append([])
            subpaths[-1].append(self._point_of(segment))
        for points in subpaths:
            xs, ys = zip(*points, strict=True)
            yield self._box((min(xs), min(ys), max(xs), max(ys)), matrices)

    def _box(self, bounds: Sequence[float], matrices: list[pypdfium2.PdfMatrix]) -> Box:
        for matrix in matrices:
            bounds = matrix.on_rect(*bounds)
        return self._frame.box(*bounds)


def _is_thick(box: Box) -> bool:
    return min(box[2] - box[0], box[3] - box[1]) > _MIN_COVER
