"""Detecting a member's language, and whether it is marked as privileged."""

import re
from collections.abc import Sequence

from paperbook.domain.pages import Page
from paperbook.domain.steps import Cited

_COMMON_WORDS = {
    "en": frozenset({"the", "of", "and", "to", "that", "for", "is", "by"}),
    "hi": frozenset({"के", "है", "में", "की", "और", "से", "का", "को"}),
    "fr": frozenset({"le", "les", "des", "et", "du", "est", "une", "que"}),
}
_PRIVILEGE = re.compile(
    r"privileged (?:and|&) confidential|confidential (?:and|&) privileged|legally privileged"
    r"|(?:attorney|solicitor)[- ]client (?:privileged?|communication)|attorney work[- ]product"
    r"|^\W*(?:privileged|without prejudice(?: save as to costs)?|legal opinion)\W*$",
    re.IGNORECASE | re.MULTILINE,
)
_SAMPLE_PAGES = 5


def language(pages: Sequence[Page]) -> str | None:
    """Return `en`, `hi` or `fr`, judged by common words on the first pages, or None if there are too few."""
    words = " ".join(page.text for page in pages[:_SAMPLE_PAGES]).lower().split()
    counts = {code: sum(word in common for word in words) for code, common in _COMMON_WORDS.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] >= max(3, len(words) / 50) else None


def privilege_mark(pages: Sequence[Page]) -> Cited | None:
    """Return the first marking such as "privileged and confidential" or "without prejudice", if there is one."""
    for page in pages:
        lowered = page.text.lower()
        if any(word in lowered for word in ("privileg", "prejudice", "attorney", "opinion", "client")) and (
            match := _PRIVILEGE.search(page.text)
        ):
            return Cited(page=page.number, quote=match[0])
    return None
