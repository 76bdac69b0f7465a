import pytest

from paperbook import api
from paperbook.domain.pages import Page, TextSource
from paperbook_bundle_check.annexures import MainDocument
from paperbook_bundle_check.dating import check_dates
from paperbook_bundle_check.findings import FindingCollector
from support.hearing import PETITION
from support.pdfs import PROSE

LONG = f"{PROSE} The engineer then measured the culvert and wrote down each figure in the presence of both."


def annexure(number, more=PROSE):
    return f"> ANNEXURE P-{number}\n\n# NOTICE NUMBER {number}\n\n{more}"


async def checked(web, *pages):
    await web.world.finish(*pages)
    return (await (await web.person()).get(f"{web.api}/check")).json()


def kinds(report):
    return [(finding["kind"], finding["label"], finding["page"]) for finding in report["findings"]]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("as Annexures P-3 to P-6.", "P-3 P-4 P-5 P-6"),
        ("in Annexure P/3 to Annexure P/5 hereto", "P-3 P-4 P-5"),
        ("see Annexures P-1, 2 and P-7 (Colly)", "P-1 P-2 P-7"),
        ("Exhibits G through J and\nL are copies", "G H I J L"),
        ("Annexures III–VI show", "III IV V VI"),
        ("Exhibits 1-3 and Exs. A–C", "1 2 3 A B C"),
        ("Exhibits Y to BB", "Y Z AA BB"),
        ("I read Exhibit A and I signed it", "A"),
        ("as Exhibit 2, 14 days later", "2"),
        ("filed as Annexure B.\n4. The next paragraph", "B"),
        ("as Annexure P-2 to 15 March 2025", "P-2"),
        ("see Exhibit B to the Complaint, and Rao Decl., Ex. C", ""),
        ("Compl. Ex. L; Dkt. 12, Ex. M. Defendant's Exhibit Q is forged. He filed Annexure P-20 therein", ""),
        ('shown to me marked "JS1". The deed is Ann. P-14, and the plan is marked as P-15', "P-14 JS-1 P-15"),
        ("See Rao Decl. at JA042 ¶ 19, Ex. A. It was raised. Id. Ex. C. It is in Annexures P3/P4 to the main case", ""),
        ("She relies on Annexure P-3 in W.P. No. 12 of 2019", ""),
        ("all e-mails [Exhibit 61 All letters [Exhibit 21] and, as Exhibit Dis a copy", "6 21 D"),
        ("he swore that “attached hereto as Exhibit D is a copy”", ""),
    ],
)
def test_lists_and_ranges_are_expanded(text, labels):
    found = api.mentions([Page(1, TextSource.TEXT_LAYER, text)])
    assert " ".join(str(mention.label).split()[1] for mention in found if not mention.anothers) == labels


async def test_a_sound_bundle_has_no_findings_and_says_where_each_member_is_cited(web):
    report = await checked(
        web,
        "# WRIT PETITION\nThe notice dated 4 March 2025 is annexed hereto as Annexure P-1. It rests on Schedule II of "
        "the Act.\nA copy of the reply to the notice dated 4 March 2025 is Annexure P-2.",
        "The Petitioner relies again on Annexure P-1, which was served on 9 March 2025.",
        annexure(1, f"> Dated: 4 March 2025\n\n{PROSE} See the plan annexed hereto as Annexure R-9."),
        annexure(2, f"> Dated: 20 March 2025\n\n{PROSE}"),
    )
    assert kinds(report) == []
    assert [[place["page"] for place in member["cited_at"]] for member in report["members"]] == [[], [1, 2], [1]]
    assert "Schedule II (PDF 1)" in " ".join(report["not_checked"])
    panel = await (await web.person("arjun")).get(f"/bundles/{web.world.id}/panels/bundle_check?member=1")
    assert "relies again on Annexure P-1" in panel.text


async def test_absent_uncited_skipped_and_misdated_annexures_are_found(web, paperbook):
    report = await checked(
        web,
        "# INDEX\n1. Petition >> 2\n2. Annexure P-1: Notice >> 3\n3. Annexure P-8: Sanction >> 9",
        "# WRIT PETITION\nA true copy of the notice dated 07.10.2025 is annexed as Annexure P-1.\n"
        "The letters are annexed as Annexures P-2 to P-4. The order is annexed as Annexure P-10.",
        annexure(1, f"> Dated: 27 October 2025\n\n{PROSE}"),
        annexure(2),
        annexure(4),
        annexure(5),
    )
    assert kinds(report) == [
        ("cited_but_absent", "Annexure P-3", 2),
        ("cited_but_absent", "Annexure P-10", 2),
        ("listed_but_absent", "Annexure P-8", 1),
        ("date_mismatch", "Annexure P-1", 2),
        ("label_gap", "Annexure P-3", 5),
        ("present_but_uncited", "Annexure P-5", 6),
    ]
    assert report["findings"][0]["quote"] == "The letters are annexed as Annexures P-2 to P-4."
    assert report["findings"][3]["compare"]["quote"] == "Dated: 27 October 2025"
    assert paperbook.json("check", web.world.id) == [report]
    assert "P-3 is missing" in paperbook("check", web.world.id).stdout


@pytest.mark.parametrize(
    ("words", "mismatch"),
    [
        ("The respondent passed an order dated 09.07.2021. A true copy of the said order is annexed as {}.", True),
        ("A true copy of the order under Section 144 dated 05.04.2021 is annexed as {}.", True),
        ("A copy of the letter dated 1.1.2020 is Annexure P-7 and a copy of the receipt dt. 07.05.2021 is {}.", True),
        ("Attached hereto as {} is a letter of April 4, 2020 from Acme.", True),
        ("Attached as {} is a copy of the May 6, 2020 letter, which I received on October 27, 2025.", True),
        ("The landlord then served a notice dated 4 March 2025 ({}) on the tenant.", True),
        ("By letter dated 01.06.2021 the respondent forwarded the report, which is {}.", False),
        ("A copy of the lease was handed to the respondent on 10.08.2021 and is {}.", False),
        ("{} was withdrawn by a circular dated 11.11.2021.", False),
        ("Attached as {} is a true copy of a web page, which I printed on June 5, 2021.", False),
        ("A copy of the notice of October 2025 is annexed as {}.", False),
    ],
)
def test_only_the_date_that_describes_an_annexure_is_compared(words, mismatch):
    text = words.format("Annexure P-1")
    rows = [
        api.Row(n, label, "", False, n + 1, n + 1, "read", "2025-10-27", None, None, None, None)
        for n, label in enumerate([None, "Annexure P-1"])
    ]
    notes = FindingCollector(api.Bundle(None, "", 2, "final", 1, tuple(rows)), {})
    main = MainDocument(notes.bundle, [Page(1, TextSource.TEXT_LAYER, text)], api.Readings())
    check_dates(main, {1: api.Readings()}, {1: set()}, api.Dates(day_first=True), notes)
    assert len(notes.findings) == mismatch


async def test_missing_repeated_and_unreadable_pages_are_found(web):
    await web.world.finish(PROSE, LONG, f"{LONG} Then they left.", PROSE, LONG, f"{LONG} Then they left.", PROSE)
    await web.world.sql("DELETE FROM printed_numbers")
    await web.world.sql(
        """INSERT INTO printed_numbers SELECT firm_id, id, page, text, false FROM bundles,
           unnest('{1,2,3,3A,4,7,8}'::text[]) WITH ORDINALITY AS borne (text, page)"""
    )
    await web.world.sql("UPDATE pages SET source = 'illegible', text = '' WHERE number = 4")
    report = (await (await web.person()).get(f"{web.api}/check")).json()
    assert kinds(report) == [("page_gap", None, 6), ("duplicate_pages", None, 5), ("unreadable_page", None, 4)]
    assert [finding["message"] for finding in report["findings"][:2]] == [
        "The page numbers go from 4 to 7: 2 pages may be missing.",
        "PDF 5–6 has the same text as PDF 2–3.",
    ]
    assert "cites on PDF 4 could not be read" in " ".join(report["not_checked"])


@pytest.mark.parametrize(
    ("pleaded", "annexed", "standings"),
    [
        ("The rent is Rs. 54,000 (Annexure P-1).", "The rent is Rs. 45,000.", ["not_found"]),
        ("He paid Rs. 5 lakh. A copy of the said receipt is Annexure P-1.", "Received Rs. 50,000.", ["not_found"]),
        ("He paid Rs. 5 lakh (Annexure P-1).", "Received Rs. 5,00,000/-.", ["found"]),
        ("The deposit is Rs. 3 lakhs (Annexure P-1).", "It is Rs. 2,70,000.", ["not_found"]),
        ("The fine is Rs. 12,000 (Annexure P-1).", "Pay Rs. 800 for 12,000 square feet.", ["not_found"]),
        ("The rent is Rs. 9,000 (Annexure P-1).", "Pay Rs. 4,000 and Rs. 5,000.", ["not_found"]),
        ("He paid Rs. 1,35,000 (Annexure P-1).", "Received by cheque 45,000.00", ["not_found"]),
        ("He billed Rs. 999 for yarn. A copy of the bill for cotton yarn is Annexure P-1.", "Rs. 650", ["not_found"]),
        ("He owes Rs. 6,000, being a year at Rs. 500 (Annexure P-1).", "Pay Rs. 500.", ["unsure", "found"]),
        ("He paid a court fee of Rs. 2,500 and relies on Annexure P-1.", "Pay Rs. 700.", []),
        ("It cost Rs. 2.35 crore (Annexure P-1).", "The total is Rs. 2,34,87,120.", ["found"]),
        ("He paid Rs. 9,000 in all (Annexure P-1).", "Received Rs. 4,000 and Rs. 5,000.", ["unsure"]),
        ("It rose from Rs. 308 to Rs. 349 (Annexure P-1).", "It is now Rs. 349.", ["unsure", "found"]),
        ("It is Rs. 9,000 (Annexure P-1).", "Rs. 50\n| Balance:\n| New charges:\n| Payments:\n| Thank you", ["unsure"]),
        ("The rates after 31 March 2022 are in Annexure P-1.", "Issued on 4 May 2021.", ["unsure"]),
        ("a. The list is Annexure P-1; b. On 4 May 2021 he paid Rs. 900.", "Rs. 700 on 5 May 2021.", []),
    ],
)
async def test_a_sum_is_a_mismatch_only_if_the_annexure_should_have_it_and_has_another(
    web, pleaded, annexed, standings
):
    await web.world.finish(f"# WRIT PETITION\n> 2 May 2024\n{pleaded}\n{LONG}", annexure(1, f"{annexed}\n{PROSE}"))
    client = await web.person()
    await client.post(f"{web.api}/recut", json={"starts": [1, 2], "labels": {"2": "Annexure P-1"}})
    await web.world.work()
    (sentence,) = (await client.get(f"{web.api}/record")).json()["sentences"]
    assert [one["standing"] for one in sentence["stated"]] == standings
    report = (await client.get(f"{web.api}/check")).json()
    assert kinds(report) == [("amount_mismatch", "Annexure P-1", 1)] * standings.count("not_found")


async def test_tabs_need_no_citation_and_annexure_i_may_open_a_series(web):
    await web.world.finish(
        f"# MOTION\nSee Annexure A and Annexure I. {PROSE}", *(f"# NOTICE {n}\n{PROSE}" for n in "123")
    )
    labels = {"2": "Annexure A", "3": "Annexure I", "4": "Tab 1"}
    client = await web.person()
    await client.post(f"{web.api}/recut", json={"starts": [1, 2, 3, 4], "labels": labels})
    await web.world.work()
    assert kinds((await client.get(f"{web.api}/check")).json()) == []


async def test_a_sum_is_looked_for_in_the_annexure_that_is_cited_for_it(web):
    pleaded = "The claims for Rs. 610 (Annexure P-1) and Rs. 165 (Annexure P-2), which are annexed, are unpaid."
    bills = (annexure(number, f"Pay Rs. {total}.\n{PROSE}") for number, total in ((1, 165), (2, 610)))
    report = await checked(web, f"# WRIT PETITION\n{PROSE}\n{pleaded}", *bills)
    assert kinds(report) == [("amount_mismatch", f"Annexure P-{number}", 1) for number in (1, 2)]


async def test_it_is_worked_out_once_for_each_state_of_a_bundle(web):
    await web.world.finish(*PETITION)
    meera = await web.person()

    async def kinds():
        return [one["kind"] for one in (await meera.get(f"{web.api}/check")).json()["findings"]]

    assert await kinds() == ["amount_mismatch"]
    await web.world.sql("UPDATE pages SET text = replace(text, '54,000', '45,000')")
    assert await kinds() == ["amount_mismatch"]
    await meera.patch(f"{web.api}/members/2", json={"date": "1 June 2024"})
    assert await kinds() == []
