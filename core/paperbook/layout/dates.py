"""Finding dates in text. A date keeps the precision that it was written with: "March 2024" is `2024-03`."""

import datetime
import re
from collections.abc import Iterator
from typing import NamedTuple

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name: n for n, month in enumerate(_MONTH_NAMES.split(), 1) for name in (month, month[:3])} | {"sept": 9}
_HINDI_MONTH_NAMES = "जनवरी फरवरी मार्च अप्रैल मई जून जुलाई अगस्त सितंबर/सितम्बर अक्टूबर/अक्तूबर नवंबर/नवम्बर दिसंबर/दिसम्बर"
_MONTHS |= {name: n for n, month in enumerate(_HINDI_MONTH_NAMES.split(), 1) for name in month.split("/")}
_MONTH = "|".join(sorted(_MONTHS, key=len, reverse=True))
_YEAR = "(?:18|19|20)[0-9]{2}"
_ORDINAL_SUFFIX = r"""(?:\s?(?:st|nd|rd|th)|["”“'’*°®%™]{1,2})?"""  # OCR reads a superscript "th" as a symbol.
HAS_YEAR = re.compile(_YEAR)
_MAX_CHARS_BEFORE_YEAR = 36
_DATE = re.compile(
    rf"""(?<![\w/])(?<![0-9][.-])(?:
        (?P<d1>[0-9]{{1,2}}){_ORDINAL_SUFFIX}(?:\s+day)?(?:\s+of)?[\s-]*(?P<m1>{_MONTH})[\s.,-]*(?P<y1>{_YEAR})
      | (?P<m2>{_MONTH})\.?\s+(?P<d2>[0-9]{{1,2}}){_ORDINAL_SUFFIX}(?:\s*,\s*|\s+)(?P<y2>{_YEAR})
      | (?P<m3>{_MONTH})\.?,?\s*(?P<y3>{_YEAR})
      | (?P<a>[0-9]{{1,2}})(?P<sep>[./-])(?P<b>[0-9]{{1,2}})(?P=sep)(?P<y4>{_YEAR})
      | (?P<y5>{_YEAR})[/-](?P<m5>[0-9]{{2}})[/-](?P<d5>[0-9]{{2}})
    )(?![0-9]|/\w|-[0-9])""",
    re.IGNORECASE | re.VERBOSE,
)


_LOOSE_DATE = re.compile(
    r"(?<![0-9.])(?<!(?i:clause) )(?<!(?i:para) )(?<!(?i:section) )"
    r"(?P<a>[0-9]{1,2})(?P<sep>[./-]| (?=[A-Za-z]))(?P<b>[0-9]{1,2}|[A-Za-z]{3,9})(?P=sep)['’]?"
    r"(?P<year>(?:19|20)?[0-9]{2})(?![0-9])"
)
_HINDI_DIGITS = str.maketrans("०१२३४५६७८९", "0123456789")


class Found(NamedTuple):
    """A date found in a text, with its start and end offsets there."""

    date: str
    """`YYYY-MM-DD`, or `YYYY-MM` if no day is written."""
    start: int
    end: int


class Dates:
    """Finds dates in English and Hindi text. `day_first` says whether 03/04/2024 is 3 April or March 4."""

    def __init__(self, *, day_first: bool) -> None:
        self._day_first = day_first

    def find(self, text: str) -> Iterator[Found]:
        """Yield the dates in a text, in order. Each needs a four-digit year, and impossible dates are skipped."""
        last_end = 0
        for year in HAS_YEAR.finditer(text):  # Every date has a year, so only the text near a year is searched.
            start = max(last_end, year.start() - _MAX_CHARS_BEFORE_YEAR)
            if (
                year.start() >= last_end
                and (match := _DATE.search(text, start, year.end() + 9))
                and match.start() <= year.start()
            ):
                last_end = match.end()
                if date := self._parse(match):
                    yield Found(date, *match.span())

    def _parse(self, match: re.Match[str]) -> str | None:
        if match["y3"]:
            return f"{match['y3']}-{_MONTHS[match['m3'].casefold()]:02}"
        if match["y4"]:
            day, month = (match["a"], match["b"]) if self._day_first else (match["b"], match["a"])
            parts = (match["y4"], month, day)
        elif match["y5"]:
            parts = (match["y5"], match["m5"], match["d5"])
        else:
            month_number = _MONTHS[(match["m1"] or match["m2"]).casefold()]
            parts = (match["y1"] or match["y2"], str(month_number), match["d1"] or match["d2"])
        return _iso_date(*map(int, parts))

    def find_loosely(self, text: str) -> Iterator[Found]:
        """Yield the dates that `find` does, and then less certain ones. A date may be yielded twice.

        It also accepts Devanagari digits, two-digit years, and the other order of day and month when the configured
        order is impossible. Use it to confirm a date that you expect, since it can mistake other numbers for dates.
        """
        text = text.translate(_HINDI_DIGITS)
        yield from self.find(text)
        for match in _LOOSE_DATE.finditer(text):
            a, b, year = match["a"], match["b"].casefold(), int(match["year"])
            if year < 100:
                year += 2000 if 2000 + year <= datetime.date.today().year + 10 else 1900
            orders = [(a, b), (b, a)] if self._day_first else [(b, a), (a, b)]
            candidates = orders if b.isdigit() else [(a, str(_MONTHS.get(b, 0)))]
            if date := next(filter(None, (_iso_date(year, int(month), int(day)) for day, month in candidates)), None):
                yield Found(date, *match.span())


def in_words(date: str) -> str:
    """Format a full or partial ISO date with a month name, so that day and month cannot be confused.

    `2024-04-03` becomes "3 Apr 2024", and `2024-04` becomes "Apr 2024".
    """
    year, month, day = [*map(int, date.split("-")), 0, 0][:3]
    return " ".join(str(part) for part in (day, month and _MONTH_NAMES.split()[month - 1][:3].title(), year) if part)


def _iso_date(year: int, month: int, day: int) -> str | None:
    """Return the date as `YYYY-MM-DD`, or None if there is no such day."""
    try:
        return datetime.date(year, month, day).isoformat()
    except ValueError:
        return None
