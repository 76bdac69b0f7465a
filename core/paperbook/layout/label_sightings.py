"""Where a label is seen: on a slip sheet, in a page's margin, or in a bookmark."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import takewhile

from paperbook.domain.pages import Bookmark, Line, Page, TextSource
from paperbook.layout import margins
from paperbook.layout.labels import LABEL, WORDS, Label, label_line, label_of, may_hold_label, opening, readings
from paperbook.layout.wording import is_capitals, is_prose, title_case

_BARE = re.compile(r"(?i)\W?(annexure|appendix|annex)\W?")
_PAGE_NUMBER = re.compile(r"(?i:page\s*)?[-–\s]*\d{1,4}[A-Z]?[-–\s]*(?:of \d+)?")
_PAGE_OF = re.compile(r"(?i)page\s*(\d{1,3})\s*of\s*\d")
# "Rao Declaration: Exhibit 1", "Plaintiff's Exhibit A", and the jurat that opens "This is Exhibit A".
_LEAD = re.compile(r".{3,50}?(?:[:–—|-]|(?i:['’]s|s['’]|decl(?:aration|\.)?,?)) ?(?=(?i:exhibit|annexure))")
_JURAT = re.compile(r"(?i)this is (?:the )?(?=exhibit|annexure)")
_NOT_A_TITLE = re.compile(
    rf"(?:of|to|this is|see|true copy$|intentionally|this page)\b|\W|.*(?:{WORDS})", re.IGNORECASE
)
_NOTICE = re.compile(r"(?i).*\b(?:confidential|under seal|redacted|sworn|affirmed|commissioner|notary|colly)\b")
_SLIP_LINES, _SLIP_CHARACTERS = 6, 260


class Seen(StrEnum):
    SLIP_SHEET = "a slip sheet"
    HEAD = "a label at the head of the page"
    FOOT = "a label at the foot of the page"
    LOW = "a label above the text of the page"
    BOOKMARK = "a bookmark"
    INDEX = "the bundle's index"


@dataclass(frozen=True)
class Sighting:
    page: int
    readings: Mapping[Label, int]
    """What it may say, each with the number of characters that OCR must have got wrong."""
    seen: Seen
    title: str | None = None
    side: int = 0
    """Which third of the page's width it stands in. A bundle's own labels tend to stand alike."""
    own_page: int = 1
    """The 3 of "Exhibit A, page 3 of 5"."""
    sure: bool = True
    high: bool = False
    """On a slip sheet, it stands where a running label would."""


def on_page(page: Page) -> list[Sighting]:
    if page.source is TextSource.TEXT_LAYER and not may_hold_label(page.text):
        return []
    lines = _content(page)
    labelled = list(_labels(lines))
    if len({next(iter(found)).key for _, found, _ in labelled}) > 2:
        labelled = [
            entry for entry in labelled if lines[entry[0]].top < margins.EDGE.head
        ]  # The rest are a list of annexures.
    if labelled and _is_slip(page, lines, labelled[0][0]):
        index, found, title = labelled[0]
        others = {other for other, _, _ in labelled}
        below = [line.text for i, line in enumerate(lines) if i > index and i not in others and line.sure]
        return [
            Sighting(
                page.number,
                found,
                Seen.SLIP_SHEET,
                _title([title, *below]),
                1,
                sure=lines[index].sure,
                high=lines[index].top < margins.RUNNING_LABEL.head,
            )
        ]
    sightings = []
    for index, found, title in labelled:
        line = lines[index]
        if seen := _place(lines, index, titled=title is not None):
            near = " ".join(
                other.text for other in page.lines if -5 <= other.top - line.top < 25 and other.right > line.left
            )
            own_page = int(count[1]) if seen is Seen.FOOT and (count := _PAGE_OF.search(near)) else 1
            side = (line.left + line.right) * 3 // 2001
            sightings.append(Sighting(page.number, found, seen, _title([title]), side, own_page, line.sure))
    return sightings


def in_bookmark(bookmark: Bookmark) -> Sighting | None:
    text = re.sub(r"(?i)\.pdf$|^\d+[.)]? +", "", bookmark.title.replace("_", " "))
    if found := opening(re.sub(r"(?i)^ex[h.]+ ?(?=[A-Z\d]{1,3}\b)", "Exhibit ", text)):
        title = found[1].strip(" :-–—.")
        return Sighting(bookmark.page, {found[0]: 0}, Seen.BOOKMARK, title if re.search(r"[^\W\d]{3}", title) else None)
    return None


def is_slip_sheet(page: Page) -> bool:
    """A page that holds a label, perhaps a title, and nothing else."""
    return len(page.text) < 3 * _SLIP_CHARACTERS and any(found.seen is Seen.SLIP_SHEET for found in on_page(page))


def _content(page: Page) -> list[Line]:
    return [line for line in page.lines if not _PAGE_NUMBER.fullmatch(line.text) and (line.sure or len(line.text) > 4)]


def _labels(lines: list[Line]) -> Iterator[tuple[int, dict[Label, int], str | None]]:
    for index, line in enumerate(lines):
        text = line.text
        if len(text) > 140:
            continue
        if jurat := _JURAT.match(text):
            if len(lines) < 15 and (match := LABEL.match(text, jurat.end())):
                yield index, {label_of(match): 0}, None
            continue
        if (
            (lead := _LEAD.match(text))
            and not is_prose(text)
            and (line.top > margins.LABEL.foot or line.top < margins.FILING_STAMP.head or len(lines) < 4)
        ):
            text = text[lead.end() :]
        exact = label_line(text)
        if line.confidence and not (exact and exact[1]):
            # OCR may give a stamp's word and its handwritten number as two lines.
            beside = (o.text for o in lines if 0 <= o.left - line.right < 60 and abs(o.top - line.top) < 15)
            found = readings(text, sure=line.sure) or readings(f"{text} {next(beside, '')}", sure=False)
            if found:
                yield index, found, None
                continue
        if exact:
            yield index, {exact[0]: 0}, exact[1]
        elif (bare := _BARE.fullmatch(text)) and line.top < margins.RUNNING_LABEL.head and line.sure:
            yield index, {Label(bare[1].capitalize(), "", ""): 0}, None


def _is_slip(page: Page, lines: list[Line], index: int) -> bool:
    if _JURAT.match(lines[index].text):
        return len(page.text) < 2 * _SLIP_CHARACTERS
    if page.unreadable or len(lines) > _SLIP_LINES or sum(len(line.text) for line in lines) > _SLIP_CHARACTERS:
        return False
    if lines[index].top >= margins.LABEL.foot or (
        lines[index].top <= margins.LABEL.head and page.source is not TextSource.TEXT_LAYER and lines[1:]
    ):
        return False  # A label in the margin of a map or a photograph.
    # Prose may describe the annexure under a label in the middle of a page. Anywhere else it is a document's own.
    suspect = lines if lines[index].top <= margins.LABEL.head else lines[:index]
    return not any(is_prose(line.text) for line in suspect) and not (len(lines) > 1 and _runs_on(lines, index))


def _place(lines: list[Line], index: int, *, titled: bool) -> Seen | None:
    line, above = lines[index], lines[:index]
    if _runs_on(lines, index):
        return None
    prose = sum(is_prose(other.text) for other in above)
    if titled and prose:
        return None  # The caption of a chart, or a heading in an argument.
    if line.top <= margins.LABEL.head and prose < 2 and (index < 8 or line.top < 130):
        return Seen.HEAD
    below = [other for other in lines[index + 1 :] if other.top > line.bottom and is_prose(other.text)]
    sideways = line.bottom - line.top > line.right - line.left and (line.left > 850 or line.right < 150)
    if not titled and (
        sideways
        or (
            line.top >= margins.LABEL.foot
            and len(below) < 2
            and (line.left > 300 or line.top > margins.RUNNING_LABEL.foot)
        )
    ):
        return Seen.FOOT
    cover = line.text.isupper() and not titled and not any(is_prose(other.text) for other in lines) and len(lines) < 45
    return Seen.LOW if cover or (line.top < 500 and index <= 3 and prose == 0) else None


def _runs_on(lines: list[Line], index: int) -> bool:
    """Whether the label only ends a sentence, which wrapped so that it stands alone on its line."""
    line = lines[index]
    if index == 0:
        return (
            line.text.endswith((".", ","))
            and line.left < 300
            and (not line.text.isupper() or line.size <= 13 or line.confidence > 0)
        )
    above = lines[index - 1]
    close = line.top - above.bottom < 2 * (line.bottom - line.top) and line.left < above.left + 100
    return close and line.top > margins.LINE_NUMBERS.head and is_prose(above.text) and not above.text.endswith(".")


def _title(parts: list[str | None]) -> str | None:
    lines = [part for part in parts if part]
    heading = list(takewhile(is_capitals, lines))
    # A sentence under a heading is no part of it.
    title = " ".join(heading if heading and lines[-1].endswith(".") and not is_capitals(lines[-1]) else lines)
    return (
        title_case(title)
        if re.search(r"[^\W\d]{3}", title) and not (_NOT_A_TITLE.match(title) or _NOTICE.match(title))
        else None
    )
