"""A minimal typesetter for fictional filings, which turns lines of text into a PDF with a text layer."""

import ctypes
from functools import cache
from pathlib import Path
from typing import Literal

import pikepdf
import pypdfium2
from pypdfium2 import raw

WIDTH, HEIGHT = 595, 842
LEFT, RIGHT, TOP, BOTTOM = 90, 523, 84, 770
FONTS = {"R": "Times-Roman", "B": "Times-Bold", "M": "Courier"}

Font = Literal["R", "B", "M"]
"""Regular, bold or monospaced."""
Align = Literal["left", "centre", "right"]


@cache
def _widths(font: Font) -> dict[str, float]:
    """Return the width of each cp1252 character at a font size of 1."""
    widths, width = {}, ctypes.c_float()
    with pypdfium2.PdfDocument.new() as document:
        handle = raw.FPDFText_LoadStandardFont(document, FONTS[font].encode())
        for character in bytes(range(32, 256)).decode("cp1252", errors="ignore"):
            raw.FPDFFont_GetGlyphWidth(handle, ord(character), 1000, width)
            widths[character] = width.value / 1000
        raw.FPDFFont_Close(handle)
    return widths


def width_of(text: str, font: Font, size: float) -> float:
    """Return the text's width in points."""
    return size * sum(map(_widths(font).__getitem__, text))


def wrap(text: str, max_width: float, font: Font, size: float) -> list[str]:
    """Break text at spaces into lines of at most `max_width` points. A longer word gets a line to itself."""
    lines: list[str] = []
    for word in text.split():
        if lines and width_of(f"{lines[-1]} {word}", font, size) <= max_width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


class Typist:
    """Builds a PDF of A4 pages. `y` is the next line's baseline, in points from the top of the current page."""

    def __init__(self) -> None:
        self.pages: list[list[bytes]] = []
        self.y = float(TOP)

    def new_page(self) -> None:
        """Start a page, and move to its top."""
        self.pages.append([])
        self.y = TOP

    def ensure_room(self, height: float) -> None:
        """Start a new page unless `height` points are left on this one."""
        if self.y + height > BOTTOM:
            self.new_page()

    def put(
        self, text: str, x: float, y: float, font: Font = "R", size: float = 13, align: Align = "left", page: int = 0
    ) -> None:
        """Draw one line at `x`, and `y` from the top, without advancing. `page` counts from 1; 0 is the current one."""
        if align != "left":
            x -= width_of(text, font, size) / (2 if align == "centre" else 1)
        encoded = text.encode("cp1252").hex()
        self.pages[page - 1].append(f"BT /{font} {size} Tf {x:.1f} {HEIGHT - y:.1f} Td <{encoded}> Tj ET".encode())

    def rule(self, y: float) -> None:
        """Draw a horizontal line between the margins."""
        self.pages[-1].append(f"0.5 w {LEFT} {HEIGHT - y:.1f} m {RIGHT} {HEIGHT - y:.1f} l S".encode())

    def write(
        self,
        text: str,
        font: Font = "R",
        size: float = 13,
        align: Align = "left",
        *,
        leading: float = 1.3,
        indent: float = 0,
    ) -> None:
        """Write wrapped text at the current position and advance past it, starting new pages as needed."""
        x = {"left": LEFT + indent, "centre": (LEFT + RIGHT) / 2, "right": RIGHT}[align]
        for line in wrap(text, RIGHT - LEFT - indent, font, size):
            self.ensure_room(size)
            self.put(line, x, self.y, font, size, align)
            self.y += size * leading

    def save(self, file: Path) -> None:
        """Write the PDF. The same pages always produce the same bytes."""
        with pikepdf.new() as pdf:
            fonts = {
                f"/{key}": pikepdf.Dictionary(
                    Type=pikepdf.Name.Font,
                    Subtype=pikepdf.Name.Type1,
                    BaseFont=pikepdf.Name(f"/{name}"),
                    Encoding=pikepdf.Name.WinAnsiEncoding,
                )
                for key, name in FONTS.items()
            }
            resources = pdf.make_indirect(pikepdf.Dictionary(Font=pikepdf.Dictionary(fonts)))
            for operators in self.pages:
                page = pdf.add_blank_page(page_size=(WIDTH, HEIGHT))
                page.obj.Resources = resources
                page.obj.Contents = pdf.make_stream(b"\n".join(operators))
            pdf.save(file, deterministic_id=True)
