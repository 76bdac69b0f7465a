"""A document's own date, as against the dates of things that it mentions."""

import re
from collections.abc import Iterator, Sequence

from paperbook.carve.wording import is_prose
from paperbook.dates import Dates
from paperbook.model.pages import Page
from paperbook.model.steps import DateFact

_WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day,?\s*)?(?:the\s*)?"
# "dated" in small letters is left out: at the start of a line it is wrapped prose about another paper.
_DATE_LINE = re.compile(
    rf"""(?: (?:(?i:no|ref|place)\b.{{0,70}})? (?:Dated?|DATED?|Dt|Sent)\b
               (?i:\ of\ (?:order|judgment|decision|issue|report|filing))? [\s:.,-]* (?:[A-Z]\w+,?\s){{0,2}}
           | (?i:(?:decided|pronounced|delivered|issued|filed)\ on) [\s:]*
           | DATED\ (?i:at\ .{{3,40}})? | Dated\ at\ .{{3,40}}
         ) (?i:(?:this\s*)?{_WEEKDAY})""",
    re.VERBOSE,
)
_ALONE = re.compile(rf"(?:[A-Z][a-z]+(?: [A-Z][a-z]+)?,\s*)?(?i:{_WEEKDAY})")
_MADE_ON = re.compile(
    r"\bthis\b[^.]{0,60}\bis (?:made|executed|entered into)\b[^.]{0,50}$|\bmeeting\b[^.]{0,120}\bheld\b[^.]{0,60}$",
    re.IGNORECASE,
)
_LAST_PAGES = 2


def own_date(first: Page | None, pages: Sequence[Page], dates: Dates) -> DateFact | None:
    """The date in its heading; else the one that it says it was made on; else the one that it is signed with."""
    if first is None:
        return None
    closing = (fact for page in reversed(pages[-_LAST_PAGES:]) for fact in _date_lines(page, dates, alone=False))
    for facts in (_date_lines(first, dates, alone=True), _made_on(first, dates), closing):
        if fact := next(facts, None):
            return fact
    return None


def _date_lines(page: Page, dates: Dates, *, alone: bool) -> Iterator[DateFact]:
    dated = [(index, found) for index, line in enumerate(page.lines) for found in dates.find(line.text)]
    column = sum(found.start == 0 for _, found in dated) > 2  # A table's dates are not the document's.
    for index, found in dated:
        text = page.lines[index].text
        before, after = text[: found.start], text[found.end :].strip(" .,")
        above = page.lines[index - 1].text if index else ""
        runs_on = is_prose(above) or re.search(r"(?i)(?::|\b(?:on|to|from|at|of|dated|end(?:ed|ing)))$", above)
        stands_alone = alone and not column and not after and not runs_on and _ALONE.fullmatch(before)
        if any(line.text.startswith("Time:") for line in page.lines[index + 1 : index + 4]):
            continue  # It is the date of a hearing.
        if stands_alone or (_DATE_LINE.fullmatch(before) and len(after) < 30):
            yield DateFact(value=found.date, page=page.number, quote=text)


def _made_on(page: Page, dates: Dates) -> Iterator[DateFact]:
    text = page.text.replace("\n", " ")[:900]
    for found in dates.find(text):
        if cue := _MADE_ON.search(text[: found.start]):
            yield DateFact(value=found.date, page=page.number, quote=text[cue.start() : found.end])
