"""Mentions of annexures in running text: "a copy of the lease is annexed hereto as Annexure P-1"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from paperbook.domain.pages import Page
from paperbook.domain.text import shorten
from paperbook.layout.labels import LABEL, Label, label_of, may_hold_label
from paperbook.layout.wording import title_case

VERB = r"(?:annexed|attached|enclosed|appended|filed|marked|produced|exhibited)"
_ATTACHED = re.compile(rf"(?i)\b{VERB}\b(?:\W+\w+){{0,6}}\W*$")
_ELSEWHERE = re.compile(r"(?i)\W*(?:to|of) (?!this|the present|my\b)")  # "Exhibit B to the Plaintiffs' motion"
_COPY_OF = (
    r"(?:an? |the )?(?:(?:true|and|correct|certified|typed|translated|accurate|photo|xerox),? ?)*cop(?:y|ies) of "
)
_SHORTENED = "mrs|smt|ltd|pvt|inc|jan|feb|mar|apr|aug|sep|oct|nov|dec"
_STOP = rf"(?<=[a-z0-9]{{3}})(?<!\b(?:{_SHORTENED}))(?<!sept)\.\s"
_BEFORE = re.compile(
    rf"(?i).*\b{_COPY_OF}(?P<what>(?:(?!{_STOP}).){{4,220}}?),? (?:is|are) "
    rf"(?:being |also |hereby )?{VERB}\b[^.]{{0,60}}$"
)
_AFTER = re.compile(
    rf"(?i)\W{{0,3}}(?:hereto,? )?(?:is|are) "
    rf"(?P<what>.{{4,260}}?)(?:{_STOP}|\.$|, (?:which|\w+ing)\b|;)"
)
_LEAD = re.compile(rf"(?i)[\s:.,|–—-]*(?:{_COPY_OF})?(?:(?:the|an?) )?(?:(?:said|aforesaid) )?")
LINE_NUMBER = re.compile(r"^\d{1,2}(?: |$)", re.MULTILINE)


class Citation(NamedTuple):
    page: int
    label: Label
    attached: bool
    """The sentence says that it is attached to this paper."""
    description: str | None


def on_pleading_paper(page: Page) -> bool:
    return len(LINE_NUMBER.findall(page.text)) > 14


def citations(page: Page) -> Iterator[Citation]:
    if not may_hold_label(page.text):
        return
    numbered = on_pleading_paper(page)
    lines = [line for line in (LINE_NUMBER.sub("", page.text) if numbered else page.text).split("\n") if line]
    text = re.sub(r"(?i)(exhibit|annexure) [|l](?=\W)", r"\1 1", " ".join(lines))
    for match in LABEL.finditer(text):
        before, after = text[max(0, match.start() - 320) : match.start()], text[match.end() : match.end() + 300]
        attached = bool(_ATTACHED.search(before[-80:]))
        if _ELSEWHERE.match(after) or not (attached or re.search(r"(?:[a-z][,:]? |\()$", before)):
            continue
        what = (_BEFORE.match(before) or _AFTER.match(after)) if attached else None
        yield Citation(page.number, label_of(match), attached, described(what["what"]) if what else None)


def described(text: str) -> str | None:
    """A description as a title: without "a true copy of the", and with a capital."""
    text = " ".join(text.split())
    title = text[lead.end() if (lead := _LEAD.match(text)) else 0 :].strip(" .,:;|–—-")
    if not re.search(r"[^\W\d]{3}", title) or re.fullmatch(r"(?i)same|\(?colly\.?\)?|above\w*", title):
        return None
    return shorten(title_case(title[0].upper() + title[1:]), 200)
