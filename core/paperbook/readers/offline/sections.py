"""A member's sections: the usual parts of a filing where it has them, and otherwise its own headings."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from paperbook.carve.labels import label_line
from paperbook.carve.wording import is_capitals, is_prose, title_case
from paperbook.model.pages import Line, Page
from paperbook.model.steps import Section

_PARTS = re.compile(
    r"""(?: index | (?:table\ of\ )?contents | listing\ proforma | memo\ of\ parties | notice\ of\ motion
          | synopsis(?:\ (?:and|&)\ list\ of\ dates.*)? | list\ of\ dates(?:\ (?:and|&)\ events)?
          | impugned\ (?:order|judgment).* | (?:writ|special\ leave|review)?\ ?petition\ (?:under|for)\ .*
          | questions?\ of\ law | grounds(?:\ for\ interim\ relief)? | (?:main\ )?prayers?(?:\ for\ .*relief)?
          | affidavit | verification | vakalatnama | (?:certificate|proof)\ of\ service ):?""",
    re.IGNORECASE | re.VERBOSE,
)
MOST_SECTIONS = 200


class _Head(NamedTuple):
    page: Page
    line: Line
    opens_page: bool


def sections(pages: Sequence[Page]) -> list[Section]:
    candidates = [head for page in pages for head in _candidates(page)]
    parts = [head for head in candidates if _PARTS.fullmatch(head.line.text)]
    if len(parts) >= 2:
        heads = [next(repeats) for _, repeats in groupby(parts, lambda head: head.line.text)]
    else:
        times = Counter(head.line.text for head in candidates)  # A running head is no section.
        heads = [head for head in candidates if times[head.line.text] == 1 and _heads_prose(head)]
    ends = [max(head.page.number, after.page.number - after.opens_page) for head, after in pairwise(heads)]
    return [
        Section(
            heading=title_case(head.line.text.rstrip(":"), head.page.text),
            page=head.page.number,
            last_page=last,
            quote=head.line.text,
        )
        for head, last in zip(heads[:MOST_SECTIONS], [*ends, pages[-1].number], strict=False)
    ]


def _candidates(page: Page) -> list[_Head]:
    heads, prose_above = [], False
    for line in page.lines:
        if len(line.text) <= 80 and (line.bold or line.text.isupper()):
            wordy = sum(map(str.isalpha, line.text)) > max(3, 0.6 * len(line.text))
            if wordy and not label_line(line.text) and (is_capitals(line.text) or not is_prose(line.text)):
                heads.append(_Head(page, line, not prose_above))
                continue
        prose_above = prose_above or is_prose(line.text)
    return heads


def _heads_prose(head: _Head) -> bool:
    lines = head.page.lines
    below = lines[lines.index(head.line) + 1 :][:1]
    finished = not head.line.text.endswith((",", ".", ";")) and not head.line.text[0].islower()
    return finished and any(is_prose(line.text) and not line.text[0].islower() for line in below)
