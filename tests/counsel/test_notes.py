import io

import docx
import pikepdf
import pytest

from paperbook.bundles import erasure
from support.hearing import PETITION

NOTE = {"page": 3, "quote": "the KEYS are with the agent", "text": "Ask who has them", "issue": "Possession"}


@pytest.fixture
async def meera(web):
    await web.world.finish(*PETITION)
    return await web.person()


async def notes(web, client):
    return (await client.get(f"/api/v1/matters/{await web.matter()}/notes")).json()["notes"]


async def test_a_note_is_private_until_it_is_shared_and_only_its_author_changes_it(web, meera):
    tarun, outsider = await web.person("tarun", admin=True), await web.person("other", inside=False)
    note = (await meera.post(f"{web.api}/notes", json=NOTE)).json()
    matter, own = f"/api/v1/matters/{await web.matter()}", f"{web.api}/notes?id={note['id']}"
    assert (await tarun.get(f"{matter}/notes")).json() == {"notes": [], "issues": [], "unplaced": []}
    word = docx.Document(io.BytesIO((await tarun.get(f"{matter}/notes.docx")).content))
    assert "Ask who" not in word.element.xml
    await meera.patch(own, json={"shared": True})
    assert [(one["text"], one["issue"], one["mine"]) for one in await notes(web, tarun)] == [
        ("Ask who has them", "Possession", False)
    ]
    refused = [
        await tarun.delete(own),
        await tarun.patch(own, json={"text": "x"}),
        await outsider.get(f"{matter}/notes"),
    ]
    assert [answer.status_code for answer in refused] == [404] * 3
    assert (await tarun.post(f"{web.api}/notes", json=NOTE | {"issue": " possession"})).json()["issue"] == "Possession"
    await meera.delete(own)
    assert await notes(web, meera) == []


async def test_a_note_keeps_its_words_through_a_recut_and_is_erased_with_its_bundle(web, meera):
    await meera.post(f"{web.api}/notes", json=NOTE)
    await meera.post(f"{web.api}/recut", json={"starts": [1, 2, 3, 4], "labels": {"3": "Annexure P-9"}})
    await web.world.work()
    (note,) = await notes(web, meera)
    assert note["cited"].startswith("“The keys are with the agent” (Annexure P-9, ")
    await erasure.delete_bundle(web.world.services.pool, web.world.services.store, web.world.id)
    assert await web.world.value("SELECT count(*) FROM notes") == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"page": 9}, "no PDF page 9"),
        ({"page": 1}, "not on PDF page 1"),
        ({"quote": "", "text": " "}, "Give some words"),
        ({"text": "a" * 10_001}, "at most 10000"),
    ],
)
async def test_a_note_that_has_no_place_is_refused(web, meera, change, message):
    answer = await meera.post(f"{web.api}/notes", json=NOTE | change)
    assert (answer.status_code, message in answer.text) == (422, True)


async def test_only_the_marked_copy_has_notes_and_each_is_on_its_own_words(web, meera):
    async def marks(path):
        with pikepdf.open(io.BytesIO((await meera.get(f"{web.api}/{path}")).content)) as pdf:
            found = (one for page in pdf.pages for one in page.get("/Annots", []) if one.Subtype == "/Highlight")
            return [(str(one.Contents), float(one.Rect[1])) for one in found]

    twice = {"page": 3, "quote": "carries no interest"}
    await meera.post(f"{web.api}/notes", json=twice | {"text": "First\0", "shared": True})
    await meera.post(f"{web.api}/notes", json=twice | {"text": "Second", "start": 900})
    (first, high), (second, low) = await marks("notes.pdf")
    assert (first, second, high > low) == ("First", "Second", True)
    assert await marks("notes.pdf?shared_only=true") == [("First", high)]
    assert [await marks(path) for path in ("members/1/file", "original", "export")] == [[]] * 3
