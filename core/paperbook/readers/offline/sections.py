"""A member's sections: the usual parts of a filing where it has them, and otherwise its own headings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

from paperbook.domain.pages import Line, Page
from paperbook.domain.steps import Section
from paperbook.layout.labels import label_line
from paperbook.layout.wording import MAIN_PART, is_capitals, is_prose, title_case

MOST_SECTIONS = 200


class _Head(NamedTuple):
    page: int
    text: str
    heading: str
    opens_page: bool
    heads_prose: bool


def sections(pages: Sequence[Page]) -> list[Section]:
    # Each page is looked at through a copy, so that the lines of a thousand pages are not all kept.
    candidates = [head for page in pages for head in _candidates(replace(page))]
    parts = [head for head in candidates if MAIN_PART.fullmatch(head.text)]
    if len(parts) >= 2:
        heads = [next(repeats) for _, repeats in groupby(parts, lambda head: head.text)]
    else:
        times = Counter(head.text for head in candidates)  # A running head is no section.
        heads = [head for head in candidates if times[head.text] == 1 and head.heads_prose]
    ends = [max(head.page, after.page - after.opens_page) for head, after in pairwise(heads)]
    return [
        Section(heading=head.heading, page=head.page, last_page=last, quote=head.text)
        for head, last in zip(heads[:MOST_SECTIONS], [*ends, pages[-1].number], strict=False)
    ]


def _candidates(page: Page) -> Iterator[_Head]:
    if "true" not in page.layout and not any(line.isupper() for line in page.text.split("\n")):
        return  # Nothing is bold or in capitals, so its lines need not be worked out.
    prose_above = False
    for line, below in zip(page.lines, [*(line.text for line in page.lines[1:]), ""], strict=False):
        if _may_head(line):
            whole = not line.text.endswith((",", ".", ";")) and not line.text[0].islower()
            heads_prose = whole and is_prose(below) and not below[0].islower()
            yield _Head(page.number, line.text, title_case(line.text.rstrip(":")), not prose_above, heads_prose)
        else:
            prose_above = prose_above or is_prose(line.text)


def _may_head(line: Line) -> bool:
    return (
        len(line.text) <= 80
        and (line.bold or line.text.isupper())
        and sum(map(str.isalpha, line.text)) > max(3, 0.6 * len(line.text))
        and not label_line(line.text)
        and (is_capitals(line.text) or not is_prose(line.text))
    )
