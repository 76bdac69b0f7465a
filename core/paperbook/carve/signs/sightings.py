"""Where a label is seen: on a slip sheet, at the head or foot of a page, or in a bookmark."""

import re
from dataclasses import dataclass
from enum import StrEnum

from paperbook.carve.labels import WORDS, Label, label_line, opening
from paperbook.carve.wording import is_prose, title_case
from paperbook.model.pages import Bookmark, Line, Page

_ANY_LABEL = re.compile(rf"^[(\[]?(?:{WORDS})", re.IGNORECASE | re.MULTILINE)
_PAGE_NUMBER = re.compile(r"(?i:page\s*)?[-–\s]*\d{1,4}[A-Z]?[-–\s]*(?:of \d+)?")
_NOT_A_TITLE = re.compile(r"(?:of|to|this is|see|true copy|intentionally|this page)\b|\W", re.IGNORECASE)
_SLIP_LINES = 6
_SLIP_CHARACTERS = 260
_HEAD, _FOOT = 250, 880


class Seen(StrEnum):
    SLIP_SHEET = "a slip sheet"
    HEAD = "a label at the head of the page"
    FOOT = "a label at the foot of the page"
    BOOKMARK = "a bookmark"


@dataclass(frozen=True)
class Sighting:
    page: int
    label: Label
    seen: Seen
    title: str | None = None


def on_page(page: Page) -> Sighting | None:
    if not _ANY_LABEL.search(page.text):
        return None
    lines = [line for line in page.lines if not _PAGE_NUMBER.fullmatch(line.text)]
    labelled = [(index, *found) for index, line in enumerate(lines) if (found := label_line(line.text))]
    if not labelled or len({label for _, label, _ in labelled}) > 2:
        return None  # Several labels on one page are a list of annexures.
    if is_slip_sheet(page):
        index, label, title = labelled[0]
        return Sighting(page.number, label, Seen.SLIP_SHEET, _title([title, *(x.text for x in lines[index + 1 :])]))
    for index, label, title in labelled:
        line = lines[index]
        if _runs_on(lines, index):
            continue
        if line.top <= _HEAD and index < 6 and sum(is_prose(above.text) for above in lines[:index]) < 2:
            return Sighting(page.number, label, Seen.HEAD, _title([title]))
        if line.top >= _FOOT and title is None and index >= len(lines) - 3:
            return Sighting(page.number, label, Seen.FOOT)
    return None


def in_bookmark(bookmark: Bookmark) -> Sighting | None:
    if found := opening(re.sub(r"(?i)\.pdf$", "", bookmark.title).replace("_", " ")):
        label, rest = found
        title = rest.strip(" :-–—.")
        return Sighting(bookmark.page, label, Seen.BOOKMARK, title if re.search(r"[^\W\d]{3}", title) else None)
    return None


def is_slip_sheet(page: Page) -> bool:
    """A page that holds a label, perhaps a title, and nothing else."""
    if page.unreadable or len(page.text) > 2 * _SLIP_CHARACTERS:
        return False
    lines = [line for line in page.lines if not _PAGE_NUMBER.fullmatch(line.text)]
    index = next((index for index, line in enumerate(lines) if label_line(line.text)), None)
    if index is None or len(lines) > _SLIP_LINES or sum(len(line.text) for line in lines) > _SLIP_CHARACTERS:
        return False
    # Prose may describe the annexure under a label in the middle of a page. Anywhere else it is a document's own.
    suspect = lines if lines[index].top <= _HEAD else lines[:index]
    return not any(is_prose(line.text) for line in suspect) and not (len(lines) > 1 and _runs_on(lines, index))


def _runs_on(lines: list[Line], index: int) -> bool:
    """Whether the label only ends a sentence, which wrapped so that it stands alone on its line."""
    line = lines[index]
    if index == 0:
        return line.text.endswith((".", ",")) and not line.text.isupper() and line.left < 300
    above = lines[index - 1]
    close = line.top - above.bottom < 2 * (line.bottom - line.top) and line.left < above.left + 100
    return close and is_prose(above.text) and not above.text.endswith(".")


def _title(parts: list[str | None]) -> str | None:
    title = " ".join(part for part in parts if part)
    return title_case(title) if re.search(r"[^\W\d]{3}", title) and not _NOT_A_TITLE.match(title) else None
