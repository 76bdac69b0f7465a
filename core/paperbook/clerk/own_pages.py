"""A member's own pages, as the one test of what a reader says about it."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from paperbook.dates import Dates
from paperbook.model.pages import Page

_LETTERS = r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0963])+"
_TOKEN = re.compile(rf"\d+(?:,\d{{2,3}}(?!\d))*(?:\.\d+)*|{_LETTERS}")
_SHORTEST_QUOTE = 3
_STEM = 4
# Words that join a title, and names for forms of paper that never call themselves so. "Order" is not one.
_FREE_WORDS = """
    a about against an and as at between by concerning dated for from in into its of on or over re regarding s the
    their to under v versus vs with chart copy cover covering document e email emails excerpt extract form letter
    letters list mail map page pages photograph photographs printout screenshot screenshots table web"""
_FREE = frozenset(_FREE_WORDS.split())


class Place(NamedTuple):
    page: int
    quote: str
    """In the page's own characters."""
    lines_above: int
    after: str
    """What follows on the page."""


def _plain(token: str) -> str:
    """A figure is fenced, so that `1,85` is not found in `1,85,000`. Letters run on across spaces and hyphens."""
    if token[0].isdecimal():
        digits = "".join(str(unicodedata.decimal(c)) if c.isdecimal() else c for c in token if c != ",")
        return f"<{digits.lstrip('0') or '0'}>"
    return unicodedata.normalize("NFKC", token).casefold()


def tokens(text: str) -> list[str]:
    return [_plain(token) for token in _TOKEN.findall(text)]


def holds(text: str, part: str) -> bool:
    return "".join(tokens(part)) in "".join(tokens(text))


class OwnPages:
    def __init__(self, pages: Sequence[Page], dates: Dates) -> None:
        self._pages = {page.number: page.text for page in pages}
        self._dates = dates
        self._plain: dict[int, str] = {}

    def find(self, quote: str, page: int) -> Place | None:
        """Where the words stand: on the page that was named, or else the nearest that has them."""
        wanted = "".join(tokens(quote))
        if len(wanted) < _SHORTEST_QUOTE:
            return None
        for number in sorted(self._pages, key=lambda number: abs(number - page)):
            if number not in self._plain:
                self._plain[number] = "".join(tokens(self._pages[number]))
            if wanted in self._plain[number] and (place := self._place(number, wanted, quote)):
                return place
        return None

    def has_words(self, text: str) -> bool:
        """Whether every word and figure that carries meaning stands somewhere on the pages."""
        words = [token for token in tokens(self._without_known_dates(text)) if token not in _FREE]
        return self.has_figures(text) and all(word[0] == "<" or self._has_word(word) for word in words)

    def has_figures(self, text: str, besides: str = "") -> bool:
        figures = {token for token in tokens(self._without_known_dates(text)) if token[0] == "<"}
        return figures - set(tokens(besides)) <= self._vocabulary

    def shows_date(self, quote: str, date: str) -> bool:
        """Whether a quote gives this date, at least as exactly."""
        if found := [found.date for found in self._dates.find(quote)]:
            return any(written.startswith(date) for written in found)
        return self._dates.could_be(quote, date)

    def _place(self, number: int, wanted: str, quote: str) -> Place | None:
        text = self._pages[number]
        matches = list(_TOKEN.finditer(text))
        edges = [0, *accumulate(len(_plain(match[0])) for match in matches)]
        for found in re.finditer(f"(?={re.escape(wanted)})", self._plain[number]):
            first, end = bisect_right(edges, found.start()) - 1, bisect_right(edges, found.start() + len(wanted)) - 1
            # Whole words only: "lawful" is not found in "unlawful".
            if edges[first] == found.start() and edges[end] == found.start() + len(wanted):
                start, stop = matches[first].start(), matches[end - 1].end()
                start -= bool(start) and quote[0] == text[start - 1] and quote[0] in '₹$£€(“"'
                stop += text[stop : stop + 1] == quote[-1] and not quote[-1].isalnum()
                return Place(number, text[start:stop], text.count("\n", 0, start), text[stop : stop + 20])
        return None

    def _has_word(self, word: str) -> bool:
        """A word may take another ending, as `cancellation` does for `cancelled`, but a name may not be another."""
        if word in self._vocabulary:
            return True
        return any(_same_word(word, other) for other in self._by_stem.get(word[:_STEM], ()))

    def _without_known_dates(self, text: str) -> str:
        """A date may be written another way than on the page, as long as it is there."""
        for found in reversed(list(self._dates.find(text))):
            if any(date.startswith(found.date) for date in self._known_dates):
                text = f"{text[: found.start]} {text[found.end :]}"
            else:
                return f"{text} 0.0.0.0"  # A figure that no page has: its day and month may each stand apart.
        return text

    @cached_property
    def _known_dates(self) -> set[str]:
        return {found.date for text in self._pages.values() for found in self._dates.find(text)}

    @cached_property
    def _vocabulary(self) -> set[str]:
        raw = {
            t for text in self._pages.values() for form in (text, text.replace("-\n", "")) for t in _TOKEN.findall(form)
        }
        words = set(map(_plain, raw))
        return words | {f"<{date[:4]}>" for date in self._known_dates} | {w.replace(".00>", ">") for w in words}

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        stems: dict[str, list[str]] = {}
        for word in self._vocabulary:
            stems.setdefault(word[:_STEM], []).append(word)
        return stems


_ENDING = re.compile(r"(?:l?ations?|ions?|ments?|l?ing|l?ed|ies|es|al|s|e|y)$")


def _same_word(one: str, other: str) -> bool:
    return _ENDING.sub("", one).rstrip("l") == _ENDING.sub("", other).rstrip("l")
