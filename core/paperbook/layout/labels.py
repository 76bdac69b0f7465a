"""Labels such as `ANNEXURE-P/2` and `Exhibit “A”`: reading one, and telling which follows which."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import islice, product

WORDS = "annexure|annex|exhibit|appendix|schedule|attachment|enclosure|उपाबंध|अनुलग्नक|संलग्नक|परिशिष्ट"
_DASH = r"\-–—‐‑"
_SHORT_WORDS = r"(?:Ext?|EXT?|Exh|EXH|Annx|ANNX)\b\.?|Tab\b|TAB\b|(?i:document(?=\ no))"
_KIN = {"Annex": "Annexure", "Annx": "Annexure", "Ex": "Exhibit", "Ext": "Exhibit", "Exh": "Exhibit"}
_EACH_WORD = (*WORDS.split("|"), "document no", "a n n e x", "e x h i")
_A_SHORT_WORD = re.compile(r"(?:E(?:xt?|XT?|xh|XH)|Annx|ANNX|Tab|TAB)\b")
_NUMBER = rf"""["“”'‘’(]?
    (?: (?P<series>[A-Z]{{1,3}}|[A-Z]\.[A-Z]\.)
        (?: \s*[/.{_DASH}]?\s* (?P<serial>[0-9]{{1,3}}[A-Z]?) | [/{_DASH}](?P<roman>[IVX]{{1,5}}) )
        (?: /(?P<part>[0-9]{{1,3}}|[A-Z]) | \ ?\((?P<small>[a-z])\) )?
      | (?P<number>[0-9]{{1,3}}[A-Z]? | [1-9]0[0-9]{{2}} | [IVXL]{{1,7}} | A[A-Z] | (?P<letter>[A-Z])(?P=letter)?) )
    (?!\w|[.,/-][0-9]) ["“”'‘’)\]]? (?:[\s{_DASH}]*\(?(?i:colly|series)\b\.?\)?)?"""
LABEL = re.compile(
    rf"""[(\[]?(?<![A-Za-z])(?P<word>(?i:{WORDS})|{_SHORT_WORDS})(?![a-z]) [\s:.\#{_DASH}]* (?i:no\.?\s*)? {_NUMBER}""",
    re.VERBOSE,
)
# What may follow a label on its line without being a title: a full stop, a page number, or what it is attached to.
_NOTHING_MORE = re.compile(
    rf"[\s.:,{_DASH}]*(?:(?i:page)\s*\d+(?:\s*of\s*\d+)?|\s\d{{1,4}}|\(?(?i:contd|continued).*|\([^()]{{1,30}}\)"
    r"|(?:TO|to) (?:(?i:the) )?[A-Z][^.,]{3,40})?"
)
_TITLE = re.compile(rf"(?:\s*[:{_DASH}]\s*| (?=[A-Z ]+$))(?P<title>\w.{{2,}})")
_SPACED = re.compile(r"^(?:[A-Z] ){6,7}[A-Z](?= |$)(?<=[ETX])")
_DAMAGED = re.compile(
    rf"\W{{0,3}}(?P<word>(?i:{WORDS})(?![A-Za-z]{{3}}|[sS]\b)|[A-Za-z]{{6,9}}(?![a-z]))[\s:.,{_DASH}~]*(?P<rest>.{{0,12}}?)"
    rf"(?i:\W*colly\W*|,?\s*page.{{1,10}})?[\s.,:'\"“”‘’{_DASH}]*"
)
# What OCR may have made of each character of a label's number, the likelier first.
_MISREAD = {
    **dict.fromkeys("|l!i][", ("1", "I")),
    "I": ("I", "1"),
    "1": ("1", "I"),
    "H": ("H", "II"),
    "U": ("U", "II"),
    "O": ("O", "0"),
    "o": ("0",),
    "S": ("S", "5"),
    "s": ("5",),
    "B": ("B", "8"),
    "8": ("8", "B"),
    "Z": ("Z", "2"),
    "£": ("F", "E"),
    "Y": ("Y", "V"),
}
_MISREAD_BY_HAND = _MISREAD | {
    "4": ("4", "1"),
    "7": ("7", "1"),
    "A": ("A", "1", "4"),
    "a": ("1",),
    "C": ("C", "G"),
    "T": ("T", "I"),
}
_LONGEST_RANGE = 500
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50}


@dataclass(frozen=True)
class Label:
    word: str
    series: str
    """The `P` of `P-3`, the `R-2/` of `R-2/1`, the `P-2(` of `P-2(a)`, or nothing."""
    number: str

    def __str__(self) -> str:
        if self.series.endswith(("/", "(")):
            return f"{self.word} {self.series}{self.number.lower() + ')' if self.series[-1] == '(' else self.number}"
        return f"{self.word} {self.series}-{self.number}" if self.series else f"{self.word} {self.number}".strip()

    @property
    def kin(self) -> str:
        return _KIN.get(self.word.rstrip("."), self.word)

    @cached_property
    def key(self) -> tuple[str, str, int | str]:
        """The same for a label however it is written: an index may have `Annexure 2` for `ANNEXURE-II`."""
        counted = self.number.isdigit() or (bool(self.number) and set(self.number) <= set("IVX"))
        return self.kin, self.series, self._places["number"] if counted else self.number

    def steps_after(self, other: "Label") -> int | None:
        """How far this is past another label of its series: 1 for the next. None where it is not past it."""
        if self.kin != other.kin or self.key == other.key:
            return None
        if self.series != other.series:  # F-1 and F-2 are parts of F, so G follows them, and they follow E.
            if self._whole and self._whole.series == other.series and self.opens_series:
                return 1 if self._whole.key == other.key else self._whole.steps_after(other)
            return self.steps_after(other._whole) if other._whole and other._whole.series == self.series else None
        mine, theirs = self._places, other._places
        steps = [mine[way] - theirs[way] for way in mine.keys() & theirs.keys()]
        if steps == [0] and self.number > other.number and self.number[:1].isdigit():
            return 1  # 3A after 3
        return min((step for step in steps if step > 0), default=None)

    @cached_property
    def _whole(self) -> "Label | None":
        series, _, number = self.series.rstrip("/(").rpartition("-")
        return Label(self.word, series, number) if number else None

    def next(self) -> "Label | None":
        """None where it is not plain how the series counts."""
        if self.number.isdigit():
            return Label(self.word, self.series, str(int(self.number) + 1))
        plain = len(self.number) == 1 and self.number not in "IVXZ"
        return Label(self.word, self.series, chr(ord(self.number) + 1)) if plain else None

    def between(self, later: "Label") -> list["Label"]:
        """Those that lie between this and a later label of its series, written as this one is."""
        steps = later.steps_after(self) if later.series == self.series else None
        mine, theirs = self._places, later._places
        if not steps or steps > _LONGEST_RANGE or not mine.keys() & theirs.keys():
            return []
        if "number" in mine and theirs.get("number") == mine["number"] + steps:
            write = str if self.number[0].isdigit() else _roman
            return [Label(self.word, self.series, write(mine["number"] + step)) for step in range(1, steps)]
        doubled = len(set(later.number)) == 1
        places = range(mine.get("letter", mine.get("pair", 0)) + 1, theirs["letter" if doubled else "pair"])
        letters = ((chr(ord("A") + (place - 1) % 26), place > 26) for place in places)
        return [Label(self.word, self.series, (c if doubled else "A") * past + c) for c, past in letters]

    @staticmethod
    def parse(text: str | None) -> "tuple[Label, str] | None":
        """The label that a text opens with, and the rest of the text."""
        return opening(text or "")

    @property
    def opens_series(self) -> bool:
        return not self.number or 1 in self._places.values() or self.number in ("101", "1001", "2001")

    @cached_property
    def _places(self) -> dict[str, int]:
        """Its place by each way of counting. `I` is the first number and the ninth letter."""
        if digits := re.match(r"\d+", self.number):
            return {"number": int(digits[0])}
        places = {}
        if len(set(self.number)) == 1 and len(self.number) <= 2:
            places["letter"] = ord(self.number[0]) - ord("A") + 1 + 26 * (len(self.number) - 1)
        if len(self.number) == 2 and self.number[0] == "A":  # AA, AB, AC
            places["pair"] = ord(self.number[1]) - ord("A") + 27
        if self.number and set(self.number) <= _ROMAN.keys():
            values = [_ROMAN[digit] for digit in self.number]
            places["number"] = sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))
        return places


def _roman(number: int) -> str:
    tens, ones = divmod(number, 10)
    units = {4: "IV", 9: "IX"}.get(ones, "V" * (ones // 5) + "I" * (ones % 5))
    return ("X" * tens).replace("XXXXX", "L").replace("XXXX", "XL") + units


def may_hold_label(text: str) -> bool:
    """Most pages do not, and this is many times quicker than looking for one."""
    lowered = text.lower()
    return any(word in lowered for word in _EACH_WORD) or bool(_A_SHORT_WORD.search(text))


def label_of(match: re.Match[str]) -> Label:
    word, series = match["word"].capitalize(), (match["series"] or "").replace(".", "")
    number = match["serial"] or match["roman"] or match["number"]
    if part := match["part"] or match["small"]:
        return Label(word, f"{series}-{number}{'/' if match['part'] else '('}", part.upper())
    return Label(word, series, number)


def opening(text: str) -> tuple[Label, str] | None:
    """The label that a text opens with, and the rest of the text."""
    return (label_of(match), text[match.end() :]) if (match := LABEL.match(text)) else None


def readings(text: str, *, sure: bool) -> dict[Label, int]:
    """The labels that a line from OCR could be, such as `EXHIBITl` or `ANNEXUBE P-l`, each with its count of mends."""
    match = _DAMAGED.fullmatch(text)
    if match is None or not (
        word := get_close_matches(match["word"].lower(), WORDS.split("|"), 1, 0.75 if sure else 0.6)
    ):
        return {}
    if match["word"].lower() in (f"{word[0]}s", "appendices"):
        return {}
    if word[0] != match["word"].lower() and not (match["word"].isupper() or len(match["word"]) == len(word[0])):
        return {}
    rest = re.sub(r"[\s;“”\"'‘’]", "", match["rest"])[:7]
    misread = _MISREAD if sure else _MISREAD_BY_HAND
    found: dict[Label, int] = {}
    for choice in islice(product(*(enumerate(misread.get(character, (character,))) for character in rest)), 64):
        line = label_line(f"{word[0]} {''.join(character for _, character in choice)}")
        mends = sum(bool(rank) for rank, _ in choice)
        # A mend may restore a label's usual form, but not invent a rare one such as `I-1` or `F-1I`.
        rare = line and (line[0].series.startswith("I") or re.fullmatch(r"\d+[A-Z]", line[0].number))
        if line and line[1] is None and not (rare and (mends or not sure or line[0].number.endswith("I"))):
            found.setdefault(line[0], mends)
    return found


def label_line(text: str) -> tuple[Label, str | None] | None:
    """A line that is only a label, or a label and a title set off from it."""
    text = _SPACED.sub(lambda spaced: spaced[0].replace(" ", ""), re.sub(r"^\d{1,4} (?=[A-Z]{5})", "", text))
    if found := opening(text):
        label, rest = found
        if _NOTHING_MORE.fullmatch(rest):
            return label, None
        if titled := _TITLE.fullmatch(rest):
            return label, titled["title"]
    return None
