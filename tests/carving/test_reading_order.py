"""A page's text is in the order in which a person reads it."""

import textwrap

import pytest
from pikepdf import Dictionary, Name

from paperbook.db.tables import pages
from paperbook.domain.pages import Line
from paperbook.layout.line_numbers import without_line_numbers
from support import pdfs
from support.drawing import drawn, lines, text

FIRST = """The policy was issued on 3 April 2019 at the branch office for a term of one year, and the premium was paid
in full by a cheque that the insurer banked on the same day without any protest or any further question."""
SECOND = """A claim was made on 27 January 2020 over the telephone by the widow of the insured, who was told that her
papers were in order and that she need do nothing more until a surveyor had come to see the house."""
THIRD = """No surveyor came in that year or in the next, and the letters that she sent to the head office went without
an answer until her advocate gave written notice that he would take the matter to the commission."""


def read(tmp_path, content, change=None):
    return pdfs.pages_of(drawn(tmp_path / "page.pdf", content, change=change))[0]


def words(page):
    return page.text.split()


@pytest.mark.parametrize("first", [1, 57])
@pytest.mark.parametrize("apart", [False, True], ids=["with each line", "in a block"])
def test_line_numbers_are_left_out(tmp_path, apart, first):
    rows = textwrap.wrap(f"{FIRST} {SECOND} {THIRD}", 50)
    numbers = [text(str(first + index), 50, 760 - 20 * index) for index in range(len(rows))]
    body = [text(row, 76, 760 - 20 * index) for index, row in enumerate(rows)]
    page = read(tmp_path, "".join(numbers + body if apart else map(str.__add__, numbers, body)))
    assert page.text.split("\n") == rows
    assert {line.left for line in page.lines} == {128}


def test_ruled_paper_loses_its_numbers_on_a_page_with_little_text(tmp_path):
    page = read(tmp_path, lines(map(str, range(1, 29)), x=40, pitch=24) + text("12 March 2021", 90, 400))
    assert page.text == "12 March 2021"


def test_line_numbers_that_ocr_read_with_their_lines_are_left_out():
    rows = textwrap.wrap(f"{FIRST} {SECOND} {THIRD}", 50)
    found = [Line(f"{n} {row}", 80, 30 * n, 800, 30 * n + 14, 11, confidence=90) for n, row in enumerate(rows, 1)]
    assert [line.text for line in without_line_numbers(found)] == rows


@pytest.mark.parametrize(
    "item",
    [
        "bags of cement delivered to the Hadapsar site",
        "March 2019 Paid to the landlord",
        "Copy of the notice that was sent by the landlord",
        "a copy of each notice that the landlord has sent;",
    ],
)
def test_serial_numbers_stay(tmp_path, item):
    rows = [f"{number} {item}" for number in range(1, 29)]
    assert read(tmp_path, lines(rows)).text.split("\n") == rows


@pytest.mark.parametrize(("texts", "width"), [((FIRST, SECOND), 32), ((FIRST, SECOND, THIRD), 23)])
def test_columns_stored_row_by_row_are_read_one_after_another(tmp_path, texts, width):
    columns = [textwrap.wrap(column, width) for column in texts]
    heading, ending = "A HEADING THAT RUNS ACROSS THE WHOLE WIDTH OF THE PAGE, ABOVE ALL", "Signed " * 10
    body = "".join(
        text(column[row], 40 + index * (width + 3) * 6.6, 740 - 14 * row)
        for row in range(max(map(len, columns)))
        for index, column in enumerate(columns)
        if row < len(column)
    )
    page = read(tmp_path, text(heading, 40, 770) + body + text(ending, 40, 500))
    assert words(page) == " ".join([heading, *texts, ending]).split()


def test_a_table_stays_in_rows(tmp_path):
    rows = [(f"rent for the flat number {n}", f"sent by post on {n} May 2020") for n in range(1, 12)]
    content = "".join(text(a, 40, 740 - 14 * n) + text(b, 320, 740 - 14 * n) for n, (a, b) in enumerate(rows))
    assert read(tmp_path, content).text.split("\n") == [" ".join(row) for row in rows]


@pytest.mark.parametrize("by_cell", [False, True])
def test_a_table_of_paragraphs_is_read_cell_by_cell(tmp_path, by_cell):
    cells, placed = [(FIRST, SECOND), (THIRD, FIRST)], []
    for row, pair in enumerate(cells):
        for column, cell in enumerate(pair):
            for index, line in enumerate(textwrap.wrap(cell, 32)):
                order = (row, column, index) if by_cell else (row, index, column)
                placed.append((order, text(line, 40 + 260 * column, 740 - 140 * row - 14 * index)))
    page = read(tmp_path, "".join(operators for _, operators in sorted(placed)))
    assert words(page) == " ".join(cell for pair in cells for cell in pair).split()


@pytest.mark.parametrize(
    ("above", "below", "read_as"),
    [
        ("on 14 Septem-", "ber, 2020 at Pune", "on 14 September,\n2020 at Pune"),
        ("the court-", "appointed receiver", "the court-appointed\nreceiver"),
        ("paid to Wakan-", "kar", "paid to Wakankar"),
        ("DEED OF INDEM-", "NITY", "DEED OF INDEMNITY"),
        ("the Vice-", "President said", "the Vice-\nPresident said"),
        ("the pre-", "and post-trial", "the pre-\nand post-trial"),
        ("ANNEXURE-", "III", "ANNEXURE-\nIII"),
        ("for 2019-", "20 only", "for 2019-\n20 only"),
    ],
)
def test_a_word_broken_at_a_lines_end_is_whole(tmp_path, above, below, read_as):
    assert read(tmp_path, lines([above, below], pitch=14)).text == read_as


def test_a_forms_answers_stand_beside_their_questions(tmp_path):
    def fill(pdf, page):
        def field(name, y, x=200, **entries):
            entries = {"FT": Name.Tx, "F": 4} | entries
            return pdf.make_indirect(Dictionary(Subtype=Name.Widget, T=name, Rect=[x, y - 4, 400, y + 12], **entries))

        states = Dictionary(N=Dictionary(Yes=pdf.make_stream(b""), Off=pdf.make_stream(b"")))
        page.Annots = [
            field("date", 740, V="14 March 2025"),
            field("name", 760, V="Zoë Zebedee"),
            field("court", 720, FT=Name.Ch, Ff=1 << 17, V="2", Opt=[["1", "Leeds"], ["2", "York"]]),
            field("urgent", 700, FT=Name.Btn, V=Name.Yes, AS=Name.Yes, AP=states),
            field("grounds", 660, x=72, V="The rent was paid."),
            field("unseen", 500, V="Office use", F=2),
            field("password", 480, V="Sesame", Ff=1 << 13),
        ]
        pdf.Root.AcroForm = Dictionary(Fields=page.Annots)

    page = read(
        tmp_path,
        lines(["Name: ______________ (in full)", "Date:", "Court:", "Urgent?", "Grounds:", "", "", "Signed"]),
        fill,
    )
    assert page.text.split("\n") == [
        *("Name: Zoë Zebedee (in full)", "Date: 14 March 2025", "Court: York", "Urgent? [X]"),
        *("Grounds:", "The rent was paid.", "Signed"),
    ]


def test_a_line_carries_its_font_size_and_weight(tmp_path):
    def in_bold(_, page):
        page.Resources.Font.F.BaseFont = Name("/ABCDEF+Times-Bold")

    (line,) = read(tmp_path, text("Notice", size=14), in_bold).lines
    assert (line.font, line.size, line.bold, line.confidence) == ("Times-Bold", 14, True, 0)


async def test_each_page_knows_its_running_headers_and_footers(world, tmp_path):
    contents = [
        text(head, y=810) + text(f"Exhibit {n}", y=785) + lines(["The same words."], top=600) + text(foot, y=30)
        for n in range(1, 5)
        for head, foot in [("Rao v State" if n % 2 else "Annual Report 2020", f"Page {n + 8} of 12")]
    ]
    await world.take(drawn(tmp_path / "bundle.pdf", *contents, text("Another paper", y=810)))
    await world.work("carve")
    async with world.services.pool.connection() as conn:
        found = await pages.between(conn, world.id, 2, 5)
    assert [[line.text for line in page.running_lines] for page in found] == [
        ["Annual Report 2020", "Page 10 of 12"],
        ["Rao v State", "Page 11 of 12"],
        ["Annual Report 2020", "Page 12 of 12"],
        [],
    ]
