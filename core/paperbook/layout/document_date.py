"""Finding a document's own date among the other dates that it mentions."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from paperbook.domain.pages import Page
from paperbook.domain.steps import DateFact
from paperbook.layout.dates import Dates
from paperbook.layout.page_counts import counts
from paperbook.layout.wording import is_prose

_WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day,?\s*)?(?:the\s*)?"
# Lower-case "dated" is excluded: at the start of a line it is wrapped prose about another document.
_DATE_LINE = re.compile(
    rf"""(?:\d{{1,2}}\ )?
         (?: (?:(?:(?i:no|ref|place|g\.?o)\b|क्रमांक|संख्या|पत्रांक)(?!(?i:.*\b(?:your|our|my)\ letter)).{{0,70}})?
             (?:(?:Dated?|DATED?|Dt|Sent)\b|दिनांक) (?i:\ of\ (?:order|judgment|decision|issue|report|pronouncement))?
             [\s:.,-]* (?:[A-Z]\w+,?\s){{0,2}}
           | Executed\ (?:on|this) [\s:]*
           | (?i:(?:(?:judgment|order)\ )?(?:decided|pronounced|delivered|issued)\ on) [\s:]*
           | (?i:(?:sworn|affirmed|verified)\ (?:before\ me|at)\b.{{0,60}}\bon)\s
           | DATED\ (?i:at\ .{{3,40}})? | Dated\ at\ .{{3,40}}
         ) (?i:(?:this\s*)?{_WEEKDAY})
         (?:\S{{1,5}}\s*(?i:day\ of\ )?)?  # A handwritten day that OCR could not read leaves the month.""",
    re.VERBOSE,
)
# What may precede a date that has a line to itself: a place name and a weekday.
_BARE_DATE_PREFIX = re.compile(rf"(?:[A-Z][a-z]+(?: [A-Z][a-z]+)?,\s*)?(?i:{_WEEKDAY})")
_MADE_ON = re.compile(
    r"\bthis\b[^.]{0,60}\b(?:is (?:made|executed|entered into)\b[^.]{0,50}|dated as of )$|"
    r"\bmeeting\b[^.]{0,120}\bheld\b[^.]{0,60}$",
    re.IGNORECASE,
)
# An order's caption may split its date over two lines, with the judge's name between them.
_SPLIT_DATE = re.compile(r"(?i)day,? the (\d{1,2})\S{0,2}(?:\s.{0,60}?)?\sday of ([a-z]+,? \d{4})")
# A gazette gives the same day in the Saka calendar too, after a slash or in brackets.
_SAKA_MONTH = (
    r"(?:chaitra|vaish?akha?|jy[aie]+sh?th?a|ash?adha?|sh?ravana?|bhadra(?:pada?)?|ash?[vw]ina?|kartika?|agrahayana?"
    r"|paush?a?|magha?|phalguna?)"
)
_SAKA_DATE = re.compile(
    rf"(?i)[/(]?\s*(?:\d\d?\w{{0,2}} )?{_SAKA_MONTH}(?: \d\d?)?,? (?:18|19)\d\d(?:,? \(?saka\)?)?\)?"
)
_FILED = re.compile(r"(?i)filed:?\s*(\S+)")
_LAST_PAGES = 3


def document_date(first: Page | None, pages: Sequence[Page], dates: Dates, *, main: bool) -> DateFact | None:
    """Return a document's date, or None if none is found.

    In order of preference, it is the date in the heading, the date that the document says it was made on, the date of
    signing in its last pages, or the date of filing. `first` is the document's first page after any slip sheet, and
    `main` says whether it is the main document.
    """
    if first is None:
        return None
    from_the_end = (page for page in reversed(pages) if page.lines and page.number >= first.number)
    last_pages = list(islice(from_the_end, _LAST_PAGES))[::-1]
    closing = (fact for page in last_pages for fact in _date_lines(page, dates, alone=False))
    for facts in (
        _date_lines(first, dates, alone=True),
        _made_on_dates(first, dates),
        closing,
        _filing_dates(first, main),
    ):
        if fact := next(facts, None):
            return fact
    return None


def _filing_dates(page: Page, main: bool) -> Iterator[DateFact]:
    """Yield the dates in the page's court filing stamps.

    An exhibit normally carries the stamp of the filing that it is attached to. So an exhibit's stamp is used only if
    the stamp's page count starts on this page.
    """
    if main or any(count.stamped and count.page == 1 for count in counts(page)):
        for stamp in page.stamps:
            for found in Dates(day_first=False).find_loosely(filed[1] if (filed := _FILED.search(stamp)) else ""):
                yield DateFact(value=found.date, page=page.number, quote=stamp)


def _date_lines(page: Page, dates: Dates, *, alone: bool) -> Iterator[DateFact]:
    """Yield the dates on lines such as "Dated: ...". With `alone`, a date that has a line to itself counts too."""
    dated = [(index, found) for index, line in enumerate(page.lines) for found in dates.find(line.text)]
    in_table = sum(found.start == 0 for _, found in dated) > 2  # A table's dates are not the document's.
    for index, found in dated:
        text = page.lines[index].text
        line = page.lines[index]
        # A date in a form or a table has its caption beside it.
        has_caption = any(
            abs(other.top - line.top) < 6 and 0 < line.left - other.right < 150
            for other in page.lines
            if len(other.text) > 3
        )
        may_be_heading = (line.top < 600 or len(page.lines) < 25) and not has_caption
        before, after = (
            _SAKA_DATE.sub(" ", text[: found.start]).replace(" /", " "),
            _SAKA_DATE.sub("", text[found.end :]).strip(" .,|/"),
        )
        above = page.lines[index - 1].text if index else ""
        continues_sentence = is_prose(above) or re.search(
            r"(?i)(?::|\b(?:on|to|from|at|of|dated|end(?:ed|ing)))$", above
        )
        stands_alone = (
            alone
            and may_be_heading
            and not in_table
            and not after
            and not continues_sentence
            and _BARE_DATE_PREFIX.fullmatch(before)
        )
        if any(line.text.startswith("Time:") for line in page.lines[index + 1 : index + 4]):
            continue  # A date followed by "Time:" is the date of a hearing.
        if stands_alone or (_DATE_LINE.fullmatch(before) and len(after) < 30 and _prefix_allows(before, found.date)):
            yield DateFact(value=found.date, page=page.number, quote=text)


def _prefix_allows(before: str, date: str) -> bool:
    """Return whether the text before a date is consistent with its being the document's date.

    Any word may precede a bare month, in place of the day. Before a full date, a word such as "of" or "due" shows that
    it is the date of something else.
    """
    return len(date) == 7 or not re.search(r"(?i)\b(?:of|to|from|by|due|till)\W*$", before)


def _made_on_dates(page: Page, dates: Dates) -> Iterator[DateFact]:
    """Yield the dates in opening phrases such as "This deed is made on ..." or "meeting held on ..."."""
    text = page.text.replace("\n", " ")[:900]
    if split := _SPLIT_DATE.search(text):
        for found in dates.find(f"{split[1]} {split[2]}"):
            yield DateFact(value=found.date, page=page.number, quote=split[0])
    for found in dates.find(text):
        if cue := _MADE_ON.search(text[: found.start]):
            yield DateFact(value=found.date, page=page.number, quote=text[cue.start() : found.end])
