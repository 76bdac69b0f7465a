"""ZIPs, folders and portfolios: their order, their boundaries, what their names say, and the limits."""

import io
import random
import struct
import subprocess
import zipfile
from datetime import date
from pathlib import Path

import pikepdf
import pytest

from paperbook import api
from paperbook.intake import in_child
from paperbook.layout.file_names import label_in, title_in
from support import files, pdfs
from support.files import take, zipped
from support.needs import program
from support.pdfs import PROSE


def outline(bundle):
    return [(row.label, row.first_page, row.last_page) for row in bundle.members]


@pytest.mark.parametrize(
    "names",
    [
        ["1 Petition.docx", "2 Affidavit.pdf", "10 Reply.pdf", "Vakalatnama.pdf"],
        ["Annexure P-2.pdf", "annexure p-2A.pdf", "Annexure P-10.pdf"],
        ["Annexure IV.pdf", "Annexure V.pdf", "Annexure IX.pdf", "Annexure X.pdf"],
        ["Exhibit H.pdf", "Exhibit I.pdf", "Exhibit J.pdf", "Exhibit L.pdf", "Exhibit V.pdf", "Exhibit W.pdf"],
        ["Book.pdf", "Book 2.pdf", "Book three.pdf", "Book four.pdf"],
        ["A/2.pdf", "A/10.pdf", "A 1.pdf", "B/1.pdf"],
        ["1 Writ Petition.pdf", "1.1 Affidavit.pdf", "1.10 Proof.pdf", "1a Memo.pdf", "2.Reply.pdf"],
        ["Exhibit A.pdf", "Exhibit B.pdf", "Exhibit Z.pdf", "Exhibit AA.pdf"],
        ["२ याचिका.pdf", "१० उत्तर.pdf"],
    ],
)
def test_files_go_in_the_order_that_a_person_would_put_them(names):
    assert api.in_natural_order(random.Random(1).sample(names, len(names)), str) == names
    assert api.in_natural_order(reversed(names), str) == names


@pytest.mark.parametrize(
    ("name", "label", "title"),
    [
        ("03 Annexure P-1 Lease deed.pdf", "Annexure P-1", "Lease deed"),
        ("papers/annexure_p2_notice_to_quit.DOCX", "Annexure P-2", "Notice to quit"),
        ("04-exhibit-b-rent-receipt.jpg", "Exhibit B", "Rent receipt"),
        ("Annexure P-3.pdf", "Annexure P-3", None),
        ("2. Reply of Rao v. Shah.pdf", None, "Reply of Rao v. Shah"),
        ("Annexure P-1 (2).pdf", "Annexure P-1", None),
        ("Annexure P-2/scan001.pdf", "Annexure P-2", None),
        ("Schedule 2024.pdf", None, "Schedule 2024"),
        ("Schedule 12 March hearing.docx", None, "Schedule 12 March hearing"),
        ("14 March 2024 letter.pdf", None, "14 March 2024 letter"),
        *((name, None, None) for name in ("IMG_E2041.JPG", "Adobe Scan 14 Mar 2024.pdf", "Scanned from a Xerox.pdf")),
        ("Exhibition catalogue.pdf", None, "Exhibition catalogue"),
        *((name, None, None) for name in ("IMG_2041.JPG", "scan0001.tif", "Document (2).pdf", "PXL_20240314_1022.jpg")),
        ("WhatsApp Image 2024-03-14 at 10.22.33 AM.jpeg", None, None),
    ],
)
def test_a_name_gives_a_label_and_a_title_unless_a_machine_made_it(name, label, title):
    assert (label_in(name) and str(label_in(name)), (title_in(name) or "").lower()) == (label, (title or "").lower())


async def test_each_file_starts_a_member_and_one_that_is_a_bundle_is_carved(world):
    made = lambda *pages: files.pdf(world.folder, *pages)  # noqa: E731
    cites = f"# WRIT PETITION\n{PROSE}\nA true copy of the lease deed is annexed as Annexure P-1."
    archive = {
        "10 Counter.pdf": pdfs.filing(world.folder / "inner.pdf", 3).read_bytes(),
        "1 Petition.pdf": made(cites, PROSE, PROSE),
        "2 Annexure P-1.pdf": made(*[f"> ANNEXURE P-1\n{PROSE}"] * 2, f"> ANNEXURE A\n{PROSE}"),
        "3 scan.pdf": made(f"> ANNEXURE P-2\n\n# NOTICE TO QUIT\n{PROSE}"),
        "4 Annexure P-3.pdf": made(f"> ANNEXURE P-7\n{PROSE}"),
        "5 Annexure P-4 and P-5.pdf": made(
            f"> ANNEXURE P-4\n\n# BILL\n{PROSE}", f"> ANNEXURE P-5\n\n# RECEIPT\n{PROSE}"
        ),
        "__MACOSX/._1 Petition.pdf": b"\0\5\26\7",
        "sub/": b"",
        "Thumbs.db": b"x",
    }
    bundle = await take(world, "Rao.zip", zipped(archive))
    assert outline(bundle) == [
        (None, 1, 3),
        ("Annexure P-1", 4, 6),
        ("Annexure P-2", 7, 7),
        ("Annexure P-3", 8, 8),
        ("Annexure P-4", 9, 9),
        ("Annexure P-5", 10, 10),
        (None, 11, 12),
        ("Annexure P-1", 13, 14),
        ("Annexure P-2", 15, 16),
    ]
    assert bundle.members[1].title.lower() == "lease deed"
    assert [row.review_reason for row in bundle.members] == [None] * 9
    assert [row.ordinal for row in bundle.members if row.doubted("label")] == [3]
    assert bundle.warnings == ()


async def test_an_annexures_own_annexures_stay_inside_it_though_they_continue_the_series(world):
    inner = [f"> ANNEXURE P-{number}\n\n# NOTICE {number}\n{PROSE}" for number in (1, 2, 3)]
    archive = {"1.pdf": files.pdf(world.folder, PROSE), "Annexure P-2.pdf": files.pdf(world.folder, PROSE, *inner)}
    assert outline(await take(world, "a.zip", zipped(archive))) == [(None, 1, 1), ("Annexure P-2", 2, 5)]


async def test_a_model_may_divide_a_file_but_cannot_move_its_edge(start, model):
    def carve(asked):
        members = [{"first_page": a, "last_page": b, "label": None, "title": None} for a, b in ((1, 1), (2, 4))]
        return {"continues": False, "members": members} if asked.step == "carve" else None

    world = await start(model(carve).leg())
    two = files.pdf(world.folder, PROSE, PROSE)
    bundle = await take(world, "a.zip", zipped({"1.pdf": two, "2 Annexure P-1.pdf": two}))
    assert outline(bundle) == [(None, 1, 1), (None, 2, 2), ("Annexure P-1", 3, 4)]
    assert bundle.members[2].review_reason is None


async def test_a_file_that_cannot_be_converted_has_a_page_and_a_warning(world):
    good = files.pdf(world.folder, PROSE)
    with pikepdf.open(world.folder / "made.pdf") as pdf:
        pdf.save(world.folder / "locked.pdf", encryption=pikepdf.Encryption(user="sesame", owner="x"))
    link = zipfile.ZipInfo("6 link.pdf")
    link.external_attr = 0o120777 << 16
    bad = {"2 plan.dwg": b"AC1032", "3 cut.pdf": good[:-40], "4 fake.docx": b"words", "5 empty.jpg": b""}
    bad |= {
        link: b"/etc/hostname",
        "7 locked.pdf": (world.folder / "locked.pdf").read_bytes(),
        "8 cut.zip": zipped({"a": good})[:-30],
    }
    bundle = await take(world, "a.zip", zipped({"1.pdf": good} | bad))
    causes = ["not a PDF", "truncated", "not the office document", "empty", "a link", "locked", "damaged or cut short"]
    pages = await files.texts(world)
    for number, (name, cause) in enumerate(zip(bad, causes, strict=True), 1):
        for text in (bundle.warnings[number - 1], pages[number]):
            assert getattr(name, "filename", name) in text
            assert cause in text
        assert bundle.members[number].title.startswith("File that could not be converted")


async def test_a_zip_with_no_paper_in_it_is_refused(world):
    for archive, cause in (({}, "holds no files"), ({"a.exe": b"MZ"}, "nothing in it could be converted. “a.exe”")):
        with pytest.raises(api.InputError, match=cause):
            await take(world, "a.zip", zipped(archive))


async def test_no_name_is_used_as_a_path(world):
    names = [
        "../../../../escaped.pdf",
        f"{world.folder}/escaped.pdf",
        "C:\\x\\$(touch escaped.pdf)\n\x1b.pdf",
        "n" * 3000,
    ]
    bundle = await take(world, "a.zip", zipped(dict.fromkeys(names, files.pdf(world.folder, PROSE))))
    assert len(bundle.members) == 4
    assert list(world.folder.parent.glob("escaped.pdf")) == list(world.folder.rglob("*escaped*")) == []
    assert list((world.folder / "files/scratch").iterdir()) == []


def declaring(size):
    archive = bytearray(zipped({"a.pdf": b"%PDF-" + bytes(100_000)}))
    struct.pack_into("<I", archive, archive.index(b"PK\1\2") + 24, size)
    return bytes(archive)


def nested(depth, content=b"x"):
    return zipped({"inner.zip" if depth > 1 else "a.pdf": nested(depth - 1, content)}) if depth else content


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (lambda: declaring(2**31 + 1), "unpacks to more than the limit of 2 GB"),
        (lambda: zipped({f"{n}.docx": b"x" for n in range(1001)}), "limit of 1,000 files"),
        (
            lambda: zipped(dict.fromkeys(("a.zip", "b.zip"), zipped({f"{n}.docx": b"x" for n in range(500)}))),
            "1,000 files",
        ),
        (lambda: nested(6), "more than 5 deep"),
        (lambda: declaring(10), "damaged in the ZIP"),
    ],
    ids=["size", "count", "count in all", "depth", "a false size"],
)
async def test_past_a_limit_it_is_refused_before_anything_is_converted(start, archive, cause):
    class Spy:
        @api.hookimpl
        def converters(self):
            return [api.Converter([".docx"], lambda file: pytest.fail("it cannot even be pickled"))]

    world = await start(a_spy=Spy())
    with pytest.raises(api.InputError, match=cause):
        await take(world, "a.zip", archive())
    assert await world.value("SELECT count(*) FROM bundles") == 0


async def test_five_deep_is_taken_and_a_wrong_name_is_no_obstacle(world):
    assert (await take(world, "Bundle.pdf", nested(5, files.pdf(world.folder, PROSE)), work=False)).pages == 1


async def test_a_locked_zip_needs_its_password(world):
    pdfs.typed(world.folder / "a.pdf", PROSE)
    subprocess.run([program("zip"), "-qP", "sesame", "made.zip", "a.pdf"], cwd=world.folder, check=True)  # noqa: ASYNC221
    for password, cause in ((None, "it is locked"), ("other", "the password is wrong")):
        with pytest.raises(api.InputError, match=cause):
            await world.take(world.folder / "made.zip", password=password)
    assert await world.take(world.folder / "made.zip", password="sesame")


async def test_an_inner_bundles_bookmarks_are_kept_and_an_annexure_in_first_place_is_warned_of(world):
    def mark(pdf):
        with pdf.open_outline() as marks:
            marks.root.append(pikepdf.OutlineItem("Exhibit A - Invoice", 1))

    marked = pdfs.edited(pdfs.typed(world.folder / "b.pdf", PROSE, PROSE), mark).read_bytes()
    bundle = await take(
        world, "a.zip", zipped({"Annexure 1.pdf": files.pdf(world.folder, PROSE), "Plaint.pdf": marked})
    )
    with pikepdf.open(await files.working_pdf(world)) as pdf, pdf.open_outline() as marks:
        assert [(one.title, pikepdf.Page(one.destination[0]).index) for one in marks.root] == [
            ("Exhibit A - Invoice", 2)
        ]
    assert "“Annexure 1.pdf”, is taken as the main document" in bundle.warnings[0]


def test_a_folder_is_one_bundle_whose_original_is_a_zip(paperbook, tmp_path):
    (folder := tmp_path / "Rao v. Shah/Annexures").mkdir(parents=True)
    pdfs.typed(folder.parent / "1 Plaint.pdf", PROSE)
    pdfs.typed(folder / "Exhibit A.pdf", PROSE)
    (folder / "Exhibit B.pdf").symlink_to(pdfs.typed(tmp_path / "private.pdf", "Another client's secret"))
    (bundle,) = paperbook.json("ingest", "Rao v. Shah/")
    assert (bundle["name"], [one["label"] for one in bundle["members"]]) == (
        "Rao v. Shah",
        [None, "Exhibit A", "Exhibit B"],
    )
    assert "it is a link" in bundle["warnings"][0]
    (folder / ".DS_Store").write_text("x")
    assert paperbook.json("ingest", "Rao v. Shah")[0]["id"] == bundle["id"]
    assert paperbook("original", bundle["id"], "--out", "back").stdout == "back/Rao v. Shah.zip\n"
    assert (
        zipfile.ZipFile(tmp_path / "back/Rao v. Shah.zip").read("1 Plaint.pdf")
        == (folder.parent / "1 Plaint.pdf").read_bytes()
    )
    assert "exists already" in paperbook("original", bundle["id"], "--out", "back", exits=2).stderr


async def test_without_the_plugin_pdfs_still_come_in_and_the_rest_is_refused_as_what_it_is(start):
    world = await start('[plugins]\ndisabled = ["formats"]')
    with pytest.raises(api.InputError, match="not a PDF but a ZIP archive"):
        await take(world, "a.zip", nested(1, files.pdf(world.folder, PROSE)))
    with pytest.raises(api.InputError, match="enable the `formats` plugin"):
        await world.take(world.folder)
    assert (await take(world, "a.pdf", files.pdf(world.folder, PROSE))).state == "final"


async def test_names_that_may_mislead_get_a_doubt_or_a_warning(world):
    page = files.pdf(world.folder, f"# LEASE DEED\n{PROSE}")
    names = ["A letter", "Annexure P-1", "Annexure P-1 (2)", "Annexure P-2", "Annexure P-3 to P-5", "Petition"]
    bundle = await take(world, "a.zip", zipped({f"{name}.pdf": page for name in names}))
    assert [bool(row.doubted("label")) for row in bundle.members] == [False, True, True, False, True, False]
    assert bundle.warnings[0].startswith("The first file, “A letter.pdf”, is taken as the main document.")


async def test_a_name_that_a_mac_did_not_flag_as_utf8_is_read_as_utf8(world):
    bundle = await take(world, "a.zip", zipped({"a.pdf": files.pdf(world.folder, PROSE), "M..ller.bin": b"\0"})
                        .replace(b"M..ller", "Müller".encode()), work=False)  # fmt: skip
    assert bundle.warnings[0].startswith("“Müller.bin”")


async def test_a_portfolios_own_pages_are_kept_if_they_are_more_than_a_cover(world):
    with pikepdf.open(io.BytesIO(files.pdf(world.folder, "Declaration", "Signed"))) as pdf:
        pdf.attachments["a.pdf"] = files.pdf(world.folder, "Exhibit")
        pdf.Root.Collection = pikepdf.Dictionary()
        pdf.save(buffer := io.BytesIO())
    await take(world, "a.pdf", buffer.getvalue(), work=False)
    assert await files.texts(world) == ["Declaration", "Signed", "Exhibit"]


@pytest.mark.parametrize("part", [api.Part(Path("/no/such/file")), api.Part(None, "a", date=date(2024, 3, 14))])
def test_a_converters_mistake_is_a_fault_of_its_file(part, tmp_path):
    with pytest.raises(api.InputError, match="its converter"):
        in_child.convert(lambda file: [part], api.Incoming("a", tmp_path, tmp_path))


@pytest.mark.parametrize("comes_back", [True, False])
async def test_a_store_that_goes_away_during_a_conversion_makes_no_file_damaged(world, monkeypatch, comes_back):
    store, aside, lost = Path(str(world.services.store)), world.folder / "aside", []
    call = world.services.children.call

    async def losing_the_store(function, *given, deadline):
        if function is not in_child.convert or given[1].name != "2.txt" or lost:
            return await call(function, *given, deadline=deadline)
        lost.append(store.rename(aside))
        store.symlink_to("nowhere")
        try:
            return await call(function, *given, deadline=deadline)
        finally:
            if comes_back:
                store.unlink()
                aside.rename(store)

    monkeypatch.setattr(world.services.children, "call", losing_the_store)
    monkeypatch.setattr(world.services.children, "size", 1)
    archive = zipped({"1.txt": PROSE, "2.txt": PROSE})
    if comes_back:
        assert not (await take(world, "a.zip", archive, work=False)).warnings
    else:
        with pytest.raises(api.StoreError):
            await take(world, "a.zip", archive, work=False)
    assert lost
