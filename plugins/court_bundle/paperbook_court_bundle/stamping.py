"""Page numbers and labels, upright and over nothing.

A page is looked at where a stamp would go. If there is any ink there, the page is made a little smaller to clear it.
"""

import io
from collections.abc import Sequence
from typing import NamedTuple

import pikepdf
import pypdfium2
from pikepdf import Array, Dictionary, Matrix, Name, Rectangle

from paperbook.api import pdf as kit

SIZE, EDGE, BAND = 12.0, 30.0, 36.0
"""In points, on a page the size of A4. A stamp's box lies within `BAND` of the top or the bottom."""
# On the sheets that stamps are drawn on. Were they the same, PDFium would read a label and a number as one line.
_BASELINES = {False: 3.0, True: 830.0}
_PAPER = 235  # Anything darker is ink.
_POINTS = ("/QuadPoints", "/Vertices", "/L", "/CL")


class Stamp(NamedTuple):
    text: str
    at_head: bool


class Stamps:
    """Every stamp is drawn once, on a sheet of its own, so that they share one copy of the font."""

    def __init__(self, stamps: Sequence[Stamp]) -> None:
        words = [
            kit.Words(0, kit.HEIGHT - _BASELINES[stamp.at_head], stamp.text, SIZE, (0, 0, 0), True) for stamp in stamps
        ]
        self._sheets = pikepdf.open(io.BytesIO(kit.to_pdf([[drawn] for drawn in words])))
        self._pages = dict(zip(stamps, self._sheets.pages, strict=True))

    def put(
        self, pdf: pikepdf.Pdf, page: pikepdf.Page, stamps: Sequence[Stamp], seen: pypdfium2.PdfPage | None, turns: int
    ) -> None:
        """`seen` is the same page, before it was given these turns. None where its margins are known to be clear."""
        matrix, width, height = kit.upright(page, 0)
        boxes = [_box(stamp, width, height) for stamp in stamps]
        opening = "q\n"
        if seen is not None and _inked(seen, turns, boxes, width, height):
            band = BAND * _scale(width, height)
            scale = 1 - 2 * band / height
            smaller = matrix.inverse() @ Matrix(scale, 0, 0, scale, width * (1 - scale) / 2, band) @ matrix
            visible = matrix.transform(Rectangle(0, 0, width, height))  # What was cropped away must stay so.
            opening += (
                f"{smaller.encode().decode()} cm {visible.llx} {visible.lly} {visible.width} {visible.height} re W n\n"
            )
            _move_annotations(page, smaller)
        page.contents_add(opening.encode(), prepend=True)
        drawing = ["\nQ" * (1 + _unclosed(page))]
        page.obj.Resources = resources = Dictionary(dict(page.resources.items()))
        resources.XObject = Dictionary(dict(resources.get("/XObject", Dictionary()).items()))
        for stamp, box in zip(stamps, boxes, strict=True):
            name = Name(f"/PaperbookStamp{len(resources.XObject)}")
            resources.XObject[name] = pdf.copy_foreign(self._pages[stamp].as_form_xobject())
            scale = box.height / (SIZE * 1.4)
            placed = (
                Matrix(scale, 0, 0, scale, box.llx, box.lly + scale * (0.35 * SIZE - _BASELINES[stamp.at_head]))
                @ matrix
            )
            drawing.append(f"q {placed.encode().decode()} cm {name} Do Q")
        page.contents_add("\n".join(drawing).encode())


def _scale(width: float, height: float) -> float:
    return min(width, height) / kit.WIDTH


def _box(stamp: Stamp, width: float, height: float) -> Rectangle:
    """On the upright page."""
    scale, across = _scale(width, height), kit.width(stamp.text, SIZE, True)
    fit = scale * min(1, (kit.WIDTH - 2 * EDGE) / across)
    bottom = height - (BAND - 2) * scale if stamp.at_head else (BAND - 2 - 1.4 * SIZE) * scale
    return Rectangle(width - EDGE * scale - across * fit, bottom, width - EDGE * scale, bottom + 1.4 * SIZE * fit)


def _inked(page: pypdfium2.PdfPage, turns: int, boxes: Sequence[Rectangle], width: float, height: float) -> bool:
    scale = _scale(width, height)
    for box in boxes:  # With room round it, so that it is not read as a part of the page's own number.
        around = (box.llx - 30 * scale, box.lly - 8 * scale, width - box.urx - 12 * scale, height - box.ury - 8 * scale)
        picture = page.render(
            scale=1.5 / scale, rotation=90 * turns, crop=[max(0, edge) for edge in around], grayscale=True
        )
        if picture.to_pil().convert("L").getextrema()[0] < _PAPER:
            return True
    return False


def _unclosed(page: pikepdf.Page) -> int:
    """How many graphics states the page's own content saves and never restores, apart from the one put before it."""
    try:
        operators = [str(instruction.operator) for instruction in pikepdf.parse_content_stream(page, "q Q")]
    except pikepdf.PdfError:
        return 0
    return max(0, operators.count("q") - operators.count("Q") - 1)


def _move_annotations(page: pikepdf.Page, matrix: Matrix) -> None:
    def moved(points: pikepdf.Object) -> Array:
        flat = [float(number) for number in points.as_list()]
        return Array([at for point in zip(flat[::2], flat[1::2], strict=False) for at in matrix.transform(point)])

    annotations = page.obj.get("/Annots")
    for annotation in annotations.as_list() if isinstance(annotations, Array) else ():
        if isinstance(annotation, Dictionary):
            for key in ("/Rect", *_POINTS):
                if isinstance(annotation.get(key), Array):
                    annotation[key] = moved(annotation[key])
            if isinstance(annotation.get("/InkList"), Array):
                annotation.InkList = Array([moved(stroke) for stroke in annotation.InkList.as_list()])
