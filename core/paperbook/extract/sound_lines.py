"""Choosing the typed lines to keep on a page whose text layer is mostly gibberish."""

import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

from paperbook.domain.pages import Line
from paperbook.extract.legibility import gibberish_ratio, is_broken_hindi, is_garbled_line, is_legacy_font

_MAX_GIBBERISH = 0.2
_SIMILAR, _NEARLY_EQUAL = 0.6, 0.85


def sound_lines(typed: Sequence[Line], recognised: Sequence[Line]) -> list[Line]:
    """Return the typed lines that say what the page shows, judged by their fonts and by OCR's reading of the page.

    A legacy Hindi font extracts as Latin letters that can look like words, so the text alone cannot decide.
    """
    similarity = {line: _similarity(line, recognised) for line in typed}
    by_font = defaultdict(list)
    for line in typed:
        by_font[line.font].append(line)
    sound_fonts = {font for font, lines in by_font.items() if _is_sound_font(lines, similarity)}

    def is_sound(line: Line) -> bool:
        if is_garbled_line(line.text):
            return False
        if line.font in sound_fonts:  # A line that changes font is named for its last character.
            return similarity[line] is None or (similarity[line] or 0) >= _SIMILAR or not _has_small_letters(line)
        if line.text.isdecimal():
            return similarity[line] is None or (similarity[line] or 0) >= _SIMILAR
        is_english = line.text.isascii() and not is_legacy_font(line.font) and not gibberish_ratio(line.text)
        return is_english and (similarity[line] or 0) >= _NEARLY_EQUAL

    return list(filter(is_sound, typed))


def _is_sound_font(lines: list[Line], similarity: dict[Line, float | None]) -> bool:
    text = " ".join(line.text for line in lines)
    if is_legacy_font(lines[0].font) or is_broken_hindi(text) or gibberish_ratio(text) > _MAX_GIBBERISH:
        return False
    compared = [(len(line.text), score) for line in lines if (score := similarity[line]) is not None]
    if not compared:  # OCR may miss a short label, but not a whole paragraph.
        return len(text) < 80
    return sum(length * score for length, score in compared) >= _SIMILAR * sum(length for length, _ in compared)


def _similarity(line: Line, recognised: Sequence[Line]) -> float | None:
    """Return the fraction of a typed line that OCR read in the same place, or None if OCR read nothing there."""
    there = [
        other.text
        for other in recognised
        if line.top <= (other.top + other.bottom) / 2 <= line.bottom
        and other.left < line.right
        and line.left < other.right
    ]
    ours, theirs = ("".join(text.split()).casefold() for text in (line.text, "".join(there)))
    if not theirs or (len(ours) <= 4 and not any(other.sure for other in recognised if other.text in there)):
        return None
    return sum(block.size for block in SequenceMatcher(None, ours, theirs, False).get_matching_blocks()) / len(ours)


def _has_small_letters(line: Line) -> bool:
    return bool(re.search("[a-z]", line.text))
