"""Finding dates in text. A date is only ever as exact as it is written."""

import datetime
import re
from collections.abc import Iterator
from typing import NamedTuple

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name: n for n, month in enumerate(_MONTH_NAMES.split(), 1) for name in (month, month[:3])} | {"sept": 9}
_HINDI = "जनवरी फरवरी मार्च अप्रैल मई जून जुलाई अगस्त सितंबर/सितम्बर अक्टूबर/अक्तूबर नवंबर/नवम्बर दिसंबर/दिसम्बर"
_MONTHS |= {name: n for n, month in enumerate(_HINDI.split(), 1) for name in month.split("/")}
_MONTH = "|".join(sorted(_MONTHS, key=len, reverse=True))
_YEAR = "(?:18|19|20)[0-9]{2}"
_TH = r"""(?:\s?(?:st|nd|rd|th)|["”“'’*°®%™]{1,2})?"""  # OCR makes a mark of a raised "th".
HAS_YEAR = re.compile(_YEAR)
_LONGEST = 36  # characters before the year
_DATE = re.compile(
    rf"""(?<![\w/])(?<![0-9][.-])(?:
        (?P<d1>[0-9]{{1,2}}){_TH}(?:\s+day)?(?:\s+of)?[\s-]*(?P<m1>{_MONTH})[\s.,-]*(?P<y1>{_YEAR})
      | (?P<m2>{_MONTH})\.?\s+(?P<d2>[0-9]{{1,2}}){_TH}(?:\s*,\s*|\s+)(?P<y2>{_YEAR})
      | (?P<m3>{_MONTH})\.?,?\s*(?P<y3>{_YEAR})
      | (?P<a>[0-9]{{1,2}})(?P<sep>[./-])(?P<b>[0-9]{{1,2}})(?P=sep)(?P<y4>{_YEAR})
      | (?P<y5>{_YEAR})[/-](?P<m5>[0-9]{{2}})[/-](?P<d5>[0-9]{{2}})
    )(?![0-9]|/\w|-[0-9])""",
    re.IGNORECASE | re.VERBOSE,
)


_LOOSE = re.compile(
    r"(?<![0-9.])(?<!(?i:clause) )(?<!(?i:para) )(?<!(?i:section) )"
    r"(?P<a>[0-9]{1,2})(?P<sep>[./-]| (?=[A-Za-z]))(?P<b>[0-9]{1,2}|[A-Za-z]{3,9})(?P=sep)['’]?"
    r"(?P<year>(?:19|20)?[0-9]{2})(?![0-9])"
)
_HINDI_DIGITS = str.maketrans("०१२३४५६७८९", "0123456789")


class Found(NamedTuple):
    date: str
    start: int
    end: int


class Dates:
    def __init__(self, *, day_first: bool) -> None:
        self._day_first = day_first

    def find(self, text: str) -> Iterator[Found]:
        reached = 0
        for year in HAS_YEAR.finditer(text):  # Every date has one, and only the words near it are worth trying.
            start = max(reached, year.start() - _LONGEST)
            if (
                year.start() >= reached
                and (match := _DATE.search(text, start, year.end() + 9))
                and match.start() <= year.start()
            ):
                reached = match.end()
                if date := self._read(match):
                    yield Found(date, *match.span())

    def _read(self, match: re.Match[str]) -> str | None:
        if match["y3"]:
            return f"{match['y3']}-{_MONTHS[match['m3'].casefold()]:02}"
        if match["y4"]:
            day, month = (match["a"], match["b"]) if self._day_first else (match["b"], match["a"])
            parts = (match["y4"], month, day)
        elif match["y5"]:
            parts = (match["y5"], match["m5"], match["d5"])
        else:
            named = _MONTHS[(match["m1"] or match["m2"]).casefold()]
            parts = (match["y1"] or match["y2"], str(named), match["d1"] or match["d2"])
        return _real(*map(int, parts))

    def find_loosely(self, text: str) -> Iterator[Found]:
        """With forms that are too doubtful to take unprompted: a two-figure year, or an order only one way fits."""
        text = text.translate(_HINDI_DIGITS)
        yield from self.find(text)
        for match in _LOOSE.finditer(text):
            a, b, year = match["a"], match["b"].casefold(), int(match["year"])
            if year < 100:
                year += 2000 if 2000 + year <= datetime.date.today().year + 10 else 1900
            orders = [(a, b), (b, a)] if self._day_first else [(b, a), (a, b)]
            readings = orders if b.isdigit() else [(a, str(_MONTHS.get(b, 0)))]
            if date := next(filter(None, (_real(year, int(month), int(day)) for day, month in readings)), None):
                yield Found(date, *match.span())


def in_words(date: str) -> str:
    """A whole or partial date with its month in words, which nobody can read the wrong way round."""
    year, month, day = [*map(int, date.split("-")), 0, 0][:3]
    return " ".join(str(part) for part in (day, month and _MONTH_NAMES.split()[month - 1][:3].title(), year) if part)


def _real(year: int, month: int, day: int) -> str | None:
    try:
        return datetime.date(year, month, day).isoformat()
    except ValueError:
        return None
