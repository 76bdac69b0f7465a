"""The order in which right-to-left text is drawn, by the Unicode bidirectional algorithm."""

import re
import unicodedata

CONTROLS = frozenset("\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
"""The invisible characters that set the direction of text."""

_MARKS = {"L": "\u200e", "R": "\u200f", "AL": "\u061c"}
"""The invisible character of each strong bidirectional class."""

_TO_TAGS = {code: 0xE0000 + code for code in b"0123456789[]"}
_FROM_TAGS = {tag: code for code, tag in _TO_TAGS.items()}
_LABEL = re.compile("\U000e005b([\U000e0030-\U000e0039]+)\U000e005d|\U000e005d([\U000e0030-\U000e0039]+)\U000e005b")


def is_right_to_left(text: str) -> bool:
    """Return whether a text reads from right to left, going by its first letter."""
    return _first_strong_class(text) != "L"


def has_right_to_left(text: str) -> bool:
    """Return whether any part of a text reads from right to left."""
    return not text.isascii() and any(unicodedata.bidirectional(character) in ("R", "AL") for character in text)


def keep_direction(lines: list[str]) -> list[str]:
    """Return a paragraph's lines, with an invisible mark before each that alone would take the opposite direction."""
    paragraph = _first_strong_class("".join(lines))
    return [line if is_right_to_left(line) == (paragraph != "L") else _MARKS[paragraph] + line for line in lines]


def visual_order(line: str) -> list[tuple[int, bool]]:
    """Return, from left to right, each character's index in the line and whether it is in right-to-left text."""
    if not has_right_to_left(line):
        return [(index, False) for index in range(len(line))]
    from bidi import get_display

    # The library returns only the reordered text, but shaping needs the original. So each character is followed by its
    # index in tag characters, which the algorithm ignores, and moves and reverses with the character before them.
    labelled = "".join(_stand_in(character) + f"[{index}]".translate(_TO_TAGS) for index, character in enumerate(line))
    labelled += _MARKS[_first_strong_class(line)]  # At the very end of a line, a label would part from its character.
    return [
        (int((forwards or backwards[::-1]).translate(_FROM_TAGS)), bool(backwards))
        for forwards, backwards in _LABEL.findall(get_display(labelled))
    ]


def _stand_in(character: str) -> str:
    """Return the character, or a like one if it would be taken for a label or would part a label from its character."""
    if unicodedata.bidirectional(character) in ("B", "S"):
        return " "
    return "\u200b" if ord(character) in _FROM_TAGS else character


def _first_strong_class(text: str) -> str:
    return next((kind for kind in map(unicodedata.bidirectional, text) if kind in _MARKS), "L")
