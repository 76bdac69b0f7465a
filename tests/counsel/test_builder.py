"""Paper books that are saved, numbered and built through the API."""

import asyncio
import io
import shutil

import pypdf
import pytest

from paperbook import api
from paperbook.worker import wiring
from paperbook_court_bundle import making
from paperbook_court_bundle.numbering import around_fixed
from support import pdfs
from support.hearing import PETITION, both_bundles
from support.pdfs import PROSE


class Book:
    async def begin(self, web, **options):
        self.web, self.client = web, await web.person(admin=True)
        self.url = f"/api/v1/matters/{await web.matter()}/filing"
        self.id = (await self.client.post(f"{self.url}s", json=options)).json()["id"]
        return self

    async def __call__(self, method, route="", document=None, **body):
        query = {"id": self.id} | ({"document": document["id"]} if document else {})
        return (await self.client.request(method, self.url + route, params=query, json=body or None)).json()

    async def add(self, *pages, **more):
        return await self(
            "POST", "/documents", documents=[{"bundle": str(self.web.world.id), "page": n} for n in pages], **more
        )

    async def built(self):
        await self("POST", "/build", despite_warnings=True)
        await self.web.world.work()
        self.file = f"{self.url}/file?id={self.id}&file={(await self('GET', '/build'))['files']['Paper book.pdf']}"
        return pypdf.PdfReader(io.BytesIO((await self.client.get(self.file)).content))


def index(shown):
    return [(row["serial"], row["label"], " ".join(row["pages"])) for row in shown["documents"]]


async def test_a_late_paper_gets_lettered_pages_and_nothing_else_moves(web):
    await web.world.finish(*PETITION)
    book = await Book().begin(web)
    before = index(await book.add(1, 2, 4))
    assert before == [("1", None, "2"), ("2", "Annexure P-1", "3 4"), ("3", "Annexure P-2", "5")]
    main, *_ = (await book("PUT", "/numbers", fixed=True))["documents"]
    await web.world.finish("# RENT RECEIPTS", PROSE, PROSE, name="Annexure P-1A Receipts")
    assert index(await book.add(None, position=3)) == [*before[:2], ("2A", "Annexure P-1A", "4A 4B 4C"), before[2]]
    for refused in (await book("PATCH", "/documents", main, position=4), await book("PATCH", start=9)):
        assert "Unfix the numbers" in refused["error"]
    pdf = await book.built()
    assert " ".join(pdf.page_labels) == "1 2 3 4 4A 4B 4C 5"
    assert all(
        label in page.extract_text().split()[-3:] for label, page in zip(pdf.page_labels, pdf.pages, strict=True)
    )
    assert "2A. Annexure P-1A: Receipts 4A–4C" in " ".join(pdf.pages[0].extract_text().split())
    assert index(await book("PUT", "/numbers", fixed=False))[-1] == ("4", "Annexure P-2", "8")


@pytest.mark.parametrize(
    ("fixed", "numbers"),
    [
        ("23 - - - 24", "23 23A 23B 23C 24"),
        ("23 23A - 24 - -", "23 23A 23B 24 25 26"),
        ("22 - - - 25", "22 23 24 24A 25"),
        ("B - C - 2", "B B1 C 1 2"),
        ("23Z - 24", "23Z 23AA 24"),
        ("23 - 23A", None),
    ],
)
def test_the_numbers_between_fixed_ones(fixed, numbers):
    given = [None if number == "-" else number for number in fixed.split()]
    if numbers:
        assert around_fixed(given, "0") == numbers.split()
    else:
        with pytest.raises(api.InputError, match="No number is left"):
            around_fixed(given, "0")


async def test_changed_and_absent_labels_and_a_second_index_are_told_before_the_build(web):
    contents = "# INDEX\n| 1. Writ petition >> 2\n| 2. Annexure P-1: Lease deed >> 3\n| 3. Annexure P-2: Notice >> 5"
    await web.world.finish(contents, *PETITION)
    book = await Book().begin(web)
    said = " ".join((await book.add(1, 5))["warnings"])
    assert "no paper has their label: Annexure P-1" in said
    assert "two indexes" in said
    await book.add(3)
    await book("PATCH", leave_out_old_index=True)
    assert "Annexure P-2 comes before Annexure P-1." in (await book("GET"))["warnings"]
    shown = await book("PUT", "/labels", first_label="Annexure P-1")
    said = (await book("POST", "/build", fingerprint=shown["fingerprint"]))["error"]
    assert "Annexure P-1 was Annexure P-2. The main document still cites it" in said
    assert "two indexes" not in said
    await book("PATCH", heading="Rao v State")
    assert (
        "has changed"
        in (await book("POST", "/build", despite_warnings=True, fingerprint=shown["fingerprint"]))["error"]
    )
    assert await web.world.jobs("court_bundle.build") == 0


async def test_a_build_says_what_it_waits_for_and_is_erased_with_any_of_its_bundles(web):
    reply = await both_bundles(web)
    book = await Book().begin(web)
    await book.add(1)
    await book("POST", "/documents", documents=[{"bundle": str(reply), "page": 2}])
    assert "was not found" in (await book("POST", "/redactions", words="Asha Rau"))["error"]
    assert "no worker is alive" in (await book("POST", "/build", despite_warnings=True))["build"]["detail"]
    await web.world.sql("DELETE FROM procrastinate_jobs")
    assert (await book("GET", "/build"))["state"] == "failed"
    await book.built()
    key = await web.world.value("SELECT file_key FROM kept_files")
    assert await web.world.services.store.has(key)
    await book.client.delete(f"/api/v1/admin/bundles/{reply}")
    assert (await book.client.get(book.file)).status_code == 404
    assert not await web.world.services.store.has(key)
    assert "lost 1 document" in " ".join((await book("GET"))["warnings"])
    await web.world.take(pdfs.typed(web.world.folder / "late.pdf", PROSE))
    assert (await book.add(None))["obstacles"] == ["late.pdf is still being read."]


async def queued_build(web):
    """A paper book, and a function that makes one attempt at its build."""
    await web.world.finish(*PETITION)
    book = await Book().begin(web)
    await book.add(1)
    await book("POST", "/build", despite_warnings=True)
    ids = await web.world.value("SELECT args FROM procrastinate_jobs WHERE task_name = 'court_bundle.build'")
    return book, lambda: wiring.handlers(web.world.services)["court_bundle.build"].work(ids)


async def test_an_attempt_that_resumes_after_its_replacement_has_built_changes_nothing(web, monkeypatch):
    book, attempt = await queued_build(web)
    assemble, frozen, resumed = making.assemble_for_filing, asyncio.Event(), asyncio.Event()

    async def freeze_the_first(*arguments):
        if not frozen.is_set():
            frozen.set()
            await resumed.wait()
        return await assemble(*arguments)

    monkeypatch.setattr(making, "assemble_for_filing", freeze_the_first)
    first = asyncio.create_task(attempt())
    await frozen.wait()
    await attempt()
    built = await book("GET", "/build")
    resumed.set()
    await first
    assert (built["state"], await book("GET", "/build")) == ("built", built)
    assert await web.world.value("SELECT count(*) FROM kept_files") == len(built["files"])


async def test_a_build_whose_scratch_folder_fails_blames_the_store_and_so_is_held(web, monkeypatch):
    _, attempt = await queued_build(web)
    assemble = making.assemble_for_filing

    async def lose_the_folder(desk, plan):
        report = await assemble(desk, plan)
        shutil.rmtree(plan.out.parent)
        return report

    monkeypatch.setattr(making, "assemble_for_filing", lose_the_folder)
    with pytest.raises(api.StoreError, match="cannot use the store: No such file"):
        await attempt()


async def test_a_label_follows_its_bundle_and_a_redacted_date_leaves_the_title_in_any_spelling(web):
    await web.world.finish(*PETITION)
    book = await Book().begin(web)
    await book.add(1, 2, 4)
    await book.client.post(f"{web.api}/recut", json={"starts": [1, 2, 4], "labels": {4: "Annexure P-9"}})
    _, lease, notice = (await book("POST", "/redactions", words="14 September 2020"))["documents"]
    assert (notice["label"], lease["printed_title"]) == ("Annexure P-9", "Lease Deed, dated [redacted]")
    await book("POST", "/areas", notice, page=4, left=50, top=15, right=100, bottom=17)
    pdf = await book.built()
    assert "Dated" not in pdf.pages[-1].extract_text()
    assert [one.title for one in pdf.outline if not isinstance(one, list)][2:] == [
        "Annexure P-1: Lease Deed, dated [redacted] (page 3)",
        "Annexure P-9: Notice to Quit, dated [redacted] (page 5)",
    ]


async def test_a_supreme_court_book_with_a_late_paper_ingests_with_its_front_matter_in_the_main_document(web):
    book = await Book().begin(web, profile="supreme-court-of-india")
    papers = {
        "Special leave petition": PETITION[:1],
        "Annexure P-1 Lease": PETITION[1:3],
        "Affidavit of service": [PROSE],
    }
    papers |= {"Synopsis": [f"# SYNOPSIS\n{PROSE}"], "Impugned order": [f"# ORDER\n> Dated: 4 July 2024\n{PROSE}"]}
    for name, pages in papers.items():
        await web.world.finish(*pages, name=name)
        shown = await book.add(None)
    assert not any("split" in warning for warning in shown["warnings"])
    await book("PUT", "/numbers", fixed=True)
    await web.world.finish(f"# LIST OF DATES\n{PROSE}", name="Scan")
    shown = await book(
        "POST", "/documents", documents=[{"bundle": str(web.world.id), "name": "List of dates.pdf"}], position=2
    )
    assert [pages for *_, pages in index(shown)] == ["B", "B1", "1", "2", "3 4", "5"]
    (file := web.world.folder / "book.pdf").write_bytes((await book.built()).stream.getvalue())
    await web.world.take(file)
    await web.world.work()
    rows = await web.world.rows()
    assert [(row.label, row.first_page) for row in rows] == [(None, 1), ("Annexure P-1", 6), (None, 8)]
    assert (rows[0].title, rows[0].date) == ("Writ Petition", "2024-08-02")
