"""An e-bundle made to a court's guidance says what it holds: it has a bookmark for each paper, with its page number."""

import re

from paperbook.carve.evidence import Evidence
from paperbook.domain.bundle import UNTITLED
from paperbook.domain.steps import Start
from paperbook.layout.labels import opening
from paperbook.layout.wording import MAIN_PART

_NUMBERED = re.compile(r"(?P<words>.+?) [(\[](?i:page|p\.) ?(?P<number>\w{1,6})[)\]]")
_BARE_LABEL = re.compile(r"(Annexure|Appendix|Annex): ")
_DATED = re.compile(r", dated (?:\d{1,2} )?(?:[A-Z][a-z]{2} )?\d{4}$")
_WHY = "a bookmark that gives its page number"


def by_outline(evidence: Evidence) -> list[Start]:
    """Nothing, unless the first is the index's and every page bears the number that its bookmark gives."""
    marks = [(mark.page, _NUMBERED.fullmatch(mark.title)) for mark in evidence.bookmarks if mark.level == 0]
    papers = [(page, found["words"]) for page, found in marks if found and _bears(evidence, page, found["number"])]
    firsts = [page for page, _ in papers]
    if len(papers) < max(2, len(marks)) or firsts != sorted(set(firsts)) or not evidence[1].heads_index:
        return []
    starts = [Start(first_page=1, why="the first page")]
    for index, (page, words) in enumerate(papers[1:]):
        label, rest = opening(words) or (
            (bare[1], words[bare.end() :]) if (bare := _BARE_LABEL.match(words)) else (None, words)
        )
        title = _DATED.sub("", rest).strip(" :-–—").replace(UNTITLED, "") or None
        if label is None and len(starts) == 1 and (index == 0 or MAIN_PART.fullmatch(title or "")):
            starts[0] = starts[0].model_copy(update={"title": None if index else title})
        else:
            starts.append(Start(first_page=page, label=str(label) if label else None, title=title, why=_WHY))
    return starts


def _bears(evidence: Evidence, page: int, number: str) -> bool:
    return any(borne.text == number for borne in evidence[page].numbers)
