"""Removing the line numbers of pleading paper and transcripts, but not the serial numbers of a list or a table."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import median

from paperbook.domain.pages import Line
from paperbook.layout.date_patterns import MONTH
from paperbook.layout.wording import breaks_off

_NUMBER = re.compile(r"\d{1,3}(?= |$)")
_MISREAD = re.compile(r"[\dIlO]{1,2}")
_MARGIN = 260  # thousandths of the page, as are the next two
_COLUMN_WIDTH, _SAME_ROW = 25, 8
_MIN_NUMBERS, _MIN_RULED_NUMBERS, _MIN_FIFTH_NUMBERS = 8, 20, 4
_LONG_LINE = 35  # characters


def without_line_numbers(lines: list[Line], rest_of: Callable[[Line], list[Line]] | None = None) -> list[Line]:
    """Return a page's lines without their numbers. `rest_of` returns a line without its first word, measured anew."""
    numbered = [line for line in lines if line.left < _MARGIN and _NUMBER.match(line.text)]
    if len(numbered) < _MIN_FIFTH_NUMBERS:
        return lines
    left = median(line.left for line in numbered)
    column = sorted((line for line in numbered if abs(line.left - left) <= _COLUMN_WIDTH), key=lambda line: line.top)
    series = _series(column, step=1)
    if len(series) < _MIN_NUMBERS:
        series = _series([line for line in column if _value(line) % 5 == 0], step=5)
        if len(series) < _MIN_FIFTH_NUMBERS or len(lines) < 4 * len(series):
            return lines
    if not _numbers_lines(series, lines):
        return lines
    # OCR misreads some numbers. One that stands alone in the same column is a line number all the same.
    between = (line for line in lines if series[0].top < line.top < series[-1].top)
    strays = (line for line in between if abs(line.left - left) <= _COLUMN_WIDTH and _MISREAD.fullmatch(line.text))
    chosen = {*series, *strays}
    return [rest for line in lines for rest in ((rest_of or _estimate_rest)(line) if line in chosen else [line])]


def _value(line: Line) -> int:
    return int(line.text.partition(" ")[0])


def _series(column: Sequence[Line], step: int) -> list[Line]:
    """Return the longest series of lines whose numbers count up by `step`, with at most two missing at a time."""
    ending_at: dict[int, list[Line]] = {}
    for line in column:
        value = _value(line)
        before = max((ending_at.get(value - missing * step, []) for missing in (1, 2, 3)), key=len)
        ending_at[value] = max(ending_at.get(value, []), [*before, line], key=len)
    return max(ending_at.values(), key=len, default=[])


def _numbers_lines(series: Sequence[Line], lines: Sequence[Line]) -> bool:
    """Return whether the numbers count lines, and not items.

    They do if sentences run on from one number to the next; or if they are evenly spaced down the page and either
    number empty lines or mark questions and answers.
    """
    rows = [_beside(number, lines) for number in series]
    if sum(row[:1].islower() and len(above) > _LONG_LINE for above, row in pairwise(rows)) >= len(rows) / 4:
        ends_an_item = sum(row.endswith((";", ".", "; and", "; or")) for row in rows)
        if ends_an_item < 0.7 * len(rows) and any(map(breaks_off, rows)):
            return True
    if sum(bool(MONTH.match(row)) for row in rows) > len(rows) / 2:
        return False  # They are the days of a month.
    pitches = [(b.top - a.top) / (_value(b) - _value(a)) for a, b in pairwise(series)]
    usual = median(pitches)
    evenly_spaced = sum(abs(pitch - usual) <= 3 for pitch in pitches) >= 0.85 * len(pitches)
    ruled = evenly_spaced and _value(series[0]) <= 3 and _value(series[-1]) >= _MIN_RULED_NUMBERS
    return ruled and (rows.count("") >= 2 or sum(bool(re.match(r"Q[.: ]", row)) for row in rows) >= 2)


def _beside(number: Line, lines: Sequence[Line]) -> str:
    """Return the text that follows a number on its row."""
    if rest := number.text.partition(" ")[2]:
        return rest
    beside = (line for line in lines if line.left >= number.right and abs(line.bottom - number.bottom) <= _SAME_ROW)
    return next((line.text for line in beside), "")


def _estimate_rest(line: Line) -> list[Line]:
    rest = line.text.partition(" ")[2]
    left = line.right - (line.right - line.left) * len(rest) // (len(line.text) + 2)
    return [line._replace(text=rest, left=left)] if rest else []
