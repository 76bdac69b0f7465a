"""Finding the rows of a table that each have a date, as in a list of dates and events or an account."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from paperbook.domain.pages import Line, Page
from paperbook.domain.text import shorten
from paperbook.layout.date_patterns import MONTH_MAY_BEGIN, SHORT_MONTHS
from paperbook.layout.dates import Dates
from paperbook.layout.numbers import ORDINAL_DAY
from paperbook.layout.same_text import body_lines

_SERIAL = re.compile(r"[|(\[]? ?(?:\w{1,3}[.)]? +)?\|? ?")
_MAY_OPEN_WITH_A_DATE = re.compile(rf"(?i).{{0,10}}(?:\d|[Il]st|{ORDINAL_DAY}|{MONTH_MAY_BEGIN.pattern})", re.VERBOSE)
_YEAR = re.compile(r"(?:19|20)\d\d(?![\d,.%/-])")
_CELL_EDGE = " :|–—-"
_DATE_HEADING = re.compile(r"(?i)\bdates?\b|दिनांक|तिथि")
_WORDS = re.compile(r"(?:[^\W\d_]|[\u0900-\u0963]){3}")
_MONTH = re.compile(rf"\b(?:{SHORT_MONTHS.title()})[a-z]{{0,6}}\b(?=[-.,]| \d|$)")
_SAME_COLUMN, _INDENT = 30, 40
_MAX_LENGTH = 600


class DatedRow(NamedTuple):
    """A table's row: its date, its other cells' words, and the line that has the date."""

    date: str
    what: str
    quote: str


class _Cell(NamedTuple):
    """A line that begins with a date, and the words that follow the date on it."""

    line: Line
    date: str
    rest: str


def dated_rows(page: Page, dates: Dates) -> list[DatedRow]:
    """Return the page's rows that begin with a date, and then any others that have one in a later column."""
    if not any(dates.find(page.text)):
        return []
    lines = sorted(body_lines(page), key=lambda line: (line.top, line.left))
    headed = any(
        len(line.text) < 70 and _DATE_HEADING.search(line.text) and not any(dates.find(line.text)) for line in lines
    )
    cells = [
        cell
        for line in lines
        if (cell := _date_cell(line, dates, years=headed)) and not _has_words_on_its_left(line, lines)
        if len(cell.date) > 4 or not any(_MONTH.search(other.text[-14:]) for other in _above(line, lines)[-1:])
    ]
    column = max(
        ([c for c in cells if abs(c.line.left - cell.line.left) <= _SAME_COLUMN] for cell in cells), key=len, default=[]
    )
    rows, used = [], set[Line]()
    if sum(len(cell.date) == 4 for cell in column) > 3 * len({cell.date for cell in column}):
        column = [cell for cell in column if len(cell.date) > 4]  # One year, again and again, ends dates that wrapped.
    if len(column) >= 2 or any(len(cell.date) == 10 and _is_under_the_word_date(cell, lines) for cell in column):
        for cell, beside in zip(column, _lines_beside(column, lines), strict=True):
            what = " ".join([cell.rest, *(line.text for line in beside)]).strip(_CELL_EDGE)
            if has_words(what):
                rows.append(DatedRow(cell.date, shorten(what, _MAX_LENGTH), cell.line.text))
                used |= {cell.line, *beside}
    later = list(_rows_with_a_later_date([line for line in lines if line not in used], dates)) if headed else []
    return rows + (later if len({row.quote for row in later}) >= 2 else [])


def has_words(text: str) -> bool:
    """Return whether a text is more than dates and figures."""
    return bool(_WORDS.search(_MONTH.sub("", text)))


def _date_cell(line: Line, dates: Dates, *, years: bool) -> _Cell | None:
    """A date that only happens to begin a line of prose is followed by a small letter, a comma or a full stop."""
    found = next(iter(dates.find(line.text)), None) if _MAY_OPEN_WITH_A_DATE.match(line.text) else None
    if (
        found
        and _SERIAL.fullmatch(line.text, 0, found.start)
        and not re.match(r"(?i)(?:on|of|to|by|dt|in)\b", line.text)
    ):
        date, end = found.date, found.end
    elif years and (year := _YEAR.match(line.text)):
        date, end = year[0], year.end()
    else:
        return None
    rest = line.text[end:].lstrip(_CELL_EDGE)
    return None if rest[:1].islower() or rest[:1] in (",", ".", ")", ";") else _Cell(line, date, rest)


def _above(line: Line, lines: Sequence[Line]) -> list[Line]:
    return [other for other in lines if other.top < line.top and other.left < line.right and line.left < other.right]


def _is_under_the_word_date(cell: _Cell, lines: Sequence[Line]) -> bool:
    return any(re.match(r"(?i)dates?\b[^:]*$", other.text) for other in _above(cell.line, lines)[-1:])


def _is_level(one: Line, other: Line) -> bool:
    return other.top <= (one.top + one.bottom) / 2 <= other.bottom


def _has_words_on_its_left(line: Line, lines: Sequence[Line]) -> bool:
    return any(other.right <= line.left and _is_level(other, line) and _WORDS.search(other.text) for other in lines)


def _lines_beside(column: Sequence[_Cell], lines: Sequence[Line]) -> list[list[Line]]:
    """Give each date the lines on its right. A date may be level with the first of them, or with their middle."""
    own, edge = {cell.line for cell in column}, min(cell.line.left for cell in column) + _INDENT
    beside: list[list[Line]] = [[] for _ in column]
    at, reached = None, 0
    for block in _blocks([line for line in lines if line.left >= edge or line in own or len(line.text) > 6], own):
        level = [index for index, cell in enumerate(column) if block[0].top - 8 <= cell.line.top <= block[-1].bottom]
        for line in block:
            if line not in own and line.left < edge:  # The table has ended, or has not begun.
                at = None
                continue
            reached_dates = [index for index in level if column[index].line.top <= (line.top + line.bottom) / 2]
            if reached_dates:
                at = (
                    reached_dates[-1]
                    if line in own or at is not None or _is_level(line, column[reached_dates[-1]].line)
                    else None
                )
            elif len(level) == 1 and not column[level[0]].rest and not _is_heading(line):
                at = level[0]
            elif line.top - reached > 2.5 * (line.bottom - line.top):
                at = None
            if at is not None and line not in own:
                beside[at].append(line)
            reached = max(reached, line.bottom)
    return beside


def _is_heading(line: Line) -> bool:
    return line.text.isupper() or bool(re.fullmatch(r"(?i)(?:events?|particulars|description|details)\W*", line.text))


def _blocks(lines: Sequence[Line], dated: set[Line]) -> Iterator[list[Line]]:
    """Split lines, which are in order from the top, wherever the gap is larger than within a paragraph."""
    steps = sorted(
        step for a, b in pairwise(line for line in lines if line not in dated) if (step := b.top - a.top) > 5
    )
    usual = steps[len(steps) // 4] if steps else 0
    block: list[Line] = []
    for line in lines:
        if block and line.top - block[-1].top > 1.2 * usual + 2:
            yield block
            block = []
        block.append(line)
    if block:
        yield block


def _rows_with_a_later_date(lines: Sequence[Line], dates: Dates) -> Iterator[DatedRow]:
    """Yield the single-line rows, such as "Invoice 12 | 03.04.2024 | 5,000", under a heading that has "Date"."""
    rows: list[list[Line]] = []
    for line in lines:
        if rows and _is_level(line, rows[-1][0]):
            rows[-1].append(line)
        else:
            rows.append([line])
    in_table = False
    for row in rows:
        text = " ".join(line.text for line in sorted(row, key=lambda line: line.left))
        found = [(one, line) for line in row for one in dates.find(line.text)]
        if len(re.findall(r" [a-z]{2,}", text)) > 6:
            in_table = False
        elif not found:
            in_table = in_table or bool(_DATE_HEADING.search(text) and len(text.split()) > 1 and ":" not in text)
        elif in_table and has_words(text) and not re.match(r"(?i)dated?\b", text):
            yield from (DatedRow(one.date, shorten(text, _MAX_LENGTH), line.text) for one, line in found)
