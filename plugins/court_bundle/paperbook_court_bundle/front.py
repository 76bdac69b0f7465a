"""The index that goes in front of an assembled bundle."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from paperbook import api
from paperbook.api import pdf as kit

INK, GREY = (0, 0, 0), (150, 150, 150)
LEFT, RIGHT, TOP, BOTTOM = 56.0, kit.WIDTH - 50, 84.0, kit.HEIGHT - 96
SIZE, LEADING, PADDING = 10.5, 14.5, 6.0
_WIDTHS = {"serial": 36, "volume": 36, "pages": 84, "part_1": 76, "part_2": 76, "remarks": 72}


class Placed(NamedTuple):
    """Where an entry's row is: its page from 0, and its rectangle in the PDF's own space."""

    page: int
    edges: tuple[float, float, float, float]


def lay_out(
    heading: str, columns: Mapping[str, str], rows: Iterable[Mapping[str, str]]
) -> tuple[list[list[kit.Mark]], list[Placed]]:
    """The numbers never wrap, so how many pages it takes is known before they are."""
    widths: dict[str, float] = {name: _WIDTHS.get(name, 0) for name in columns}
    widths["particulars"] = RIGHT - LEFT - sum(widths.values())
    pages: list[list[kit.Mark]] = []
    placed: list[Placed] = []
    y = BOTTOM
    for row in rows:
        marks, height = _row(widths, row, y)
        if y + height > BOTTOM:
            head: list[kit.Mark] = []
            pages.append(head)
            y = _head(head, [] if placed else kit.wrap(api.shorten(heading, 300), RIGHT - LEFT, 12), bool(placed))
            headings, tall = _row(widths, columns, y, bold=True)
            head += [kit.Box(LEFT, y, RIGHT - LEFT, 0.6, INK), *headings]
            marks, height = _row(widths, row, y := y + tall)
        pages[-1] += marks
        placed.append(Placed(len(pages) - 1, (LEFT, kit.HEIGHT - y - height, RIGHT, kit.HEIGHT - y)))
        y += height
    return pages, placed


def _head(marks: list[kit.Mark], heading: Sequence[str], continued: bool) -> float:
    y = TOP
    for text, size, bold in [
        *((line, 12, False) for line in heading if line),
        ("INDEX", 11 if continued else 14, True),
    ]:
        marks.append(kit.Words((LEFT + RIGHT - kit.width(text, size, bold)) / 2, y, text, size, INK, bold))
        y += 22
    return y - 6


def _row(
    widths: Mapping[str, float], row: Mapping[str, str], top: float, bold: bool = False
) -> tuple[list[kit.Mark], float]:
    cells, x = [], LEFT
    for name, width in widths.items():
        text, room = api.shorten(row.get(name, ""), 600 if name == "particulars" else 120), width - 2 * PADDING
        wraps = bold or name in ("particulars", "remarks")
        size = 9 if bold or name == "remarks" else SIZE if wraps else min(SIZE, room / max(kit.width(text, 1), 0.1))
        cells.append((x, room, size, name, kit.wrap(text, room, size, bold) if wraps else [text]))
        x += width
    height = 2 * PADDING + LEADING * max(len(lines) for *_, lines in cells)
    marks: list[kit.Mark] = [kit.Box(edge, top, 0.4, height, GREY) for edge in (*(cell[0] for cell in cells), RIGHT)]
    for x, room, size, name, lines in cells:
        for index, line in enumerate(lines):
            indent = room - kit.width(line, size, bold) if name in ("pages", "part_1", "part_2") else 0
            if line:
                marks.append(
                    kit.Words(x + PADDING + indent, top + PADDING + SIZE + LEADING * index, line, size, INK, bold)
                )
    return [*marks, kit.Box(LEFT, top + height, RIGHT - LEFT, 0.6 if bold else 0.4, INK if bold else GREY)], height
