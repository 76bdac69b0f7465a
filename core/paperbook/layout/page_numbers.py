"""Printed page numbers: `B`, `A1`, `23A`, `iv`, or a reply that starts at 412.

One number in a margin proves nothing. It is believed where its neighbours count along with it.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from paperbook.domain.pages import Page, Printed
from paperbook.layout import margins

_ROMAN_NUMBERS = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_ROMAN = _ROMAN_NUMBERS.split()
_ALONE = re.compile(
    r"(?i:page\s*(?:no\.?|\|)?\s*)?[-–—(\[\s]*(\d{1,5} ?-?[A-Z]?|[A-Z]-?\d?|[ivx]{1,5})[-–—)\]\s.]*(?:of \d+)?"
)
_REACH = 8


class Number(NamedTuple):
    series: str
    """`""` for figures, `"letter"`, `"roman"`, the `A` of `A1`, or the `23+` of `23A`."""
    value: int
    edge: str
    """Where it stands. An annexure's own numbers often run on in another place than the bundle's."""

    @property
    def text(self) -> str:
        if self.series == "roman":
            return _ROMAN[self.value - 1]
        if self.series == "letter" or self.series.endswith("+"):
            return self.series.removesuffix("letter").removesuffix("+") + chr(ord("A") + self.value - 1)
        return f"{self.series}{self.value}"


def candidates(page: Page) -> list[Number]:
    found = []
    for line in page.lines:
        line_number = line.right < 170 and margins.LINE_NUMBERS.surround(line)
        if margins.PAGE_NUMBER.hold(line) and not line_number and (match := _ALONE.fullmatch(line.text)):
            found.append(_number(re.sub("[ -]", "", match[1]), "head" if line.top < 500 else "foot"))
    return [number for number in found if number and number.value]


def _number(text: str, edge: str) -> Number | None:
    if text.isdigit():
        return Number("", int(text), edge)
    if text.islower():
        return Number("roman", _ROMAN.index(text) + 1, edge) if text in _ROMAN else None
    if text[-1].isdigit():
        return Number(text[0], int(text[1:]), edge)
    return Number(f"{text[:-1]}+" if text[:-1] else "letter", ord(text[-1]) - ord("A") + 1, edge)


def resolve(found: Mapping[int, Sequence[Number]]) -> dict[int, Printed]:
    """Each page's number, from the longest count that runs through it."""
    nodes = [(page, number) for page in sorted(found) for number in found[page]]
    before = dict.fromkeys(nodes, 0)
    after = dict.fromkeys(nodes, 0)
    links = [
        ((page, number), (later, other))
        for page, number in nodes
        for later in range(page + 1, page + _REACH + 1)
        for other in found.get(later, ())
        if _follows(number, other, later - page)
    ]
    for one, other in links:
        before[other] = max(before[other], before[one] + 1)
    for one, other in reversed(links):
        after[one] = max(after[one], after[other] + 1)

    read: dict[int, Number] = {}
    for page in sorted(found):
        length, number = max(((before[page, n] + after[page, n], n) for n in found[page]), default=(0, None))
        if number and length:
            read[page] = number
    lengths = {page: before[page, number] + after[page, number] for page, number in read.items()}
    printed = {page: Printed(number.text, False) for page, number in read.items()}
    # Between two pages of one count, that count holds, even over a shorter one such as an annexure's own.
    last_of: dict[tuple[str, int], int] = {}
    for page, number in read.items():
        start = last_of.get((number.series, number.value - page))
        last_of[number.series, number.value - page] = page
        for between in range(start + 1, page) if start and page - start <= 5 * _REACH else ():
            if lengths.get(between, 0) < lengths[page]:
                printed[between] = Printed(number._replace(value=number.value - page + between).text, True)
        if number.value == 2 and page > 1 and page - 1 not in printed:  # A first page often bears none.
            printed[page - 1] = Printed(number._replace(value=1).text, True)
    return printed


def _follows(number: Number, later: Number, pages: int) -> bool:
    if number.series == later.series:
        return later.value - number.value == pages and (number.edge == later.edge or pages == 1)
    if pages > 2 or number.edge != later.edge:
        return False
    inserted = later.series == f"{number.value}+" and not number.series and later.value == pages
    return inserted or (number.series == f"{later.value - pages}+" and not later.series)
