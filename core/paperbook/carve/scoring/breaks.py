"""How strongly a page with no label looks like the first of a paper."""

from typing import NamedTuple

from paperbook.carve.evidence import Evidence
from paperbook.carve.scoring import weights as w
from paperbook.domain.pages import TextSource
from paperbook.layout.captions import same_forum


class Break(NamedTuple):
    page: int
    score: float
    why: str
    own_caption: bool
    joined_file: bool
    """A bookmark names a file here, as a tool that joins PDFs leaves."""


def breaks(evidence: Evidence, forum: str | None) -> list[Break]:
    """`forum` is the main document's, whose affidavit repeats its caption."""
    marks = {mark.page: mark.title.lower().endswith(".pdf") for mark in evidence.bookmarks if mark.level == 0}
    if len(marks) > 0.5 * len(evidence.pages):  # A scanner's bookmark for each page.
        marks = {}
    found = []
    for before, page in zip(evidence.pages, evidence.pages[1:], strict=False):
        own = same_forum(page.opening.forum, forum)
        restarts = [count for count in page.counts if count.page == 1]
        ran = page.number > 2 and before.labels and evidence[page.number - 2].labels
        goes_on = any(c.page > 1 and c.of < len(evidence.pages) - 1 for c in page.counts) and not restarts
        signs = {
            "a new caption": (w.OWN_CAPTION if own else w.NEW_CAPTION) * bool(page.opening.forum),
            "a count of pages that restarts": max(
                (w.STAMP_RESTARTS if c.stamped else w.COUNT_RESTARTS for c in restarts), default=0
            ),
            "a count of pages that goes on": w.COUNT_GOES_ON * goes_on,
            "“true copy” on the page before": w.AFTER_TRUE_COPY * (before.true_copy and not page.true_copy),
            "a bookmark": (w.FILE_BOOKMARKED if marks[page.number] else w.BOOKMARKED) if page.number in marks else 0,
            "a change of page size": w.SIZE_CHANGES
            * any(abs(a - b) > 20 for a, b in zip(page.size, before.size, strict=True)),
            "a change between typed and scanned pages": w.SOURCE_CHANGES
            * (_typed(page.source) != _typed(before.source)),
            "the end of a running label": w.RUNNING_LABEL_STOPS * bool(ran and not page.labels),
            "the opening of a letter": w.LETTER_OPENS * page.opening.letter,
        }
        if (score := sum(signs.values())) >= (w.OWN_CAPTION if own else w.BREAK) and not page.blank:
            found.append(
                Break(
                    page.number,
                    score,
                    ", ".join(sign for sign, weight in signs.items() if weight > 0),
                    own,
                    marks.get(page.number, False),
                )
            )
    return found


def _typed(source: TextSource) -> bool:
    return source is TextSource.TEXT_LAYER
