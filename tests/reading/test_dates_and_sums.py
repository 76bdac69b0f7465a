"""The grammars of dates, sums and sentences. The writers here share no code with them."""

import datetime
import random
from decimal import Decimal

import pytest

from paperbook.layout.dates import Dates
from paperbook.layout.sentences import split_sentences
from paperbook.layout.sums import money, sums

DAY_FIRST, MONTH_FIRST = Dates(day_first=True), Dates(day_first=False)
SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
SMALL += " seventeen eighteen nineteen"
TENS = "- - twenty thirty forty fifty sixty seventy eighty ninety"
HINDI = "जनवरी फ़रवरी मार्च अप्रैल मई जून जुलाई अगस्त सितम्बर अक्तूबर नवंबर दिसम्बर"
DEVANAGARI = str.maketrans("0123456789", "०१२३४५६७८९")
INDIAN, WESTERN = [(7, "crore"), (5, "lakh"), (3, "thousand")], [(9, "billion"), (6, "million"), (3, "thousand")]


def words(number, scales=INDIAN):
    for power, name in [*scales, (2, "hundred")]:
        if number >= 10**power:
            rest = number % 10**power
            joint = " and " if 0 < rest < 100 and number % 2 else " "
            return f"{words(number // 10**power, scales)} {name}" + (joint + words(rest, scales) if rest else "")
    if number < 20:
        return SMALL.split()[number]
    return TENS.split()[number // 10] + (f"-{words(number % 10)}" if number % 10 else "")


def ordinal(day):
    irregular = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth"}
    irregular |= {"twelve": "twelfth", "twenty": "twentieth", "thirty": "thirtieth"}
    tens, dash, last = words(day).rpartition("-")
    return tens + dash + irregular.get(last, f"{last}th")


def th(day):
    return "th" if 10 < day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")


DATE_FORMS = {
    "figures": lambda d: f"{d:%d.%m.%Y}",
    "unpadded": lambda d: f"{d.day}/{d.month}/{d.year}",
    "two-digit year": lambda d: f"{d:%d.%m.%y}",
    "two-digit year, unpadded": lambda d: f"{d.day}-{d.month}-{d:%y}",
    "spreadsheet": lambda d: f"{d:%d-%b-%y}",
    "apostrophe": lambda d: f"{d.day} {d:%b ’%y}",
    "ISO": lambda d: d.isoformat(),
    "American": lambda d: f"{d:%B} {d.day}{th(d.day)}, {d.year}",
    "capitals": lambda d: f"{d.day}{th(d.day)} {d:%B, %Y}".upper(),
    "raised suffix": lambda d: f"{d.day} {th(d.day)} day of {d:%B, %Y}",
    "words": lambda d: f"{ordinal(d.day)} day of {d:%B}, {words(d.year)}",
    "spoken year": lambda d: (
        f"{ordinal(d.day)} of {d:%B} in the year {words(d.year // 100)} {words(d.year % 100)}"
        if d.year % 100 > 9
        else f"{d:%B} the {ordinal(d.day)}, {d.year}"
    ),
    "Hindi": lambda d: f"{d.day} {HINDI.split()[d.month - 1]}, {d.year}".translate(DEVANAGARI),
    "Devanagari figures": lambda d: f"{d:%d/%m/%Y}".translate(DEVANAGARI),
    "split over lines": lambda d: f"{d.day}{th(d.day)}\n{d:%B},\n{d.year}",
    "hyphenated": lambda d: f"{d.day} {d:%B %Y}".replace("ember", "-\nember").replace("uary", "-\nuary"),
    "wrapped in a cell": lambda d: f"{d:%d.%m.}\n{d.year}",
    "one cell each": lambda d: f"{d:%d | %m | %Y}",
    "spaced": lambda d: f"{d:%d. %m. %Y}",
    "OCR letter for digit": lambda d: f"{d:%d.%m.%Y}".replace("0", "O", 1).replace("1", "l", 1),
    "OCR comma": lambda d: f"{d:%d.%m,%Y}",
    "OCR month": lambda d: f"{d.day} {d:%B %Y}".replace("m", "rn").replace("ly", "1y").replace("ry", "rv"),
}
AROUND_A_DATE = [
    ("It was signed on ", " at Amrapur."),
    ("Dated: ", ""),
    ("4. Paid on ", ", Rs. 5,000 in 12 parts"),
    ("| 7 | Order dated ", " | 15-20 |"),
    ("New Delhi, on the ", "/17 Ashadha, 1943 (Saka)"),
]


@pytest.mark.parametrize("form", DATE_FORMS)
def test_a_date_in_any_form_is_read_back_as_itself(form):
    chance = random.Random(form)
    for _ in range(150):
        day = datetime.date(1950, 1, 1) + datetime.timedelta(chance.randrange(29_000))
        written = DATE_FORMS[form](day)
        before, after = chance.choice(AROUND_A_DATE if f"{day:%B}" in written else AROUND_A_DATE[:-1])
        text = before + written + after
        assert [(found.date, text[found.start : found.end]) for found in DAY_FIRST.find(text)] == [(str(day), written)]
        assert DAY_FIRST.parse(f" {written} ") == str(day)


@pytest.mark.parametrize(
    ("text", "dates"),
    [
        ("FRIDAY, JULY 9, 2021/ASHADHA 18, 1943", ["2021-07-09"]),
        ("Ashadha 17, 1943/8th July, 2021", ["2021-07-08"]),
        ("for 01.04.2019-31.03.2020 and 1/4/20-31/3/21", ["2019-04-01", "2020-03-31", "2020-04-01", "2021-03-31"]),
        ("on 01.04.2019,02.05.2019", ["2019-04-01", "2019-05-02"]),
        ("paid on 01/25/2022", ["2022-01-25"]),
        ("in March of 2019, and on Ist April 2019", ["2019-03", "2019-04-01"]),
        ("see Part I March 2019", ["2019-03"]),
        ("on 14 September 20 workers came", []),
        ("under clause 4.2.10 and 12.1.11 of the deed, rule 01.02.03", []),
        ("Case No. 1/2/17, File ABC/MAR2019, 10.20.1.15, 12/3/2019/Admn", []),
        ("at 10.30.15 am, Rs. 12,10,2019, 1.5-2.20%, scores 4, 5, 2019, 3 - 4 - 12", []),
        ("30 February 2019, 43.02.2048, 00.00.2000", []),
        ("the twenty first party may pay two thousand", []),
    ],
)
def test_only_dates_are_taken_for_dates(text, dates):
    assert [found.date for found in DAY_FIRST.find(text)] == dates


@pytest.mark.parametrize(
    ("firm", "document", "date"),
    [
        (DAY_FIRST, "Shipped on 02/18/2022.", "2022-03-07"),
        (MONTH_FIRST, "Shipped on 18/02/22.", "2022-07-03"),
        (DAY_FIRST, "410 Alder Street, Dayton, Ohio 45402", "2022-03-07"),
        (DAY_FIRST, "UNITED STATES DISTRICT COURT", "2022-03-07"),
        (MONTH_FIRST, "12 Mall Road, Amrapur - 110 001", "2022-07-03"),
        (DAY_FIRST, "SUPERIOR COURT OF THE STATE OF CALIFORNIA", "2022-03-07"),
        (MONTH_FIRST, "Mumbai 400001", "2022-07-03"),
        (MONTH_FIRST, "Order - 482913", "2022-03-07"),
        (MONTH_FIRST, "London EC4Y 7HL", "2022-07-03"),
        (DAY_FIRST, "Dayton, OH 45402. Shipped on 18/02/2022.", "2022-07-03"),
        (DAY_FIRST, "Case 1:20-cv-00001 Document 4 Filed 01/25/22 Page 1 of 1", "2022-03-07"),
        (DAY_FIRST, "Case 1:20-cv-00001 Document 4 Filed 01/25/22 Page 1 of 1\nSent 23/04/2019", "2022-07-03"),
        (MONTH_FIRST, "Nothing shows the order.", "2022-03-07"),
        (DAY_FIRST, "Nothing shows the order.", "2022-07-03"),
    ],
)
def test_a_documents_own_evidence_decides_the_order_before_the_firms_setting(firm, document, date):
    assert firm.for_document(["Date: 03/07/2022", document]).parse("03/07/2022") == date


@pytest.mark.parametrize(
    ("typed", "date"),
    [
        ("2024", "2024"),
        ("2024-5", "2024-05"),
        ("05/2024", "2024-05"),
        ("may 2021", "2021-05"),
        ("Monday, the 31st of May 2021.", "2021-05-31"),
        ("0202-01-01", None),
        ("2024-13", None),
        ("about 31 May 2021", None),
        ("1 May 2021 or 2 May 2021", None),
    ],
)
def test_a_typed_date_is_one_whole_date_or_none(typed, date):
    assert DAY_FIRST.parse(typed) == date


def indian(number, comma=","):
    head, groups = str(number)[:-3], [str(number)[-3:]]
    while head:
        head, groups = head[:-2], [head[-2:], *groups]
    return comma.join(groups)


def mixed(number):
    parts = [(number // 10**7, " crore"), (number // 10**5 % 100, " lakh"), (number // 1000 % 100, " thousand")]
    return " ".join(f"{count}{name}" for count, name in parts if count) + (f" {number % 1000}" if number % 1000 else "")


SUM_FORMS = {
    "Indian commas": lambda n: (f"Rs. {indian(n)}", "INR"),
    "spaces after commas": lambda n: (f"Rs. {indian(n, ', ')}/-", "INR"),
    "no currency but the dash": lambda n: (f"{indian(n)}/-", "INR"),
    "decimals": lambda n: (f"US${n:,}.00", "USD"),
    "currency after": lambda n: (f"{n:,} euros", "EUR"),
    "mixed units": lambda n: (f"₹{mixed(n)}/-", "INR"),
    "fraction of a scale": lambda n: (f"INR {Decimal(n).scaleb(-5):f} lakhs", "INR"),
    "Indian words": lambda n: (f"Rupees {words(n).title()}", "INR"),
    "Western words": lambda n: (f"{words(n, WESTERN)} dollars", "USD"),
    "wrapped words": lambda n: (f"RUPEES {words(n).upper()}".replace(" ", "\n", 2), "INR"),
    "Devanagari": lambda n: (f"{indian(n)} रुपये".translate(DEVANAGARI), "INR"),
}


@pytest.mark.parametrize("form", SUM_FORMS)
def test_a_sum_in_any_form_is_read_back_whole(form):
    chance = random.Random(form)
    for _ in range(200):
        number = chance.randrange(1, 10 ** chance.randint(1, 6)) * 10 ** chance.randint(3, 5)
        number += chance.choice([0, chance.randrange(1000)])
        written, currency = SUM_FORMS[form](number)
        text = chance.choice(["On 3 May he paid {} only, in 4 parts.", "(a) {}; and", "a fee of {} to her"]).format(
            written
        )
        assert [(found.value, found.currency, text[found.start : found.end]) for found in money(text)] == [
            (number, currency, written)
        ]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Rs. 5 lakh and 7 lakh", [500_000, 700_000]),
        ("Rs. 50 lakh and 2 crore", [5_000_000, 20_000_000]),
        ("Rs. 2 crore 12 days later", [20_000_000, 12]),
        ("Rs. 5,000, 200 of which", [5000, 200]),
        ("Rs. 500, 600 and 700", [500, 600, 700]),
        ("Rs. 12, 50, 000 was paid", [1_250_000]),
        ("Rs. 5 lakh and one cow", [500_000, 1]),
        ("fifty lakh and two crore", [5_000_000, 20_000_000]),
        ("Rs. 1,25,000.50 Cr", [Decimal("125000.50")]),
        ("$5m for 5 m of pipe", [5_000_000, 5]),
        ("Rs. 3 lakh crore", [3 * 10**12]),
        ("Rupees Ten and Paise Fifty only", [Decimal("10.50")]),
    ],
)
def test_a_sum_takes_in_all_of_itself_and_nothing_more(text, values):
    assert [found.value for found in sums(text)] == values


def test_a_sentence_does_not_end_at_an_abbreviation_or_an_initial():
    sentences = [
        "In Suit No. 12, Rao Traders Pvt. Ltd. v. K. N. Shah, Mr. Shah paid Rs. 5,000 on Sept. 3.",
        "The receipt is Exhibit A.",
        "Was it “paid in full?”",
        "किराया दिया गया।",
        "It was",
    ]
    assert split_sentences(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("text", "dates"),
    [
        ("Vol. 28, December 1999", ["1999-12"]),
        ("Sep-25 Oct-25 Nov-25", []),
        ("0.91 5 Jan-24", []),
        ("No.2260-F-3-24-2009-XIII", []),
        ("letter no. I/31/2006", []),
        ("Survey No. 12/3/2019", []),
        ("12.03.1941 (Saka)", []),
        ("Page 12\nMarch 2019", ["2019-03"]),
        ("Twenty–first March, Two Thousand and Ninteen", ["2019-03-21"]),
        ("first day of May two thousand and 19", ["2019-05-01"]),
        ("21st (twenty-first) day of March, 2019", ["2019-03-21"]),
        ("Chaitra 1, 1941 (Saka)/22 March 2019", ["2019-03-22"]),
        ("5 Mar 19, 12–03–2019, 2019.03.13 and Mar-14-2019", ["2019-03-05", "2019-03-12", "2019-03-13", "2019-03-14"]),
        ("Dated-3-4-2009", ["2009-04-03"]),
        ("this 24th day ofDecember, 2025", ["2025-12-24"]),
    ],
)
def test_a_date_is_told_from_the_numbers_around_it(text, dates):
    assert [found.date for found in DAY_FIRST.find(text)] == dates


@pytest.mark.parametrize(
    ("text", "value"), [("Rs. 95 Crs.", 950_000_000), ("$19.9 M, and", 19_900_000), ("$1 ,290,380", 1_290_380)]
)
def test_a_loosely_typed_sum_is_whole(text, value):
    assert [found.value for found in money(text)] == [value]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Rs. 5 lakh\n2. The", "500000"),
        ("Rs. 500 K. Raman", "500"),
        ("In 2019 rupees five lakh were paid", "500000"),
        ("Rs. 1,200 Cr.", "12000000000"),
        ("Rs. 1 Cr. 25 lakh", "12500000"),
        ("Rs. 5 lakh 500 towards costs", "500500"),
        ("Rs. 12,50,\n500", "1250500"),
        ("Rs. 12 , 50 , 000/-", "1250000"),
        ("Rs. 12 50 000", "1250000"),
        ("Rs. 12.50.000/-", "1250000"),
        ("€1.250.000,50", "1250000.50"),
        ("1 250 000 €", "1250000"),
        ("$5-million", "5000000"),
        ("$5B", "5000000000"),
        ("Five Thousand and 50/100 Dollars", "5000.50"),
        ("Rupees Five Hundred and Fifty Paise only", "500.50"),
        ("Rupees One Lakh Fourty Thousand only", "140000"),
        *((text, None) for text in ["Rs. 5,OO,OOO/-", "Rs. 5-10 lakh", "Rs. 2½ lakh", "$.50", "Rs. 1, 250 was paid"]),
        *((text, None) for text in ["Rupees two and a half lakh", "a hundred and fifty dollars"]),
    ],
)
def test_a_sum_is_whole_and_takes_in_nothing_else_or_is_not_given(text, value):
    assert [found.value for found in money(text)] == ([Decimal(value)] if value else [])
