"""Generates fictional filings for the demo, the tests and the benchmarks.

The demo bundle is a writ petition with fifteen annexures. Every person, firm, place and court is invented.
"""

from dataclasses import dataclass, field
from datetime import date
from importlib.resources import files
from pathlib import Path

from paperbook.demo.markup import type_line
from paperbook.demo.schedules import type_table
from paperbook.demo.typist import LEFT, RIGHT, Typist, wrap
from paperbook.domain.text import page_range

NAME = "Himadri Cold Chain v State of Vindhyachal (fictional).pdf"
"""The demo bundle's file name."""


@dataclass
class _Index:
    """The filing's own index: each entry with its first page, and the total number of pages."""

    entries: list[tuple[str, int]] = field(default_factory=list)
    pages: int = 0


def write_demo(file: Path) -> None:
    """Write the demo bundle. Its bytes never vary, so running the demo again does not create a second bundle."""
    script = [
        line
        for name in ("petition.txt", "annexures.txt")
        for line in (files(__package__) / "papers" / name).read_text(encoding="utf-8").splitlines()
    ]
    _, index = _typeset(script, _Index())  # A first pass finds the page numbers that the index prints.
    typist, _ = _typeset(script, index)
    typist.save(file)


def _typeset(script: list[str], known_index: _Index) -> tuple[Typist, _Index]:
    """Typeset the script, printing `known_index` as its index. Return the pages, and the index that they really have.

    A line that begins with `@` is a directive: `@part`, `@annexure`, `@slip`, `@caption`, `@index` or `@table`. Any
    other line is markup for `type_line`.
    """
    typist, index, annexures = Typist(), _Index(), 0
    caption = (files(__package__) / "papers" / "caption.txt").read_text(encoding="utf-8").splitlines()
    typist.new_page()
    for line in script:
        directive, _, rest = line.partition(" ")
        if directive == "@part":
            typist.new_page()
            index.entries.append((rest, len(typist.pages)))
        elif directive in ("@annexure", "@slip"):
            annexures += 1
            typist.new_page()
            index.entries.append((f"Annexure P-{annexures}: {rest}", len(typist.pages)))
            if directive == "@slip":
                typist.y = 380
                typist.write(f"ANNEXURE P-{annexures}", "B", 22, "centre")
                typist.new_page()
            else:
                typist.put(f"ANNEXURE P-{annexures}", RIGHT, 56, "B", 13, "right")
        elif directive == "@caption":
            for caption_line in caption:
                type_line(typist, caption_line, leading=1.3)
        elif directive == "@index":
            _type_index(typist, known_index)
        elif directive == "@table":
            name, first, last, last_page = rest.split()
            type_table(typist, name, date.fromisoformat(first), date.fromisoformat(last), int(last_page))
        else:
            type_line(typist, line, leading=1.6 if annexures else 2)
    index.pages = len(typist.pages)
    for number in range(1, index.pages + 1):
        typist.put(str(number), (LEFT + RIGHT) / 2, 808, size=11, align="centre", page=number)
    return typist, index


def _type_index(typist: Typist, index: _Index) -> None:
    """Typeset the index as a table of serial numbers, particulars and page ranges."""
    for heading, x in (("Sl.", LEFT), ("Particulars", LEFT + 30)):
        typist.put(heading, x, typist.y, "B", 11)
    typist.put("Pages", RIGHT, typist.y, "B", 11, "right")
    typist.rule(typist.y + 6)
    typist.y += 24
    ends = [first - 1 for _, first in index.entries[1:]] + [index.pages]
    for serial, ((particulars, first), last) in enumerate(zip(index.entries, ends, strict=False), 1):
        typist.put(f"{serial}.", LEFT, typist.y, size=11)
        for number, line in enumerate(wrap(particulars, RIGHT - LEFT - 90, "R", 11)):
            typist.put(line, LEFT + 30, typist.y, size=11)
            if number == 0:
                typist.put(page_range(first, last), RIGHT, typist.y, size=11, align="right")
            typist.y += 13.5
        typist.y += 7
