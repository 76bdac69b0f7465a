"""Shaping text into positioned glyphs. Without shaping, Devanagari extracts correctly but is drawn wrongly.

`fallback` is imported only for a text that the bundled fonts cannot draw, since it loads another library.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import uharfbuzz as hb

from paperbook.pdf.direction import CONTROLS, has_right_to_left, visual_order
from paperbook.pdf.faces import BundledFace, Face, bundled_characters, bundled_face

MISSING = "\ufffd"
"""The character drawn in place of one that no font has, so that the loss is visible."""

_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")


class Glyph(NamedTuple):
    """A positioned glyph. `x` and `y` are in ems, from the start of its run."""

    id: int
    x: float
    y: float
    character: str


@dataclass(frozen=True)
class Run:
    """A stretch of text shaped in one font, with its glyphs from left to right. `width` is in ems."""

    text: str
    face: Face
    glyphs: tuple[Glyph, ...]
    width: float
    right_to_left: bool = False

    @property
    def reordered(self) -> bool:
        """Whether reading the glyphs' characters in order might not reproduce the text."""
        if isinstance(self.face, BundledFace) and not self.right_to_left:
            return "Devanagari" in self.face.name or len(self.glyphs) != len(self.text)
        raised = any(glyph.y for glyph in self.glyphs)
        return raised or "".join(glyph.character for glyph in self.glyphs) != self.copied

    @property
    def copied(self) -> str:
        """The text as the PDF holds it for copying."""
        return _as_seen(self.text) if self.right_to_left else self.text


def drawable(text: str) -> str:
    """Return the text as it will be drawn: in NFC form, with `MISSING` for each character that no font has."""
    composed = unicodedata.normalize("NFC", text)
    lacking = _without_font(composed)
    return "".join(MISSING if character in lacking else character for character in composed) if lacking else composed


def font_advice(text: str) -> str:
    """Return a sentence that says which fonts to install to draw a text, or "" if no more fonts would help."""
    if not (lacking := _without_font(unicodedata.normalize("NFC", text))):
        return ""
    from paperbook.pdf import fallback

    return fallback.advice(lacking)


def _without_font(text: str) -> set[str]:
    if not (foreign := set(text) - bundled_characters()):
        return foreign
    from paperbook.pdf import fallback

    return {character for character in foreign if not fallback.can_draw(character)}


@lru_cache(maxsize=8192)
def shape(text: str, bold: bool) -> tuple[Run, ...]:
    """Split a line into runs by font and direction, and shape each. They are returned from left to right."""
    drawn = drawable(text)
    if bundled_characters().issuperset(drawn) and not has_right_to_left(text):
        runs = groupby(drawn, lambda character: bundled_face(character, bold))
        return tuple(_shape_run("".join(characters), face) for face, characters in runs)
    return tuple(_shape_with_fallback(unicodedata.normalize("NFC", text), drawn, bold))


def _shape_with_fallback(text: str, drawn: str, bold: bool) -> Iterator[Run]:
    """Yield the runs of `drawn`, in the order that `text` has, so that `MISSING` stands where its character would."""
    from paperbook.pdf import fallback

    faces = fallback.faces_for(drawn, bold)
    order = [(index, backwards) for index, backwards in visual_order(text) if drawn[index] not in CONTROLS]
    for (face, backwards), places in groupby(order, lambda place: (faces[place[0]], place[1])):
        characters = "".join(drawn[index] for index, _ in places)
        yield _shape_run(characters[::-1] if backwards else characters, face, "rtl" if backwards else "ltr")


def _shape_run(text: str, face: Face, direction: str | None = None) -> Run:
    buffer = hb.Buffer()
    buffer.add_codepoints([ord(character) for character in text])
    buffer.guess_segment_properties()
    if direction:
        buffer.direction = direction
        buffer.language = "und"  # The default is the process's locale, which would change the glyphs.
    hb.shape(face.font, buffer, {"liga": False})  # "fi" as one glyph would not be found by a search.
    glyphs, pen, em = [], 0, face.face.upem
    for info, place in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
        glyphs.append(Glyph(info.codepoint, (pen + place.x_offset) / em, place.y_offset / em, text[info.cluster]))
        pen += place.x_advance
    if direction == "rtl" and len(glyphs) == len(text):
        # PDFium does not always reverse an `ActualText`, so the glyphs carry the text where they can.
        glyphs = [glyph._replace(character=seen) for glyph, seen in zip(glyphs, _as_seen(text), strict=True)]
    return Run(text, face, tuple(glyphs), pen / em, direction == "rtl")


def _as_seen(text: str) -> str:
    """Return right-to-left text as it looks from left to right. A viewer reverses it again when it is copied."""
    return text[::-1].translate(_MIRRORED)


def width(text: str, size: float, bold: bool = False) -> float:
    """Return the width of a text in points, when drawn at font size `size`."""
    return size * _width_at_size_1(text, bold)


@lru_cache(maxsize=8192)
def _width_at_size_1(text: str, bold: bool) -> float:
    return sum(run.width for run in shape(text, bold))
