"""Shaping text into positioned glyphs. Without shaping, Devanagari extracts correctly but is drawn wrongly."""

import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import groupby
from typing import NamedTuple

import uharfbuzz as hb

MISSING = "\ufffd"
"""The character drawn in place of one that the bundled fonts do not have, so that the loss is visible."""


class Face:
    """One of the bundled fonts, loaded into HarfBuzz."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.face = hb.Face((files(__package__) / "fonts" / f"{name}.ttf").read_bytes())
        self.font = hb.Font(self.face)
        self.characters = frozenset(self.face.unicodes)

    def subset(self, glyphs: set[int]) -> bytes:
        """Return a font file with only these glyphs, which keep their ids."""
        wanted = hb.SubsetInput()
        wanted.glyph_set.update(glyphs)
        wanted.flags = hb.SubsetFlags.RETAIN_GIDS | hb.SubsetFlags.NO_HINTING | hb.SubsetFlags.NO_LAYOUT_CLOSURE
        return bytes(hb.subset(self.face, wanted).blob.data)


class Glyph(NamedTuple):
    """A positioned glyph. `x` and `y` are in ems, from the start of its run."""

    id: int
    x: float
    y: float
    character: str


@dataclass(frozen=True)
class Run:
    """A stretch of text shaped in one font. `width` is in ems."""

    text: str
    face: Face
    glyphs: tuple[Glyph, ...]
    width: float

    @property
    def reordered(self) -> bool:
        """Whether reading the glyphs' characters in order might not reproduce the text."""
        return "Devanagari" in self.face.name or len(self.glyphs) != len(self.text)


@cache
def _faces(bold: bool) -> tuple[Face, Face]:
    weight = "Bold" if bold else "Regular"
    return Face(f"NotoSans-{weight}"), Face(f"NotoSansDevanagari-{weight}")


def drawable(text: str) -> str:
    """Return the text as it will be drawn: in NFC form, with `MISSING` for each character that no font has."""
    latin, devanagari = _faces(False)
    composed = unicodedata.normalize("NFC", text)
    return "".join(c if ord(c) in latin.characters or ord(c) in devanagari.characters else MISSING for c in composed)


@lru_cache(maxsize=8192)
def shape(text: str, bold: bool) -> tuple[Run, ...]:
    """Split a text into runs by font, Latin or Devanagari, and shape each run."""
    latin, devanagari = _faces(bold)

    def face_of(character: str) -> Face:
        indic = "\u0900" <= character <= "\u097f" or character in "\u200c\u200d"
        return devanagari if indic or ord(character) not in latin.characters else latin

    return tuple(_shape_run("".join(characters), face) for face, characters in groupby(drawable(text), face_of))


def _shape_run(text: str, face: Face) -> Run:
    buffer = hb.Buffer()
    buffer.add_codepoints([ord(character) for character in text])
    buffer.guess_segment_properties()
    hb.shape(face.font, buffer, {"liga": False})  # "fi" as one glyph would not be found by a search.
    glyphs, pen, em = [], 0, face.face.upem
    for info, place in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
        glyphs.append(Glyph(info.codepoint, (pen + place.x_offset) / em, place.y_offset / em, text[info.cluster]))
        pen += place.x_advance
    return Run(text, face, tuple(glyphs), pen / em)


def width(text: str, size: float, bold: bool = False) -> float:
    """Return the width of a text in points, when drawn at font size `size`."""
    return size * sum(run.width for run in shape(text, bold))


def wrap(text: str, room: float, size: float, bold: bool = False) -> list[str]:
    """Break a text into lines at most `room` points wide at font size `size`. There is always at least one line."""
    lines: list[str] = []
    used, space = room, width(" ", size, bold)
    for word in text.split():
        for piece in _split_word(word, room, size, bold):
            needed = width(piece, size, bold)
            if used + space + needed <= room:
                lines[-1] += f" {piece}"
                used += space + needed
            else:
                lines.append(piece)
                used = needed
    return lines or [""]


def _split_word(word: str, room: float, size: float, bold: bool) -> list[str]:
    """Split a word that is wider than `room`, but never between a letter and its combining mark."""
    if width(word, size, bold) <= room:
        return [word]
    pieces = [""]
    for character in word:
        combining = unicodedata.category(character).startswith("M")
        if not combining and width(pieces[-1] + character, size, bold) > room:
            pieces.append("")
        pieces[-1] += character
    return pieces
