"""Finding the words of an earlier version's page in a new version."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz

from paperbook.domain.pages import Page, TextSource
from paperbook.domain.text import occurrences, one_line
from paperbook.domain.versions import Followed

_CONTEXT, _SAME_CONTEXT = 40, 75
_TELLING_WORDS, _SAME_BUT_FOR_OCR = 8, 88
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_NEGATION = re.compile(r"(?i)\b(?:no|not|never|nor|without)\b")
_MEANINGFUL = re.compile(rf"{_NEGATION.pattern}|\d+")


def follow(old: Page, quote: str, start: int, pages: Sequence[Page], own: int | None) -> Followed | None:
    """Find a quote from the page `old` among some new pages, of which `own` is the same page, if it is still there.

    The same words may stand in several places, so they count only if the words on one side are the same too, or if
    they stand once in each version and are on the same page or are many. If their page is gone, both sides must be
    the same.
    """
    before = occurrences(old.text, quote)
    was = min(before, key=lambda span: abs(span[0] - start), default=None)
    found = [(page, span) for page in pages for span in occurrences(page.text, quote)]
    if not any(page.number == own for page, _ in found):
        found += [(page, span) for page in pages if (span := _misread(old, page, quote))]

    def likeness(page: Page, span: tuple[int, int]) -> list[float]:
        sides = zip(_around(old.text, was), _around(page.text, span), strict=True) if was else ()
        return [fuzz.ratio(one, other) if one or other else 0 for one, other in sides]

    def rank(place: tuple[Page, tuple[int, int]]) -> tuple[float, ...]:
        page, span = place
        return round(sum(likeness(page, span)) / 20), page.number == own, -abs(span[0] - start)

    for page, span in sorted(found, key=rank, reverse=True)[:1]:
        sides = likeness(page, span) or [0]
        if was and _sense(old.text, was) != _sense(page.text, span):
            return None
        if page.number == own:
            alone = len(before) <= 1 and sum(other is page for other, _ in found) == 1
        else:
            alone = own is not None and len(found) == 1 and len(quote.split()) >= _TELLING_WORDS
        if alone or (max if own else min)(sides) >= _SAME_CONTEXT:
            same = quote in one_line(page.text)
            return Followed(page.number, quote if same else one_line(page.text[span[0] : span[1]]), span[0])
    return None


def _sense(text: str, span: tuple[int, int]) -> tuple[list[str], bool]:
    """Return the whole of each figure that some words touch, and whether they follow a negation."""
    figures = [
        one[0].replace(",", "") for one in _FIGURE.finditer(text) if one.start() < span[1] and span[0] < one.end()
    ]
    return figures, bool(_NEGATION.search(" ".join(text[: span[0]].split()[-3:])))


def _around(text: str, span: tuple[int, int]) -> tuple[str, str]:
    return one_line(text[: span[0]]).casefold()[-_CONTEXT:], one_line(text[span[1] :]).casefold()[:_CONTEXT]


def _misread(old: Page, new: Page, quote: str) -> tuple[int, int] | None:
    """Find a quote as OCR may have misread it on either page. Its figures and negations must be the same."""
    if old.source is new.source is TextSource.TEXT_LAYER or len(quote) > len(new.text):
        return None
    text = new.text.replace("\n", " ")
    if not (near := fuzz.partial_ratio_alignment(quote, text, score_cutoff=_SAME_BUT_FOR_OCR)):
        return None
    words = [word.span() for word in re.finditer(r"\S+", text)]
    inside = [(a, b) for a, b in words if near.dest_start <= (a + b) / 2 <= near.dest_end]
    span = (inside[0][0], inside[-1][1]) if inside else None
    return span if span and _MEANINGFUL.findall(text[span[0] : span[1]]) == _MEANINGFUL.findall(quote) else None
