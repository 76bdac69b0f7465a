"""Telling words from the gibberish that a broken font or a poor scanner's OCR leaves."""

import re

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
_DEVANAGARI = re.compile("[\u0900-\u097f]")
_PLAIN_SIGNS = re.compile(r"https?://|\b(?:the|and|of)\b", re.IGNORECASE)
_SAMPLE = 120


def gibberish(text: str) -> float:
    """The share of a text's words that are none. Figures do not count either way."""
    tokens = text.split()
    words = [token for token in tokens[:: len(tokens) // _SAMPLE + 1] if _HAS_LETTERS.search(token)]
    bad = sum(len(word) > 60 or not _WORD.fullmatch(word) or bool(_NO_VOWEL.search(word)) for word in words)
    letters = re.sub("[^a-z]", "", "".join(words).lower())
    # A font that maps each letter to another keeps the shape of words, but not the share of vowels.
    shifted = len(letters) > 200 and (
        sum(map(letters.count, "aeiou")) < 0.27 * len(letters) or sum(map(letters.count, "jqxz")) > 0.07 * len(letters)
    )
    return 1 if shifted and not _PLAIN_SIGNS.search(text) else bad / max(len(words), 8)


def is_broken_hindi(text: str) -> bool:
    """Hindi fonts often extract their plain letters and lose the conjuncts, which leaves stray marks in words."""
    words = [word for word in text.split() if _DEVANAGARI.search(word)]
    return len(words) >= 8 and sum(not _WORD.fullmatch(word) for word in words) > 0.08 * len(words)


def is_garbled_line(text: str) -> bool:
    """A short line in a font of its own, as an added label often is, that extracts as symbols."""
    return bool(_SYMBOLS.fullmatch(text)) or sum("\ue000" <= c <= "\uf8ff" or c == "\ufffd" for c in text) >= 5
