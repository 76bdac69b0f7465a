"""Carving by bookmarks alone, for an e-bundle made to a court's guidance.

Such a bundle has a bookmark for each document, whose title ends with the document's printed page number.
"""

import re

from paperbook.carve.evidence import Evidence
from paperbook.domain.bundle import UNTITLED
from paperbook.domain.parts import FRONT_PAGES
from paperbook.domain.steps import Start
from paperbook.layout.labels import leading_label
from paperbook.layout.wording import MAIN_PART

_NUMBERED = re.compile(r"(?P<words>.+?) [(\[](?i:page|p\.) ?(?P<number>\w{1,6})[)\]]")
_BARE_LABEL = re.compile(r"(Annexure|Appendix|Annex): ")
_DATED = re.compile(r", dated (?:\d{1,2} )?(?:[A-Z][a-z]{2} )?\d{4}$")
_FRONT_MATTER = re.compile(
    r"(?i)(?:the |copy of (?:the )?)?(?:office report|listing proforma|synopsis|list of dates|impugned)"
)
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
    starts, awaits_the_main = [Start(first_page=1, why="the first page")], True
    for page, words in documents[1:]:
        label, rest = leading_label(words) or (
            (bare[1], words[bare.end() :]) if (bare := _BARE_LABEL.match(words)) else (None, words)
        )
        title = _DATED.sub("", rest).strip(" :-–—").replace(UNTITLED, "") or None
        is_front = bool(_FRONT_MATTER.match(title or ""))
        if label is None and len(starts) == 1 and (awaits_the_main or MAIN_PART.fullmatch(title or "")):
            if awaits_the_main and not is_front:
                front = {FRONT_PAGES: str(page - 1)} if page > documents[1][0] else {}
                starts[0], awaits_the_main = starts[0].model_copy(update={"title": title, "descriptions": front}), False
        else:
            starts.append(Start(first_page=page, label=str(label) if label else None, title=title, why=_WHY))
    return starts


def _has_printed_number(evidence: Evidence, page: int, number: str) -> bool:
    return any(printed.text == number for printed in evidence[page].numbers)
