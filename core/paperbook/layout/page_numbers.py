"""Finding printed page numbers, such as `B`, `A1`, `23A`, `iv`, or those of a reply that starts at 412.

A number in a margin is accepted only if nearby pages continue its sequence.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from paperbook.domain.pages import Page, Printed
from paperbook.layout import margins

_ROMAN_NUMBERS = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_ROMAN = _ROMAN_NUMBERS.split()
_PAGE_NUMBER_LINE = re.compile(
    r"(?i:page\s*(?:no\.?|\|)?\s*)?[-–—(\[\s]*(\d{1,5} ?-?[A-Z]?|[A-Z]-?\d?|[ivx]{1,5})[-–—)\]\s.]*(?:of \d+)?"
)
# How many pages apart two numbers may be and still be linked into one sequence.
_MAX_GAP = 8


class Number(NamedTuple):
    """A possible page number, found in a page's margin."""

    series: str
    """`""` for digits, `"letter"`, `"roman"`, the `A` of `A1`, or `23+` for `23A`."""
    value: int
    edge: str
    """`"head"` or `"foot"`. An annexure's own page numbers are often at the other edge from the bundle's."""

    @property
    def text(self) -> str:
        """The number as it is printed."""
        if self.series == "roman":
            return _ROMAN[self.value - 1]
        if self.series == "letter" or self.series.endswith("+"):
            return self.series.removesuffix("letter").removesuffix("+") + chr(ord("A") + self.value - 1)
        return f"{self.series}{self.value}"


def candidates(page: Page) -> list[Number]:
    """Return everything in a page's margins that could be its page number."""
    found = []
    for line in page.lines:
        line_number = line.right < 170 and margins.LINE_NUMBERS.surround(line)
        if margins.PAGE_NUMBER.contain(line) and not line_number and (match := _PAGE_NUMBER_LINE.fullmatch(line.text)):
            found.append(_parse_number(re.sub("[ -]", "", match[1]), "head" if line.top < 500 else "foot"))
    return [number for number in found if number and number.value]


def _parse_number(text: str, edge: str) -> Number | None:
    if text.isdigit():
        return Number("", int(text), edge)
    if text.islower():
        return Number("roman", _ROMAN.index(text) + 1, edge) if text in _ROMAN else None
    if text[-1].isdigit():
        return Number(text[0], int(text[1:]), edge)
    return Number(f"{text[:-1]}+" if text[:-1] else "letter", ord(text[-1]) - ord("A") + 1, edge)


def resolve(found: Mapping[int, Sequence[Number]]) -> dict[int, Printed]:
    """Choose each page's printed number from its candidates, preferring the longest sequence through the page.

    Gaps in a sequence are filled with inferred numbers. A page with no number is left out.
    """
    nodes = [(page, number) for page in sorted(found) for number in found[page]]
    links_before = dict.fromkeys(nodes, 0)
    links_after = dict.fromkeys(nodes, 0)
    links = [
        ((page, number), (later, other))
        for page, number in nodes
        for later in range(page + 1, page + _MAX_GAP + 1)
        for other in found.get(later, ())
        if _follows(number, other, later - page)
    ]
    for one, other in links:
        links_before[other] = max(links_before[other], links_before[one] + 1)
    for one, other in reversed(links):
        links_after[one] = max(links_after[one], links_after[other] + 1)

    chosen: dict[int, Number] = {}
    for page in sorted(found):
        length, number = max(
            ((links_before[page, n] + links_after[page, n], n) for n in found[page]), default=(0, None)
        )
        if number and length:
            chosen[page] = number
    lengths = {page: links_before[page, number] + links_after[page, number] for page, number in chosen.items()}
    printed = {page: Printed(number.text, False) for page, number in chosen.items()}
    # Fill in the pages between two pages of one sequence. This overrides a shorter one, such as an annexure's own.
    last_page_of: dict[tuple[str, int], int] = {}
    for page, number in chosen.items():
        start = last_page_of.get((number.series, number.value - page))
        last_page_of[number.series, number.value - page] = page
        for between in range(start + 1, page) if start and page - start <= 5 * _MAX_GAP else ():
            if lengths.get(between, 0) < lengths[page]:
                printed[between] = Printed(number._replace(value=number.value - page + between).text, True)
        if number.value == 2 and page > 1 and page - 1 not in printed:  # A first page is often unnumbered.
            printed[page - 1] = Printed(number._replace(value=1).text, True)
    return printed


def _follows(number: Number, later: Number, pages: int) -> bool:
    """Return whether `later` continues the sequence of `number` after `pages` pages, allowing for inserts like 23A."""
    if number.series == later.series:
        return later.value - number.value == pages and (number.edge == later.edge or pages == 1)
    if pages > 2 or number.edge != later.edge:
        return False
    inserted = later.series == f"{number.value}+" and not number.series and later.value == pages
    return inserted or (number.series == f"{later.value - pages}+" and not later.series)
