"""The headings on a page: lines that stand out, joined where one heading runs over several."""

import re
from dataclasses import dataclass
from statistics import median

from paperbook.domain.pages import Line, Page
from paperbook.layout.labels import label_line, readings
from paperbook.layout.wording import is_capitals, is_prose

# The parts of a caption or a letterhead. They stand out too, but name a forum or a party, not the paper.
_CAPTION = re.compile(
    r"""^\W*(?: (?:and\ )?in\ the\ matter | in\ re\b | (?:in|before)\ the\b | between\b | versus\b | vs?\b\.?$ | and$
              | government\ of | via\b | by\ (?:hand|speed|registered|e-?mail|courier) | without\ prejudice
              | (?:civil|criminal)\b.*jurisdiction | (?:court\ file|case|docket|ref)\b | no\b | dated?\b | to\W*$
              | (?:certified\ )?true\ copy | annexures$ | sub(?:ject)?\b | re:
              | privileged | confidential | return\ receipt | certified\ mail )
       | (?:\.\.|…|^)\s*(?:petitioner|respondent|appellant|applicant|plaintiff|defendant)s?(?:\ no\.?\ ?\d+)?[.,]?$
       | \bno\b\.?[\s._…]*[\d_….] .* (?:of\ |/)(?:19|20)\d\d | @ | www\. | https?:""",
    re.IGNORECASE | re.VERBOSE,
)
_A_BODY = re.compile(
    r"(?i)\b(?:court(?: of \w+)?|commission|tribunal|division|department|llp|ltd|limited|inc|bank)\W*$"
)
_STYLE_OF_CAUSE = re.compile(r"(?i)(?:(?:and )?in the matter of|in re)\b.*\w")
_ONLY_A_DATE = re.compile(r"(?:\d{1,2}\w{0,2} )?[A-Za-z]+\.?,? (?:\d{1,2}, ?)?\d{4}")
_UNFINISHED = re.compile(r"(?i)(?:[,&–-]|\b(?:of|for|to|and|the|in|on|by|at|from|with|under|a|an|re))$")


@dataclass
class Heading:
    lines: list[Line]

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def unfinished(self) -> bool:
        return bool(_UNFINISHED.search(self.text))


def body_size(page: Page) -> float:
    return median([line.size for line in page.lines for _ in range(1 + len(line.text) // 20)] or [0])


def stands_out(line: Line, body: float) -> bool:
    letters = sum(map(str.isalpha, line.text))
    if letters < 3 or letters < 0.4 * len(line.text) or len(line.text) > 110:
        return False
    larger = 1.45 if line.confidence else 1.15  # OCR only guesses at a size.
    return is_capitals(line.text) or line.size > larger * body or (line.bold and not is_prose(line.text))


def opening_headings(page: Page, names_a_kind: re.Pattern[str]) -> list[Heading]:
    """The headings above the page's first paragraph, without the caption."""
    body, prose = body_size(page), 0
    headings: list[Heading] = []
    captions: list[Heading] = []
    for line in map(_right_of_bracket, page.lines):
        prominent = stands_out(line, body)
        if not prominent and (is_prose(line.text) or (prose and line.text.endswith("."))):
            prose += 1
        elif len(line.text) > 3:  # A shorter one is a line number in the margin.
            prose = 0
        if (prose >= 2 and not _in_caption(line, page)) or re.match(r"1\. .{25}", line.text):
            break
        if label_line(line.text) or (line.confidence and readings(line.text, sure=False)):
            continue
        above = next((h for h in (*headings[:-5:-1], *captions[:-3:-1]) if _continues(h, line)), None)
        apart = _is_caption(line.text, names_a_kind)
        if above is None:
            joins = False
        elif above in captions:
            joins = prominent and (above.unfinished or bool(_STYLE_OF_CAUSE.match(above.text)))
        else:  # The last line of a heading may be no more than a number.
            number = line.text[0].isdigit() and len(line.text) < 12 and line.bold == above.lines[-1].bold
            joins = (prominent or number) and (above.unfinished or not apart)
        if above and joins:
            above.lines.append(line)
        elif prominent:
            (captions if apart else headings).append(Heading([line]))
    return headings


def _in_caption(line: Line, page: Page) -> bool:
    """Addresses and descriptions of parties read like prose, but keep to half of the page."""
    return line.right - line.left < 430 and any(
        other.right - other.left > 500 or other.left > 500 for other in page.lines
    )


def _right_of_bracket(line: Line) -> Line:
    """An American caption has the parties left of a column of brackets, and the title right of it.

    Its margin's line numbers go too.
    """
    found = re.fullmatch(r"(?:[^()]* )?\) +(.*)", line.text)
    if found:
        return line._replace(text=found[1], left=max(line.left, 500))
    return line._replace(text=re.sub(r"^\d{1,2} (?=[A-Z]{2})", "", line.text)) if line.left < 140 else line


def _is_caption(text: str, names_a_kind: re.Pattern[str]) -> bool:
    kind = names_a_kind.search(text)
    names_its_paper = kind and re.match(r"(?i) (?:of|to|by|from|with) ", text[kind.end() :])  # "Reply of the Bank"
    return bool(_CAPTION.search(text) or _ONLY_A_DATE.fullmatch(text) or (_A_BODY.search(text) and not names_its_paper))


def _continues(heading: Heading, line: Line) -> bool:
    last = heading.lines[-1]
    height = max(last.bottom - last.top, 1)
    gap = line.top - last.bottom
    return (
        -height * (0.9 if line.confidence else 0.5) < gap < (1.5 if heading.unfinished else 0.65) * height
        and min(last.right, line.right) > max(last.left, line.left)
        and (line.confidence > 0 or abs(last.size - line.size) <= 0.12 * last.size)
        and (
            heading.unfinished
            or is_capitals(last.text) == is_capitals(line.text)
            or not any(map(str.isalpha, line.text))
        )
    )
