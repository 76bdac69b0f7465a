"""Running headers and footers: lines in a page's margins that a nearby page repeats in the same place."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from paperbook.domain.pages import Page
from paperbook.layout import margins

_NEARBY = (-2, -1, 1, 2)  # Left and right pages may have different headers.
_SAME_HEIGHT = 15  # thousandths of the page
_PAGE_NUMBER = re.compile(r"(?i)(?:(?<=page)|(?<=p\.)|^)\W*\d+|(?:(?<=[a-z|])\s\s*|\s-\s?)\d+\W*$")
_LABEL = re.compile(r"(?i)\W*(?:annex\w*|exhibit|appendix|schedule|attachment|enclosure|tab)\b")


class Candidate(NamedTuple):
    """A line in a margin. `words` is its text without its page number, spaces and punctuation."""

    position: int
    top: int
    words: str


def candidates(page: Page) -> list[Candidate]:
    """Return the lines of a page that may be running headers or footers."""
    return [
        Candidate(position, line.top, _words(line.text))
        for position, line in enumerate(page.all_lines)
        if margins.RUNNING_LINE.contain(line)
    ]


def resolve(by_page: Mapping[int, Sequence[Candidate]]) -> dict[int, list[int]]:
    """Return the positions of the running lines of each page that has any, by page number."""
    running: dict[int, list[int]] = {}
    for number, lines in by_page.items():
        nearby: dict[str, set[int]] = {}
        for other in (other for step in _NEARBY for other in by_page.get(number + step, ())):
            nearby.setdefault(other.words, set()).add(other.top)
        for line in lines:
            if any(abs(top - line.top) <= _SAME_HEIGHT for top in nearby.get(line.words, ())):
                running.setdefault(number, []).append(line.position)
    return running


def _words(text: str) -> str:
    """Drop a line's page number, but not a label's number: "Exhibit 1" does not repeat "Exhibit 2"."""
    return re.sub(r"\W", "", text if _LABEL.match(text) else _PAGE_NUMBER.sub("", text)).casefold()
