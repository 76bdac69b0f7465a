"""Amounts, dated events and opening words, each in the document's own words."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from paperbook.domain.pages import Page
from paperbook.domain.steps import Event, Fact
from paperbook.domain.text import shorten
from paperbook.layout.dates import HAS_YEAR, Dates

MOST_AMOUNTS = 50
MOST_EVENTS = 1000

_CURRENCY = re.compile(r"₹|Rs|INR|USD|CAD|[$£€]")
_AMOUNT = re.compile(
    r"(?:₹|\b(?:Rs\.?|INR|USD|CAD)|(?:\b(?:US|C))?\$|[£€])\s?\d+(?:,\d{2,3})*(?:\.\d+)?"
    r"(?:\s?(?i:lakhs?|lacs?|crores?|cr|million|billion|thousand|[mk])\b)?"
)
_SENTENCE_END = re.compile(
    r"[.?](?<!\b[A-Zv].)(?<!\b(?:No|Rs|Mr|Ms|Dr|Co|vs|Sr).)(?<!\b(?:Ltd|Pvt|Inc|Mrs|Nos|Smt).)"
    r"[\"”’)]?\s+(?=[A-Z0-9“\"(])"
)
_PARAGRAPH_NUMBER = re.compile(r"^\(?(?:\d{1,3}|[a-z])[.)]\s+")
_IN_A_YEAR = re.compile(r"\b[Ii]n (?:the year )?((?:19|20)\d\d)(?=[,.]? |\.$)(?! ?\(| [A-Z]{2})")
_LONGEST_SENTENCE = 500
_SHORTEST_OPENING = 80
_OPENING_PAGES = 4
_WORDY = re.compile(r"(?!Sub(?:ject)?:|Re:)(?>.*? [a-z]+\b){3}")


def amounts(pages: Sequence[Page]) -> list[Fact]:
    found: dict[str, Fact] = {}
    for page in pages:
        text = page.text.replace("\n", " ")  # "crore" may have wrapped onto the next line.
        places = (sign.start() for sign in _CURRENCY.finditer(text))  # Trying the whole pattern everywhere is slow.
        signs = (_AMOUNT.match(text, at - 2) or _AMOUNT.match(text, at - 1) or _AMOUNT.match(text, at) for at in places)
        for match in (match for match in signs if match and match[0] not in found):
            start, end = page.text.rfind("\n", 0, match.start()) + 1, page.text.find("\n", match.end())
            quote = text[start : end if end > 0 else None]
            found[match[0]] = Fact(value=match[0], page=page.number, quote=quote)
            if len(found) == MOST_AMOUNTS:
                return list(found.values())
    return list(found.values())


def events(pages: Sequence[Page], dates: Dates) -> list[Event]:
    def each() -> Iterator[Event]:
        for page in pages:
            for sentence in _sentences(page) if HAS_YEAR.search(page.text) else ():
                if not HAS_YEAR.search(sentence):
                    continue
                named = [*(found.date for found in dates.find(sentence)), *_IN_A_YEAR.findall(sentence)]
                for date in dict.fromkeys(named) if len(sentence) <= _LONGEST_SENTENCE else ():
                    yield Event(date=date, what=sentence, page=page.number, quote=sentence)

    return list(islice(each(), MOST_EVENTS))


def opening_words(pages: Sequence[Page]) -> str | None:
    """Rules cannot summarise. The first full sentence, marked as a quotation, is the honest stand-in."""
    for page in pages[:_OPENING_PAGES]:
        for sentence in _sentences(page):
            if len(sentence) >= _SHORTEST_OPENING:
                return f"Opens (PDF {page.number}): “{shorten(sentence, 400)}”"
    return None


def _sentences(page: Page) -> Iterator[str]:
    """The sentences that begin and end on this page. Headings and the rows of tables are left out."""
    paragraph: list[str] = []
    for line in [*page.text.split("\n"), ""]:
        goes_on = paragraph and line and not paragraph[-1].endswith(".")
        if goes_on or _WORDY.match(line):
            paragraph.append(line)
        elif paragraph:
            text, start = " ".join(paragraph) + " A", 0
            for end in _SENTENCE_END.finditer(text):
                sentence, start = _PARAGRAPH_NUMBER.sub("", text[start : end.end()].strip()), end.end()
                if _WORDY.match(sentence) and not sentence[0].islower():
                    yield sentence
            paragraph = []
