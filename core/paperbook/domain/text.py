"""Making untrusted text safe to store, print and compare."""

import re
import unicodedata
from collections.abc import Iterable

# NUL and lone surrogates cannot be stored in Postgres; escapes can drive a terminal; direction
# overrides can make a title read as something that it is not.
_UNSAFE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\uffff]")


def printable(text: str) -> str:
    return text if text.isprintable() else _UNSAFE.sub("", text)


def one_line(text: str) -> str:
    """The text on one line, with single spaces and no control characters."""
    return " ".join(printable(text).split())


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, ending in an ellipsis where any were cut."""
    if len(text) <= limit:
        return text
    kept = text[: limit - 1]
    space = kept.rfind(" ")
    return (kept[:space] if space > limit // 2 else kept).rstrip(" ,;:") + "…"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + "." * (text[-1:] not in ".?!")


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def page_range(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}–{last}"


def ranges(numbers: Iterable[int]) -> list[tuple[int, int]]:
    every = set(numbers)
    firsts, lasts = (sorted(n for n in every if n + step not in every) for step in (-1, 1))
    return list(zip(firsts, lasts, strict=True))


def page_list(numbers: Iterable[int]) -> str:
    return ", ".join(page_range(*run) for run in ranges(numbers))


def occurrences(text: str, quote: str) -> list[tuple[int, int]]:
    """Where a quote's letters and figures stand in a text, whatever its case, spacing, hyphens and marks."""
    wanted = "".join(map(_letter, quote))
    places = [index for index, character in enumerate(text) for _ in _letter(character)]
    found = re.finditer(re.escape(wanted), "".join(map(_letter, text))) if wanted else ()
    spans = [(places[match.start()], places[match.end() - 1] + 1) for match in found]
    whole = [(a, b) for a, b in spans if not (a and _letter(text[a - 1])) and not _letter(text[b : b + 1] or " ")]
    return whole or spans


def _letter(character: str) -> str:
    return unicodedata.normalize("NFKD", character).casefold() if unicodedata.category(character)[0] in "LNM" else ""
