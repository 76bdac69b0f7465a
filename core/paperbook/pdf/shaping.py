"""From text to positioned glyphs. Without shaping, Devanagari extracts correctly but is drawn wrong."""

import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import groupby
from typing import NamedTuple

import uharfbuzz as hb

MISSING = "\ufffd"
"""Drawn for a character that neither font has, so that the loss can be seen."""


class Face:
    def __init__(self, name: str) -> None:
        self.name = name
        self.face = hb.Face((files(__package__) / "fonts" / f"{name}.ttf").read_bytes())
        self.font = hb.Font(self.face)
        self.characters = frozenset(self.face.unicodes)

    def subset(self, glyphs: set[int]) -> bytes:
        wanted = hb.SubsetInput()
        wanted.glyph_set.update(glyphs)
        wanted.flags = hb.SubsetFlags.RETAIN_GIDS | hb.SubsetFlags.NO_HINTING | hb.SubsetFlags.NO_LAYOUT_CLOSURE
        return bytes(hb.subset(self.face, wanted).blob.data)


class Glyph(NamedTuple):
    """Offsets are in ems, from the start of the run."""

    id: int
    x: float
    y: float
    character: str


@dataclass(frozen=True)
class Run:
    text: str
    face: Face
    glyphs: tuple[Glyph, ...]
    width: float

    @property
    def reordered(self) -> bool:
        """Whether the glyphs, read one by one, would not give the text back."""
        return "Devanagari" in self.face.name or len(self.glyphs) != len(self.text)


@cache
def _faces(bold: bool) -> tuple[Face, Face]:
    weight = "Bold" if bold else "Regular"
    return Face(f"NotoSans-{weight}"), Face(f"NotoSansDevanagari-{weight}")


def drawable(text: str) -> str:
    latin, devanagari = _faces(False)
    composed = unicodedata.normalize("NFC", text)
    return "".join(c if ord(c) in latin.characters or ord(c) in devanagari.characters else MISSING for c in composed)


@lru_cache(maxsize=8192)
def shape(text: str, bold: bool) -> tuple[Run, ...]:
    latin, devanagari = _faces(bold)

    def face_of(character: str) -> Face:
        indic = "\u0900" <= character <= "\u097f" or character in "\u200c\u200d"
        return devanagari if indic or ord(character) not in latin.characters else latin

    return tuple(_run("".join(characters), face) for face, characters in groupby(drawable(text), face_of))


def _run(text: str, face: Face) -> Run:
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
    return size * sum(run.width for run in shape(text, bold))


def wrap(text: str, room: float, size: float, bold: bool = False) -> list[str]:
    lines: list[str] = []
    used, space = room, width(" ", size, bold)
    for word in text.split():
        for piece in _pieces(word, room, size, bold):
            needed = width(piece, size, bold)
            if used + space + needed <= room:
                lines[-1] += f" {piece}"
                used += space + needed
            else:
                lines.append(piece)
                used = needed
    return lines or [""]


def _pieces(word: str, room: float, size: float, bold: bool) -> list[str]:
    """A word that is wider than its column is broken, but never between a letter and its mark."""
    if width(word, size, bold) <= room:
        return [word]
    pieces = [""]
    for character in word:
        joins = unicodedata.category(character).startswith("M")
        if not joins and width(pieces[-1] + character, size, bold) > room:
            pieces.append("")
        pieces[-1] += character
    return pieces
