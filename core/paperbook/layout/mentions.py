"""Every place where a document names an annexure, lists and ranges included, with the sentence round it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from paperbook.domain.pages import COURT_STAMP, Page
from paperbook.layout import contents
from paperbook.layout.citations import LINE_NUMBER, VERB, on_pleading_paper
from paperbook.layout.labels import LABEL, WORDS, Label, label_line, label_of

_PLURAL = re.compile(rf"(?i)\b(?:({WORDS}|exh?|tab)s\b|(append)ices\b)\.?(?: nos\b\.?)?")
# After a plural, "1-5", "A-I" and "III-VI" are ranges, and not one label each.
_DASHED = re.compile(rf"(?i:{_PLURAL.pattern[4:]})\s+(?:\d+[-–—](?=\d)|(?:[IVX]+|[A-OQS-Z])[-–—](?=[A-Z]+\b))")
_AND = re.compile(r"\s*(?:(?P<range>to|through|thru|[-–—~])|,?\s*(?:and|&)|,)\s*", re.IGNORECASE)
_SHORT = """no nos rs mr ms mrs dr smt sh co ltd pvt inc ex exs exh ext ann dt dtd v vs decl dec compl dkt aff dy commr
            govt hon jan feb mar apr aug sep sept oct nov"""
_IN_FULL = "".join(rf"(?<!(?i:\b{word})\.)" for word in _SHORT.split())
# An initial ends no sentence, but the letter of an exhibit does.
_STOP = re.compile(rf"""\.{_IN_FULL}(?:(?<!\b[A-Z]\.)|(?<=(?i:bit|ure|dix) [A-Z]\.))["”’)]?\s+(?=[A-Z0-9“"(])""")
_ATTACHED = re.compile(rf"(?i)\b(?:{VERB}|herewith|hereto)\b")
_PAPER = r"(?i:decl(?:aration)?s?|dec|aff(?:idavit)?|compl(?:aint)?|dkt|docket|ecf|motion|mot|depo?(?:sition)?|report)"
_OF_ANOTHER = re.compile(
    rf"(?i)\s*\)?,?\s*(?:(?:to|of) (?!this|the (?:present|instant)|my\b|the (?:writ )?petition\b(?! filed| before))"
    rf"(?-i:the |that |his |her |its |their |said |[A-Z])|there(?:to|of|in)\b|(?:in|to) the (?:\w+ ){{0,3}}{_PAPER}\b)"
)
_ANOTHERS = re.compile(
    rf"\b{_PAPER}\b\.?(?: of(?: [A-Z][\w.]*){{1,4}})?[\s,:(\[]*(?:(?:No\.|#|at|¶)?[\s\d,\])-]{{0,12}})$"
)
_A_PARTYS = re.compile(r"(?i)\b(?:plaintiff|defendant|respondent|petitioner|government)(?:['’]s|s['’])\s*$")
# A mark with no word before it: marked "JS1", marked as P-15.
_MARKED = re.compile(
    r"(?i:marked(?: as)?|exhibit(?:ed)? at)\s+[\"“'‘]?(?P<series>[A-Z]{1,3})[-/ ]?(?P<number>\d{1,3})\b"
)
_QUOTING = re.compile(r"“[^”]{5,}$")
_QUOTED = re.compile(r"“[^”]*”|^[^“”]*”")
_REACH = 400


class Mention(NamedTuple):
    label: Label
    page: int
    span: tuple[int, int] | None
    """Its words in the page's text. None for a label that only lies inside a range."""
    before: str
    words: str
    after: str
    """With `before` and `words`, the sentence. `words` is the whole list or range."""
    previous: str
    """The sentence before."""
    anothers: bool
    """It is said to belong to another paper, as "Exhibit B to the Complaint" is."""

    @property
    def sentence(self) -> str:
        return " ".join(f"{self.before}{self.words}{self.after}".split())

    @property
    def attached(self) -> bool:
        return not self.anothers and bool(_ATTACHED.search(_QUOTED.sub("", self.sentence)))


def mentions(pages: Sequence[Page]) -> list[Mention]:
    """Those in the document's index are included. A label that heads a page is no mention."""
    return [mention for page in pages for mention in _on_page(page)]


def _on_page(page: Page) -> Iterator[Mention]:
    text = _flowing(page)
    # Every change keeps the length, so that a span is one of the page's own text.
    plain = _DASHED.sub(lambda m: m[0][:-1] + "~", text)
    plain = _PLURAL.sub(lambda m: (m[1] or f"{m[2]}ix").ljust(len(m[0])), plain)
    plain = re.sub(r"(?i:(?<=exhibit )|(?<=annexure ))[|l](?=\W)", "1", plain)
    # The next paragraph's number is no part of a label.
    plain = re.sub(r"(?:(?<=\b[A-Z])|(?<=ule|ure|bit|dix|ent))\.(?=\s+\d{1,3}[.)])", ";", plain).replace(
        "Ann. ", "Annx "
    )
    stops = [0, *(stop.end() for stop in _STOP.finditer(text)), len(text)]
    for start, end, named in _named(text, plain):
        if _heads(page, start, end):
            continue
        *_, earlier, opens = [0, *(stop for stop in stops if stop <= start)]
        closes = min(stop for stop in stops if stop >= end)
        before, after = text[max(opens, start - _REACH) : start], text[end : min(closes, end + _REACH)]
        a_partys = _A_PARTYS.search(before) and not _ATTACHED.search(before + after)
        anothers = a_partys or _QUOTING.search(before) or _OF_ANOTHER.match(after)
        anothers = anothers or _ANOTHERS.search(" ".join(before.split()) + " ")
        previous = text[max(earlier, opens - _REACH) : opens]
        for label, span in named:
            yield Mention(label, page.number, span, before, text[start:end], after, previous, bool(anothers))


def _named(text: str, plain: str) -> Iterator[tuple[int, int, list[tuple[Label, tuple[int, int] | None]]]]:
    end = 0
    while first := LABEL.search(plain, end):
        named = list(_listed(plain, first, plural=bool(_PLURAL.match(text, first.start("word")))))
        end = max(span[1] for _, span in named if span)
        yield first.start("word"), end, named
    for mark in _MARKED.finditer(plain):
        label = Label("Annexure" if mark["series"] in "PRA" else "Exhibit", mark["series"], mark["number"])
        yield mark.start("series"), mark.end(), [(label, (mark.start("series"), mark.end()))]


def _flowing(page: Page) -> str:
    lines = page.text.split("\n")
    lines = [" " * len(line) if COURT_STAMP.match(line) else line for line in lines]
    if on_pleading_paper(page):
        lines = [LINE_NUMBER.sub(lambda number: " " * len(number[0]), line) for line in lines]
    return " ".join(lines)


def _listed(text: str, first: re.Match[str], plural: bool) -> Iterator[tuple[Label, tuple[int, int] | None]]:
    last, end = label_of(first), first.end()
    yield last, (first.start("word"), end)
    while joint := _AND.match(text, end):
        rest = text[joint.end() : joint.end() + 40]
        lead = "" if (whole := LABEL.match(rest)) else f"{last.word} "
        if not (found := whole or LABEL.match(lead + rest)):
            return
        label, end = label_of(found), joint.end() + found.end() - len(lead)
        if plural and last.series and not label.series and label.number.isdigit():  # "Annexures P-3, 4 and 5"
            label = Label(label.word, last.series, label.number)
        # After one exhibit, "and I" or ", 12" is most likely the sentence going on.
        sure = whole or plural or label.series or (joint["range"] and label.number != "I")
        if not sure or not (label.steps_after(last) or whole) or re.match(r"\s*[A-Z][a-z]+,? \d{4}", text[end:]):
            return
        yield from ((inner, None) for inner in (last.between(label) if joint["range"] else ()))
        yield label, (joint.end(), end)
        last = label


def _heads(page: Page, start: int, end: int) -> bool:
    """Whether it is a heading or a stamp, and not a sentence's last words that wrapped onto a line of their own."""
    opens = page.text.rfind("\n", 0, start) + 1
    line = page.text[opens:].partition("\n")[0]
    found = label_line(line)
    if found is None or end > opens + len(line) or found[1] or line.rstrip().endswith((".", ",", ")")):
        return False
    above = page.text[: max(0, opens - 1)].rpartition("\n")[2]
    return not re.search(r"(?i)\b(?:as|in|at|see|marked|herewith|hereto|vide)\W*$", above) and not contents.has_heading(
        page
    )
