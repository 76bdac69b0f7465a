"""The dates and sums that a sentence states, and whether an annexure has them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from itertools import accumulate, combinations
from typing import NamedTuple

from paperbook import api

_ROUGHLY = re.compile(
    r"(?i)(?:about|around|approx\w*\.?|nearly|over|more than|less than|at least|up ?to|some|excess of|exceed\w*)\W*$"
)
_BOUNDS_A_PERIOD = re.compile(
    r"(?i)\b(?:after|before|since|until|till|through|from|to|between|as (?:on|at|of)|end(?:ed|ing| of)|w\.?e\.?f)\W*$"
)
_OF_A_TOTAL = re.compile(
    r"(?i)\b(?:total\w*|aggregat\w+|in all|altogether|together|being|arrears|outstanding|balance|owes?|inclu\w+"
    r"|invoices|receipts|payments|bills|cheques|months|years|instal+ments)\b"
)
_A_MEASURE = re.compile(
    r"(?i)\s*(?:sq|square|feet|ft|acres?|hectares?|met(?:re|er)s?|kgs?|ton(?:ne)?s|units|shares|kwh?)\b"
)
_UNITS = (1, 10**3, 10**5, 10**6, 10**7)
"""A table often gives its sums in thousands, lakhs, millions or crores."""
_IN_ACCOUNTS = re.compile(r",\d{3}\.\d\d$|\d\.00$")
_MAX_ADDED = 40


class Standing(StrEnum):
    """Whether an annexure has a date or a sum. It is `unsure` if it may have been misread, or need not be there."""

    FOUND = "found"
    NOT_FOUND = "not_found"
    UNSURE = "unsure"


class Particular(NamedTuple):
    """A date (`YYYY-MM-DD` or `YYYY-MM`) or a sum, as a sentence writes it."""

    written: str
    value: str | Decimal
    rough: bool = False
    """Whether the sum is only said to be about this much."""
    in_passing: bool = False
    """Whether it only bounds a period, or is what a sum was raised from. An annexure need not have it."""
    worked_out: bool = False
    """Whether its sentence speaks of a total, so that it may have been added up from the annexure's sums."""


def stated_in(sentence: str, dates: api.Dates) -> list[Particular]:
    """Return a sentence's dates and sums of money, each once."""
    found = []
    for date in dates.find(sentence):
        if not re.match(r"\s*Page \w+", sentence[date.end :]):  # That is a letter's running header.
            bound = bool(_BOUNDS_A_PERIOD.search(sentence[: date.start]))
            found.append(Particular(sentence[date.start : date.end], date.date, in_passing=bound))
    for one in api.money(sentence):
        before = sentence[: one.start]
        earlier = bool(re.search(r"\bfrom\s*$", before) and re.match(r"\S*(?: per \w+)? to\b", sentence[one.end :]))
        found.append(
            Particular(
                sentence[one.start : one.end].strip(),
                one.value,
                bool(_ROUGHLY.search(before)),
                earlier,
                bool(_OF_A_TOTAL.search(sentence)),
            )
        )
    return list({one.value: one for one in reversed(found)}.values())[::-1]


class Particulars:
    """The dates and numbers of an annexure. `lines` is its lines, each with its page; results are indexes into it."""

    def __init__(
        self, row: api.Row, pages: Sequence[api.Page], lines: Sequence[tuple[int, str]], dates: api.Dates
    ) -> None:
        self._row, self._dates = row, dates.for_document(page.text for page in pages)
        self._text = " ".join(text for _, text in lines)
        self._margins = " ".join(line.text for page in pages for line in page.running_lines)
        self._starts = list(accumulate((len(text) + 1 for _, text in lines), initial=0))
        self._all_read = not any(page.unreadable for page in pages)
        self._scanned = any(
            page.source != "text_layer" or any(line.confidence for line in page.all_lines) for page in pages
        )
        # OCR, ours or a scanner's, may pass over a form's figures and leave only their captions.
        self._partly_read = any(re.search(r":\n[^\n]{3,40}:\n[^\n]{3,40}:\n", page.text) for page in pages)

    def _line(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    @cached_property
    def _own_dates(self) -> list[tuple[str, int]]:
        return [(found.date, self._line(found.start)) for found in self._dates.find_loosely(self._text)]

    @cached_property
    def _possible_dates(self) -> set[str]:
        """Its dates in either order of day and month, with its headers', and with OCR's usual mistakes mended."""
        text = f"{self._text} {self._margins}"
        finders = (api.Dates(day_first=True), api.Dates(day_first=False))
        return {
            found.date
            for form in {text, api.with_dates_mended(text)}
            for dates in finders
            for found in dates.find_loosely(form)
        }

    @cached_property
    def _numbers(self) -> list[tuple[Decimal, int, bool]]:
        """Each number, with its line and whether it is money."""
        texts = {self._text, api.with_figures_mended(self._text)} if self._scanned else {self._text}
        return [
            (
                found.value,
                self._line(found.start),
                bool(found.currency or _IN_ACCOUNTS.search(text, found.start, found.end)),
            )
            for text in texts
            for found in api.sums(text)
            if found.currency or not _A_MEASURE.match(text, found.end)
        ]

    def look_for(self, stated: Particular) -> tuple[Standing, list[int]]:
        """Return whether the annexure has a date or a sum, and the lines that have it."""
        if isinstance(value := stated.value, str):
            lines = [line for date, line in self._own_dates if date.startswith(value)]
            if lines or (self._row.date or "").startswith(value):
                return Standing.FOUND, lines
            doubt = any(date.startswith(value) for date in self._possible_dates) or self._has_its_day(value)
            # The date of a scan may be in a stamp or in handwriting.
            doubt = doubt or (self._scanned and (self._row.date is None or bool(self._row.doubted("date"))))
        else:
            if lines := [line for number, line, money in self._numbers if _agrees(stated, value, number, money=money)]:
                return Standing.FOUND, sorted(set(lines))
            doubt = (
                (stated.worked_out and self._may_be_a_total(value))
                or self._partly_read
                or (self._scanned and self._may_be_misread(value))
            )
        return Standing.UNSURE if doubt or stated.in_passing or not self._all_read else Standing.NOT_FOUND, []

    def others_like(self, stated: Particular) -> list[int]:
        """Return the lines with another date, or another sum of money, which may be what was meant."""
        if isinstance(stated.value, str):
            return [line for date, line in self._own_dates if date == self._row.date] or [
                line for _, line in self._own_dates
            ]
        return [line for _, line, money in self._numbers if money]

    def _has_its_day(self, date: str) -> bool:
        """Return whether the day and the month stand with no year."""
        if len(date) < 10:
            return False
        day, month, _ = api.date_in_words(date).split()
        either_order = rf"{day}(?:st|nd|rd|th)? (?:day )?(?:of )?{month}[a-z]*|{month}[a-z]*\.? 0?{day}"
        return bool(re.search(rf"(?i)\b(?:{either_order})\b(?!\W{{0,3}}\d{{4}})", self._text))

    def _may_be_a_total(self, value: Decimal) -> bool:
        sums = [number for number, _, money in self._numbers if money and 0 < number < value][:_MAX_ADDED]
        return value in _totals(sums) or any(value % one == 0 and value <= 120 * one for one in sums)

    def _may_be_misread(self, value: Decimal) -> bool:
        """Return whether the annexure has the sum's digits with other punctuation."""
        digits = str(int(value))
        return len(digits) >= 4 and bool(
            re.search(r"(?<!\d)" + r"[ ,.]{0,2}".join(digits), api.with_figures_mended(self._text))
        )


def _totals(sums: Sequence[Decimal]) -> Iterator[Decimal]:
    yield from accumulate(sums)
    yield from (sum(some, Decimal()) for count in (2, 3) for some in combinations(sums, count))


def _agrees(stated: Particular, value: Decimal, number: Decimal, *, money: bool) -> bool:
    """Return whether a number is the stated sum: exactly, in a table's unit, or before it was rounded."""
    if number == value:
        return money or value >= 100
    # "Rs. 2.35 crore" is right for anything that rounds to it, and "Rs. 5,000" for Rs. 5,000.40.
    figure = re.search(r"(\d[\d,]*(?:\.(\d+))?)\s*[A-Za-z]{2}", stated.written)
    unit = value / written if figure and (written := Decimal(figure[1].replace(",", ""))) else Decimal(1)
    within = (
        value / 10 if stated.rough else unit.scaleb(-len(figure[2] or "")) / 2 if figure and unit > 1 else Decimal(1)
    )
    if abs(number - value) < (within if stated.rough else min(within, max(Decimal(1), value / 100))) and (
        money or value >= 1000
    ):
        return True
    return not money and number != number.to_integral() and any(number * one == value for one in _UNITS)
