"""Fonts loaded into HarfBuzz, and the ones that come with Paperbook."""

from collections.abc import Collection, Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import uharfbuzz as hb


class Subset(NamedTuple):
    """A TrueType file with some of a font's glyphs. `ids` maps each glyph's id in the font to its id in the file."""

    data: bytes
    ids: Mapping[int, int]


class Face:
    """A font in one weight, loaded into HarfBuzz."""

    def __init__(self, name: str, face: hb.Face) -> None:
        self.name = name
        self.face = face
        self.font = hb.Font(face)

    def subset(self, glyphs: Collection[int]) -> Subset:
        """Return a font file with only these glyphs."""
        raise NotImplementedError


class BundledFace(Face):
    """One of the TrueType fonts that come with Paperbook."""

    def __init__(self, name: str) -> None:
        super().__init__(name, hb.Face((files(__package__) / "fonts" / f"{name}.ttf").read_bytes()))
        self.characters = frozenset(map(chr, self.face.unicodes))

    def subset(self, glyphs: Collection[int]) -> Subset:
        """Return a font file with only these glyphs, which keep their ids."""
        wanted = hb.SubsetInput()
        wanted.glyph_set.update(set(glyphs))
        wanted.flags = hb.SubsetFlags.RETAIN_GIDS | hb.SubsetFlags.NO_HINTING | hb.SubsetFlags.NO_LAYOUT_CLOSURE
        return Subset(bytes(hb.subset(self.face, wanted).blob.data), {glyph: glyph for glyph in glyphs})


@cache
def bundled_faces(bold: bool) -> tuple[BundledFace, BundledFace]:
    """Return the Latin font and the Devanagari font."""
    weight = "Bold" if bold else "Regular"
    return BundledFace(f"NotoSans-{weight}"), BundledFace(f"NotoSansDevanagari-{weight}")


@cache
def bundled_characters() -> frozenset[str]:
    """Return the characters that the bundled fonts have."""
    latin, devanagari = bundled_faces(False)
    return latin.characters | devanagari.characters


def bundled_face(character: str, bold: bool) -> BundledFace:
    """Return the font for one of the `bundled_characters`."""
    latin, devanagari = bundled_faces(bold)
    indic = "\u0900" <= character <= "\u097f" or character in "\u200c\u200d"
    return devanagari if indic or character not in latin.characters else latin
