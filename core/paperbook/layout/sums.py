"""Parsing sums of money by value, so that "Rs. 5 lakh" equals "₹ 5,00,000.00" and differs from "Rs. 5"."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

_CURRENCIES = {
    "INR": r"₹|\bRs\b\.?|\bRs(?=\d)|\bINR|\bRupees|रु\.?",
    "USD": r"\$|\bUSD|\bCAD",
    "GBP": r"£|\bGBP",
    "EUR": r"€|\bEUR",
}
_POWERS = {"thousand|k|हजार": 3, "lakhs?|lacs?|लाख": 5, "millions?|mn|m": 6, "crores?|cr|करोड़?": 7, "billions?|bn": 9}
_SCALE = rf"(?:{'|'.join(_POWERS)})(?!\w)"
_SUM = re.compile(
    rf"(?:(?:{'|'.join(f'(?P<{code}>{signs})' for code, signs in _CURRENCIES.items())})\s*)?"
    rf"(?<![\d,])(?P<figure>\d+(?:,\d{{2,3}}(?!\d))*(?:\.\d+)?)(?P<scale>(?:\s*{_SCALE})*)",
    re.IGNORECASE,
)
_NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty"""
_TENS = "thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(_NUMBERS.split())} | {
    w: 30 + 10 * n for n, w in enumerate(_TENS.split())
}
"""The value of each English number word up to twenty, and of the tens up to ninety."""
_IN_WORDS = re.compile(
    rf"(?:\b(?:{'|'.join(NUMBER_WORDS)})\b[\s,-]*(?:(?:hundred|{_SCALE})[\s,]*)*(?:and\s+)?)+", re.IGNORECASE
)


class Sum(NamedTuple):
    """A number or a sum of money found in a text, with its start and end offsets there."""

    value: Decimal | str
    """The amount. For a sum written in words it is the normalised words, which are compared as text."""
    currency: str | None
    is_money: bool
    """Whether it has a currency or a scale such as "lakh". Without either it could be any number."""
    start: int
    end: int

    def matches(self, written: "Sum") -> bool:
        """Return whether this sum has the value of `written`, and either the same currency or none."""
        return self.value == written.value and self.currency in (None, written.currency)


def sums(text: str) -> Iterator[Sum]:
    """Yield every number in a text: first those in digits, then those in words."""
    for match in _SUM.finditer(text):
        # After a number with commas, "Cr" is a bank's mark for a credit, not "crore".
        scales = [word for word in match["scale"].split() if word.lower() != "cr" or "," not in match["figure"]]
        power = sum(p for word in scales for names, p in _POWERS.items() if re.fullmatch(names, word, re.IGNORECASE))
        currency = next((code for code in _CURRENCIES if match[code]), None)
        value = Decimal(match["figure"].replace(",", "")).scaleb(power)
        yield Sum(value, currency, bool(currency or power), *match.span())
    for match in _IN_WORDS.finditer(text):
        words = [word.rstrip("s") for word in re.findall(r"\w+", match[0].lower()) if word != "and"]
        yield Sum(" ".join(words), None, bool(re.search(_SCALE, match[0], re.IGNORECASE)), *match.span())
