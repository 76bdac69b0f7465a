"""Finds the machine's fonts, and ranks them for a script. The folders are read once in a process, when first needed."""

import hashlib
import os
import re
import struct
import sys
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import uharfbuzz as hb
from fontTools.unicodedata import ot_tags_from_script

from paperbook.pdf.faces import Face, Subset
from paperbook.pdf.truetype import copy_glyphs

_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
_REGULAR, _BOLD = 400, 700
_FAMILIES = (r"NotoSansCJKsc", r"NotoSans(?!Mono)", r"Noto(?!Nastaliq)", r"(?!DejaVu|Free|Unifont|NotoNastaliq)", r"")
"""Patterns of font names, best first. Noto Sans matches the bundled fonts. Last are fonts that have only a part of many
scripts, and Nastaliq, which is too tall for a table's lines."""


class InstalledFace(Face):
    """One of the machine's fonts. A variable font is set as near to `weight` as it goes."""

    def __init__(self, file: Path, face: hb.Face, weight: int) -> None:
        name = re.sub(r"[^\w-]", "", face.get_name(hb.OTNameIdPredefined.POSTSCRIPT_NAME) or "", flags=re.ASCII)
        super().__init__(name[:56] or "Unnamed", face)
        digest = hashlib.sha256(os.fsencode(f"{file} {face.index} {weight}")).digest()
        self._subset_tag = "".join(chr(ord("A") + byte % 26) for byte in digest[:6])
        if face.has_var_data:
            self.font.set_variations({"wght": weight})

    def has(self, character: str) -> bool:
        """Return whether the font has the character, with an outline if it is a letter or a number."""
        if not (glyph := self.font.get_nominal_glyph(ord(character))):
            return False
        extents = self.font.get_glyph_extents(glyph)
        return unicodedata.category(character)[0] not in "LN" or bool(extents and extents.width)

    def subset(self, glyphs: Collection[int]) -> Subset:
        """Return a TrueType file with only these glyphs, renumbered."""
        kept = sorted({0, *glyphs})
        name = f"{self._subset_tag}+{self.name}"  # PDFium takes two fonts with the same name for one.
        return Subset(copy_glyphs(self.font, name, kept), {glyph: index for index, glyph in enumerate(kept)})


@cache
def ranked(script: str, bold: bool) -> list[InstalledFace]:
    """Return all the machine's fonts, with the best first for a script, which is an ISO 15924 code such as "Taml"."""
    tags = set(ot_tags_from_script(script)) - {"DFLT"}

    def rank(face: InstalledFace) -> tuple[object, ...]:
        style = face.font.get_style_value
        return (
            tags.isdisjoint(face.face.get_table_script_tags("GSUB")),  # Without these rules, letters do not join.
            next(place for place, family in enumerate(_FAMILIES) if re.match(family, face.name)),
            bool(style(hb.StyleTag.ITALIC) or style(hb.StyleTag.SLANT_ANGLE)),
            abs(style(hb.StyleTag.WIDTH) - 100),
            abs(style(hb.StyleTag.WEIGHT) - (_BOLD if bold else _REGULAR)),
            "Mono" in face.name,
            face.name,
        )

    return sorted(_installed_faces(bold), key=rank)


@cache
def _installed_faces(bold: bool) -> list[InstalledFace]:
    """Return the usable fonts in the order of their paths, leaving out files that are unreadable or damaged."""
    faces, weight = [], _BOLD if bold else _REGULAR
    for file in _font_files():
        with suppress(OSError, ValueError, struct.error, hb.HarfBuzzError):
            faces += [InstalledFace(file, face, weight) for face in _load(file) if _can_embed(face)]
    return faces


def _font_files() -> list[Path]:
    """Return the files in the font folders of the XDG Base Directory Specification, and of macOS."""
    shared = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
    own = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    folders = [f"{base}/fonts" for base in (own, *shared.split(":")) if base]
    if sys.platform == "darwin":
        folders += ["~/Library/Fonts", "/Library/Fonts", "/System/Library/Fonts"]
    paths = {
        Path(parent, name)
        for folder in folders
        for parent, _, names in os.walk(os.path.expanduser(folder))  # noqa: PTH111 (Path raises if there is no home)
        for name in names
        if name.lower().endswith(_SUFFIXES)
    }
    return sorted(filter(os.path.isfile, paths))


def _load(file: Path) -> Iterator[hb.Face]:
    """Yield the font in a file, or each font in a collection, unless the file is cut short."""
    with file.open("rb") as stream:
        kind, _, count = struct.unpack(">4sII", stream.read(12))
        starts = struct.unpack(f">{count}I", stream.read(4 * min(count, 1000))) if kind == b"ttcf" else (0,)
        blob, size = hb.Blob.from_file_path(file), file.stat().st_size
        for index, start in enumerate(starts):
            stream.seek(start)
            (table_count,) = struct.unpack(">4xH6x", stream.read(12))
            if all(at + length <= size for at, length in struct.iter_unpack(">8xII", stream.read(16 * table_count))):
                yield hb.Face(blob, index)


def _can_embed(face: hb.Face) -> bool:
    """Return whether the font has plain outlines, and a licence that lets a document carry some of them."""
    permissions = int.from_bytes(face.reference_table("OS/2").data[8:10])
    restricted = permissions & 0x000E == 0x0002 or permissions & 0x0300  # No embedding; no subsets; bitmaps only.
    tables = set(face.table_tags)
    return bool(tables & {"glyf", "CFF ", "CFF2"}) and not tables & {"COLR", "CBDT", "sbix"} and not restricted
