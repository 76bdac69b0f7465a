"""The demo bundle: a writ petition with fifteen annexures. Every person, firm, place and court is invented."""

from dataclasses import dataclass, field
from datetime import date
from importlib.resources import files
from pathlib import Path

from paperbook.demo.markup import type_line
from paperbook.demo.schedules import type_table
from paperbook.demo.typist import LEFT, RIGHT, Typist, wrap
from paperbook.domain.text import page_range

NAME = "Himadri Cold Chain v State of Vindhyachal (fictional).pdf"


@dataclass
class _Index:
    """The filing's own index: each entry with the page where it starts."""

    entries: list[tuple[str, int]] = field(default_factory=list)
    pages: int = 0


def write_demo(file: Path) -> None:
    """The bytes are the same every time, so the demo is one bundle however often it is run."""
    script = [
        line
        for name in ("petition.txt", "annexures.txt")
        for line in (files(__package__) / "papers" / name).read_text(encoding="utf-8").splitlines()
    ]
    _, index = _type(script, _Index())  # The first typing finds the page numbers that the index prints.
    typist, _ = _type(script, index)
    typist.save(file)


def _type(script: list[str], known: _Index) -> tuple[Typist, _Index]:
    """Lines that begin with `@` are directions: `@part`, `@annexure`, `@slip`, `@caption`, `@index`, `@table`."""
    typist, index, annexures = Typist(), _Index(), 0
    caption = (files(__package__) / "papers" / "caption.txt").read_text(encoding="utf-8").splitlines()
    typist.new_page()
    for line in script:
        direction, _, rest = line.partition(" ")
        if direction == "@part":
            typist.new_page()
            index.entries.append((rest, len(typist.pages)))
        elif direction in ("@annexure", "@slip"):
            annexures += 1
            typist.new_page()
            index.entries.append((f"Annexure P-{annexures}: {rest}", len(typist.pages)))
            if direction == "@slip":
                typist.y = 380
                typist.write(f"ANNEXURE P-{annexures}", "B", 22, "centre")
                typist.new_page()
            else:
                typist.put(f"ANNEXURE P-{annexures}", RIGHT, 56, "B", 13, "right")
        elif direction == "@caption":
            for caption_line in caption:
                type_line(typist, caption_line, leading=1.3)
        elif direction == "@index":
            _type_index(typist, known)
        elif direction == "@table":
            name, first, last, last_page = rest.split()
            type_table(typist, name, date.fromisoformat(first), date.fromisoformat(last), int(last_page))
        else:
            type_line(typist, line, leading=1.6 if annexures else 2)
    index.pages = len(typist.pages)
    for number in range(1, index.pages + 1):
        typist.put(str(number), (LEFT + RIGHT) / 2, 808, size=11, align="centre", page=number)
    return typist, index


def _type_index(typist: Typist, index: _Index) -> None:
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
