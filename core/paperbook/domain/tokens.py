"""Counting tokens without the model's tokenizer."""

import math
import re
import string

_SMALL, _CAPITAL = string.ascii_lowercase.encode(), string.ascii_uppercase.encode()
_SPACED_DIGIT = re.compile(rb" [0-9]")


def estimate(text: str) -> int:
    """Meant to be too high. Digits, marks and each byte of another script count whole, as in small vocabularies."""
    data = text.encode()
    small = len(data) - len(data.translate(None, _SMALL))
    capital = len(data) - len(data.translate(None, _CAPITAL))
    spaces = data.count(b" ")
    whole = len(data) - small - capital - spaces
    return math.ceil(0.3 * small + 0.7 * capital + 0.2 * spaces + 0.8 * len(_SPACED_DIGIT.findall(data)) + whole)
