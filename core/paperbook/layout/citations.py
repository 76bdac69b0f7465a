"""Finding citations of annexures in prose: "a copy of the lease is annexed hereto as Annexure P-1"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from paperbook.domain.pages import Page
from paperbook.domain.text import shorten
from paperbook.layout.labels import LABEL, Label, label_from_match, may_hold_label
from paperbook.layout.sentences import FULL_STOP
from paperbook.layout.wording import title_case

VERB = r"(?:annexed|attached|enclosed|appended|filed|marked|produced|exhibited)"
"""A pattern for the verbs which say that an annexure is attached."""
_ATTACHED = re.compile(rf"(?i)\b{VERB}\b(?:\W+\w+){{0,6}}\W*$")
# "Exhibit B to the Plaintiffs' motion"
_OF_ANOTHER_DOCUMENT = re.compile(r"(?i)\W*(?:to|of) (?!this|the present|my\b)")
_COPY_OF = (
    r"(?:an? |the )?(?:(?:true|and|correct|certified|typed|translated|accurate|photo|xerox),? ?)*cop(?:y|ies) of "
)
_SENTENCE_END = rf"{FULL_STOP}\s"
_DESCRIPTION_BEFORE = re.compile(
    rf"(?i).*\b{_COPY_OF}(?P<what>(?:(?!{_SENTENCE_END}).){{4,220}}?),? (?:is|are) "
    rf"(?:being |also |hereby )?{VERB}\b[^.]{{0,60}}$"
)
_DESCRIPTION_AFTER = re.compile(
    rf"(?i)\W{{0,3}}(?:hereto,? )?(?:is|are) "
    rf"(?P<what>.{{4,260}}?)(?:{_SENTENCE_END}|\.$|, (?:which|\w+ing)\b|;)"
)
_DESCRIPTION_PREFIX = re.compile(rf"(?i)[\s:.,|–—-]*(?:{_COPY_OF})?(?:(?:the|an?) )?(?:(?:said|aforesaid) )?")
LINE_NUMBER = re.compile(r"^\d{1,2}(?: |$)", re.MULTILINE)
"""Matches a margin line number at the start of a line."""


class Citation(NamedTuple):
    """A reference to an annexure in a sentence."""

    page: int
    label: Label
    attached: bool
    """Whether the sentence says that the annexure is attached to this document."""
    description: str | None
    """What the sentence says the annexure is, in the form of a title."""


def on_pleading_paper(page: Page) -> bool:
    """Return whether the page has line numbers down its margin, as American pleading paper does."""
    return len(LINE_NUMBER.findall(page.text)) > 14


def citations(page: Page) -> Iterator[Citation]:
    """Yield the annexures that a page's sentences cite, except those said to belong to another document."""
    if not may_hold_label(page.text):
        return
    numbered = on_pleading_paper(page)
    lines = [line for line in (LINE_NUMBER.sub("", page.text) if numbered else page.text).split("\n") if line]
    text = re.sub(r"(?i)(exhibit|annexure) [|l](?=\W)", r"\1 1", " ".join(lines))
    for match in LABEL.finditer(text):
        before, after = text[max(0, match.start() - 320) : match.start()], text[match.end() : match.end() + 300]
        attached = bool(_ATTACHED.search(before[-80:]))
        if _OF_ANOTHER_DOCUMENT.match(after) or not (attached or re.search(r"(?:[a-z][,:]? |\()$", before)):
            continue
        description = (_DESCRIPTION_BEFORE.match(before) or _DESCRIPTION_AFTER.match(after)) if attached else None
        yield Citation(
            page.number,
            label_from_match(match),
            attached,
            description_as_title(description["what"]) if description else None,
        )


def description_as_title(text: str) -> str | None:
    """Turn a description into a title: remove "a true copy of the", and capitalise the rest.

    Returns None if nothing informative is left, as with "the same".
    """
    text = " ".join(text.split())
    title = text[prefix.end() if (prefix := _DESCRIPTION_PREFIX.match(text)) else 0 :].strip(" .,:;|–—-")
    if not re.search(r"[^\W\d]{3}", title) or re.fullmatch(r"(?i)same|\(?colly\.?\)?|above\w*", title):
        return None
    return shorten(title_case(title[0].upper() + title[1:]), 200)
