"""The one grammar of sums of money. Sums are compared by value: "Rs. 5 lakh" is "₹ 5,00,000.00", and not "Rs. 5"."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from paperbook.layout.numbers import ONE_TO_99, add_up, with_ascii_digits

_SIGNS = {
    "INR": r"₹|Rs(?:\.|\b|(?=\d))|INR|रु\.",
    "USD": r"(?:US|C)?\$|USD|CAD",
    "GBP": r"£|GBP",
    "EUR": r"€|EUR",
}
_NAMES = {"INR": "rupees?|रुप(?:ये|ए|या)", "USD": "dollars?", "GBP": r"pounds\s+sterling", "EUR": "euros?"}
_CURRENCIES = {code: re.compile(f"{_SIGNS[code]}|{_NAMES[code]}", re.IGNORECASE) for code in _SIGNS}
_CURRENCY = "|".join(pattern.pattern for pattern in _CURRENCIES.values())
_MAY_HOLD_MONEY = re.compile(r"[₹$£€]|/-|R[sS]|rs\.|INR|USD|CAD|GBP|EUR|रु|upee|UPEE|ollar|OLLAR|terling|[Ee]uro")
_ANY_CURRENCY = re.compile(
    r"[₹$£€]|/-|रु|R(?i:s|upee)|r(?<![a-z]r)(?i:s)|r(?i:upee)|I(?i:nr)|i(?i:nr)|U(?i:sd)|u(?i:sd)|C(?i:ad)|c(?i:ad)"
    r"|G(?i:bp)|g(?i:bp)|E(?i:ur)|e(?i:ur)|D(?i:ollar)|d(?i:ollar)|P(?i:ounds)|p(?i:ounds)"
)
"""Each alternative begins with a plain character, which lets a search skip ahead."""
_REACH = 200  # characters: the longest that a sum in words is

_POWERS = {
    "hundred|सौ": 2,
    "thousands?|हज़?ार|हज़ार|k": 3,
    "lakhs?|lac?ks?|lacs?|लाख": 5,
    "millions?|mn|m": 6,
    "crores?|करोड़?|करोड़|crs?": 7,
    "billions?|bn|b": 9,
    "trillions?": 12,
}
_SCALE = rf"(?:{'|'.join(_POWERS)})(?!\w)"

# Typists put spaces after the commas. That is told from a list of numbers by the zeros or the "/-" that end it.
_FIGURE = r"""(?: \d{1,3} (?:\ ?,\s?\d{2,3}){0,5} \ ?,\s (?:0\d\d|\d{3}(?=(?:\.\d\d)?\s?/-)) (?:,\s?\d{3}){0,4} (?!\d)
                | \d{1,2} (?: (?:,\s?\d\d){1,4} | (?:,\s\d{3}){1,3} ) ,\s\d{3} (?!\d)
                | \d{1,3} (?:\ \d{2,3}){0,3} \ 000 (?![\d,])
                | (?P<dotted> \d{1,3} (?:\.\d{2,3}){1,4} \.\d{3} (?:,\d\d)? ) (?![\d.]\d)
                | \d+ (?:,\d{2,3}(?!\d) | \ ,\d{3}(?!\d))* ) (?:\.\d+)?"""
_TERM = re.compile(rf"(?P<figure>{_FIGURE})|(?P<scale>{_SCALE})|\b(?P<words>{ONE_TO_99})", re.IGNORECASE | re.VERBOSE)
_START = re.compile(
    rf"""(?: (?<![a-z]) | (?![a-z]) )  # Nothing starts inside a word, and this passes over most places at once.
         (?P<currency>(?<![A-Za-z])(?:{_CURRENCY})(?!(?<=[$£€])\.\d)[\s.:]*)?
         (?: (?<!\d)(?<!\d[,.])(?=\d) | \b(?={ONE_TO_99}) )""",
    re.IGNORECASE | re.VERBOSE,
)
_GAP = re.compile(r"(?P<stop>(?<=cr)\.)?\s*(?:,\s+)?(?:(?:and|&)\s+)?", re.IGNORECASE)
_CURRENCY_AFTER = re.compile(
    rf"\s?(?P<dash>/-)|\s*(?P<currency>{'|'.join(_NAMES.values())}|INR|USD|CAD|GBP|EUR|[₹€])"
    rf"(?!\w| ?\d| {ONE_TO_99})",
    re.IGNORECASE,
)
_SUBUNITS = re.compile(
    rf",?\s+and\s+(?:pais[ae]\s+(?P<after>{ONE_TO_99})|(?P<before>{ONE_TO_99}|\d\d?)\s+(?:pais[ae]|cents|pence)\b)",
    re.IGNORECASE,
)
_CENTS_AS_A_FRACTION = re.compile(r"\s+and\s+(?:(?P<cents>\d\d)|no|xx)/100", re.IGNORECASE)
_ENDS_A_SUM = re.compile(r"\s*(?:/-|(?:only|rupees|towards|for|as|was|were|is|to|from)\b|[.;)](?!\d)|$)", re.IGNORECASE)
_PAISE = re.compile(r"\s+(?:pais[ae]|cents|pence)\b", re.IGNORECASE)
_GOES_ON = re.compile(
    rf"[.,]?[O\d]|\s?[½¼¾]|\s+and\s+a\s+(?:half|quarter)|\s?(?:[-–]|to)\s?[\d.]+\s*{_SCALE}"
    r"|(?<!\d{3}),\s\d{3}(?!\d|,)|\ \d{2,3}\ \d{3}(?![\d,])",
    re.IGNORECASE,
)
_BEGAN_EARLIER = re.compile(r"\ba\s+(?:hundred|thousand)\s+(?:and\s+)?$", re.IGNORECASE)
"""These two show that what was read is only a part of a sum."""
_MIN_CREDIT = 100_000


class Sum(NamedTuple):
    """A number or a sum of money found in a text, with its start and end offsets there."""

    value: Decimal
    currency: str | None
    is_money: bool
    """Whether it has a currency or a scale such as "lakh". Without either it could be any number."""
    start: int
    end: int

    def matches(self, written: "Sum") -> bool:
        """Return whether this sum has the value of `written`, and either the same currency or none."""
        return self.value == written.value and self.currency in (None, written.currency)


def sums(text: str) -> Iterator[Sum]:
    """Yield every number in a text, in order and whole, whether it is in figures, in words or in both."""
    return _sums(with_ascii_digits(text), 0, len(text))


def _sums(text: str, end: int, until: int) -> Iterator[Sum]:
    """Yield the numbers that start between two offsets."""
    while (start := _START.search(text, end, until + _REACH)) and start.start() < until:
        value, scaled, end = _number(text, start.end())
        currency = start["currency"]
        if fraction := _CENTS_AS_A_FRACTION.match(text, end):
            value, end = value + Decimal(fraction["cents"] or 0) / 100, fraction.end()
        if after := _CURRENCY_AFTER.match(text, end):
            currency, end = currency or after["currency"] or "Rs.", after.end()
        if currency and (subunits := _SUBUNITS.match(text, end)):
            count = subunits["after"] or subunits["before"]
            value, end = value + Decimal(int(count) if count.isdigit() else add_up(count)) / 100, subunits.end()
        code = next((code for code, pattern in _CURRENCIES.items() if currency and pattern.match(currency)), None)
        yield Sum(value, code, bool(code or scaled), start.start(), end)


def money(text: str) -> Iterator[Sum]:
    """Yield the sums in a text that have a currency. One that cannot be read whole, such as a range, is left out."""
    if not _MAY_HOLD_MONEY.search(text):
        return
    plain = with_ascii_digits(text)
    for found in (found for span in _around_currencies(plain) for found in _sums(plain, *span)):
        goes_on = text[found.end - 1].isalnum() and _GOES_ON.match(text, found.end)
        began_earlier = _BEGAN_EARLIER.search(text, max(0, found.start - 15), found.start)
        if found.currency and not goes_on and not began_earlier:
            yield found


def _around_currencies(text: str) -> list[list[int]]:
    """Return the stretches of a text in which a sum with a currency could start, so that the rest need not be read."""
    spans: list[list[int]] = []
    for sign in _ANY_CURRENCY.finditer(text):
        start = text.rfind("\n", 0, max(0, sign.start() - _REACH)) + 1
        if not spans or start > spans[-1][1] + _REACH:
            spans.append([start, 0])
        spans[-1][1] = sign.end() + 1
    return spans


def _number(text: str, at: int) -> tuple[Decimal, bool, int]:
    """Read the number that starts at an offset. Return its value, whether it has a scale, and where it ends.

    Each part after the first must be smaller than the scale before it. So "1 crore 25 lakh" is one sum, while
    "5 lakh and 7 lakh" and "2 crore 12 days later" end after their first scale.
    """
    parts: list[tuple[Decimal, int]] = []  # Each part's value, with the power of its scale.
    end, all_in_words = at, True
    while (term := _TERM.match(text, at)) and not term["scale"]:
        value = _value(term)
        if parts and _PAISE.match(text, term.end()):
            break
        if parts and value >= 10 ** parts[-1][1]:
            break
        all_in_words = all_in_words and bool(term["words"])
        taken, stop = _with_scales(text, term, [*parts, (value, 0)])
        # A paragraph's number may follow a sum, on the next line or after the stop of "Cr."
        set_apart = parts and term["figure"] and stop == term.end() and re.search(r"[.\n]", text[end:at])
        if (set_apart and text[stop : stop + 1] in (".", ")")) or (
            parts and not _continues(text, stop, parts, taken, all_in_words=all_in_words)
        ):
            break
        parts, end = taken, stop
        if not parts[-1][1] or not (gap := _GAP.match(text, end)):
            break
        at = gap.end()
    return sum((value for value, _ in parts), Decimal()), any(power > 2 for _, power in parts), end


def _value(term: re.Match[str]) -> Decimal:
    if term["dotted"]:  # As in much of Europe, or where OCR took commas for stops.
        return Decimal(term["dotted"].replace(".", "").replace(",", "."))
    return Decimal(re.sub(r"[,\s]", "", term["figure"]) if term["figure"] else add_up(term["words"]))


def _with_scales(
    text: str, term: re.Match[str], parts: list[tuple[Decimal, int]]
) -> tuple[list[tuple[Decimal, int]], int]:
    """Apply the scales after a term. Each multiplies the parts of smaller scale, as in "two hundred five lakh"."""
    end = term.end()
    while (scale := _TERM.match(text, end + len(text[end : end + 3]) - len(text[end : end + 3].lstrip(" \n-")))) and (
        word := scale["scale"]
    ):
        # After a large figure, "Cr" is a bank's mark for a credit. A letter apart may be a unit or an initial.
        is_credit = word.lower() == "cr" and parts[-1][0] >= _MIN_CREDIT
        stray = scale.start() > end and (word in "mbB" or text.startswith(".", scale.end()))
        if is_credit or (len(word) == 1 and (stray or term["words"])):
            break
        power = next(power for names, power in _POWERS.items() if re.fullmatch(names, word, re.IGNORECASE))
        smaller = [value for value, own in parts if own < power]
        if not smaller:
            break
        parts = [*(part for part in parts if part[1] >= power), (sum(smaller, Decimal()).scaleb(power), power)]
        end = scale.end()
    return parts, end


def _continues(
    text: str, end: int, before: list[tuple[Decimal, int]], after: list[tuple[Decimal, int]], *, all_in_words: bool
) -> bool:
    """Return whether a term, which with its scales ends at `end`, is a further part of the same number."""
    if len(after) > 1 and after[-1][1] >= after[-2][1]:
        return False  # "5 lakh and 7 lakh"
    if len(after) <= len(before):
        return before[-1][1] < 5  # "two hundred five lakh" is one sum, but "50 lakh and 2 crore" are two.
    return after[-1][1] > 0 or all_in_words or bool(_ENDS_A_SUM.match(text, end))
