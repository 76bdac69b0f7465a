"""Adding OCR text to a page as an invisible layer, so that it can be searched and copied."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress

import pikepdf
from pikepdf import Array, Dictionary, Name

from paperbook.domain.pages import Line, Page, TextSource
from paperbook.pdf import old_layer
from paperbook.pdf.fonts import to_unicode

_CHARACTER_WIDTH = 0.5  # In ems. Each line is then stretched to its box.
_OCR_FONTS = {"PaperbookOCR", "PaperbookOCRUnsure", "GlyphLessFont"}
"""The fonts whose text extraction gives a confidence, as it gives to the lines of its own OCR."""
_SPARE_CODES = range(0xD800, 0xE000)  # No character has these code points.
# In a line's bidirectional classes, written as R (right to left), L (left to right), D (digit) and N (neither):
_RIGHT_TO_LEFT = re.compile("R(?:[RND]*R)?")
_LEFT_TO_RIGHT = re.compile("L(?:[LND]*[LD])?|D+")


def add(pdf: pikepdf.Pdf, recognised: Mapping[int, Page]) -> None:
    """Add the OCR text of pages to a PDF as an invisible layer, in place, so that it can be searched and copied.

    `recognised` maps a page's index in this PDF, from 0, to its extracted text. A poor text layer is replaced. Any
    other typed text stays as it is, and is not repeated.
    """
    layers = {
        index: _make_room(pdf, pdf.pages[index], text)
        for index, text in recognised.items()
        if text.source is not TextSource.TEXT_LAYER and any(line.confidence for line in text.all_lines)
    }
    every_line = [line for lines in layers.values() for line in lines]
    codes = _codes(every_line)
    fonts = {name: _font(pdf, Name(name), codes) for name in sorted(set(map(_font_for, every_line)))}
    for index, lines in layers.items():
        page = pdf.pages[index]
        for name in sorted(set(map(_font_for, lines))):
            page.add_resource(fonts[name], Name.Font, Name(name))
        page.contents_add(b"q\n", prepend=True)  # The page may leave its coordinates changed.
        page.contents_add(f"\nQ\n{_operators(page, lines, recognised[index].turns, codes)}".encode())


def _make_room(pdf: pikepdf.Pdf, page: pikepdf.Page, text: Page) -> list[Line]:
    """Discard the page's text that the new layer replaces, and return the lines that the new layer must hold."""
    if not text.poor_layer:
        if text.source is TextSource.BOTH:  # Its lines include those of any earlier OCR layer.
            old_layer.discard(pdf, page, _OCR_FONTS.__contains__)
        return [line for line in text.all_lines if line.confidence]
    # A typed line that was kept may share a font, or even a string, with the poor text. So it is written afresh.
    remaining = old_layer.discard(pdf, page, lambda _: True)
    return [
        line
        for line in text.all_lines
        if line.confidence or not (line.font in remaining or _is_an_annotation(page, line, text.turns))
    ]


def _is_an_annotation(page: pikepdf.Page, line: Line, turns: int) -> bool:
    """Return whether a typed line is a text box or a form field's answer, and so no part of the page's content."""
    if line.font or not isinstance(annotations := page.obj.get("/Annots"), Array):
        return False
    matrix, width, height = upright(page, turns)
    x, y = matrix.transform(((line.left + line.right) * width / 2000, height * (1 - (line.top + line.bottom) / 2000)))
    for annotation in annotations.as_list():
        if isinstance(annotation, Dictionary) and annotation.get("/Subtype") in (Name.FreeText, Name.Widget):
            with suppress(TypeError, ValueError, KeyError):
                box = pikepdf.Rectangle(Array(annotation["/Rect"]))
                if box.llx <= x <= box.urx and box.lly <= y <= box.ury:
                    return True
    return False


def _font_for(line: Line) -> str:
    """Return a line's font name. If the PDF is ingested again, the name tells `text_layer` the OCR confidence."""
    if not line.confidence:
        return "/PaperbookTyped"
    return "/PaperbookOCR" if line.sure else "/PaperbookOCRUnsure"


def _codes(lines: Iterable[Line]) -> dict[str, bytes]:
    """Return a two-byte code for each character: its code point, or a spare code if that is too large."""
    characters, spare = sorted({" "}.union(*(line.text for line in lines))), iter(_SPARE_CODES)
    numbers = {c: ord(c) if ord(c) <= 0xFFFF else next(spare, None) for c in characters}
    return {character: number.to_bytes(2) for character, number in numbers.items() if number is not None}


def _left_to_right(text: str) -> str:
    """Return a line's characters in the order in which they stand on the page, which is what viewers expect."""
    if text.isascii():
        return text
    kinds = {"R": "R", "AL": "R", "L": "L", "EN": "D", "AN": "D", "CS": "S"}
    classes = "".join(kinds.get(unicodedata.bidirectional(character), "N") for character in text)
    classes = re.sub("(?<=D)S(?=D)", "D", classes).replace("S", "N")
    if "R" not in classes:
        return text
    spans = [match.span() for match in _RIGHT_TO_LEFT.finditer(classes)]
    characters = list(text)
    for start, end in [(0, len(text))] if classes.count("R") > classes.count("L") else spans:
        for inner in _LEFT_TO_RIGHT.finditer(classes, start, end):  # Reversed twice, these keep their order.
            characters[inner.start() : inner.end()] = characters[inner.start() : inner.end()][::-1]
        characters[start:end] = characters[start:end][::-1]
    return "".join(characters)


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


def _operators(page: pikepdf.Page, lines: Iterable[Line], turns: int, codes: Mapping[str, bytes]) -> str:
    """Return the content stream operators that draw lines invisibly."""
    matrix, width, height = upright(page, turns)
    operators = [f"q {matrix.encode().decode()} cm BT 3 Tr"]
    for line in lines:
        size = max(1.0, (line.bottom - line.top) * height / 1000)
        stretch = max(1.0, (line.right - line.left) * width / 1000) / (len(line.text) * size * _CHARACTER_WIDTH)
        x, y = line.left * width / 1000, height * (1 - line.bottom / 1000) + 0.2 * size
        shown = b"".join(codes.get(character, b"") for character in f"{_left_to_right(line.text)} ").hex()
        font = _font_for(line)
        operators.append(f"{font} {size:.1f} Tf {100 * stretch:.1f} Tz 1 0 0 1 {x:.1f} {y:.1f} Tm <{shown}> Tj")
    return "\n".join([*operators, "ET Q"])


def _font(pdf: pikepdf.Pdf, name: Name, codes: Mapping[str, bytes]) -> pikepdf.Object:
    """Create a font with no glyphs, since nothing is drawn."""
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
            ToUnicode=to_unicode(pdf, {code: character for character, code in codes.items()}, 2),
        )
    )
