"""A member's own pages, as the one test of what a reader says about it."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from paperbook.domain.pages import Page
from paperbook.layout.dates import Dates
from paperbook.layout.sums import NUMBER_WORDS, Sum, sums

_LETTERS = r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0963])+"
_TOKEN = re.compile(rf"\d+(?:,\d{{2,3}}(?!\d))*(?:\.\d+)*|{_LETTERS}")
_SIGN = re.compile(r"[₹$£€]\s*$")
_NAME = re.compile(r"(?<=[a-z,.] )[A-Z][a-z]+")
_AROUND = 300
_SHORTEST_QUOTE = 3
_STEM = 4
_UNKNOWN = "0.0.0.0.0"  # a figure that no page has
# Words that join a title, and names for forms of paper that never call themselves so. "Order" is not one.
_FREE_WORDS = """
    a about against an and as at between by concerning dated for from in into its of on or over re regarding s the
    their to under v versus vs with chart copy cover covering document e email emails excerpt extract form letter
    letters list mail map page pages photograph photographs printout screenshot screenshots table web"""
_FREE = frozenset(_FREE_WORDS.split())


class QuoteMatch(NamedTuple):
    page: int
    quote: str
    """In the page's own characters."""
    lines_above: int
    before: str
    after: str
    """What stands on either side of it."""


def _plain(token: str) -> str:
    """A figure is fenced, so that `1,85` is not found in `1,85,000`. Letters run on across spaces and hyphens."""
    if token[0].isdecimal():
        digits = "".join(str(unicodedata.decimal(c)) if c.isdecimal() else c for c in token if c != ",")
        return f"<{digits.lstrip('0') or '0'}>"
    return unicodedata.normalize("NFKC", token).casefold()


def tokens(text: str) -> list[str]:
    return [_plain(token) for token in _TOKEN.findall(text)]


def _tokens_placed(text: str) -> tuple[list[re.Match[str]], list[int]]:
    """Each token in the text, and where each begins once they are made plain and run together."""
    matches = list(_TOKEN.finditer(text))
    return matches, [0, *accumulate(len(_plain(match[0])) for match in matches)]


def _words_of(text: str) -> set[str]:
    raw = {token for form in {text, text.replace("-\n", "")} for token in _TOKEN.findall(form)}
    listed = {part for token in raw if token.count(",") == 1 and token[-3] == "," for part in token.split(",")}
    return set(map(_plain, raw | listed))


class _Gathered:
    """A set that is filled a page at a time, and only as far as a question needs. Most end on the first page."""

    def __init__(self, by_page: Iterator[set[str]]) -> None:
        self._by_page = by_page
        self._found: set[str] = set()

    def has(self, wanted: str) -> bool:
        while wanted not in self._found and (more := next(self._by_page, None)) is not None:
            self._found |= more
        return wanted in self._found

    def whole(self) -> set[str]:
        self._found.update(*self._by_page)
        return self._found


class MemberText:
    def __init__(self, pages: Sequence[Page], dates: Dates) -> None:
        self._pages = {page.number: page.text for page in pages}
        self._dates = dates
        self._plain: dict[int, str] = {}
        self._tokens_placed = lru_cache(4)(_tokens_placed)  # Quotes crowd on a few pages.
        texts = self._pages.values()
        self._words = _Gathered(map(_words_of, texts))
        self._known_dates = _Gathered({found.date for found in dates.find_loosely(text)} for text in texts)

    def find(self, quote: str, page: int) -> QuoteMatch | None:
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
        words = [token for token in tokens(self._without_known(text)) if token not in _FREE]
        return all(map(self._has_word, words))

    def has_particulars(self, sentence: str, besides: str) -> bool:
        """For a sentence in a reader's own words: whether its figures, dates, sums and names are the pages'."""
        rest = self._without_known(sentence)
        particulars = {token for token in tokens(rest) if token[0] == "<"} | set(tokens(" ".join(_NAME.findall(rest))))
        return all(map(self._has_word, particulars - set(tokens(besides)) - _FREE))

    def shows_date(self, quote: str, date: str) -> bool:
        """Whether a quote gives this date, at least as exactly."""
        if len(date) == 4 and re.search(rf"(?<![\d₹$£€,])(?<!Rs\. )(?<!Rs\.)(?<![₹$£€] ){date}(?!\d)", quote):
            return True
        return any(found.date.startswith(date) for found in self._dates.find_loosely(quote))

    def _place(self, number: int, wanted: str, quote: str) -> QuoteMatch | None:
        text = self._pages[number]
        matches, edges = self._tokens_placed(text)
        for found in re.finditer(f"(?={re.escape(wanted)})", self._plain[number]):
            first, end = bisect_right(edges, found.start()) - 1, bisect_right(edges, found.start() + len(wanted)) - 1
            # Whole words only: "lawful" is not found in "unlawful".
            if edges[first] == found.start() and edges[end] == found.start() + len(wanted):
                start, stop = matches[first].start(), matches[end - 1].end()
                start -= len(sign[0]) if (sign := _SIGN.search(text[max(0, start - 3) : start])) else 0
                stop += text[stop : stop + 1] == quote[-1] and not quote[-1].isalnum()
                around = text[max(0, start - _AROUND) : start], text[stop : stop + _AROUND]
                return QuoteMatch(number, text[start:stop], text.count("\n", 0, start), *around)
        return None

    def _has_word(self, word: str) -> bool:
        """A word may take another ending, as `cancellation` does for `cancelled`."""
        if self._words.has(word):
            return True
        if word[0] == "<":
            spelt = any(word == f"<{number}>" and self._words.has(name) for name, number in NUMBER_WORDS.items())
            return spelt or any(word == f"<{date[:4]}>" for date in self._known_dates.whole())
        return any(_same_word(word, other) for other in self._by_stem.get(word[:_STEM], ()))

    def _without_known(self, text: str) -> str:
        """A date or a sum may be written another way than on the page, but must be there as a whole."""
        for found in reversed(list(self._dates.find(text))):
            known = self._known_dates
            if not (known.has(found.date) or any(date.startswith(found.date) for date in known.whole())):
                return _UNKNOWN
            text = f"{text[: found.start]} {text[found.end :]}"
        for said in sorted((found for found in sums(text) if found.is_money), key=lambda found: -found.start):
            if not any(said.stands_for(written) for written in self._known_sums):
                return _UNKNOWN
            text = f"{text[: said.start]} {text[said.end :]}"
        return text

    @cached_property
    def _known_sums(self) -> set[Sum]:
        return {found._replace(start=0, end=0) for text in self._pages.values() for found in sums(text)}

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        stems: dict[str, list[str]] = {}
        for word in self._words.whole():
            stems.setdefault(word[:_STEM], []).append(word)
        return stems


_ENDING = re.compile(r"(?:l?ations?|ions?|ments?|l?ing|l?ed|ies|es|al|s|e|y)$")


def _same_word(one: str, other: str) -> bool:
    return _ENDING.sub("", one).rstrip("l") == _ENDING.sub("", other).rstrip("l")
