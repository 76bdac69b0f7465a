"""Breaking text into lines."""

import unicodedata

from paperbook.pdf.direction import has_right_to_left, keep_direction
from paperbook.pdf.shaping import width

_NEVER_FIRST = "、。，．：；！？・ー々…％,.:;!?%"
"""Punctuation that may not start a line of Chinese or Japanese, besides closing brackets and quotation marks."""


def wrap(text: str, room: float, size: float, bold: bool = False) -> list[str]:
    """Break a text into lines at most `room` points wide at font size `size`. There is always at least one line.

    A line starts with an invisible direction mark if it needs one to be drawn in the direction of the whole text.
    """
    lines: list[str] = []
    used, space = room, width(" ", size, bold)
    for word in text.split():
        pieces = (piece for part in _unbreakable_parts(word) for piece in _split_word(part, room, size, bold))
        for index, piece in enumerate(pieces):
            needed, gap = width(piece, size, bold), 0 if index else space
            if lines and used + gap + needed <= room:
                lines[-1] += piece if index else f" {piece}"
                used += gap + needed
            else:
                lines.append(piece)
                used = needed
    return keep_direction(lines) if has_right_to_left(text) else lines or [""]


def _unbreakable_parts(word: str) -> list[str]:
    """Split a word wherever a line may end in Chinese or Japanese, which are written without spaces."""
    if word.isascii():
        return [word]
    parts = [word[0]]
    for character in word[1:]:
        if _may_break(parts[-1][-1], character):
            parts.append("")
        parts[-1] += character
    return parts


def _may_break(before: str, after: str) -> bool:
    return (
        (_is_unspaced(before) or _is_unspaced(after))
        and unicodedata.category(before) not in ("Ps", "Pi")
        and unicodedata.category(after) not in ("Pe", "Pf", "Mn", "Mc", "Me", "Cf")
        and after not in _NEVER_FIRST
    )


def _is_unspaced(character: str) -> bool:
    korean = "\uac00" <= character <= "\ud7a3"
    return unicodedata.east_asian_width(character) in ("W", "F") and not korean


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
