"""What a model says is kept only where the member's own pages bear it out."""

from unittest.mock import ANY
from uuid import uuid4

import pytest

from paperbook.api import Card, Request, Step
from paperbook.clerk.check import check
from paperbook.domain.envelope import Envelope
from paperbook.domain.pages import Page, TextSource
from paperbook.layout.dates import Dates
from paperbook.layout.quotes import MemberText
from support import pdfs
from support.pdfs import PROSE
from support.world import RULES_CARVE

MAIN = f"# PETITION OF ZUBIN MISTRY\nThe sum of Rs. 9,99,000 fell due on 1 May 2019.\n{PROSE}"
SLIP = "\n" * 25 + "# ANNEXURE P-1\n# THE LEASE"
DEED = f"# LEASE DEED FOR PLOT 14\n| Dated: 03.04.2024\nRao Traders pays Rs. 1,85,00,000 to the lessor.\n{PROSE}"
MORE = f"The unlawful entry was on 2nd May 2005, and the stock is worth Rs. 6.4 crore.\n| Received 10/30/09\n{PROSE}"


@pytest.fixture
def read(start, model):
    """What is kept of an answer about the annexure, which is pages 2 to 4."""

    async def read(step, **fields):
        server = model(lambda asked: asked.answer(**fields) if asked.step == step and 3 in asked.pages else None)
        read.world = world = await start(RULES_CARVE + server.leg())
        await world.take(pdfs.typed(world.folder / "bundle.pdf", MAIN, SLIP, DEED, MORE))
        await world.work()
        return await world.result(1, step)

    return read


def fact(quote, page=3, **fields):
    return {"page": page, "quote": quote, **fields}


@pytest.mark.parametrize(
    ("field", "given"),
    [
        ("date", fact("Dated: 9 June 2024", value="2024-06-09")),
        ("date", fact("fell due on 1 May 2019", page=1, value="2019-05-01")),
        ("date", fact("Dated: 03.04.2024", value="2024-02-30")),
        ("date", fact("Dated: 03.04.2024", value="2024-03-04")),
        ("date", fact("May 2005", value="2005-05-02")),
        ("date", fact("LEASE DEED", value="2024-04-03")),
        ("title", fact("SALE DEED", value="Lease deed")),
        ("title", fact("LEASE DEED FOR PLOT 14", value="Lease deed for Plot 41")),
        ("title", fact("LEASE DEED FOR PLOT 14", value="Lease deed of Zubin Mistry")),
        ("title", fact("LEASE DEED FOR PLOT 14", value="Lease deed dated 14 May 2024")),
        ("title", fact("", value="Lease deed")),
        ("amounts", [fact("pays Rs. 1,85", value="Rs. 1,85")]),
        ("amounts", [fact("pays Rs. 1,85,00,000", value="Rs. 18,50,000")]),
        ("amounts", [fact("pays Rs. 1,85,00,000", value="$1,85,00,000")]),
        ("amounts", [fact("worth Rs. 6.4", page=4, value="Rs. 6.4")]),
        ("parties", [fact("Rao Traders pays", name="Zubin Mistry", role=None)]),
        ("events", [fact("lawful entry was on 2nd May 2005", page=4, date="2005-05-02", what="A lawful entry")]),
        ("events", [fact("entry was on 2nd May 2005", page=4, date="2005-05-20", what="An entry")]),
        ("summary", "A lease under which Rs. 9,99,000 is due."),
    ],
)
async def test_a_fact_that_the_pages_do_not_bear_out_is_dropped_and_the_card_still_applies(read, field, given):
    card = await read("card", **{field: given})
    assert not card[field]
    assert card["dropped"] == read.world.count("facts_dropped", step="card") == 1
    row = (await read.world.rows())[1]
    assert (row.state, row.date, row.title) == ("read", None, "The Lease" if field == "title" else "THE LEASE")


async def test_true_facts_are_kept_with_the_pages_own_words_and_number(read):
    card = await read(
        "card",
        title=fact("lease\0 deed for\nplot 14", page=-5, value="Lease deed\0 for Plot 14, dated 3 April 2024"),
        date=fact("Dated 03.04.2024", page=999, value="2024-04-03"),
        parties=[fact("Rao Traders pays", name="Rao Traders", role="petitioner")],
        amounts=[fact("worth Rs 6.4 crore", value="Rs. 6.4 crore")],
        events=[
            fact("entry was on 2nd May 2005", date="2005-05", what="Someone entered."),
            fact("Received 10/30/09", date="2009-10-30", what="It was received."),
        ],
        summary="A lease of Plot 14 for Rs. 1,85,00,000 (Annexure P-1).\ud800",
    )
    assert card["dropped"] == 0
    assert card["title"] == fact("LEASE DEED FOR PLOT 14", value="Lease deed for Plot 14, dated 3 April 2024")
    assert card["date"] == fact("Dated: 03.04.2024", value="2024-04-03", doubt=ANY)
    assert "4 Mar 2024 or 3 Apr 2024" in card["date"]["doubt"]  # A later page has 10/30/09.
    assert card["amounts"] == [fact("worth Rs. 6.4 crore", page=4, value="Rs. 6.4 crore")]
    assert [event["page"] for event in card["events"]] == [4, 4]
    assert card["parties"][0]["role"] is None  # The deed does not say so. Only the family context could.


async def test_a_kind_and_a_mark_of_privilege_need_their_quotes(read):
    found = await read(
        "classify",
        kind=fact("LEASE DEED", value="agreement"),
        possibly_privileged=fact("Privileged and confidential"),
        suggested_name="Confession of Zubin Mistry",
    )
    assert (found["kind"]["value"], found["possibly_privileged"], found["suggested_name"]) == ("agreement", None, None)


async def test_sections_are_placed_by_their_quotes(read):
    found = await read(
        "segment",
        sections=[
            fact("The unlawful entry", page=77, heading="Confession"),
            fact("LEASE DEED FOR PLOT 14", page=0, heading="Lease deed"),
            fact("SCHEDULE OF FINES", heading="Schedule"),
        ],
    )
    assert [(s["heading"], s["page"], s["last_page"]) for s in found["sections"]] == [
        ("Lease deed", 3, 3),
        ("The unlawful entry", 4, 4),
    ]


def checked(page, **card):
    """The same checks with no server, for the many ways of writing a thing. The quote is the whole page."""
    envelope = Envelope(
        run_id=uuid4(), bundle_id=uuid4(), generation=1, ordinal=1, label=None, first_page=1, last_page=1, fence_key=""
    )
    pages = [Page(1, TextSource.TEXT_LAYER, page, "[]")]
    cited = {name: [fact(page, 1, **value)] if isinstance(value, dict) else value for name, value in card.items()}
    return check(Card(**cited), Request(Step.CARD, envelope, pages, {}, []), MemberText(pages, Dates(day_first=True)))


@pytest.mark.parametrize(
    ("page", "value", "kept"),
    [
        ("on 15.03.2021 paid Rs. 5 crore", "Rs. 5", False),
        ("paid £2.5m", "£2.5", False),
        ("रु. 5 लाख", "रु. 5", False),
        ("Rupees Twenty Five Lakh only", "Five Lakh", False),
        ("Rs. 2 lakh crore", "Rs. 2 lakh", False),
        ("paid $500 and £20", "£500", False),
        ("after 2 years 6 months", "Rs. 6", False),
        ("₹ 5,000 is due", "₹ 5,000", True),
        ("Rs. 5,00,000.00", "Rs. 5 lakh", True),
        ("balance 5,00,000.00 Cr", "5,00,000.00", True),
        ("Rupees Twenty Five Lakhs only", "Rupees twenty-five lakh", True),
    ],
)
def test_an_amount_is_compared_by_value(page, value, kept):
    assert bool(checked(page, amounts={"value": value}).amounts) is kept


@pytest.mark.parametrize(
    ("name", "role", "kept"),
    [
        ("Asha Rao", "Petitioner", ["Petitioner"]),
        ("Asha Rao", "Respondent", [None]),
        ("Mehta and Sons Construction", "respondent", ["respondent"]),
        ("Asha Mehta", None, []),
    ],
)
def test_a_party_keeps_only_its_own_name_and_role(name, role, kept):
    page = "Asha Rao ... Petitioner\nversus\nMehta & Sons Con-\nstruction ... Respondents"
    assert [party.role for party in checked(page, parties={"name": name, "role": role}).parties] == kept


def test_an_event_in_words_that_are_not_the_pages_is_told_by_its_quote():
    page = "On 12.03.21 the petition was filed."
    assert checked(page, events={"date": "2021-03-12", "what": "Mehta admitted fraud."}).events[0].what == page
    assert not checked(page, events={"date": "1921-03-12", "what": "Filed."}).events


def test_a_summary_loses_only_the_sentences_that_are_not_borne_out():
    true = "It demands Rs. 5 lakh within 15 days of 12 March 2021."
    summary = f"It demands Rs. 5 crore. {true} It blames Vikram Mehta. It wants ninety crore rupees."
    card = checked("Pay Rs. 5,00,000 in fifteen days. 12-Mar-21", summary=summary)
    assert (card.summary, card.dropped) == (true, 3)
