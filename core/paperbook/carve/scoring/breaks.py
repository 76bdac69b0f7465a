"""Scoring how much each page looks like the first page of a document, without relying on its label."""

from typing import NamedTuple

from paperbook.carve.evidence import Evidence
from paperbook.carve.scoring import weights as w
from paperbook.domain.pages import TextSource
from paperbook.layout.captions import same_forum


class Break(NamedTuple):
    """A page that looks like the start of a document. `why` lists the evidence, in words for the user."""

    page: int
    score: float
    why: str
    has_main_caption: bool
    """Whether the page has the same court's caption as the main document."""
    joined_file: bool
    """Whether a bookmark here is named after a file, as tools that join PDFs name them."""


def breaks(evidence: Evidence, forum: str | None) -> list[Break]:
    """Return the pages that score highly enough to be the start of a document.

    `forum` is the main document's court. Its caption counts for less, since the main document's affidavit repeats it.
    """
    bookmarks = {mark.page: mark.title.lower().endswith(".pdf") for mark in evidence.bookmarks if mark.level == 0}
    if len(bookmarks) > 0.5 * len(evidence.pages):  # Some scanners add a bookmark for every page.
        bookmarks = {}
    found = []
    for before, page in zip(evidence.pages, evidence.pages[1:], strict=False):
        same_court = same_forum(page.opening.forum, forum)
        restarts = [count for count in page.counts if count.page == 1]
        had_running_label = page.number > 2 and before.labels and evidence[page.number - 2].labels
        count_continues = any(c.page > 1 and c.of < len(evidence.pages) - 1 for c in page.counts) and not restarts
        caption_weight = w.MAIN_CAPTION if same_court else w.NEW_CAPTION
        resized = any(abs(a - b) > 20 for a, b in zip(page.size, before.size, strict=True))
        source_changes = _is_typed(page.source) != _is_typed(before.source)
        scores = {
            "a new caption": caption_weight if page.opening.forum else 0,
            "a count of pages that restarts": max(
                (w.STAMP_RESTARTS if c.stamped else w.COUNT_RESTARTS for c in restarts), default=0
            ),
            "a count of pages that goes on": w.COUNT_CONTINUES if count_continues else 0,
            "“true copy” on the page before": w.AFTER_TRUE_COPY if before.true_copy and not page.true_copy else 0,
            "a bookmark": (w.FILE_BOOKMARKED if bookmarks[page.number] else w.BOOKMARKED)
            if page.number in bookmarks
            else 0,
            "a change of page size": w.SIZE_CHANGES if resized else 0,
            "a change between typed and scanned pages": w.SOURCE_CHANGES if source_changes else 0,
            "the end of a running label": w.RUNNING_LABEL_STOPS if had_running_label and not page.labels else 0,
            "the opening of a letter": w.LETTER_OPENS if page.opening.letter else 0,
        }
        if (score := sum(scores.values())) >= (w.MAIN_CAPTION if same_court else w.BREAK) and not page.blank:
            found.append(
                Break(
                    page.number,
                    score,
                    ", ".join(reason for reason, weight in scores.items() if weight > 0),
                    same_court,
                    bookmarks.get(page.number, False),
                )
            )
    return found


def _is_typed(source: TextSource) -> bool:
    return source is TextSource.TEXT_LAYER
