"""Numbers as people write them: in English words, and in Devanagari digits."""

import re

_UP_TO_TWENTY = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty"""
_TENS = "thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""

NUMBER_WORDS = {word: value for value, word in enumerate(_UP_TO_TWENTY.split())} | {
    word: 30 + 10 * index for index, word in enumerate(_TENS.split())
}
"""The value of each English number word up to twenty, and of the tens up to ninety."""
_VALUES = NUMBER_WORDS | {word: value for value, word in enumerate(_ORDINALS.split(), 1)} | {"thirtieth": 30}
_MISSPELT = {"fourty": 40, "ninty": 90, "ninteen": 19}
_VALUES |= _MISSPELT


def _words(low: int, high: int, *, ordinal: bool = False) -> str:
    chosen = (
        word
        for word, value in _VALUES.items()
        if low <= value <= high and (word in NUMBER_WORDS or word in _MISSPELT) != ordinal
    )
    return f"(?:{'|'.join(sorted(chosen, key=len, reverse=True))})"


TEN_TO_99 = rf"(?:{_words(20, 90)}(?:[\s–-]+{_words(1, 9)})?|{_words(10, 19)})\b"
ONE_TO_99 = rf"(?:{TEN_TO_99}|{_words(1, 9)}\b)"
ORDINAL_DAY = rf"(?:{_words(20, 30)}[\s–-]+{_words(1, 9, ordinal=True)}|{_words(1, 30, ordinal=True)})\b"
"""These three are regular expressions for numbers in words, to be matched without regard to case."""

_DEVANAGARI_DIGITS = str.maketrans("०१२३४५६७८९", "0123456789")


def with_ascii_digits(text: str) -> str:
    """Replace Devanagari digits. Offsets in the result are those of `text`."""
    return text if text.isascii() else text.translate(_DEVANAGARI_DIGITS)


def add_up(words: str) -> int:
    """Return the value of a number below a hundred in words, such as "twenty-first". No words give 0."""
    return sum(_VALUES[word] for word in re.findall("[a-z]+", words.lower()))
