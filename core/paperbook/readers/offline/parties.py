"""Finding the parties that a document's first page names together with their roles."""

import re
from collections.abc import Iterator

from paperbook.domain.pages import Page
from paperbook.domain.steps import Party
from paperbook.layout.wording import is_capitals, title_case

_COURT_ROLES = "petitioner|respondent|appellant|applicant|plaintiff|defendant|complainant|claimant"
_DEED_ROLES = "lessor|lessee|licensor|licensee|vendor|purchaser|buyer|seller|borrower|lender|guarantor|consumer"
_CAPTION_ROLE = re.compile(
    rf"(?:(?P<name>.*?)\s*(?:…|\.{{2,}})[.…\s]*)?(?P<role>{_COURT_ROLES})s?(?: no\.? ?\d+)?[.,]?",
    re.IGNORECASE,
)
_DEFINED_TERM = re.compile(
    r"(?P<name>[A-Z][\w&.’'-]*(?: (?:of |and |& )?[A-Z][\w&.’'-]*)+)(?:,[^()]{0,200}?)? "
    rf"\((?:[^()]{{0,40}}?)[\"“‘](?:the )?(?P<role>(?i:{_COURT_ROLES}|{_DEED_ROLES}))[\"”’]\)"
)
_HEADER = re.compile(r"(?P<role>From|To):\s*(?P<name>[^\W\d][^<]{2,80})(?:<.*)?")
_SIDE_START = re.compile(r"(?i)(?:in the matter of|between|versus|vs?|and)\W*$")
_MAX_SIDE_LINES = 10


def parties(page: Page) -> list[Party]:
    """Return the parties in a page's court caption, defined terms and From/To headers, each name once."""
    found: dict[str, Party] = {}
    for party in (*_in_caption(page), *_in_defined_terms(page), *_in_header(page)):
        found.setdefault(party.name.casefold(), party)
    return list(found.values())


def _party(name: str, role: str, page: Page, quote: str) -> Party:
    name = title_case(re.sub(r"^\d+\.\s*", "", name).strip(" ,"))
    return Party(name=name, role=role.lower(), page=page.number, quote=quote)


def _in_caption(page: Page) -> Iterator[Party]:
    for index, line in enumerate(page.lines):
        if not (match := _CAPTION_ROLE.fullmatch(line.text)):
            continue
        above = page.lines[max(0, index - _MAX_SIDE_LINES) : index]
        opener = next((i for i in reversed(range(len(above))) if _SIDE_START.match(above[i].text)), None)
        # Each side of a caption starts with the party's name. The lines from there to the role are an address.
        first = above[opener + 1].text if opener is not None and opener + 1 < len(above) else None
        if match["name"] and (first is None or is_capitals(match["name"])):
            if any(map(str.isalpha, match["name"])):
                yield _party(match["name"], match["role"], page, line.text)
        elif first and is_capitals(first) and not _CAPTION_ROLE.fullmatch(first):
            yield _party(first, match["role"], page, first)


def _in_defined_terms(page: Page) -> Iterator[Party]:
    """Yield the parties that are introduced by a defined term, as in `Acme Ltd (the "Lessor")`."""
    for match in _DEFINED_TERM.finditer(page.text.replace("\n", " ")[:6000]):
        name = re.sub(r"^(?i:by and between|between|and) ", "", match["name"])
        yield _party(name, match["role"], page, match[0])


def _in_header(page: Page) -> Iterator[Party]:
    for line in page.lines[:12]:
        if match := _HEADER.fullmatch(line.text):
            yield _party(match["name"], "sender" if match["role"] == "From" else "recipient", page, line.text)
