"""Finding a page's headings: prominent lines, joined when one heading wraps over several."""

import re
from dataclasses import dataclass
from statistics import median

from paperbook.domain.pages import Line, Page
from paperbook.layout.labels import label_line, ocr_candidates
from paperbook.layout.wording import is_capitals, is_prose

# The parts of a caption or a letterhead. They are prominent too, but name a court or a party, not the document.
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
_ORGANISATION = re.compile(
    r"(?i)\b(?:court(?: of \w+)?|commission|tribunal|division|department|llp|ltd|limited|inc|bank)\W*$"
)
_STYLE_OF_CAUSE = re.compile(r"(?i)(?:(?:and )?in the matter of|in re)\b.*\w")
_ONLY_A_DATE = re.compile(r"(?:\d{1,2}\w{0,2} )?[A-Za-z]+\.?,? (?:\d{1,2}, ?)?\d{4}")
_UNFINISHED = re.compile(r"(?i)(?:[,&–-]|\b(?:of|for|to|and|the|in|on|by|at|from|with|under|a|an|re))$")


@dataclass
class Heading:
    """A heading, made of one or more lines."""

    lines: list[Line]

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def unfinished(self) -> bool:
        """Whether the text ends in a comma, a dash or a word such as "of", so that more should follow."""
        return bool(_UNFINISHED.search(self.text))


def body_size(page: Page) -> float:
    """Return the font size of the page's body text: the median size, weighted by line length."""
    return median([line.size for line in page.lines for _ in range(1 + len(line.text) // 20)] or [0])


def is_prominent(line: Line, body: float) -> bool:
    """Return whether a line looks like a heading: in capitals, bold, or larger than the `body` font size."""
    letters = sum(map(str.isalpha, line.text))
    if letters < 3 or letters < 0.4 * len(line.text) or len(line.text) > 110:
        return False
    larger = 1.45 if line.confidence else 1.15  # A font size from OCR is only an estimate.
    return is_capitals(line.text) or line.size > larger * body or (line.bold and not is_prose(line.text))


def opening_headings(page: Page, kind_pattern: re.Pattern[str]) -> list[Heading]:
    """Return the headings above the page's first paragraph, excluding its caption or letterhead.

    `names_a_kind` matches the phrases that name a kind of document, such as "affidavit".
    """
    body, prose_lines = body_size(page), 0
    headings: list[Heading] = []
    captions: list[Heading] = []
    for line in map(_right_of_bracket, page.lines):
        prominent = is_prominent(line, body)
        if not prominent and (is_prose(line.text) or (prose_lines and line.text.endswith("."))):
            prose_lines += 1
        elif len(line.text) > 3:  # A shorter one is a line number in the margin.
            prose_lines = 0
        if (prose_lines >= 2 and not _in_caption_column(line, page)) or re.match(r"1\. .{25}", line.text):
            break
        if label_line(line.text) or (line.confidence and ocr_candidates(line.text, sure=False)):
            continue
        above = next((h for h in (*headings[:-5:-1], *captions[:-3:-1]) if _continues(h, line)), None)
        is_caption = _is_caption(line.text, kind_pattern)
        if above is None:
            joins = False
        elif above in captions:
            joins = prominent and (above.unfinished or bool(_STYLE_OF_CAUSE.match(above.text)))
        else:  # The last line of a heading may be only a number.
            is_number = line.text[0].isdigit() and len(line.text) < 12 and line.bold == above.lines[-1].bold
            joins = (prominent or is_number) and (above.unfinished or not is_caption)
        if above and joins:
            above.lines.append(line)
        elif prominent:
            (captions if is_caption else headings).append(Heading([line]))
    return headings


def _in_caption_column(line: Line, page: Page) -> bool:
    """Return whether a line is in a caption's column. Addresses and parties read like prose, but are half as wide."""
    return line.right - line.left < 430 and any(
        other.right - other.left > 500 or other.left > 500 for other in page.lines
    )


def _right_of_bracket(line: Line) -> Line:
    """Return the line without a caption's left column, or without a margin line number.

    An American caption has the parties to the left of a column of brackets, and the title to the right of it.
    """
    found = re.fullmatch(r"(?:[^()]* )?\) +(.*)", line.text)
    if found:
        return line._replace(text=found[1], left=max(line.left, 500))
    return line._replace(text=re.sub(r"^\d{1,2} (?=[A-Z]{2})", "", line.text)) if line.left < 140 else line


def _is_caption(text: str, kind_pattern: re.Pattern[str]) -> bool:
    """Return whether the text is part of a caption or a letterhead, and so not a title."""
    kind = kind_pattern.search(text)
    names_document = kind and re.match(r"(?i) (?:of|to|by|from|with) ", text[kind.end() :])  # "Reply of the Bank"
    return bool(
        _CAPTION.search(text) or _ONLY_A_DATE.fullmatch(text) or (_ORGANISATION.search(text) and not names_document)
    )


def _continues(heading: Heading, line: Line) -> bool:
    """Return whether the line is directly below the heading and in the same style."""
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
