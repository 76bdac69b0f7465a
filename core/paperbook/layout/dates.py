"""The one grammar of dates. A date keeps the precision that it was written with: "March 2024" is `2024-03`."""

import datetime
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from paperbook.domain.pages import COURT_STAMP
from paperbook.layout import date_patterns as patterns
from paperbook.layout.numbers import add_up, with_ascii_digits

_REACH = 45  # characters before a month or a date in which its day or its cue may stand
_YEARS_AHEAD = 10  # A two-digit year further ahead than this is of the last century.


class Found(NamedTuple):
    """A date found in a text, with its start and end offsets there."""

    date: str
    """`YYYY-MM-DD`, or `YYYY-MM` if no day is written."""
    start: int
    end: int


class Dates:
    """Finds dates in English and Hindi text. `day_first` says whether 03/04/2024 is 3 April or March 4."""

    def __init__(self, *, day_first: bool, in_doubt: bool = False) -> None:
        self.day_first = day_first
        self.in_doubt = in_doubt
        """Whether the document's own evidence points to both orders."""

    def for_document(self, texts: Iterable[str]) -> "Dates":
        """Return a finder with one document's own order of day and month, given the text of its pages.

        The order is that of its dates which can be read only one way; or else that of the countries of its courts
        and addresses; or else month first, if it has an American court's filing stamp; or else this finder's.
        """
        by_dates, by_places = {True: 0, False: 0}, {True: 0, False: 0}
        filed_in_america, dotted_month_first, ambiguous_marks = False, False, set()
        for page, text in enumerate(texts):
            for match in _in_figures(with_ascii_digits(text)):
                line = text[text.rfind("\n", 0, match.start()) + 1 : match.end()]
                # A filing stamp is the court's, and says nothing of how an exhibit's writer wrote dates.
                if COURT_STAMP.match(line):
                    continue
                if len(readings := _readings(match)) == 1:
                    by_dates[next(iter(readings))] += 1
                    dotted_month_first |= match["mark"] == "." and False in readings
                elif len(set(readings.values())) == 2:
                    ambiguous_marks.add(match["mark"])
            if page < patterns.PAGES_WITH_PLACES:
                if patterns.MAY_HOLD_A_PLACE.search(text.lower()):
                    by_places[True] += len(patterns.DAY_FIRST_PLACE.findall(text))
                    by_places[False] += len(patterns.MONTH_FIRST_PLACE.findall(text))
                filed_in_america |= any(map(COURT_STAMP.match, text.split("\n")))
        # Americans rarely write dates with dots, so a stamp such as "Received 10/30/09" does not decide 03.04.2024.
        deciding = by_dates | {False: 0} if ambiguous_marks == {"."} and not dotted_month_first else by_dates
        votes = next((votes for votes in (deciding, by_places) if votes[True] != votes[False]), None)
        day_first = votes[True] > votes[False] if votes else self.day_first and not filed_in_america
        # A letter from one country may be addressed to another. That matters only if none of its dates settles it.
        only_other_places = by_places[not day_first] and not (by_places[day_first] and by_dates[day_first])
        return Dates(day_first=day_first, in_doubt=bool(by_dates[not day_first] or only_other_places))

    def doubt_about(self, date: str, quote: str) -> str | None:
        """Return why a date that was read from a quote may have its day and month exchanged, or None."""
        for match in _in_figures(with_ascii_digits(quote), need_cue=False) if self.in_doubt else ():
            readings = sorted(set(_readings(match).values()))
            if len(readings) == 2 and date in readings and not COURT_STAMP.match(quote):
                either = " or ".join(map(in_words, readings))
                return f"{match[0]} may be {either}, since the document points to both orders of day and month"
        return None

    def find(self, text: str) -> Iterator[Found]:
        """Yield the dates in a text, in order. Impossible dates are skipped.

        A date in figures that is possible in only one order is read in that order.
        """
        return self._find(text, need_cue=True)

    def find_loosely(self, text: str) -> Iterator[Found]:
        """Like `find`, but also accept figures such as 4.2.10 that may be a clause's number.

        Use it to confirm a date that you expect.
        """
        return self._find(text, need_cue=False)

    def parse(self, typed: str) -> str | None:
        """Return the date that a person has typed, or None if that is not exactly one date. It may be partial."""
        typed = with_ascii_digits(typed).strip(" .")
        if partial := patterns.TYPED_PARTIAL.fullmatch(typed):
            year, month = partial["year"] or partial["later_year"], partial["month"] or partial["earlier_month"]
            date = _iso(int(year), int(month or 1), int(partial["day"] or 1))
            return date and date[: 10 if partial["day"] else 7 if month else 4]
        found = next(self.find_loosely(typed), None)
        whole = found and found.end == len(typed) and patterns.TYPED_LEAD.fullmatch(typed, 0, found.start)
        return found.date if found and whole else None

    def _find(self, text: str, *, need_cue: bool) -> Iterator[Found]:
        if not patterns.MAY_HOLD_A_YEAR.search(text):
            return
        text = with_ascii_digits(text).replace("–", "-")
        found = [*_with_named_month(text), *_year_first(text)]
        for match in _in_figures(text, need_cue=need_cue):
            if readings := _readings(match):
                found.append(Found(readings.get(self.day_first) or readings[not self.day_first], *match.span()))
        end = 0
        for date in sorted(found, key=lambda date: date.start):
            if date.start >= end and not patterns.SAKA.match(text, date.end):
                end = date.end
                yield date


def _months(text: str) -> Iterator[re.Match[str]]:
    at = 0
    while opening := patterns.MONTH_MAY_BEGIN.search(text, at):
        month = patterns.MONTH.match(text, opening.start())
        at = month.end() if month else opening.start() + 1
        if month:
            yield month


def _with_named_month(text: str) -> Iterator[Found]:
    for month in _months(text):
        number = int(str(month.lastgroup).removeprefix("month"))
        before = patterns.DAY_BEFORE_MONTH.search(text, max(0, month.start() - _REACH), month.start())
        if before and patterns.NUMBER_CUE.search(text, max(0, before.start() - _REACH), before.start()):
            before = None  # As in "Vol. 28, December 1999".
        if rest := patterns.DAY_AND_YEAR_AFTER_MONTH.match(text, month.end()):
            start, day = month.start(), rest["day"]
        elif before and (rest := patterns.YEAR_AFTER_DAY_AND_MONTH.match(text, month.end())):
            start, day = before.start(), before["day"]
            if len(rest[0]) == 3 and rest[0][0] in "-/" and text[month.start() - 1] != rest[0][0]:
                continue  # "Jan-24" is a month and its year, and the figure before it is from another column.
        elif rest := patterns.YEAR_AFTER_MONTH.match(text, month.end()):
            start, day = month.start(), None
        else:
            continue
        if day is None and patterns.IN_A_REFERENCE.search(text, max(0, start - 2), start):
            continue
        if date := _iso(_year(rest["year"]), number, _number(day) if day else 1):
            yield Found(date if day else date[:7], start, rest.end())


def _year_first(text: str) -> Iterator[Found]:
    for match in patterns.YEAR_FIRST.finditer(text):
        if date := _iso(int(match["year"]), int(match["month"]), int(match["day"])):
            yield Found(date, *match.span())


def _in_figures(text: str, *, need_cue: bool = True) -> Iterator[re.Match[str]]:
    """Yield the matches such as 03.04.2024, without those that are more likely the number of a clause or a case."""
    for match in patterns.IN_FIGURES.finditer(text) if patterns.MAY_HOLD_FIGURES.search(text) else ():
        if len(figures := match["a"] + match["b"] + match["year"]) == 8 and figures.isdigit() and match["mark"] != "-":
            yield match  # The usual form, which none of the slow tests below rejects.
            continue
        before = text[max(0, match.start() - _REACH) : match.start()]
        misread = sum(not character.isdigit() for character in figures)
        if misread > (0 if patterns.NUMBER_CUE.search(before) else patterns.MAX_MISREAD_DIGITS):
            continue
        if need_cue and patterns.NUMBER_CUE.search(before) and len(match["a"] + match["b"]) < 4:
            continue  # As in "Survey No. 12/3/2019".
        if match["mark"] == "-" and patterns.IN_A_CODE.search(before):
            continue
        if len(match["year"]) == 2:
            padded = any(match[part].startswith("0") and len(match[part]) == 2 for part in ("a", "b", "year"))
            plainly_a_date = padded or match["mark"] == "/" or patterns.DATE_CUE.search(before)
            if patterns.NUMBER_CUE.search(before) or (need_cue and not plainly_a_date):
                continue
        yield match


def _readings(match: re.Match[str]) -> dict[bool, str]:
    """Return what a date in figures can mean, by whether its day comes first."""
    a, b, year = _number(match["a"]), _number(match["b"]), _year(match["year"])
    orders = {True: _iso(year, b, a), False: _iso(year, a, b)}
    return {order: date for order, date in orders.items() if date}


def _number(written: str) -> int:
    """Return the value of a day, a month or a year, in words or in figures that OCR may have misread."""
    return add_up(written) if len(written) > 4 else int(written.translate(patterns.MISREAD_DIGITS))


def _rest_of_year(written: str) -> int:
    return int(written) if written.isdigit() else add_up(written)


def _year(written: str) -> int:
    if words := patterns.YEAR_IN_WORDS.fullmatch(written):
        century = 2000 if words["this_century"] or words["twenty"] else 1900
        return century + _rest_of_year(words["after_and"] or words["after_century"] or "")
    year = _number(written)
    if year >= 100:
        return year
    return year + (2000 if 2000 + year <= datetime.date.today().year + _YEARS_AHEAD else 1900)


def in_words(date: str) -> str:
    """Format a full or partial ISO date with a month name, so that day and month cannot be confused.

    `2024-04-03` becomes "3 Apr 2024", and `2024-04` becomes "Apr 2024".
    """
    year, month, day = [*map(int, date.split("-")), 0, 0][:3]
    return " ".join(str(part) for part in (day, month and patterns.MONTHS[month - 1][:3].title(), year) if part)


def _iso(year: int, month: int, day: int) -> str | None:
    """Return the date as `YYYY-MM-DD`, or None if there is no such day."""
    try:
        return datetime.date(year, month, day).isoformat()
    except ValueError:
        return None
