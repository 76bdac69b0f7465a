"""Stamps page numbers and labels on pages, upright and without covering anything.

The area under each stamp is rendered first. If it has any ink, the page's content is shrunk a little to clear it.
"""

import io
from collections.abc import Sequence
from typing import NamedTuple

import pikepdf
import pypdfium2
from pikepdf import Array, Dictionary, Matrix, Name, Rectangle

from paperbook.api import pdf as kit

SIZE, EDGE, BAND = 12.0, 30.0, 36.0
"""The font size, right margin and margin band, in points on A4. A stamp lies within `BAND` of the top or bottom."""
# Baselines on the sheets that stamps are drawn on. If equal, PDFium would read a label and a number as one line.
_FOOT_BASELINE, _HEAD_BASELINE = 3.0, 830.0
_SHEETS_PER_PDF = 80  # PDFium's time to draw a page grows with the number that its PDF already has.
_INK_THRESHOLD = 235  # A grey level. Anything darker is ink.
_COORDINATE_KEYS = ("/QuadPoints", "/Vertices", "/L", "/CL")


class Stamp(NamedTuple):
    """Text for a page's top right corner (`at_head`) or bottom right corner."""

    text: str
    at_head: bool

    @property
    def baseline(self) -> float:
        """The text's height above the bottom of the sheet that it is drawn on."""
        return _HEAD_BASELINE if self.at_head else _FOOT_BASELINE


class Stamps:
    """A set of stamps, each drawn once on a sheet of its own. The sheets of one PDF share one copy of the font."""

    def __init__(self, stamps: Sequence[Stamp]) -> None:
        sheets = [[kit.Words(0, kit.HEIGHT - stamp.baseline, stamp.text, SIZE, (0, 0, 0), True)] for stamp in stamps]
        self._files = [
            pikepdf.open(io.BytesIO(kit.to_pdf(sheets[at : at + _SHEETS_PER_PDF])))
            for at in range(0, len(sheets), _SHEETS_PER_PDF)
        ]
        self._pages = dict(zip(stamps, (page for file in self._files for page in file.pages), strict=True))

    def put(
        self,
        pdf: pikepdf.Pdf,
        page: pikepdf.Page,
        stamps: Sequence[Stamp],
        original: pypdfium2.PdfPage | None,
        turns: int,
    ) -> None:
        """Draw `stamps` on `page`, shrinking its content first if they would cover any.

        `original` is the same page in PDFium, before it was rotated by `turns` quarter turns. Pass None if the page's
        margins are known to be clear.
        """
        matrix, width, height = kit.upright(page, 0)
        boxes = [_box(stamp, width, height) for stamp in stamps]
        prefix = "q\n"
        if original is not None and _has_ink(original, turns, boxes, width, height):
            band = BAND * _scale(width, height)
            scale = 1 - 2 * band / height
            shrink = matrix.inverse() @ Matrix(scale, 0, 0, scale, width * (1 - scale) / 2, band) @ matrix
            visible = matrix.transform(Rectangle(0, 0, width, height))  # Clip, so that cropped content stays hidden.
            prefix += (
                f"{shrink.encode().decode()} cm {visible.llx} {visible.lly} {visible.width} {visible.height} re W n\n"
            )
            _move_annotations(page, shrink)
        page.contents_add(prefix.encode(), prepend=True)
        drawing = ["\nQ" * (1 + _unrestored_states(page))]
        page.obj.Resources = resources = Dictionary(dict(page.resources.items()))
        resources.XObject = Dictionary(dict(resources.get("/XObject", Dictionary()).items()))
        for stamp, box in zip(stamps, boxes, strict=True):
            name = Name(f"/PaperbookStamp{len(resources.XObject)}")
            resources.XObject[name] = pdf.copy_foreign(self._pages[stamp].as_form_xobject())
            scale = box.height / (SIZE * 1.4)
            placed = Matrix(scale, 0, 0, scale, box.llx, box.lly + scale * (0.35 * SIZE - stamp.baseline)) @ matrix
            drawing.append(f"q {placed.encode().decode()} cm {name} Do Q")
        page.contents_add("\n".join(drawing).encode())


def strike_through(page: pikepdf.Page, edges: Sequence[tuple[int, int, int, int]]) -> None:
    """Draw a slanting line through each box, whose edges are in thousandths of the upright page. Nothing is hidden."""
    matrix, width, height = kit.upright(page, 0)
    reach, x, y = 4 * _scale(width, height), width / 1000, height / 1000
    lines = (
        f"{left * x - reach:.1f} {height - bottom * y:.1f} m {right * x + reach:.1f} {height - top * y:.1f} l S"
        for left, top, right, bottom in edges
    )
    page.contents_add(b"q\n", prepend=True)
    closing = "\nQ" * (1 + _unrestored_states(page))
    page.contents_add(f"{closing}\nq {matrix.encode().decode()} cm 0 G {reach / 4:.2f} w {' '.join(lines)} Q".encode())


def _scale(width: float, height: float) -> float:
    """Return the page's size relative to A4, by its shorter side."""
    return min(width, height) / kit.WIDTH


def _box(stamp: Stamp, width: float, height: float) -> Rectangle:
    """Return the stamp's rectangle, in the coordinates of the upright page."""
    scale, text_width = _scale(width, height), kit.width(stamp.text, SIZE, True)
    fit = scale * min(1, (kit.WIDTH - 2 * EDGE) / text_width)
    bottom = height - (BAND - 2) * scale if stamp.at_head else (BAND - 2 - 1.4 * SIZE) * scale
    return Rectangle(width - EDGE * scale - text_width * fit, bottom, width - EDGE * scale, bottom + 1.4 * SIZE * fit)


def _has_ink(page: pypdfium2.PdfPage, turns: int, boxes: Sequence[Rectangle], width: float, height: float) -> bool:
    """Return whether anything is printed in or near any of the boxes."""
    scale = _scale(width, height)
    for box in boxes:  # Include a margin, so that a stamp is not read as part of the page's own number.
        around = (box.llx - 30 * scale, box.lly - 8 * scale, width - box.urx - 12 * scale, height - box.ury - 8 * scale)
        picture = page.render(
            scale=1.5 / scale, rotation=90 * turns, crop=[max(0, edge) for edge in around], grayscale=True
        )
        if picture.to_pil().convert("L").getextrema()[0] < _INK_THRESHOLD:
            return True
    return False


def _unrestored_states(page: pikepdf.Page) -> int:
    """Count the graphics states that the page saves and never restores, not counting the `q` that `put` prepends."""
    try:
        operators = [str(instruction.operator) for instruction in pikepdf.parse_content_stream(page, "q Q")]
    except pikepdf.PdfError:
        return 0
    return max(0, operators.count("q") - operators.count("Q") - 1)


def _move_annotations(page: pikepdf.Page, matrix: Matrix) -> None:
    """Transform the annotations' coordinates by `matrix`, so that they stay aligned with the shrunk content."""

    def moved(points: pikepdf.Object) -> Array:
        flat = [float(number) for number in points.as_list()]
        return Array([at for point in zip(flat[::2], flat[1::2], strict=False) for at in matrix.transform(point)])

    annotations = page.obj.get("/Annots")
    for annotation in annotations.as_list() if isinstance(annotations, Array) else ():
        if isinstance(annotation, Dictionary):
            for key in ("/Rect", *_COORDINATE_KEYS):
                if isinstance(annotation.get(key), Array):
                    annotation[key] = moved(annotation[key])
            if isinstance(annotation.get("/InkList"), Array):
                annotation.InkList = Array([moved(stroke) for stroke in annotation.InkList.as_list()])
