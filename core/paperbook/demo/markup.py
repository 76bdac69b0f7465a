"""Typesets the line markup used in `papers/`. A line's first characters choose its style.

`# ` title   `## ` heading   `^ ` centred   `> ` flush right   `| ` plain line, with no paragraph spacing
`left >> right` text at both margins   `---` new page   `===` horizontal rule   `1. ` numbered paragraph

An empty line adds vertical space. Anything else is a paragraph.
"""

import re

from paperbook.demo.typist import LEFT, RIGHT, Typist

_NUMBERED = re.compile(r"(\d+\.|[A-Z]\.|\([a-z]\)|\d\d\.\d\d\.\d{4}) (.*)")


def type_line(typist: Typist, line: str, *, leading: float) -> None:
    """Typeset one line of markup. `leading` is a paragraph's line spacing, as a multiple of the font size."""
    mark, _, text = line.partition(" ")
    if not line:
        typist.y += 12
    elif line == "---":
        typist.new_page()
    elif line == "===":
        typist.rule(typist.y - 6)
        typist.y += 16
    elif mark == "#":
        typist.write(text, "B", 14, "centre")
    elif mark == "##":
        typist.ensure_room(80)
        typist.write(text, "B", leading=1.9)
    elif mark in ("^", ">"):
        typist.write(text, size=12, align="centre" if mark == "^" else "right")
    elif mark == "|":
        typist.write(text)
    elif " >> " in line:
        left, right = line.split(" >> ")
        typist.ensure_room(13)
        typist.put(left, LEFT, typist.y)
        typist.put(right, RIGHT, typist.y, align="right")
        typist.y += 17
    elif numbered := _NUMBERED.fullmatch(line):
        typist.ensure_room(40)
        typist.put(numbered[1], LEFT, typist.y)
        typist.write(numbered[2], leading=leading, indent=84 if len(numbered[1]) > 4 else 30)
        typist.y += 8
    else:
        typist.write(line, leading=leading)
        typist.y += 8
