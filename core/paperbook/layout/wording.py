"""Distinguishing headings from prose, and converting headings in capitals to title case."""

import re

_SMALL_WORDS = "a against an and as at by for from in into of on or re the to under v vs with"
_SMALL = frozenset(_SMALL_WORDS.split())
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")
_NEVER_LOWER = re.compile(r"[IVX]+|[^AEIOUY]{2,}|.*\d.*|LLC|USA|FY")
_ABBREVIATION = frozenset({"LTD", "PVT", "MR", "MRS", "DR", "SMT", "ST"})

MAIN_PART = re.compile(
    r"""(?: index | (?:table\ of\ )?contents | listing\ proforma | memo\ of\ parties | notice\ of\ motion
          | synopsis(?:\ (?:and|&)\ list\ of\ dates.*)? | list\ of\ dates(?:\ (?:and|&)\ events)?
          | impugned\ (?:order|judgment).* | (?:writ|special\ leave|review)?\ ?petition\ (?:under|for)\ .*
          | questions?\ of\ law | grounds(?:\ for\ interim\ relief)? | (?:main\ )?prayers?(?:\ for\ .*relief)?
          | affidavit | verification | vakalatnama | (?:certificate|proof)\ of\ service ):?""",
    re.IGNORECASE | re.VERBOSE,
)
"""Matches a heading that names a section of a main document, and so does not start a separate document."""


def is_capitals(text: str) -> bool:
    """Return whether a text is mostly in capital letters."""
    upper, lower = sum(map(str.isupper, text)), sum(map(str.islower, text))
    return upper >= 3 and upper > 4 * lower


def is_prose(text: str) -> bool:
    """Return whether a line reads as prose: it has at least seven words, and most begin in lower case."""
    words = [word for word in text.split() if word[0].isalpha()]
    return len(words) >= 7 and sum(word[0].islower() for word in words) > len(words) / 2


def title_case(heading: str, nearby: str = "") -> str:
    """Convert `NOTICE TO KSEB` to `Notice to KSEB`. A heading that is not in capitals is returned unchanged.

    A short word is kept as an acronym if the prose in `nearby` writes it only in capitals.
    """
    if not is_capitals(heading):
        return heading
    lines = nearby.split("\n")

    def in_prose(word: str) -> bool:
        return any(word in line and is_prose(line) and word in _WORD.findall(line) for line in lines)

    def recase(match: re.Match[str]) -> str:
        word, before = match[0], heading[: match.start()].rstrip()
        if word == "S" and before.endswith(("'", "’")):
            return "s"
        initial = len(word) == 1 and (word != "A" or not re.match(r" \w", heading[match.end() :]))
        if not word.isupper() or (initial and word != "V"):
            return word
        if word.lower() in _SMALL:
            return word.lower() if before and before[-1] not in ":–—(‘“" else word.capitalize()
        acronym = len(word) <= 6 and in_prose(word) and not (in_prose(word.lower()) or in_prose(word.capitalize()))
        fixed = _NEVER_LOWER.fullmatch(word) and word not in _ABBREVIATION
        return word if acronym or fixed else word.capitalize()

    return _WORD.sub(recase, heading)


_JOINING_WORDS = "a an and any as at be by for from had has in is not of on or shall that the to was were which with"
_CANNOT_END = frozenset(_JOINING_WORDS.split())


def breaks_off(text: str) -> bool:
    """Return whether a line ends in a word such as "the", as wrapped prose often does and a table's cell does not."""
    return text.rpartition(" ")[2].lower() in _CANNOT_END
