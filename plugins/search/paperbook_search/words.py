"""What counts as a word, in a page and in a search alike.

Postgres's own parser depends on the database's locale for Hindi, and its English dictionary drops "not". So the words
are found here, and Postgres is given them ready made.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

_WORD = re.compile(r"\d+(?:,\d{2,3}(?!\d))*|(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0963\u200c\u200d])+")
# Accents; and in Hindi the nukta and the joiners, which typists put in or leave out at will.
_IGNORED = re.compile("[\u0300-\u036f\u093c\u200c\u200d,]")
_HINDI_DIGITS = str.maketrans("०१२३४५६७८९ँ", "0123456789ं")
_LONGEST = 100


class Word(NamedTuple):
    text: str
    position: int
    start: int
    end: int


def plain(word: str) -> str:
    if word.isascii():
        return (word.replace(",", "").lstrip("0") or "0").lower()[:_LONGEST]  # So that 12.3.2021 finds 12.03.2021.
    word = _IGNORED.sub("", unicodedata.normalize("NFKD", word).casefold().translate(_HINDI_DIGITS))
    word = "".join(_WORD.findall(word))
    return plain(word) if word and word.isascii() else word[:_LONGEST]


def words(text: str) -> Iterator[Word]:
    """A word that is hyphenated, if only by the end of a line, is found by its halves, and whole."""
    last = None
    for position, match in enumerate(_WORD.finditer(text), 1):
        if not (word := Word(plain(match[0]), position, *match.span())).text:
            continue
        yield word
        if last and text[last.end : word.start] in ("-\n", "-") and last.text.isalpha() and word.text.isalpha():
            yield from (Word(last.text + word.text, at, last.start, word.end) for at in (last.position, position))
        last = word


def vector(text: str) -> str:
    """As a `tsvector` is written."""
    return " ".join(f"{word.text}:{word.position}" for word in words(text))
