"""What counsel asks to have redacted, and taking it out of the index's own words."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from paperbook import api
from paperbook_court_bundle.papers import BOTH_ORDERS, Paper

MARK = "[redacted]"
Box = tuple[float, float, float, float]
"""A rectangle's left, top, right and bottom, in thousandths of the upright page."""
_AREA = re.compile(r"(\d{1,5}):(\d{1,5}):" + ", ?".join([r"(\d{1,3}(?:\.\d+)?)"] * 4))
_LETTER = re.compile(r"[^\W_]|[\u0900-\u0963]")
_LONG_ENOUGH = 6
"""Words with this many letters are redacted even inside a longer word, such as an e-mail address."""


class Area(NamedTuple):
    """A part of a page. `paper` and `page` count from 1, in the new index and within that paper."""

    paper: int
    page: int
    box: Box


def parse_area(typed: str, papers: Sequence[Paper]) -> Area:
    """Read "PAPER:PAGE:LEFT,TOP,RIGHT,BOTTOM", whose edges are percentages of the page."""
    if not (found := _AREA.fullmatch(typed.strip())):
        raise api.InputError(f"{typed!r} is not an area such as 2:1:10,20,90,35 (paper, page, and edges in percent).")
    paper, page, (left, top, right, bottom) = int(found[1]), int(found[2]), (10 * float(n) for n in found.groups()[2:])
    if not (1 <= paper <= len(papers) and 1 <= page <= len(papers[paper - 1].pages)):
        raise api.InputError(f"The area {typed} is on a paper or a page that this filing does not have.")
    if not (left < right <= 1000 and top < bottom <= 1000):
        raise api.InputError(f"The area {typed} is empty, or is off the page. Give its left, top, right and bottom.")
    return Area(paper, page, (left, top, right, bottom))


def words_in(text: str) -> set[str]:
    """Return a text's words, in lower case."""
    return set(re.findall(r"[^\W_]+", text.casefold()))


def dates_in(text: str) -> set[str]:
    """Return the dates that a text may be read to have."""
    return {found.date for dates in BOTH_ORDERS for found in dates.find_loosely(text)}


def _plain(text: str) -> str:
    """Return a text without its accents. Every character keeps its position."""
    return text if text.isascii() else "".join(unicodedata.normalize("NFD", c)[0] if c < "\u0250" else c for c in text)


def _pattern(words: str) -> str:
    """Match words however they are spaced, if they stand alone; and long ones inside other words, if spelt solid."""
    if not (letters := _LETTER.findall(words := _plain(words))):
        raise api.InputError(f"{words!r} has no letters or figures to redact.")
    alone = r"(?<![^\W_])" + r"[\W_]{0,4}".join(map(re.escape, letters)) + r"(?![^\W_])"
    solid = r"[\W_]{0,4}".join(r"(?:[-\x02]\s*)?".join(map(re.escape, _LETTER.findall(word))) for word in words.split())
    return f"(?:{alone}|{solid})" if len(letters) >= _LONG_ENOUGH else alone


@dataclass(frozen=True)
class Redactions:
    """Words to redact wherever they stand, and areas."""

    words: Sequence[str] = ()
    areas: Sequence[Area] = ()

    @cached_property
    def patterns(self) -> list[re.Pattern[str]]:
        """For each of `words`, what matches it whatever its case, spacing, punctuation and line breaks."""
        return [re.compile(_pattern(words), re.IGNORECASE) for words in self.words]

    @cached_property
    def _dates(self) -> set[str]:
        return dates_in("\n".join(self.words))

    @cached_property
    def _halves(self) -> list[tuple[re.Pattern[str], re.Pattern[str]]]:
        """For each place where a phrase could break: its first half at a line's end, and its second at a start."""
        breaks = [
            (words[:at], "" if words[at] == " " else r"[-\x02]", words[at:])
            for words in map(api.one_line, self.words)
            for at in range(2, len(words) - 1)
            if _LETTER.search(words[:at]) and _LETTER.search(words[at:]) and words[at - 1] != " "
        ]
        return [
            (
                re.compile(rf"(?im)({_pattern(first)}){hyphen}[^\w\n]*$"),
                re.compile(rf"(?im)^[^\w\n]*(?:\d{{1,2}} +)?({_pattern(rest)})"),
            )
            for first, hyphen, rest in breaks
        ]

    def has_a_part(self, text: str) -> bool:
        """Return whether a text has a longer word of one of the phrases, as it would if a table had split that."""
        own = words_in(_plain(" ".join(self.words)))
        return any(len(word) > 3 for word in own & words_in(_plain(text)))

    def spans(self, text: str, beside: str = "") -> list[tuple[int, int]]:
        """Return where any of the words are in a page's text. `beside` is the text of the pages before and after.

        A PDF may store its lines in any order, so a phrase counts if one line ends with a part of it and any other,
        here or beside, begins with the rest.
        """
        if not self.words:
            return []
        text, beside = _plain(text), _plain(beside)
        found = [match.span() for pattern in self.patterns for match in pattern.finditer(text)]
        for halves in self._halves:
            for own, other in (halves, halves[::-1]):
                found += (match.span(1) for match in own.finditer(text) if other.search(f"{text}\n{beside}"))
        return found

    def out_of(self, text: str, also: Collection[str] = ()) -> str:
        """Return a text with a mark in place of the words, and of any single word or ISO date in `also`.

        A date goes whole, however it is spelt.
        """
        if not (self.words or also):
            return text
        spans = [match.span() for pattern in self.patterns for match in pattern.finditer(_plain(text))]
        spans += (word.span() for word in re.finditer(r"[^\W_]+", text) if word[0].casefold() in also)
        for date in (date for dates in BOTH_ORDERS for date in dates.find_loosely(text)):
            if date.date in also or date.date in self._dates or any(a < date.end and date.start < b for a, b in spans):
                spans.append((date.start, date.end))
        hidden = {at for span in spans for at in range(*span)}
        return re.sub(r"\0(?: ?\0)*", MARK, "".join("\0" if at in hidden else c for at, c in enumerate(text)))

    def out_of_entry(self, paper: Paper, also: Collection[str]) -> Paper:
        """Take the words out of what the index, the bookmarks and the report say of a paper."""
        return replace(
            paper,
            title=self.out_of(paper.title, also),
            remarks=self.out_of(paper.remarks, also),
            sections=[(self.out_of(heading, also), page) for heading, page in paper.sections],
            bookmarks=[one._replace(title=self.out_of(one.title, also)) for one in paper.bookmarks],
            warnings=[
                self.out_of(warning.replace(paper.title, self.out_of(paper.title, also))) for warning in paper.warnings
            ],
        )

    def check_found(self, papers: Sequence[Paper]) -> None:
        """Raise `InputError` if some words are in no paper, since a slip in typing them would leave them all in."""
        texts = ["\n".join([paper.title, *(page.text for page in paper.pages)]) for paper in papers if self.words]
        for words in self.words:
            if not any(map(Redactions([words]).spans, texts)):
                raise api.InputError(f"“{words}” was not found in these papers, so nothing would be redacted.")
