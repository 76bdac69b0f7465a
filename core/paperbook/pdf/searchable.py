"""Adding OCR text to a page as an invisible layer, so that it can be searched and copied."""

from collections.abc import Mapping

import pikepdf
from pikepdf import Array, Dictionary, Name

from paperbook.domain.pages import Line, Page, TextSource

_CHARACTER_WIDTH = 0.5  # In ems. Each line is then stretched to its box.
_RANGES = " ".join(f"<{high:02X}00> <{high:02X}FF> <{high:02X}00>" for high in (*range(0x0A), 0x1E, 0x20, 0x21, 0x22))
_TO_UNICODE = f"""/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CMapName /Adobe-Identity-UCS def /CMapType 2 def 1 begincodespacerange <0000> <FFFF> endcodespacerange
14 beginbfrange {_RANGES} endbfrange endcmap CMapName currentdict /CMap defineresource pop end end"""


def add(pdf: pikepdf.Pdf, recognised: Mapping[int, Page]) -> None:
    """Add the OCR text of pages to a PDF as an invisible layer, in place, so that it can be searched and copied.

    `recognised` maps a page's index in this PDF, from 0, to its extracted text. Lines that did not come from OCR are
    skipped.
    """
    fonts: dict[str, pikepdf.Object] = {}
    for index, text in recognised.items():
        used = {_font_for(line) for line in text.all_lines if line.confidence}
        if used and text.source is not TextSource.TEXT_LAYER:
            page = pdf.pages[index]
            for name in sorted(used):
                fonts[name] = fonts[name] if name in fonts else _font(pdf, Name(name))
                page.add_resource(fonts[name], Name.Font, Name(name))
            page.contents_add(b"q\n", prepend=True)  # The page may leave its coordinates changed.
            page.contents_add(f"\nQ\n{_operators(page, text)}".encode())


def _font_for(line: Line) -> str:
    """Return a line's font name. If the PDF is ingested again, the name tells `text_layer` the OCR confidence."""
    return "/PaperbookOCR" if line.sure else "/PaperbookOCRUnsure"


def upright(page: pikepdf.Page, turns: int) -> tuple[pikepdf.Matrix, float, float]:
    """Return a matrix for drawing upright on a page, and the upright page's width and height in points.

    The upright page is the visible (cropped) page as displayed, rotated clockwise by a further `turns` quarter turns,
    with its origin at the bottom left. The matrix maps its coordinates to the PDF's own.
    """
    media, crop = (pikepdf.Rectangle(Array(box)) for box in (page.mediabox, page.cropbox))
    x0, y0, x1, y1 = (
        max(media.llx, crop.llx),
        max(media.lly, crop.lly),
        min(media.urx, crop.urx),
        min(media.ury, crop.ury),
    )
    turns = (int(page.obj.get("/Rotate", 0)) // 90 + turns) % 4
    matrix = ((1, 0, 0, 1, x0, y0), (0, 1, -1, 0, x1, y0), (-1, 0, 0, -1, x1, y1), (0, -1, 1, 0, x0, y1))[turns]
    width, height = (y1 - y0, x1 - x0) if turns % 2 else (x1 - x0, y1 - y0)
    return pikepdf.Matrix(*matrix), width, height


def _operators(page: pikepdf.Page, text: Page) -> str:
    """Return the content stream operators that draw the page's OCR lines invisibly."""
    matrix, width, height = upright(page, text.turns)
    operators = [f"q {matrix.encode().decode()} cm BT 3 Tr"]
    for line in text.all_lines:
        if line.confidence:
            size = max(1.0, (line.bottom - line.top) * height / 1000)
            stretch = max(1.0, (line.right - line.left) * width / 1000) / (len(line.text) * size * _CHARACTER_WIDTH)
            x, y = line.left * width / 1000, height * (1 - line.bottom / 1000) + 0.2 * size
            shown = f"{line.text} ".encode("utf-16-be").hex()
            font = _font_for(line)
            operators.append(f"{font} {size:.1f} Tf {100 * stretch:.1f} Tz 1 0 0 1 {x:.1f} {y:.1f} Tm <{shown}> Tj")
    return "\n".join([*operators, "ET Q"])


def _font(pdf: pikepdf.Pdf, name: Name) -> pikepdf.Object:
    """Create a font with no glyphs, since nothing is drawn. Each character's code is its Unicode code point."""
    descriptor = Dictionary(
        Type=Name.FontDescriptor,
        FontName=name,
        Flags=5,
        FontBBox=[0, -200, 500, 800],
        Ascent=800,
        Descent=-200,
        CapHeight=700,
        ItalicAngle=0,
        StemV=80,
    )
    glyphs = Dictionary(
        Type=Name.Font,
        Subtype=Name.CIDFontType2,
        BaseFont=name,
        CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
        FontDescriptor=pdf.make_indirect(descriptor),
        CIDToGIDMap=Name.Identity,
        DW=round(1000 * _CHARACTER_WIDTH),
    )
    return pdf.make_indirect(
        Dictionary(
            Type=Name.Font,
            Subtype=Name.Type0,
            BaseFont=name,
            Encoding=Name("/Identity-H"),
            DescendantFonts=[pdf.make_indirect(glyphs)],
            ToUnicode=pdf.make_stream(_TO_UNICODE.encode()),
        )
    )
