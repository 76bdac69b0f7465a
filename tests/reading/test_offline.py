import os
from uuid import uuid4

import pytest

from paperbook import api
from paperbook.config import Config
from paperbook.demo import write_demo
from paperbook.domain.envelope import Envelope
from paperbook.domain.kinds import catalogue
from paperbook.domain.pages import Line, TextSource
from paperbook.domain.steps import CLERK_STEPS
from paperbook.layout.dates import Dates
from paperbook.pdf.children import Children
from paperbook.readers.offline import OfflineReader
from support import pdfs
from support.pdfs import PROSE


async def read(pages, label=None, kinds=None, children=None):
    config = Config()
    envelope = Envelope(
        run_id=uuid4(),
        bundle_id=uuid4(),
        generation=1,
        ordinal=0,
        label=label,
        first_page=1,
        last_page=len(pages),
        fence_key="",
    )
    reader = OfflineReader(config.models.legs[0], config, children)
    return [await reader.read(api.Request(step, envelope, pages, catalogue(kinds or {}), [])) for step in CLERK_STEPS]


@pytest.fixture
def typed(tmp_path):
    return lambda *pages: pdfs.pages_of(pdfs.typed(tmp_path / "member.pdf", *pages))


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("on 2nd May 2005,", "2005-05-02"),
        ("the 31st day of May, 2021", "2021-05-31"),
        ("Sept. 9, 2021", "2021-09-09"),
        ("in May 2005", "2005-05"),
        ("dated 03.04.2024.", "2024-04-03"),
        ('the 21" August, 2019', "2019-08-21"),
        ("79.01.2023", None),
        ("30 February 2024", None),
        ("No. 12/3/2023/KSERC", None),
    ],
)
def test_a_date_is_as_exact_as_it_is_written(text, date):
    assert [found.date for found in Dates(day_first=True).find(text)] == ([date] if date else [])


def test_a_date_in_figures_follows_the_firms_order():
    assert next(Dates(day_first=False).find("03/04/2024")).date == "2024-03-04"


@pytest.mark.parametrize(
    ("page", "title", "kind"),
    [
        ("# IN THE HIGH COURT OF AMRAPUR\n\n# THIRD REPORT OF THE MONITOR", "Third Report of the Monitor", "report"),
        ("# AFFIDAVIT IN SUPPORT OF THE PETITION", "Affidavit in Support of the Petition", "affidavit"),
        ("# LEASE RENEWAL NOTICE", "Lease Renewal Notice", "notice"),
        ("# NOTICE TO VACATE PLOT\n# 14", "Notice to Vacate Plot 14", "notice"),
        ("# RAO TRADERS LIMITED\n\n| Subject: Unpaid rent\n\n| Dear Sir,", "Letter: Unpaid rent", "letter"),
        ("# IN RE RAO TRADERS AND THE\n# APPLICATION OF ITS BANK\n\n# REPLY OF THE BANK", "Reply of the Bank", "reply"),
    ],
)
async def test_the_title_and_kind_come_from_the_first_page(typed, page, title, kind):
    nature, card, _ = await read(typed(f"{page}\n\n{PROSE}"))
    assert (card.title.value, nature.kind.value) == (title, kind)


async def test_what_it_cannot_find_it_leaves_empty_or_doubts(typed):
    page = f"# RAO TRADERS LIMITED\n\n{PROSE}\nThe order dated 3 March 2020 was not obeyed by any one of them."
    nature, card, _ = await read(typed(page))
    assert (card.parties, card.significance, nature.kind) == ([], None, None)
    assert card.date is None or card.date.doubt
    assert card.title_doubt
    assert [event.date for event in card.events] == ["2020-03-03"]


async def test_the_date_of_a_hearing_is_not_the_documents(typed):
    _, card, _ = await read(typed(f"# MOTION\n| Date: 4 May 2020\n| Time: 9 a.m.\n{PROSE}", "| Dated: 1 April 2020"))
    assert (card.date.value, card.date.page) == ("2020-04-01", 2)


async def test_config_extends_the_catalogue(typed):
    nature, _, _ = await read(typed(f"# PANCHNAMA OF THE SEARCH\n{PROSE}"), kinds={"search record": ["panchnama"]})
    assert nature.kind.value == "search record"


async def test_a_mark_of_privilege_is_quoted(typed):
    nature, _, _ = await read(typed(PROSE, f"^ Privileged and Confidential\n{PROSE}"))
    assert (nature.possibly_privileged.page, nature.language) == (2, "en")


async def test_every_fact_in_the_demo_is_quoted_from_its_page(tmp_path):
    write_demo(tmp_path / "demo.pdf")
    pages = pdfs.pages_of(tmp_path / "demo.pdf")
    petition = await read(pages[:9])
    results = [*petition, *await read(pages[9:12], "P-1")]
    for page in pages[298:305]:
        results += await read([page], "P")
    cited = [fact for result in results for fact in result.cited()]
    assert len(cited) > 60
    for fact in cited:
        assert fact.quote in pages[fact.page - 1].text.replace("\n", " ")

    _, card, segments = petition
    assert [party.role for party in card.parties] == ["petitioner", "respondent", "respondent"]
    assert "Rs. 6.4 crore" in [amount.value for amount in card.amounts]
    spans = {section.heading: (section.page, section.last_page) for section in segments.sections}
    assert (spans["Synopsis"], spans["List of Dates"], spans["Grounds"]) == ((3, 3), (4, 4), (7, 8))


@pytest.mark.parametrize(
    ("page", "date"),
    [
        ("| Dated Amrapur, the Qt February, 2021.", "2021-02"),
        ("THE CHIEF JUSTICE >> MONDAY, THE 31ST\nPRESIDING >> DAY OF MAY, 2021", "2021-05-31"),
        ("| Case 1:20-cv-1 Document 4 Filed 01/02/20 Page 1 of 1", "2020-01-02"),
        ("| Date of filing: 01.03.2019\n| Date of order: 10.05.2023", "2023-05-10"),
        ("| Ref: Your letter No. 45 Dated 01.03.2023\n| Date: 09.03.2023", "2023-03-09"),
        ("| Date of birth: 3 March 1970", None),
    ],
)
async def test_the_documents_own_date(typed, page, date):
    _, card, _ = await read(typed(f"{page}\n\n# ORDER\n{PROSE}"))
    assert (card.date and card.date.value) == date


async def test_a_long_member_is_read_the_same_in_a_child_even_if_one_dies(typed):
    class DiesOnce(Children):
        calls = 0

        async def call(self, function, *args, deadline):
            self.calls += 1
            return await super().call(*((os.abort,) if self.calls == 1 else (function, *args)), deadline=deadline)

    pages = typed(f"# LEASE DEED\n\n{PROSE}", *[f"On 2 May 2005 the tenant paid Rs. 5,000 in cash. {PROSE}"] * 5)
    children = DiesOnce(1)
    try:
        readings = await read(pages, children=children)
    finally:
        await children.close()
    assert (readings, children.calls) == (await read(pages), 4)
    assert (readings[1].title.value, len(readings[1].events)) == ("Lease Deed", 5)


@pytest.mark.parametrize(
    "line",
    [
        "Navapur, the 8th July, 2021/17 Ashadha, 1943 (Saka)",
        "Navapur, the 17th Ashadha, 1943 (Saka)/8th July, 2021",
        "Dated 8 July 2021 (Ashadha 17, 1943)",
        "Dated: 08.07.21",
        "दिनांक: ८ जुलाई २०२१",
        "This deed is made on the eighth day of July, two thousand and twenty-one at Navapur.",
    ],
)
async def test_a_documents_own_date_is_read_in_any_form(line):
    page = api.Page.of(1, TextSource.OCR, [Line(line, 100, 200, 700, 215, 11)], (595, 842), 0)
    _, card, _ = await read([page])
    assert card.date.value == "2021-07-08"
