"""Text helpers: making untrusted text safe to store and print, wording numbers and ranges, and finding quotes."""

import re
import unicodedata
from collections.abc import Iterable

# NUL and lone surrogates cannot be stored in Postgres; escapes can drive a terminal; direction
# overrides can make a title read as something that it is not.
_UNSAFE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\uffff]")
_SUFFIX = re.compile(
    r"(?i)\.(?:pdf|zip|eml|msg|rtf|txt|[ct]sv|(?:do[ct]|xl[st]|pp[st])[xmb]?|f?o[dt][tsp]|jpe?g|png|hei[cf]|tiff?|gif|webp|bmp)$"
)


def printable(text: str) -> str:
    """Remove the control and invisible characters that are unsafe to store or show. Line breaks and tabs stay."""
    return text if text.isprintable() else _UNSAFE.sub("", text)


def one_line(text: str) -> str:
    """Return the text on one line, with single spaces and no control characters."""
    return " ".join(printable(text).split())


def shorten(text: str, limit: int) -> str:
    """Return the text cut to at most `limit` characters, at a space if possible, with an ellipsis if it was cut."""
    if len(text) <= limit:
        return text
    kept = text[: limit - 1]
    space = kept.rfind(" ")
    return (kept[:space] if space > limit // 2 else kept).rstrip(" ,;:") + "…"


def without_suffix(name: str) -> str:
    """Return a file's name without a usual suffix, such as ".pdf". What follows the stop in "Rao v. Shah" stays."""
    return _SUFFIX.sub("", name)


def sentence(text: str) -> str:
    """Capitalise the first letter, and add a full stop unless the text is empty or already ends a sentence."""
    return text[:1].upper() + text[1:] + ("" if text[-1:] in ".?!" else ".")


def plural(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 page" or "3 pages". The plural always just adds "s"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def roughly(seconds: float) -> str:
    """Return a length of time such as "less than a minute" or "about 3 minutes"."""
    return "less than a minute" if seconds < 50 else f"about {plural(round(seconds / 60), 'minute')}"


def page_range(first: int, last: int) -> str:
    """Return a range such as "3–7", or "3" if it is a single page."""
    return str(first) if first == last else f"{first}–{last}"


def ranges(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """Group numbers into runs of consecutive ones, and return the first and last of each run, in order."""
    unique = set(numbers)
    firsts, lasts = (sorted(n for n in unique if n + step not in unique) for step in (-1, 1))
    return list(zip(firsts, lasts, strict=True))


def page_list(numbers: Iterable[int]) -> str:
    """Return page numbers as a list of ranges, such as "1–3, 7"."""
    return ", ".join(page_range(*run) for run in ranges(numbers))


def occurrences(text: str, quote: str) -> list[tuple[int, int]]:
    """Return the start and end of each match of a quote in a text, ignoring case, spacing and punctuation.

    Matches that begin or end inside a word are returned only if there is no whole-word match.
    """
    wanted = "".join(map(_fold, quote))
    offsets = [index for index, character in enumerate(text) for _ in _fold(character)]
    matches = re.finditer(re.escape(wanted), "".join(map(_fold, text))) if wanted else ()
    spans = [(offsets[match.start()], offsets[match.end() - 1] + 1) for match in matches]
    whole_words = [(a, b) for a, b in spans if not (a and _fold(text[a - 1])) and not _fold(text[b : b + 1] or " ")]
    return whole_words or spans


def _fold(character: str) -> str:
    """Return a letter, digit or combining mark decomposed and case-folded, and "" for any other character."""
    return unicodedata.normalize("NFKD", character).casefold() if unicodedata.category(character)[0] in "LNM" else ""
