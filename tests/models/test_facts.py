"""What a model says is kept only where the member's own pages bear it out."""

import pytest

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
    assert card["date"] == fact("Dated: 03.04.2024", value="2024-04-03")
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
