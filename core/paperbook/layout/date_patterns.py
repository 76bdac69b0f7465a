"""The regular expressions of the date grammar in `dates.py`. They expect ASCII digits."""

import re
from collections.abc import Iterator

from paperbook.layout.numbers import ONE_TO_99, ORDINAL_DAY, TEN_TO_99

_MONTHS = "january february march april may june july august september october november december"
MONTHS = _MONTHS.split()
SHORT_MONTHS = "|".join(name[:3] for name in MONTHS)
_HINDI_MONTHS = """जनवरी फ़?रवरी|फ़रवरी मार्च अप्र[ैे]ल मई जून जुलाई अगस्त सित(?:ं|म्)बर अक्[टत][ूु]बर नव(?:ं|म्)बर दिस(?:ं|म्)बर"""

# OCR. A letter is taken for a digit only inside something that otherwise has the shape of a date.
MISREAD_DIGITS = str.maketrans("OoIl", "0011")
MAX_MISREAD_DIGITS = 2
_MISREAD_LETTERS = {"l": "[l1i|]", "i": "[il1]", "o": "[o0]", "m": "(?:m|rn)", "y": "[yv]", "e": "[ec]"}
_DIGIT = "(?-i:[0-9OoIl])"


def _month(name: str, hindi: str) -> str:
    """A month's name: in full, perhaps misread or hyphenated at a line's end; shortened; or in Hindi."""
    in_full = r"(?:-\s?)?".join(_MISREAD_LETTERS.get(letter, letter) for letter in name)
    short = {"may": "may", "september": "sept?"}.get(name, name[:3].replace("o", "[o0]"))
    return f"{in_full}|{short}|{hindi}" if name != "may" else f"{short}|{hindi}"


_EACH_MONTH = (
    f"(?P<month{n}>{_month(*names)})" for n, names in enumerate(zip(MONTHS, _HINDI_MONTHS.split(), strict=True), 1)
)
MONTH = re.compile(
    # "4thMarch" is a scan's missing space.
    rf"(?:(?<![^\W\d])|(?<=\d(?:st|nd|rd|th))|(?<=day.of))(?:{'|'.join(_EACH_MONTH)})(?![^\W\d])",
    re.IGNORECASE,
)


def _opening(name: str) -> Iterator[str]:
    """Yield patterns for the first three letters of a month's name, each of which begins with one plain character."""
    first, *rest = (_MISREAD_LETTERS.get(letter, letter) for letter in name[:3])
    following = r"(?:-\s?)?".join(["", *rest])
    for spelt in {"m": ("m", "rn"), "o": ("o", "0")}.get(name[0], (first,)):
        yield from (f"{letter}(?i:{spelt[1:]}{following})" for letter in {spelt[0], spelt[0].upper()})


MONTH_MAY_BEGIN = re.compile("|".join([*sorted(one for name in MONTHS for one in _opening(name)), *"जफफ़मअसनद"]))
"""Finds the few places at which `MONTH` is worth trying, several times faster than `MONTH` could search."""

# OCR reads a superscript "th" as a symbol, or as "1h".
_SUFFIX = r"""(?:\s?(?:st|nd|rd|th)|(?<=\d\d)[1Il]h|["”“'’*°®%™]{1,2}(?:[4d](?=\s))?)?"""
_DAY = rf"(?P<day>[0-9]{_DIGIT}?|{_DIGIT}[0-9]|(?-i:[Il])(?=st)|{ORDINAL_DAY}){_SUFFIX}"
_YEAR_IN_FIGURES = rf"(?:(?-i:[1Il])[89]|2(?-i:[0Oo])){_DIGIT}{{2}}(?-i:(?<![OoIl]{{2}}))"
_YEAR_IN_WORDS = rf"""
    (?: (?P<this_century>two\s+thousand) | (?:one\s+thousand,?\s+nine|nineteen)\s+hundred )
    (?: ,?(?:\s+(?:and|&))?\s+(?P<after_and>{ONE_TO_99}|[0-9]{{1,2}}\b) | \b(?!,?\s+(?:and|&)\s) )
  | (?:(?P<twenty>twenty)|nineteen) [\s-]+ (?P<after_century>{TEN_TO_99})"""
YEAR_IN_WORDS = re.compile(_YEAR_IN_WORDS, re.IGNORECASE | re.VERBOSE)
_YEAR = rf"(?:{_YEAR_IN_FIGURES}(?![0-9]|(?<=[OoIl])[a-z])|{_YEAR_IN_WORDS})"
_IN_THE_YEAR = r"(?:(?:(?:in|of)\s+the\s+year(?:\s+of\s+our\s+lord)?|of|सन्?)[\s,]+)?"


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


# After a slash, a day must be the other half of a gazette's pair of Saka and Gregorian dates, or of a range.
DAY_BEFORE_MONTH = _compile(
    rf"""(?<!\w) (?: (?<!/)(?<![0-9][.-]) | (?<=[0-9]{{4}}[/-]) | (?<=\)/) )
         {_DAY} (?:\s*\({ORDINAL_DAY}\))? (?:\s*day)? (?:\s+of)? (?:\s+the\s+month\s+of)? [\s.,/|-]* $"""
)
YEAR_AFTER_DAY_AND_MONTH = _compile(
    rf"""(?: [\s.,/|-]* {_IN_THE_YEAR} (?={_YEAR_IN_FIGURES}|[a-z]) | (?:[/-]|\.?,?\s*['’‘])(?=[0-9]{{2}}(?![0-9]))
           | ,?\ (?=[0-9]{{2}}(?:[.,;)]|\n|$)) )
         (?P<year> {_YEAR} | [0-9]{{2}}(?![0-9]|[.,:][0-9]) )"""
)
DAY_AND_YEAR_AFTER_MONTH = _compile(
    rf"(?:\.?\s+|-) (?:the\s+)? {_DAY} (?:\s*[,.]\s*|\s+|-) {_IN_THE_YEAR} (?P<year>{_YEAR})"
)
YEAR_AFTER_MONTH = _compile(rf"\.?,?\s* (?:of\s+)? (?P<year>{_YEAR}) (?!/\w|-[0-9])")
IN_A_CODE = re.compile(r"(?<![A-Za-z]{2})[A-Z0-9]-$")
"""What stands before figures that are part of a file number, such as F-3-24-2009."""
IN_A_REFERENCE = re.compile(r"(?:/|[0-9][.-])$")
"""What stands before a month that is part of a reference number, such as ABC/MAR2019."""

# A date may touch other figures only in a range, such as 01.04.2019-31.03.2020.
_RANGE_GOES_ON = r"-[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{2}"
IN_FIGURES = _compile(
    rf"""(?={_DIGIT}) (?<![\w/]) (?: (?<![0-9][.,-]) | (?<=[./][0-9]{{2}}-) | (?<=[./][0-9]{{4}}-) | (?<=[0-9]{{4}},) )
         (?P<a>{_DIGIT}{{1,2}}) \s{{0,2}} (?P<mark>[./|,-]) \s{{0,2}} (?P<b>{_DIGIT}{{1,2}})
         (?: \s{{0,2}} (?: (?P=mark)(?<!,) | (?<=\.[0-9]{{2}}),(?!\s) | (?<=,[0-9]{{2}})\. ) \s{{0,2}}
             (?={_YEAR_IN_FIGURES})
           | (?<!\s.)(?<!\s..) (?P=mark)(?<![,|]) ['’]? (?=[0-9]{{2}}(?![0-9])) )
         (?P<year>{_YEAR_IN_FIGURES}|[0-9]{{2}})
         (?: (?={_RANGE_GOES_ON}) | (?![0-9]|/\w|-[0-9]|(?<=[./-][0-9]{{2}})(?:[.,][0-9]|[a-z%])|(?<=[OoIl])[a-z]) )"""
)
YEAR_FIRST = re.compile(
    r"(?P<year>(?:18|19|20)[0-9]{2})(?<![\w/][0-9]{4})(?<![0-9][.-][0-9]{4})"
    r"(?P<mark>[./-])(?P<month>[0-9]{2})(?P=mark)(?P<day>[0-9]{2})(?![0-9]|/\w|[.-][0-9])"
)

DATE_CUE = _compile(r"(?:\b(?:dated?|dtd?|on|from|to|till|until|by|since|w\.?e\.?f)|दिनांक)[\s.:-]*$")
NUMBER_CUE = _compile(
    r"(?:\b(?:clause|para(?:graph)?|section|rule|regulation|article|item|version|v|vol|page|annexure|exhibit|nos?|ph|tel|code)s?|[§#])[\s.:]*$"
)

MAY_HOLD_A_YEAR = re.compile(r"\d|[Tt](?:housand|HOUSAND|wenty|WENTY)|ineteen|INETEEN")
MAY_HOLD_FIGURES = re.compile(r"[./|,-]\s{0,2}[0-9OoIl]{1,2}\s{0,2}[./|,-]")
"""These two are quick tests that spare most text the full patterns."""

SAKA = _compile(r",?\s*\(?saka\b")
TYPED_PARTIAL = re.compile(
    r"(?P<year>[12]\d{3})(?:[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?))?)?"
    r"|(?P<earlier_month>\d\d?)[./-](?P<later_year>[12]\d{3})"
)
TYPED_LEAD = _compile(r"(?:(?:[a-z]+day|mon|tue|wed|thu|fri|sat|sun),?\s*)?(?:the\s+)?")

PAGES_WITH_PLACES = 3
"""A document's court and its writer's address are on its first pages."""
MAY_HOLD_A_PLACE = re.compile(
    r"high court|court of|united states|government of india|\d(?:\d\d ?\d\d|[a-z]? \d[a-z]{2})"
)
"""A quick test of a page in lower case, which spares most pages the two patterns below."""
_STATE_CODES = r"""AL AK AZ AR CA CO CT DE DC FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH NJ NM NY
    NC ND OH OK OR PA RI SC SD TN TX UT VT VA WA WV WI WY
    D\.C\. N\.Y\. N\.J\."""
_STATES = """Alabama Alaska Arizona Arkansas California Colorado Connecticut Delaware Florida Georgia Hawaii Idaho
    Illinois Indiana Iowa Kansas Kentucky Louisiana Maine Maryland Massachusetts Michigan Minnesota Mississippi Missouri
    Montana Nebraska Nevada Hampshire Jersey Mexico York Carolina Dakota Ohio Oklahoma Oregon Pennsylvania Island
    Tennessee Texas Utah Vermont Virginia Washington Wisconsin Wyoming"""
MONTH_FIRST_PLACE = re.compile(
    rf"(?:, (?:{'|'.join(_STATE_CODES.split())})|\b(?:{'|'.join(_STATES.split())})),? +\d{{5}}(?!\d)"
    r"|(?i:united states (?:district|bankruptcy|tax) court|united states court of|supreme court of the united states)"
    rf"|(?i:court of the state of (?:new |north |south |west |rhode )?(?:{'|'.join(_STATES.split())})\b)"
)
"""An American court, or a state with a ZIP code."""
DAY_FIRST_PLACE = re.compile(
    r"(?i:\bhigh court\b|supreme court of india|government of india)"
    r"|(?:, [A-Z][A-Za-z]{3,} ?[-–]? ?|\b(?:Delhi|Mumbai|Kolkata|Chennai|Bengaluru|Hyderabad|Pune) ?[-–]? ?)"
    r"[1-8]\d\d ?\d{3}(?![\d,])|\b[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}\b"
)
"""A Commonwealth court, a town with an Indian PIN code, or a British postcode."""
