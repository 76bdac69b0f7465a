"""Comparing two versions of a bundle."""

import random
import re

import pytest

from paperbook import api
from paperbook.demo.markup import type_line
from paperbook.demo.scanner import scan
from paperbook.demo.typist import Typist
from paperbook_versions.wording import differences, words_of
from support.pdfs import PROSE

WORDS = re.findall(
    r"\w{4,}",
    f"{PROSE} tenant landlord warehouse notice payment court order lease repair engineer culvert measure figure "
    "contract delivery invoice cotton village market council survey boundary building licence permit hearing counsel",
)


def prose(rng):
    sentences = (" ".join(rng.choices(WORDS, k=9)) for _ in range(5))
    return f"The sum of Rs. {rng.randrange(10, 99)},{rng.randrange(100, 999)} was not paid. {'. '.join(sentences)}."


async def ingest(world, name, pages, first_number=1, bates=False, scanned=(), **submission):
    typist = Typist()
    for number, text in enumerate(pages, first_number):
        typist.new_page()
        type_line(typist, text, leading=1.4)
        typist.put(str(number), 300, 808, size=11, align="centre")
        if bates:
            typist.put(f"RAO{number:06}", 480, 30, size=9)
    typist.save(file := world.folder / f"{name}.pdf")
    scan(file, dict.fromkeys(scanned, 0))
    bundle_id = await world.take(file, **submission)
    await world.work()
    return bundle_id


@pytest.mark.parametrize("seed", range(4))
async def test_seeded_changes_come_back_exactly_with_every_note_on_its_words(web, seed):
    rng = random.Random(seed)
    old = [prose(rng) for _ in range(24)]
    removed, moved, figure, negation, rescanned, after = (4 * at + 1 for at in rng.sample(range(6), 6))
    pages = dict(enumerate(old, 1))
    pages[figure] = re.sub(r"\d(?= was)", lambda digit: str((int(digit[0]) + 3) % 10), pages[figure])
    pages[negation] = pages[negation].replace("not paid", "paid")
    pages |= {"a": prose(rng), "b": prose(rng)}
    order = [number for number in range(1, 25) if number not in (removed, moved, moved + 1)]
    order[order.index(after) + 1 : order.index(after) + 1] = ["a", "b"]
    order = [*order, moved, moved + 1] if moved < 12 else [moved, moved + 1, *order]
    now = {key: number for number, key in enumerate(order, 1)}
    before = await ingest(web.world, "old", old)
    meera = await web.person()
    quotes = {number: " ".join(text.split()[rng.randrange(9, 30) :][:5]) for number, text in enumerate(old, 1)}
    quotes[figure], quotes[negation] = " ".join(old[figure - 1].split()[:6]), "was not paid"
    for number, quote in [*quotes.items(), (figure, "was not paid"), (moved, "")]:
        await meera.post(f"{web.api}/notes", json={"page": number, "quote": quote, "text": f"on {number}"})
    await ingest(web.world, "new", map(pages.get, order), 101, bates=True, scanned=[now[rescanned]], replaces=before)
    notes = (await meera.get(f"{web.api}/notes")).json()
    kept = [(number, quote) for number, quote in quotes.items() if number not in (removed, figure, negation)]
    assert sorted(
        (one["text"], one["page"], api.one_line(one["quote"]).strip(".")) for one in notes["notes"]
    ) == sorted(
        (f"on {number}", now[number], quote.strip("."))
        for number, quote in [*kept, (figure, "was not paid"), (moved, "")]
    )
    assert [one["page"] for one in notes["unplaced"]] == sorted([removed, figure, negation])
    found = (await meera.get(f"{web.api}/compare", params={"old": str(before)})).json()
    assert sorted((one["kind"], one["old_pages"], one["new_pages"]) for one in found["changes"]) == sorted(
        [
            ("added", [], [now["a"], now["b"]]),
            ("removed", [removed], []),
            ("moved", [moved, moved + 1], [now[moved], now[moved + 1]]),
            *(("changed", [number], [now[number]]) for number in (figure, negation)),
        ]
    )
    assert found["pages"] == {str(key): number for key, number in now.items() if isinstance(key, int)}
    assert {one["old_page"] for one in found["unsure"]} <= {rescanned}


async def test_a_change_on_a_scan_or_on_a_page_that_cannot_be_read_is_never_passed_as_the_same(web, paperbook):
    rng = random.Random(1)
    pages = [prose(rng), prose(rng), "", prose(rng), prose(rng)]
    old = await ingest(web.world, "old", pages)
    altered = [re.sub(r"Rs\. \d\d", "Rs. 7", pages[0]), pages[1].replace("not ", ""), *pages[2:]]
    new = await ingest(web.world, "new", altered, scanned=[1, 2])
    await web.world.sql("UPDATE pages SET source = 'illegible' WHERE bundle_id = %s AND number = 4", new)
    (found,) = paperbook.json("compare", old, new)
    reported = [*(one["new_pages"][0] for one in found["changes"]), *(one["new_page"] for one in found["unsure"])]
    assert (sorted(reported), len(found["pages"])) == ([1, 2, 4], 5)
    assert "Cannot tell: old PDF 4, new PDF 4: no text could be read on it" in paperbook("compare", old, new).stdout
    assert paperbook("compare", old, old).stdout.startswith("No change was found.")


async def test_a_bundle_that_is_not_split_or_not_yours_is_not_compared(web):
    old = await web.world.submit(name="Old")
    await web.world.submit(name="New")
    meera = await web.person()
    assert "once it is split" in (await meera.get(f"{web.api}/compare?old={old}")).text
    await web.world.sql("INSERT INTO matters (id, firm_id, name) SELECT %s, firm_id, 'Other' FROM matters", old)
    await web.world.sql("UPDATE bundles SET matter_id = id WHERE id = %s", old)
    assert (await meera.get(f"{web.api}/compare?old={old}")).status_code == 404


@pytest.mark.parametrize(
    ("old", "new", "top", "changed"),
    [
        *(
            (old, new, 500, True)
            for old, new in [(".5%", "5%"), ("1,50", "150"), ("(45,000)", "45,000"), ("< 5", "> 5")]
        ),
        ("Annexure P-3", "Annexure P-8", 500, True),
        ("now here", "nowhere", 500, True),
        ("Total 45000", "Total 95000", 950, True),
        ("Invoice 20231", "Invoice 20931", 30, True),
        ("45,000", "45000", 500, False),
        ("ABC-DEF-000119", "ABC-DEF-000219", 950, False),
        ("Bundle page 22", "A-121 122", 950, False),
    ],
)
def test_a_figure_or_a_word_is_a_change_and_a_pages_number_is_not(old, new, top, changed):
    one, other = (
        words_of(
            api.Page.of(1, api.TextSource.TEXT_LAYER, [api.Line(text, 400, top, 600, top + 15, 11)], (595, 842), 0)
        )
        for text in (old, new)
    )
    assert [found.verdict for found in differences(one, other)][:1] == ["change"] * changed
