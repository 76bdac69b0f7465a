"""Reading columns of prose one after another, where a PDF stores them row by row. A table stays in rows."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median, median_high

from paperbook.domain.pages import Line
from paperbook.layout.wording import breaks_off

Row = list[Line]
"""The pieces of one stored line, from left to right."""

GUTTER_EMS = 1.4
"""The least distance from the start of a column's last character to the next column."""
_FIRST_GUTTER, _LAST_GUTTER = 250, 750  # thousandths of the page, as is the next
_ALIGNED = 6
_MIN_ROWS, _MIN_WORDS = 4, 3
_SAMPLE_EVERY, _MAX_PIECES = 4, 4


def in_reading_order(lines: list[Line], split: Callable[[Line], Row], pieces: Callable[[Line], int]) -> list[Line]:
    """Return a page's lines with each column by itself.

    `split` cuts a line at gaps of `GUTTER_EMS`. `pieces` says, more cheaply, in how many pieces a line is drawn.
    """
    # Measuring every word of every page would double the time of extraction, so a sample is measured first.
    wide = [line for line in lines if line.left < 400 and line.right > 600 and line.text.count(" ") >= 2 * _MIN_WORDS]
    likely = [line for line in wide[1::_SAMPLE_EVERY] if 1 < pieces(line) <= _MAX_PIECES]
    sample = [piece for line in likely or wide[len(wide) // 2 :][:1] for piece in split(line)[1:]]
    sample += (line for line in lines if line.left > 350)
    if not any(_continues(piece) and piece.text.count(" ") >= _MIN_WORDS - 1 for piece in sample):
        return lines
    rows = [split(line) for line in lines]
    ordered = _by_columns(rows)
    whole = {tuple(row): line for row, line in zip(rows, lines, strict=True)}
    return [whole.get(tuple(row)) or _joined(row) for row in ordered]


def _by_columns(rows: list[Row]) -> list[Row]:
    """Reorder the rows at the leftmost gutter that has prose on both sides, and then at those to its right."""
    edges = Counter(piece.left for row in rows for piece in row if _FIRST_GUTTER < piece.left < _LAST_GUTTER)
    for edge in sorted(edge for edge in edges if edges[edge] + edges[edge + 1] >= _MIN_ROWS - 1):
        ordered = list(_at_gutter(rows, edge - _ALIGNED))
        if ordered != rows:
            return ordered
    return rows


def _at_gutter(rows: list[Row], gutter: int) -> Iterator[Row]:
    for crosses, group in groupby(rows, lambda row: any(piece.left < gutter < piece.right for piece in row)):
        block = list(group)
        if crosses or not _are_columns(block, gutter):
            yield from block
            continue
        for part in _parts(block):
            left, right = _sides(part, gutter)
            yield from left
            yield from _by_columns(right)


def _sides(block: Sequence[Row], gutter: int) -> tuple[list[Row], list[Row]]:
    left = [side for row in block if (side := [piece for piece in row if piece.left < gutter])]
    right = [side for row in block if (side := [piece for piece in row if piece.left >= gutter])]
    return left, right


def _are_columns(block: Sequence[Row], gutter: int) -> bool:
    """Return whether both sides of a gutter are wrapped prose of one width, stored a line of each in turn."""
    left, right = _sides(block, gutter)
    on_left = [piece.left < gutter for row in block for piece in row]
    changes = sum(a != b for a, b in pairwise(on_left))
    if changes < 1.5 * min(len(left), len(right)) or not (_is_prose(left) and _is_prose(right)):
        return False
    ratio = _width(right) / max(_width(left), 1)  # The right side may be two or three more columns.
    return any(0.8 * count <= ratio <= 1.3 * count for count in (1, 2, 3)) and len(right) <= 1.3 * len(left) + 1


def _width(column: Sequence[Row]) -> float:
    return median_high(row[-1].right - row[0].left for row in column)


def _is_prose(column: Sequence[Row]) -> bool:
    if len(column) < _MIN_ROWS:
        return False
    lines = [_joined(row) for row in column]
    width = _width(column)
    wraps = sum(_continues(line) and above.right - above.left > 0.8 * width for above, line in pairwise(lines))
    if all(line.text.isascii() for line in lines) and not any(
        breaks_off(line.text) or ", " in line.text for line in lines
    ):
        return False
    return median(len(line.text.split()) for line in lines) >= _MIN_WORDS and wraps >= 0.4 * len(lines)


def _parts(block: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Split a block where both sides begin afresh below a gap, as in a new row of a table of two paragraphs."""
    pitch = median([b[0].top - a[0].top for a, b in pairwise(block) if b[0].top - a[0].top > _ALIGNED] or [1000])
    starts = [
        index
        for index, (above, row) in enumerate(pairwise(block), 1)
        if row[0].top - above[0].top > 1.3 * pitch and not any(map(_continues, row))
    ]
    return (block[start:end] for start, end in pairwise([0, *starts, len(block)]))


def _continues(line: Line) -> bool:
    """Return whether a line begins in mid-sentence: with a letter that is no capital."""
    return line.text[0].isalpha() and not line.text[0].isupper()


def _joined(row: Row) -> Line:
    return row[0]._replace(text=" ".join(piece.text for piece in row), right=row[-1].right)
