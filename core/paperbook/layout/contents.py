"""The bundle's own index: each entry's label, description and first page, as printed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from paperbook.domain.pages import Line, Page
from paperbook.layout import margins
from paperbook.layout.citations import described
from paperbook.layout.labels import LABEL, Label, label_of, opening

_HEADING = re.compile(
    r"(?i)\W*(?:(?:master |running )?i ?n ?d ?e ?x(?: (?:of|to) .{3,30})?|(?:table of )?contents"
    r"|(?:list|table) of (?:annexures|exhibits|documents|appendices|enclosures)|exhibit (?:list|index))\W*"
)
_PAGE = r"(?:\d{1,5}[A-Z]?|[A-Z]\d?)"
_PAGES = re.compile(rf"(?:^|[\s.…|])(?P<first>{_PAGE})(?:\s*(?:[-–—]|to)\s*(?P<last>{_PAGE}))?[\s|]*$")
_SERIAL = re.compile(r"\W{0,2}\d{1,3}[.,)]?(?:[\s|]+|$)")
_SHORT_LABEL = re.compile(r"(?<![\w-])([PRA])[-/] ?(\d{1,3})(?![\w/-])")
_LONGEST_ENTRY = 800
_LAST_COLUMN = 690
_PART_ONE = 560  # The Supreme Court of India's index has two columns to the right of its pages.
FRONT_PAGES = 60  # The bundle's own index is among these. A later one is an annexure's.


class Entry(NamedTuple):
    label: Label | None
    description: str | None
    printed: str | None
    length: int = 1
    words: str = ""


def index_of(pages: Sequence[Page]) -> dict[int, list[Entry]]:
    """A document's own index, by the page that each entry is on."""
    found = {page.number: entries(page) for page in pages[:FRONT_PAGES]}
    signs = ((page.number, has_heading(page), found[page.number]) for page in pages[:FRONT_PAGES])
    return {number: found[number] for number in index_pages(signs)}


def index_pages(pages: Iterable[tuple[int, bool, list[Entry]]]) -> list[int]:
    """Each page is its number, whether it has an index's heading, and what would be its entries."""
    numbers: list[int] = []
    gives_pages = False
    for number, heading, found in pages:
        # Numbered paragraphs that name annexures look like entries, but for the column of pages.
        paged = sum(bool(entry.printed or (entry.label and (heading or not gives_pages))) for entry in found)
        goes_on = numbers and numbers[-1] == number - 1 and paged >= max(1, 0.7 * len(found))
        prose = any(len(entry.words) > _LONGEST_ENTRY for entry in found)
        if (heading and paged) or (goes_on and not prose):
            numbers.append(number)
            gives_pages = 2 * sum(bool(entry.printed) for entry in found) > len(found)
    return numbers


def has_heading(page: Page, within: int | None = None) -> bool:
    return any(_HEADING.fullmatch(line.text) for line in page.lines[:within] if len(line.text) < 45)


def entries(page: Page) -> list[Entry]:
    found: list[tuple[list[str], list[str]]] = []
    pages_from = _PART_ONE if "Remarks" in page.text and re.search(r"Part\s+II", page.text) else _LAST_COLUMN
    for row in _rows(page):
        if len(row) == 1 and row[0].top > margins.BELOW_AN_INDEX and len(row[0].text) < 5:
            continue  # The page's own number.
        text, printed = " ".join(line.text for line in row), []
        pages = _PAGES.search(text)
        if pages and row[-1].right > pages_from and not _ends_in_label(text, pages.start("first")):
            text, printed = text[: pages.start("first")].rstrip(" .…|"), [pages["first"], pages["last"] or ""]
        serial = _SERIAL.match(text) if row[0].left < 300 else None
        if (
            serial
            or (opening(text) and not (found and not found[-1][1] and len(found[-1][0]) == 0))
            or (printed and found and found[-1][1])
        ):
            found.append(([], []))
        if found and row[0].top < margins.EDGE.foot:
            found[-1][0].extend(filter(None, [text[serial.end() :] if serial else text]))
            found[-1][1].extend(printed)
    return [
        _entry(" ".join(words), printed[0] if printed else None)._replace(
            length=_length(*printed[:2]), words=" ".join(words)
        )
        for words, printed in found
        if words
    ]


def _length(first: str = "", last: str = "") -> int:
    return max(1, int(last) - int(first) + 1) if first.isdigit() and last.isdigit() else 1


def _ends_in_label(text: str, at: int) -> bool:
    return any(
        match.end() > at for match in (*LABEL.finditer(text), *_SHORT_LABEL.finditer(text)) if match.start() < at
    )


def _rows(page: Page) -> Iterator[list[Line]]:
    row: list[Line] = []
    for line in page.lines:
        if row and (line.top + line.bottom) / 2 > row[0].bottom + 1:
            yield sorted(row, key=lambda line: line.left)
            row = []
        row.append(line)
    if row:
        yield sorted(row, key=lambda line: line.left)


def _entry(text: str, printed: str | None) -> Entry:
    if match := LABEL.search(text):
        return Entry(label_of(match), described(f"{text[: match.start()]} {text[match.end() :]}"), printed)
    if match := _SHORT_LABEL.search(text):
        return Entry(
            Label("Annexure", match[1], match[2]), described(text[: match.start()] + text[match.end() :]), printed
        )
    return Entry(None, described(text), printed)
