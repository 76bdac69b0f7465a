"""Estimating token counts without the model's tokenizer."""

import math
import re
import string

_LOWERCASE, _UPPERCASE = string.ascii_lowercase.encode(), string.ascii_uppercase.encode()
_SPACED_DIGIT = re.compile(rb" [0-9]")


def estimate(text: str) -> int:
    """Return a deliberately high estimate of the number of tokens in a text.

    Each digit, punctuation mark and non-ASCII byte counts as a whole token, as it does in small vocabularies.
    """
    data = text.encode()
    lower = len(data) - len(data.translate(None, _LOWERCASE))
    upper = len(data) - len(data.translate(None, _UPPERCASE))
    spaces = data.count(b" ")
    other = len(data) - lower - upper - spaces
    return math.ceil(0.3 * lower + 0.7 * upper + 0.2 * spaces + 0.8 * len(_SPACED_DIGIT.findall(data)) + other)
