"""Loading a page at its true size. PDFium ignores `/UserUnit`, by which a page may scale its coordinates."""

from decimal import Decimal
from functools import lru_cache
from pathlib import Path

import pypdfium2
from pypdfium2 import raw

_ORDINARY_SIDES = (500, 1250)  # points: from the width of Executive paper to the length of Tabloid
_MIN_UNIT, _MAX_UNIT = 0.001, 75_000


def page_in_points(document: pypdfium2.PdfDocument, file: Path, number: int) -> pypdfium2.PdfPage:
    """Load page `number` of an open file, scaled in memory so that its coordinates are points. Load it only once.

    A page that seems to be of an ordinary size is taken to be so, since finding its unit means parsing the file again.
    """
    page = document[number - 1]
    if all(_ORDINARY_SIDES[0] <= side <= _ORDINARY_SIDES[1] for side in page.get_size()):
        return page
    if not (unit := _units(file, file.stat().st_mtime_ns).get(number)):
        return page
    box = [side * unit for side in page.get_bbox()]
    raw.FPDFPage_TransFormWithClip(page, raw.FS_MATRIX(unit, 0, 0, unit, 0, 0), None)
    raw.FPDFPage_TransformAnnots(page, unit, 0, 0, unit, 0, 0)
    page.set_mediabox(*box)
    page.set_cropbox(*box)
    page.close()  # PDFium sees the changes only when it loads the page again.
    return document[number - 1]


@lru_cache(maxsize=4)
def _units(file: Path, _modified: int) -> dict[int, float]:
    """Return the unit of each page that has a usable one other than 1, by page number."""
    import pikepdf  # Most bundles are extracted without it.

    try:
        with pikepdf.open(file, inherit_page_attributes=False) as pdf:
            units: dict[int, object] = {number: page.obj.get("/UserUnit") for number, page in enumerate(pdf.pages, 1)}
    except pikepdf.PdfError:
        return {}
    return {
        number: float(unit)
        for number, unit in units.items()
        if isinstance(unit, int | Decimal) and unit != 1 and _MIN_UNIT <= unit <= _MAX_UNIT
    }
