"""Finding a member's sections from its headings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

from paperbook.domain.pages import Line, Page
from paperbook.domain.steps import Section
from paperbook.layout.labels import label_line
from paperbook.layout.wording import MAIN_PART, is_capitals, is_prose, title_case

MAX_SECTIONS = 200


class _Candidate(NamedTuple):
    """A line that may be a section heading. `text` is as printed, and `heading` is in title case."""

    page: int
    text: str
    heading: str
    opens_page: bool
    """Whether no prose comes before it on its page."""
    precedes_prose: bool
    """Whether it reads as a complete heading, and a paragraph starts on the next line."""


def sections(pages: Sequence[Page]) -> list[Section]:
    """Return the standard parts of a filing if the pages have at least two, or else a section for each heading."""
    # Each page is copied, so that the cached lines of a thousand pages do not all stay in memory.
    candidates = [head for page in pages for head in _candidates(replace(page))]
    parts = [head for head in candidates if MAIN_PART.fullmatch(head.text)]
    if len(parts) >= 2:
        heads = [next(repeats) for _, repeats in groupby(parts, lambda head: head.text)]
    else:
        counts = Counter(head.text for head in candidates)  # A repeated heading is a running header.
        heads = [head for head in candidates if counts[head.text] == 1 and head.precedes_prose]
    ends = [max(head.page, after.page - 1 if after.opens_page else after.page) for head, after in pairwise(heads)]
    return [
        Section(heading=head.heading, page=head.page, last_page=last, quote=head.text)
        for head, last in zip(heads[:MAX_SECTIONS], [*ends, pages[-1].number], strict=False)
    ]


def _candidates(page: Page) -> Iterator[_Candidate]:
    if "true" not in page.layout and not any(line.isupper() for line in page.text.split("\n")):
        return  # Nothing is bold or in capitals, so its lines need not be parsed.
    prose_above = False
    for line, below in zip(page.lines, [*(line.text for line in page.lines[1:]), ""], strict=False):
        if _may_be_heading(line):
            complete = not line.text.endswith((",", ".", ";")) and not line.text[0].islower()
            precedes_prose = complete and is_prose(below) and not below[0].islower()
            yield _Candidate(page.number, line.text, title_case(line.text.rstrip(":")), not prose_above, precedes_prose)
        else:
            prose_above = prose_above or is_prose(line.text)


def _may_be_heading(line: Line) -> bool:
    return (
        len(line.text) <= 80
        and (line.bold or line.text.isupper())
        and sum(map(str.isalpha, line.text)) > max(3, 0.6 * len(line.text))
        and not label_line(line.text)
        and (is_capitals(line.text) or not is_prose(line.text))
    )
