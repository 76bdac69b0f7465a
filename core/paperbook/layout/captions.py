"""How a page opens and closes: a court's caption, a letter's greeting, a "true copy"."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from paperbook.domain.pages import Page
from paperbook.layout.wording import is_capitals, title_case

_FORUM = re.compile(r"(?i)\b(?:court|tribunal|commission|authority|forum)\b")
_A_CASE = re.compile(
    r"(?i)\b(?:versus|vs?\.|petitioners?|plaintiffs?|applicants?|appellants?|in re|in the matter of)(?!\w)"
)
_OWN_PAPER = re.compile(
    r"(?i)\W*(?:an? )?(?:(?:\w+ ){0,2}application\b(?! no)|i\.? ?a\.? for\b|vakalat ?nama|memo of appearance"
    r"|filing (?:memo|index)|(?:affidavit|certificate|proof) of service|proposed\W+order|civil cover sheet)"
)
_GREETING = re.compile(r"(?i)(?:dear\b.{1,40}|(?:respected )?(?:sirs?|madam)\b.{0,10})$|sub(?:ject)?\s*:")
_TRUE_COPY = re.compile(
    r"(?i)\W*(?:this is the )?(?:certified )?true (?:typed |translated )?copy(?: of the (?:document|original).*)?\W*"
)


class Opening(NamedTuple):
    forum: str | None
    """The court in its caption, in small letters with no spaces."""
    paper: str | None
    """Its heading, where that names a paper that is filed beside a petition, such as an application."""
    letter: bool


def opening_of(page: Page) -> Opening:
    upper = [line for line in page.lines if line.top < 800 and len(line.text) > 1]
    forum = None
    for index, line in enumerate(upper):
        if line.top < 520 and len(line.text) < 80 and _FORUM.search(line.text) and is_capitals(line.text):
            if any(_A_CASE.search(other.text) for other in upper[index : index + 25]):
                forum = re.sub(r"\W|^(?:in|before) the|hon.ble", "", line.text.lower())
            break
    paper = None
    for index, line in enumerate(upper if forum else upper[:2]):
        if _OWN_PAPER.match(line.text) and (is_capitals(line.text) or line.bold):
            words = [line.text]
            for below in upper[index + 1 : index + 3]:
                if not is_capitals(below.text) or below.top - line.bottom > 22 * len(words) - 8:
                    break
                words.append(below.text)
            paper = title_case(" ".join(words))
            break
    return Opening(forum, paper, any(_GREETING.match(line.text) for line in upper[:20]))


def same_forum(one: str | None, other: str | None) -> bool:
    return bool(one and other) and SequenceMatcher(None, one or "", other or "").ratio() > 0.85


def closes_as_true_copy(page: Page) -> bool:
    return any(_TRUE_COPY.fullmatch(line.text) for line in page.lines[-5:])
