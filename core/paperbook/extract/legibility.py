"""Distinguishing real words from the gibberish that a broken font or a scanner's poor OCR produces."""

import re
from functools import lru_cache

_HAS_LETTERS = re.compile(r"[^\W\d_].*[^\W\d_]|[\ue000-\uf8ff\ufffd]|[!#$%&*+<=>@^~|]\S*[!#$%&*+<=>@^~|]")
_PART = r"(?:[A-ZÀ-Þ]?[a-zß-ÿ]+|[A-ZÀ-Þ]+s?|(?:Ma?c|[A-Z][a-z]+)[A-Z][a-z]+|\d+(?:st|nd|rd|th|[A-Za-z])?|[A-Z]+\d+)"
_WORD = re.compile(
    rf"""[^\w\ue000-\uf8ff\ufffd]* (?:
        {_PART}(?:[-–—/.,:'’&()]{{1,3}}{_PART})*
      | [\u0904-\u0939\u0958-\u0961][\u0900-\u097f\u200c\u200d-]*    # Devanagari cannot open with a vowel sign.
      | [\u0370-\u08ff\u0980-\u1fff\u3000-\ud7ff]+                   # Other scripts are taken on trust.
      | \S*(?:https?://|www\.|\w@\w+\.)\S*
    ) [^\w\ue000-\uf8ff\ufffd]*""",
    re.VERBOSE,
)
_NO_VOWEL = re.compile(r"(?i)[b-df-hj-np-tv-xz]{6}|^[b-df-hj-np-tv-xz]{4,}$")
_SYMBOLS = re.compile(r"(?=.*[!#$%&*+].*[!#$%&*+].*[!#$%&*+])(?=.*\d)[!-@ ]{6,24}")
_UNMAPPED = re.compile("[\ue000-\uf8ff\ufffd]")
_DEVANAGARI = re.compile("[\u0900-\u097f]")
_READABLE_TEXT = re.compile(r"https?://|\b(?:the|and|of)\b", re.IGNORECASE)
_LEGACY_FONT = re.compile(r"kruti|dev ?lys|chanakya|shusha|shivaji|shree-?dev|aps-?dv|^dvb?w?-?tt", re.IGNORECASE)
_SAMPLE_WORDS = 120


def gibberish_ratio(text: str) -> float:
    """Return the fraction of a text's words that are gibberish, from 0 to 1. Numbers are ignored."""
    tokens = text.split()
    words = [word for word in map(_classify_token, tokens[:: len(tokens) // _SAMPLE_WORDS + 1]) if word]
    bad, letters = sum(is_bad for is_bad, _ in words), "".join(letters for _, letters in words)
    # A font that maps each letter to another keeps the shape of words, but not the proportion of vowels.
    letters_remapped = len(letters) > 200 and (
        sum(map(letters.count, "aeiou")) < 0.27 * len(letters) or sum(map(letters.count, "jqxz")) > 0.07 * len(letters)
    )
    return 1 if letters_remapped and not _READABLE_TEXT.search(text) else bad / max(len(words), 8)


@lru_cache(maxsize=20_000)
def _classify_token(token: str) -> tuple[bool, str] | None:
    """Return whether a token is gibberish, and its letters in lower case. Returns None for a number."""
    if not _HAS_LETTERS.search(token):
        return None
    bad = len(token) > 60 or not _WORD.fullmatch(token) or bool(_NO_VOWEL.search(token))
    return bad, re.sub("[^a-z]", "", token.lower())


def is_broken_hindi(text: str) -> bool:
    """Return whether Hindi text was extracted wrongly.

    Hindi fonts often extract their plain letters and lose the conjuncts, which leaves stray marks in words.
    """
    words = [word for word in text.split() if _DEVANAGARI.search(word)]
    return len(words) >= 8 and sum(not _WORD.fullmatch(word) for word in words) > 0.08 * len(words)


@lru_cache(maxsize=256)
def is_legacy_font(name: str) -> bool:
    """Return whether a font is known to draw Hindi letters in the places of Latin ones."""
    return bool(_LEGACY_FONT.search(name))


def is_garbled_line(text: str) -> bool:
    """Return whether a line was extracted as symbols. This often happens to a label added in a different font."""
    return (len(text) < 25 and bool(_SYMBOLS.fullmatch(text))) or len(_UNMAPPED.findall(text)) >= 5
