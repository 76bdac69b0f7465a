"""Controlling what a font's characters extract as, through its ToUnicode map."""

import io
import math
import re
from collections.abc import Collection, Mapping, Sequence

import pikepdf
import pypdfium2
from pikepdf import Dictionary, Name, Object

from paperbook.domain.text import one_line

_ENTRIES_PER_BLOCK = 100  # The most that a CMap allows.
_CELL = 16  # points


def base_name(font: Object | None) -> str:
    """Return a font's name without a subset's prefix, as `Line.font` has it."""
    name = font.get("/BaseFont") if isinstance(font, Dictionary) else None
    if not isinstance(name, Name):
        return ""
    decoded = re.sub(rb"#([0-9A-Fa-f]{2})", lambda match: bytes([int(match[1], 16)]), name.unparse()[1:])
    return re.sub(r"^[A-Z]{6}\+", "", one_line(decoded.decode(errors="replace")))


def to_unicode(pdf: pikepdf.Pdf, texts: Mapping[bytes, str], code_bytes: int) -> Object:
    """Create a ToUnicode map that gives each of these character codes its text."""
    entries = [f"<{code.hex()}> <{text.encode('utf-16-be').hex()}>" for code, text in sorted(texts.items())]
    blocks = (entries[at : at + _ENTRIES_PER_BLOCK] for at in range(0, len(entries), _ENTRIES_PER_BLOCK))
    lines = [
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
        "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
        f"1 begincodespacerange\n<{'00' * code_bytes}> <{'FF' * code_bytes}>\nendcodespacerange",
        *(line for block in blocks for line in (f"{len(block)} beginbfchar", *block, "endbfchar")),
        "endcmap CMapName currentdict /CMap defineresource pop end end",
    ]
    return pdf.make_stream("\n".join(lines).encode())


def extracting_as_spaces(pdf: pikepdf.Pdf, font: Object, strings: Collection[bytes]) -> Object | None:
    """Return a copy of a font in which these strings extract as spaces, or None if they would look different.

    A viewer may use the ToUnicode map to choose glyphs, above all for a font that is not embedded.
    """
    size = 2 if font.get("/Subtype") == Name.Type0 else 1
    codes = sorted({string[at : at + size] for string in strings for at in range(0, len(string) - size + 1, size)})
    copy = pdf.make_indirect(font.copy())
    original = pdf.make_indirect(font.copy())  # Only an indirect object can be copied to another PDF.
    copy.ToUnicode = to_unicode(pdf, dict.fromkeys(codes, " "), size)
    return copy if _look_the_same([original, copy], codes) else None


def _look_the_same(fonts: Sequence[Object], codes: Sequence[bytes]) -> bool:
    """Return whether PDFium draws these character codes alike in each font."""
    columns = math.isqrt(len(codes)) + 1
    cells = (
        f"1 0 0 1 {_CELL * (1 + at % columns)} {_CELL * (1 + at // columns)} Tm <{code.hex()}> Tj"
        for at, code in enumerate(codes)
    )
    content = f"BT /F 12 Tf {' '.join(cells)} ET".encode()
    with pikepdf.new() as specimen:
        for font in fonts:
            page = specimen.add_blank_page(page_size=(_CELL * (columns + 2), _CELL * (columns + 2)))
            page.obj.Resources = Dictionary(Font=Dictionary(F=specimen.copy_foreign(font)))
            page.obj.Contents = specimen.make_stream(content)
        specimen.save(saved := io.BytesIO(), compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.none)
    with pypdfium2.PdfDocument(saved.getvalue()) as document:
        return len({drawn.render(grayscale=True).to_pil().tobytes() for drawn in document}) == 1
