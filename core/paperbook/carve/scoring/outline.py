"""Carving by bookmarks alone, for an e-bundle made to a court's guidance.

Such a bundle has a bookmark for each document, whose title ends with the document's printed page number.
"""

import re

from paperbook.carve.evidence import Evidence
from paperbook.domain.bundle import UNTITLED
from paperbook.domain.steps import Start
from paperbook.layout.labels import leading_label
from paperbook.layout.wording import MAIN_PART

_NUMBERED = re.compile(r"(?P<words>.+?) [(\[](?i:page|p\.) ?(?P<number>\w{1,6})[)\]]")
_BARE_LABEL = re.compile(r"(Annexure|Appendix|Annex): ")
_DATED = re.compile(r", dated (?:\d{1,2} )?(?:[A-Z][a-z]{2} )?\d{4}$")
_WHY = "a bookmark that gives its page number"


def starts_from_outline(evidence: Evidence) -> list[Start]:
    """Return the starts that the top-level bookmarks mark, or an empty list if this is not such a bundle.

    The first page must be an index, and each bookmarked page must show the number that is in its bookmark.
    """
    bookmarks = [(mark.page, _NUMBERED.fullmatch(mark.title)) for mark in evidence.bookmarks if mark.level == 0]
    documents = [
        (page, found["words"])
        for page, found in bookmarks
        if found and _has_printed_number(evidence, page, found["number"])
    ]
    first_pages = [page for page, _ in documents]
    if (
        len(documents) < max(2, len(bookmarks))
        or first_pages != sorted(set(first_pages))
        or not evidence[1].heads_index
    ):
        return []
    starts = [Start(first_page=1, why="the first page")]
    for index, (page, words) in enumerate(documents[1:]):
        label, rest = leading_label(words) or (
            (bare[1], words[bare.end() :]) if (bare := _BARE_LABEL.match(words)) else (None, words)
        )
        title = _DATED.sub("", rest).strip(" :-–—").replace(UNTITLED, "") or None
        if label is None and len(starts) == 1 and (index == 0 or MAIN_PART.fullmatch(title or "")):
            starts[0] = starts[0].model_copy(update={"title": None if index else title})
        else:
            starts.append(Start(first_page=page, label=str(label) if label else None, title=title, why=_WHY))
    return starts


def _has_printed_number(evidence: Evidence, page: int, number: str) -> bool:
    return any(printed.text == number for printed in evidence[page].numbers)
