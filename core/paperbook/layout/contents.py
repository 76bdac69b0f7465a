"""Parsing the index printed in a bundle: each entry's label, description and first page."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from paperbook.domain.pages import Line, Page
from paperbook.layout import margins
from paperbook.layout.citations import description_as_title
from paperbook.layout.labels import LABEL, Label, label_from_match, leading_label

_HEADING = re.compile(
    r"(?i)\W*(?:(?:master |running )?i ?n ?d ?e ?x(?: (?:of|to) .{3,30})?|(?:table of )?contents"
    r"|(?:list|table) of (?:annexures|exhibits|documents|appendices|enclosures)|exhibit (?:list|index))\W*"
)
_PAGE = r"(?:\d{1,5}[A-Z]?|[A-Z]\d?)"
_PAGES = re.compile(rf"(?:^|[\s.…|])(?P<first>{_PAGE})(?:\s*(?:[-–—]|to)\s*(?P<last>{_PAGE}))?[\s|]*$")
_SERIAL = re.compile(r"\W{0,2}\d{1,3}[.,)]?(?:[\s|]+|$)")
_SHORT_LABEL = re.compile(r"(?<![\w-])([PRA])[-/] ?(\d{1,3})(?![\w/-])")
_MAX_ENTRY_LENGTH = 800
_PAGE_COLUMN_X = 690
_SUPREME_COURT_PAGE_COLUMN_X = 560  # The Supreme Court of India's index has two more columns after the page numbers.
FRONT_PAGES = 60
"""How many pages are searched for the bundle's index. An index on a later page belongs to an annexure."""


class Entry(NamedTuple):
    """One entry of a printed index."""

    label: Label | None
    description: str | None
    printed: str | None
    """The entry's first page number as the index prints it, which may differ from its position in the PDF."""
    length: int = 1
    """The number of pages in the entry's page range, or 1 if it has no numeric range."""
    words: str = ""
    """The entry's full text, without its serial number and page numbers."""


def index_of(pages: Sequence[Page]) -> dict[int, list[Entry]]:
    """Return the entries of the index printed in a document, keyed by the number of the page that they are on.

    Only the first 60 pages are searched. The result is empty if there is no index.
    """
    found = {page.number: entries(page) for page in pages[:FRONT_PAGES]}
    candidates = ((page.number, has_heading(page), found[page.number]) for page in pages[:FRONT_PAGES])
    return {number: found[number] for number in index_pages(candidates)}


def index_pages(pages: Iterable[tuple[int, bool, list[Entry]]]) -> list[int]:
    """Return the numbers of the pages that make up an index.

    Each item of `pages` is a page's number, whether it has an index heading, and its result from `entries`.
    """
    numbers: list[int] = []
    has_page_column = False
    for number, heading, found in pages:
        # Numbered paragraphs that name annexures look like entries, except that they have no page number.
        plausible = sum(bool(entry.printed or (entry.label and (heading or not has_page_column))) for entry in found)
        continues = numbers and numbers[-1] == number - 1 and plausible >= max(1, 0.7 * len(found))
        prose = any(len(entry.words) > _MAX_ENTRY_LENGTH for entry in found)
        if (heading and plausible) or (continues and not prose):
            numbers.append(number)
            has_page_column = 2 * sum(bool(entry.printed) for entry in found) > len(found)
    return numbers


def has_heading(page: Page, within: int | None = None) -> bool:
    """Return whether a page has a heading such as "Index". `within` limits the search to that many lines."""
    return any(_HEADING.fullmatch(line.text) for line in page.lines[:within] if len(line.text) < 45)


def entries(page: Page) -> list[Entry]:
    """Parse a page as if it were an index, and return its entries. `index_pages` decides whether it is one."""
    found: list[tuple[list[str], list[str]]] = []  # Each entry's lines of text, and its page numbers.
    page_column_x = (
        _SUPREME_COURT_PAGE_COLUMN_X
        if "Remarks" in page.text and re.search(r"Part\s+II", page.text)
        else _PAGE_COLUMN_X
    )
    for row in _rows(page):
        if len(row) == 1 and row[0].top > margins.BELOW_AN_INDEX and len(row[0].text) < 5:
            continue  # The page's own number.
        text, printed = " ".join(line.text for line in row), []
        pages = _PAGES.search(text)
        if pages and row[-1].right > page_column_x and not _is_inside_label(text, pages.start("first")):
            text, printed = text[: pages.start("first")].rstrip(" .…|"), [pages["first"], pages["last"] or ""]
        serial = _SERIAL.match(text) if row[0].left < 300 else None
        if (
            serial
            or (leading_label(text) and not (found and not found[-1][1] and len(found[-1][0]) == 0))
            or (printed and found and found[-1][1])
        ):
            found.append(([], []))
        if found and row[0].top < margins.EDGE.foot:
            found[-1][0].extend(filter(None, [text[serial.end() :] if serial else text]))
            found[-1][1].extend(printed)
    return [
        _parse_entry(" ".join(words), printed[0] if printed else None)._replace(
            length=_page_count(*printed[:2]), words=" ".join(words)
        )
        for words, printed in found
        if words
    ]


def _page_count(first: str = "", last: str = "") -> int:
    return max(1, int(last) - int(first) + 1) if first.isdigit() and last.isdigit() else 1


def _is_inside_label(text: str, at: int) -> bool:
    """Return whether offset `at` is inside a label, so that the number there is not a page number."""
    return any(
        match.end() > at for match in (*LABEL.finditer(text), *_SHORT_LABEL.finditer(text)) if match.start() < at
    )


def _rows(page: Page) -> Iterator[list[Line]]:
    """Group the page's lines into table rows, each sorted from left to right."""
    row: list[Line] = []
    for line in page.lines:
        if row and (line.top + line.bottom) / 2 > row[0].bottom + 1:
            yield sorted(row, key=lambda line: line.left)
            row = []
        row.append(line)
    if row:
        yield sorted(row, key=lambda line: line.left)


def _parse_entry(text: str, printed: str | None) -> Entry:
    if match := LABEL.search(text):
        return Entry(
            label_from_match(match), description_as_title(f"{text[: match.start()]} {text[match.end() :]}"), printed
        )
    if match := _SHORT_LABEL.search(text):
        return Entry(
            Label("Annexure", match[1], match[2]),
            description_as_title(text[: match.start()] + text[match.end() :]),
            printed,
        )
    return Entry(None, description_as_title(text), printed)
