"""Comparing a reader's words with text that OCR may have damaged."""

import re
from functools import lru_cache

from rapidfuzz import fuzz, process

from paperbook.layout.date_patterns import MONTHS, SHORT_MONTHS

_SHAPES = str.maketrans("i1|!0q5$8h2c", "lllloossbbze")
_AS_DIGITS = str.maketrans("OoQDIli|!SsBZz", "00001111155822")
_FIGURES = re.compile(r"(?<![^\W\d_])(?:[\dOoQDIli|!SsBZz][,./-]?)+(?![^\W\d_])|(?<![^\W_])[\dOlI]{2}(?=st|nd|rd|th)")
_CURRENCY = re.compile(r"\b(?:R[5$8]|Ks)(?=\.)")
_POINT_FOR_COMMA = re.compile(r"(?<=\d)\.(?=\d\d\d?,\d)|(?<=,\d\d)\.(?=\d{3}\b)|(?<=,\d{3})\.(?=\d{3}\b)")
_WORD = re.compile(r"[\w|!]{3,11}")
_SPACED_YEAR = re.compile(r"\b(1 ?9|2 ?0) ?(\d) ?(\d)\b")
_MONTH = rf"(?i:{SHORT_MONTHS})[A-Za-z]*"
_SPACED_DAY = re.compile(rf"(?<![\d.,/-])([0-3]) (\d)(?=,? (?:19|20)\d\d|(?:st|nd|rd|th)? {_MONTH})")
_SHORT_YEAR = re.compile(rf"(?<!\d )\b({_MONTH}) ?['’](\d\d)\b")
_TWO_DAYS = re.compile(rf"\b(\d\d?) (?:and|&|to) (\d\d?) ({_MONTH},? \d{{4}})")
_TWO_DATES = re.compile(r"(?<=\.\d{4})/(?=\d)")
_RUN_TOGETHER = re.compile(r"(?<=[A-Za-z]{4})(?=\d\d?[./-])")
_ORDINAL = re.compile(r"(?<!\d)(\d\d?)(?:[^\W\d]|[^\w\s,./-]){1,3}(?= )")


def by_shape(text: str) -> str:
    """Return a text in lower case, with one character for each set that OCR confuses, such as l, I and 1."""
    return text.lower().replace("rn", "m").replace("vv", "w").replace("cl", "d").translate(_SHAPES)


def with_figures_mended(text: str) -> str:
    """Read the letters among a number's digits as digits, as in "5,OO,000". Every character keeps its position."""

    def mend(match: re.Match[str]) -> str:
        return match[0].translate(_AS_DIGITS) if any(map(str.isdigit, match[0])) else match[0]

    return _POINT_FOR_COMMA.sub(",", _FIGURES.sub(mend, _CURRENCY.sub("Rs", text)))


def with_dates_mended(text: str) -> str:
    """Mend misread figures, months and ordinals, and write shortened dates out. Use it only to confirm a date."""
    text = with_figures_mended(_WORD.sub(lambda word: _month(word[0]), _RUN_TOGETHER.sub(" ", text)))
    text = _SPACED_DAY.sub(r"\1\2", text)
    text = _ORDINAL.sub(r"\1", _SPACED_YEAR.sub(lambda year: year[0].replace(" ", ""), text))
    return _TWO_DAYS.sub(r"\1 \3; \2 \3", _SHORT_YEAR.sub(r"\1 20\2", _TWO_DATES.sub("; ", text)))


def with_year(text: str, year: str) -> str:
    """Write a year after each day and month that has none, as in "on April 29"."""
    return re.sub(
        rf"\b(?:\d\d?\w{{0,2}} {_MONTH}|{_MONTH}\.? \d\d?(?:st|nd|rd|th)?)\b(?!,? \d)", rf"\g<0> {year};", text
    )


_MONTH_SHAPES = {name: by_shape(name) for name in MONTHS}


@lru_cache(maxsize=20_000)
def _month(word: str) -> str:
    found = process.extractOne(by_shape(word), _MONTH_SHAPES, scorer=fuzz.ratio, score_cutoff=78)
    return found[2] if found else word
