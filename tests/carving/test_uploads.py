"""The forms in which a bundle comes, and the limits."""

import pikepdf
import pytest

from paperbook.domain import limits
from paperbook.errors import InputError
from support import pdfs
from support.pdfs import PROSE


def stored(world, area):
    return sorted(path.read_bytes() for path in (world.folder / "files" / area).glob("*/*"))


def test_volumes_make_one_bundle(paperbook, tmp_path):
    first = pdfs.filing(tmp_path / "one.pdf", 2)
    second = pdfs.typed(tmp_path / "two.pdf", PROSE, f"> ANNEXURE P-2\n{PROSE}")
    (bundle,) = paperbook.json("ingest", "--volumes", first, second, "--out", "out")
    assert [(m["label"], m["first_page"], m["last_page"]) for m in bundle["members"]] == [
        (None, 1, 2),
        ("Annexure P-1", 3, 5),
        ("Annexure P-2", 6, 6),
    ]
    assert bundle["index"] == "out/Index.pdf"
    assert paperbook.json("ingest", "--volumes", first, second)[0]["id"] == bundle["id"]
    assert (
        "volume gone.pdf: there is no such file" in paperbook("ingest", "--volumes", first, "gone.pdf", exits=2).stderr
    )


async def test_a_portfolios_inner_pdfs_are_its_members(world):
    inner = {
        "Petition.pdf": pdfs.filing(world.folder / "a.pdf", 2),
        "Reply.pdf": pdfs.typed(world.folder / "b.pdf", PROSE),
    }

    def bind(pdf):
        pdf.Root.Collection = pikepdf.Dictionary()
        for name, content in {**{name: file.read_bytes() for name, file in inner.items()}, "notes.txt": b"x"}.items():
            pdf.attachments[name] = pikepdf.AttachedFileSpec(pdf, content, filename=name)

    file = pdfs.edited(pdfs.typed(world.folder / "portfolio.pdf", "Open this in another viewer."), bind)
    await world.take(file)
    await world.work("carve", "settle")
    assert [(row.title, row.first_page, row.last_page) for row in await world.rows()] == [
        ("Petition", 1, 4),
        ("Reply", 5, 5),
    ]
    assert (await world.status()).bundle.warnings == ("The portfolio's file notes.txt is left out: it is not a PDF.",)
    assert stored(world, "originals") == [file.read_bytes()]


async def test_an_owner_password_is_no_obstacle_and_the_upload_stays_as_it_came(world):
    with pikepdf.open(pdfs.filing(world.folder / "open.pdf")) as pdf:
        pdf.save(world.folder / "bundle.pdf", encryption=pikepdf.Encryption(user="", owner="owner"))
    await world.take(world.folder / "bundle.pdf")
    await world.work()
    assert await world.states() == ["read"] * 3
    assert stored(world, "originals") == [(world.folder / "bundle.pdf").read_bytes()]


async def test_a_typed_document_that_is_not_cut_keeps_its_bytes_and_so_its_signature(world):
    await world.carved(1)
    assert await world.value("SELECT m.sha256 = b.sha256 FROM members m, bundles b")


async def test_a_file_past_the_size_limit_is_refused_before_it_is_copied(world):
    with (world.folder / "huge.pdf").open("wb") as sparse:
        sparse.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit of 2 GB"):
        await world.take(world.folder / "huge.pdf")


async def test_too_many_pages_are_refused(world):
    with pikepdf.new() as pdf:
        page = {"/Type": pikepdf.Name.Page, "/Parent": pdf.Root.Pages, "/MediaBox": [0, 0, 595, 842]}
        pdf.Root.Pages.Kids = [pdf.make_indirect(pikepdf.Dictionary(page)) for _ in range(limits.MAX_PAGES + 1)]
        pdf.Root.Pages.Count = limits.MAX_PAGES + 1
        pdf.save(world.folder / "long.pdf")
    with pytest.raises(InputError, match="20,001 pages"):
        await world.take(world.folder / "long.pdf")


async def test_too_many_members_fail_the_bundle_at_its_first_attempt(world, monkeypatch):
    monkeypatch.setattr("paperbook.carve.job.MAX_MEMBERS", 2)
    await world.carved(3)
    assert (await world.status()).failure == "it has 3 members, and the limit is 2"
