"""Labels such as `ANNEXURE-P/2` and `Exhibit “A”`: reading one, and telling which follows which."""

import re
from dataclasses import dataclass

WORDS = "annexure|annex|exhibit|appendix|schedule|attachment|enclosure|उपाबंध|अनुलग्नक|संलग्नक|परिशिष्ट"
_DASH = r"\-–—‐‑"
_LABEL = re.compile(
    rf"""[(\[]?(?P<word>(?i:{WORDS}))(?![a-z]) [\s:.{_DASH}]* (?i:no\.?\s*)? ["“”'‘’(]?
    (?: (?P<series>[A-Z]{{1,3}}) \s*[/.{_DASH}]?\s* (?P<serial>[0-9]{{1,3}}[A-Z]?)
      | (?P<number>[0-9]{{1,3}}[A-Z]? | [IVXL]{{1,7}} | (?P<letter>[A-Z])(?P=letter)?) )
    (?!\w|[.,/-][0-9]) ["“”'‘’)\]]? (?:\s*\(?(?i:colly)\b\.?\)?)?""",
    re.VERBOSE,
)
# What may follow a label on its line without being a title: a full stop, or a page number.
_NOTHING_MORE = re.compile(rf"[\s.:,{_DASH}]*(?:(?i:page)\s*\d+(?:\s*of\s*\d+)?|\s\d{{1,4}})?")
_TITLE = re.compile(rf"\s*[:{_DASH}]\s*(?P<title>\w.{{2,}})")
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50}


@dataclass(frozen=True)
class Label:
    word: str
    series: str
    """The `P` of `P-3`, or nothing."""
    number: str

    def __str__(self) -> str:
        return f"{self.word} {self.series}-{self.number}" if self.series else f"{self.word} {self.number}"

    def steps_after(self, other: "Label") -> int | None:
        """How far this is past another label of its series: 1 for the next. None where it is not past it."""
        if (self.word, self.series) != (other.word, other.series) or self == other:
            return None
        mine, theirs = self._places(), other._places()
        steps = [mine[way] - theirs[way] for way in mine.keys() & theirs.keys()]
        if steps == [0] and self.number > other.number and self.number[0].isdigit():
            return 1  # 3A after 3
        return min((step for step in steps if step > 0), default=None)

    @property
    def opens_series(self) -> bool:
        return 1 in self._places().values()

    def _places(self) -> dict[str, int]:
        """Its place by each way of counting. `I` is the first number and the ninth letter."""
        if digits := re.match(r"\d+", self.number):
            return {"number": int(digits[0])}
        places = {}
        if len(set(self.number)) == 1 and len(self.number) <= 2:
            places["letter"] = ord(self.number[0]) - ord("A") + 1 + 26 * (len(self.number) - 1)
        if set(self.number) <= _ROMAN.keys():
            values = [_ROMAN[digit] for digit in self.number]
            places["number"] = sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))
        return places


def opening(text: str) -> tuple[Label, str] | None:
    """The label that a text opens with, and the rest of the text."""
    if match := _LABEL.match(text):
        number = match["serial"] or match["number"]
        return Label(match["word"].capitalize(), match["series"] or "", number), text[match.end() :]
    return None


def label_line(text: str) -> tuple[Label, str | None] | None:
    """A line that is only a label, or a label and a title set off from it."""
    if found := opening(text):
        label, rest = found
        if _NOTHING_MORE.fullmatch(rest):
            return label, None
        if titled := _TITLE.fullmatch(rest):
            return label, titled["title"]
    return None
