"""Drawing text and rectangles on A4 pages with PDFium. The same input always produces the same bytes."""

import ctypes
import hashlib
import io
import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from paperbook.pdf.faces import BundledFace, Face
from paperbook.pdf.shaping import Glyph, Run, shape

WIDTH, HEIGHT = 595.276, 841.89
"""The size of an A4 page, in points."""

Colour = tuple[int, int, int]
"""Red, green and blue, each from 0 to 255."""


class Words(NamedTuple):
    """One line of text to draw. `x` is its left edge and `y` its baseline, in points from the top left corner."""

    x: float
    y: float
    text: str
    size: float
    colour: Colour
    bold: bool = False


class Box(NamedTuple):
    """A filled rectangle to draw. `x` and `y` are its top left corner, in points from the page's top left corner."""

    x: float
    y: float
    width: float
    height: float
    colour: Colour


Mark = Words | Box
"""Anything that `to_pdf` can draw."""


def to_pdf(pages: Sequence[Sequence[Mark]]) -> bytes:
    """Return a PDF with one A4 page for each sequence of marks, drawn in order.

    The fonts are embedded, and the text can be searched and copied. The same marks always produce the same bytes.
    """
    # Each pair of a glyph and the character that it represents gets a code, so that the text can be copied.
    codes: dict[Face, dict[tuple[int, str], int]] = {}
    for text in dict.fromkeys((mark.text, mark.bold) for marks in pages for mark in marks if isinstance(mark, Words)):
        for run in shape(*text):
            known = codes.setdefault(run.face, {})
            for glyph in run.glyphs:
                known.setdefault((glyph.id, glyph.character), len(known) + 1)

    with pypdfium2.PdfDocument.new() as document:
        fonts = {face: _embed(document, face, known) for face, known in codes.items()}
        for marks in pages:
            page = document.new_page(WIDTH, HEIGHT)
            for mark in marks:
                for item in (
                    [_rectangle_object(mark)] if isinstance(mark, Box) else _text_objects(document, mark, fonts, codes)
                ):
                    raw.FPDFPageObj_SetFillColor(item, *mark.colour, 255)
                    raw.FPDFPage_InsertObject(page, item)
            page.gen_content()
            page.close()
        saved = io.BytesIO()
        document.save(saved)
        for font in fonts.values():
            raw.FPDFFont_Close(font)
    return _make_deterministic(saved.getvalue())


def _embed(document: pypdfium2.PdfDocument, face: Face, codes: dict[tuple[int, str], int]) -> Any:
    """Embed a subset of a font, with a map from character codes to Unicode. Returns PDFium's font handle."""
    data, ids = face.subset({glyph for glyph, _ in codes})
    glyph_of_code = b"\0\0" + b"".join(ids[glyph].to_bytes(2) for glyph, _ in codes)
    pairs = [f"<{code:04X}> <{text.encode('utf-16-be').hex()}>" for (_, text), code in codes.items()]
    blocks = [pairs[start : start + 100] for start in range(0, len(pairs), 100)]
    to_unicode = "\n".join(
        [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
            "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
            "1 begincodespacerange <0000> <FFFF> endcodespacerange",
            *(f"{len(block)} beginbfchar {' '.join(block)} endbfchar" for block in blocks),
            "endcmap CMapName currentdict /CMap defineresource pop end end",
        ]
    )
    font = raw.FPDFText_LoadCidType2Font(
        document, _buffer(data), len(data), to_unicode.encode(), _buffer(glyph_of_code), len(glyph_of_code)
    )
    if not font:
        raise RuntimeError(f"PDFium would not load the font {face.name}")
    return font


def _text_objects(
    document: pypdfium2.PdfDocument,
    words: Words,
    fonts: dict[Face, Any],
    codes: dict[Face, dict[tuple[int, str], int]],
) -> Iterator[Any]:
    x = words.x
    for run in shape(words.text, words.bold):
        span = None
        # An object places its glyphs along one line, so a raised or lowered mark needs another.
        for index, (rise, level) in enumerate(groupby(run.glyphs, lambda glyph: glyph.y)):
            glyphs = list(level)
            item = raw.FPDFPageObj_CreateTextObj(document, fonts[run.face], words.size)
            _set_glyphs(item, glyphs, codes[run.face], words.size)
            raw.FPDFPageObj_Transform(
                item, 1, 0, 0, 1, x + glyphs[0].x * words.size, HEIGHT - words.y + rise * words.size
            )
            if span and not isinstance(run.face, BundledFace):
                raw.FPDFPageObj_AddExistingMark(item, span)  # Otherwise PDFium copies these glyphs a second time.
            elif run.reordered:
                span = _set_actual_text(document, item, run, first=index == 0)
            yield item
        x += run.width * words.size


def _set_glyphs(item: Any, glyphs: list[Glyph], codes: dict[tuple[int, str], int], size: float) -> None:
    chosen = [codes[glyph.id, glyph.character] for glyph in glyphs]
    raw.FPDFText_SetCharcodes(item, (ctypes.c_uint32 * len(chosen)).from_buffer(array("I", chosen)), len(chosen))
    if offsets := [(glyph.x - glyphs[0].x) * size for glyph in glyphs[1:]]:
        raw.FPDFText_SetPositions(item, (ctypes.c_float * len(offsets)).from_buffer(array("f", offsets)), len(offsets))


def _set_actual_text(document: pypdfium2.PdfDocument, item: Any, run: Run, *, first: bool) -> Any:
    """Add and return an `ActualText` mark, so that copying yields the original text. A run's first object has it."""
    text = ("\ufeff" + (run.copied if first else "")).encode("utf-16-be")
    span = raw.FPDFPageObj_AddMark(item, b"Span")
    raw.FPDFPageObjMark_SetBlobParam(document, item, span, b"ActualText", _buffer(text), len(text))
    return span


def _rectangle_object(box: Box) -> Any:
    item = raw.FPDFPageObj_CreateNewRect(box.x, HEIGHT - box.y - box.height, box.width, box.height)
    raw.FPDFPath_SetDrawMode(item, raw.FPDF_FILLMODE_WINDING, False)
    return item


def _buffer(data: bytes) -> Any:
    return (ctypes.c_uint8 * len(data)).from_buffer_copy(data)


def _make_deterministic(pdf: bytes) -> bytes:
    """Blank out the creation time, and replace the random id with a digest. Lengths are kept, so no offset moves."""
    pdf = re.sub(rb"/CreationDate ?\(D:[^)]*\)", lambda match: b" " * len(match[0]), pdf, count=1)
    body, trailer, rest = pdf.rpartition(b"trailer")
    digest = hashlib.sha256(body).hexdigest()[:32].upper().encode()
    return body + trailer + re.sub(rb"<[0-9A-F]{32}>", b"<" + digest + b">", rest)
