"""A bundle that is served again: what is carried over, what is listed, and what becomes of the old version."""

import csv
import io

import pytest

from paperbook import api
from paperbook.layout.following import follow
from support import pdfs
from support.hearing import PETITION
from support.pdfs import PROSE

RECEIPT = (
    "> ANNEXURE P-3\n\n# RECEIPT\n> Dated: 3 June 2024\n\nThe landlord received the keys of the warehouse in full."
)
EXTRA = "A plan of the roof shows the gutters, the skylights and the two beams which gave way under the snow."


async def serve_again(web, old, *pages, name="Corrected"):
    await web.world.take(pdfs.typed(web.world.folder / f"{name}.pdf", *pages), replaces=old)
    await web.world.work()
    return web.world.id


async def test_an_unchanged_member_under_an_unchanged_main_document_costs_no_model_call(serve, model):
    scripted = model()
    web = await serve(scripted.leg())
    old = await web.world.finish(*PETITION, RECEIPT)
    new = await serve_again(web, old, *PETITION[:3], EXTRA, *PETITION[3:], RECEIPT)
    asked = await web.world.sql(
        "SELECT DISTINCT ordinal FROM model_calls c JOIN runs r ON r.id = run_id WHERE c.bundle_id = %s ORDER BY 1", new
    )
    assert asked == [(1,), (None,)]  # The lease has another page, about which the carve is asked too.
    assert [(row.first_page, row.state) for row in await web.world.rows()] == [(n, "read") for n in (1, 2, 5, 6)]
    assert (await web.world.result(3, "card"))["pages_read"] == [[6, 6]]
    calls = len(scripted.requests)
    await serve_again(web, new, *PETITION[:3], EXTRA, RECEIPT, name="Third")
    assert (len(scripted.requests), await web.world.states()) == (calls, ["read"] * 3)
    await serve_again(
        web, web.world.id, PETITION[0].replace("54,000", "45,000"), *PETITION[1:3], EXTRA, RECEIPT, name="Fourth"
    )
    assert [one.step for one in scripted.requests[calls:]].count("card") == 3


async def test_approvals_and_corrected_boundaries_follow_their_words_or_are_listed(web):
    old, meera = (
        await web.world.finish(*PETITION, RECEIPT, f"> ANNEXURE P-4\n\n# SURVEY\n\n{EXTRA}"),
        await web.person(),
    )
    await meera.post(f"{web.api}/recut", json={"starts": [1, 2, 3, 4, 5, 6], "labels": {3: "Annexure P-1A"}})
    await web.world.work()
    for ordinal in range(6):
        await meera.patch(f"{web.api}/members/{ordinal}", json={"title": f"Ours {'ABCDEF'[ordinal]}"})
    await meera.post(f"{web.api}/approve")
    cover, altered = (
        "# MEMO OF APPEARANCE\n\nKindly enter the appearance of counsel.",
        PETITION[3].replace("9 May", "19 May"),
    )
    await serve_again(
        web, old, cover, PETITION[0], RECEIPT, PETITION[1].replace("valley", "town"), PETITION[2], altered
    )
    shown = (await meera.get(web.api)).json()
    assert [
        (one["first_page"], one["label"], one["approved"] and one["title"], one["date"]) for one in shown["members"]
    ][1:] == [
        (3, "Annexure P-3", "Ours E", "2024-06-03"),
        (4, "Annexure P-1", "Ours B", "2020-09-14"),
        (5, "Annexure P-1A", "Ours C", None),
        (6, "Annexure P-2", False, "2024-05-19"),
    ]
    assert shown["members"][1]["approved_by"] == ["Meera"]
    main, changed, gone = shown["not_carried_over"]
    assert "“Ours A”" in main
    assert "“Ours F”" in gone
    assert "is not in this version" in gone
    assert "“Ours D”" in changed
    assert "9 May 2024" in changed
    assert "Ours D" in (await meera.get(f"/bundles/{web.world.id}")).text


async def test_the_old_version_stays_but_is_out_of_the_matters_search_and_dates(web):
    old, meera = await web.world.finish(*PETITION, name="First"), await web.person()
    matter, before = f"/api/v1/matters/{await web.matter()}", web.api

    async def get(url, **query):
        return (await meera.get(url, params=query)).json()

    for entry in (await get(f"{matter}/chronology"))["entries"]:
        await meera.patch(f"{matter}/chronology", params={"id": entry["id"]}, json={"starred": True})
    own = {"date": "1 May 2024", "what": "The roof fell", "bundle": str(old), "page": 4, "quote": "the roof fell"}
    await meera.post(f"{matter}/chronology", json=own)
    starred = [(one["date"], one["what"]) for one in (await get(f"{matter}/chronology", starred=True))["entries"]]
    new = await serve_again(
        web, old, PETITION[0], EXTRA, *PETITION[1:3], PETITION[3].replace("roof fell", "rent is due")
    )

    assert ((await get(before))["replaced_by"], (await get(web.api))["replaces"]) == (str(new), str(old))
    assert "replaced by “Corrected.pdf”" in " ".join(pdfs.texts((await meera.get(f"{before}/index")).content))
    for query, bundles in (({}, {new}), ({"replaced": True}, {old, new}), ({"bundle": str(old)}, {old})):
        for order in ("page", "relevance"):
            hits = (await get("/api/v1/search", q="warehouse", order=order, **query))["hits"]
            assert {hit["bundle_id"] for hit in hits} == set(map(str, bundles))
    documents = (await get(f"{matter}/documents"))["documents"]
    assert {copy["bundle"] for one in documents for copy in one["copies"]} == {str(new)}
    dates = await get(f"{matter}/chronology")
    assert [(one["date"], one["what"]) for one in dates["entries"] if one["starred"]] == starred
    (stale,) = [one for one in dates["entries"] if any(source["bundle"] == str(old) for source in one["sources"])]
    assert (stale["what"], stale["doubtful"]) == ("The roof fell", True)
    assert "1 May 2024" in dates["notes"][-2]
    table = list(csv.reader(io.StringIO((await meera.get(f"{web.api}/compare.csv?old={old}")).text)))
    assert [(row[1], row[3], row[4]) for row in table[-5:]] == [
        ("1", "1", "unchanged"),
        ("2", "3", "unchanged"),
        ("3", "4", "unchanged"),
        ("4", "5", "changed"),
        ("", "2", "added"),
    ]

    await meera.post(f"{before}/notes", json={"page": 3, "quote": "The keys are with the agent"})
    assert [(one["bundle"], one["page"]) for one in (await get(f"{matter}/notes"))["notes"]] == [(str(new), 4)]
    (note,) = (await get(f"{web.api}/notes"))["notes"]
    await meera.patch(f"{web.api}/notes", params={"id": note["id"]}, json={"text": "On both"})
    assert [one["text"] for one in (await get(f"{before}/notes"))["notes"]] == ["On both"]
    await meera.post(f"{web.api}/revert")
    assert (await get(before))["replaced_by"] is None
    await meera.post(f"{web.api}/restart")
    await web.world.work()
    assert (await get(before))["replaced_by"] == str(new)
    assert len((await get(f"{web.api}/notes"))["notes"]) == 1


async def test_a_bundle_that_is_already_here_is_marked_and_unmarked_and_deleting_a_version_loses_nothing(
    web, paperbook
):
    first, meera = await web.world.finish(*PETITION, name="First"), await web.person(admin=True)
    await meera.post(f"{web.api}/notes", json={"page": 4, "quote": "the roof fell"})
    await meera.patch(f"{web.api}/members/2", json={"title": "Their notice"})
    second = await web.world.finish(*PETITION, RECEIPT, name="Second")
    await meera.patch(f"{web.api}/members/3", json={"title": "Our receipt"})
    for old, why in ((second, "same file"), (await web.matter(), "not in this matter")):
        assert why in (await meera.put(f"{web.api}/replaces", json={"old": str(old)})).text
    (shown,) = paperbook.json("ingest", web.world.folder / "Second.pdf", "--replaces", str(first)[:8])
    assert [one["title"] for one in shown["members"][2:]] == ["Their notice", "Our receipt"]
    assert (
        "earlier version of" in (await meera.put(f"/api/v1/bundles/{first}/replaces", json={"old": str(second)})).text
    )
    with pytest.raises(api.InputError, match="already replaced by “Second"):
        await serve_again(web, first, *PETITION, PROSE)
    third = await serve_again(web, second, *PETITION, PROSE)
    await meera.delete(f"/api/v1/admin/bundles/{second}")
    assert (await meera.get(f"/api/v1/bundles/{first}")).json()["replaced_by"] == str(third)
    assert len((await meera.get(f"{web.api}/notes")).json()["notes"]) == 1
    await meera.delete(f"{web.api}/replaces")
    assert (await meera.get(f"/api/v1/bundles/{first}")).json()["replaced_by"] is None


async def test_replacing_needs_the_plugin_that_compares(start):
    world = await start('[plugins]\ndisabled = ["versions"]')
    with pytest.raises(api.InputError, match="enable the `versions` plugin"):
        await world.take(pdfs.typed(world.folder / "new.pdf", PROSE), replaces=await world.submit())


RENT, DEPOSIT = (
    "The rent for the month of March was not paid by him.",
    "The deposit under clause four was not paid at all.",
)


@pytest.mark.parametrize(
    ("new", "source", "found"),
    [
        ([f"An opening. {DEPOSIT} {RENT}"], "text_layer", 1),
        ([RENT], "text_layer", None),  # The same words are there, but in another sentence.
        ([RENT, DEPOSIT], "text_layer", 2),
        ([f"{RENT} {DEPOSIT.replace('not ', '')}"], "ocr", None),
        ([f"{RENT} {DEPOSIT}".replace("paid", "pald")], "ocr", None),
    ],
)
def test_words_that_stand_twice_are_followed_to_their_own_place_or_to_none(new, source, found):
    old = api.Page(1, api.TextSource.TEXT_LAYER, f"{RENT} {DEPOSIT}")
    pages = [api.Page(number, api.TextSource(source), text) for number, text in enumerate(new, 1)]
    followed = follow(old, "was not paid", old.text.rindex("was"), pages, 1)
    assert (followed and (followed.page, followed.start)) == (found and (found, new[found - 1].index(DEPOSIT) + 30))


@pytest.mark.parametrize(
    ("quote", "new", "own"),
    [
        ("Rs. 45,000", "The tenant owes Rs. 45,000,000 and is liable for the roof. This is sent without prejudice.", 1),
        ("liable for the roof", "The tenant owes Rs. 45,000 and is not liable for the roof.", 1),
        (
            "This is sent without prejudice",
            "We offer to settle for a smaller sum. This is sent without prejudice.",
            None,
        ),
    ],
)
def test_words_that_now_mean_something_else_are_not_followed(quote, new, own):
    old = "The tenant owes Rs. 45,000 and is liable for the roof. This is sent without prejudice."
    one, other = (api.Page(1, api.TextSource.TEXT_LAYER, text) for text in (old, new))
    assert follow(one, quote, old.index(quote), [one], 1)
    assert follow(one, quote, old.index(quote), [other], own) is None
