"""The PDFs are made with pikepdf and PDFium, so their structure is read back with pypdf."""

import io
import random
import zipfile

import docx
import pikepdf
import pypdf
import pypdfium2
import pytest
from PIL import ImageChops

from paperbook.demo.scanner import scan
from paperbook.domain.pages import UNREADABLE
from paperbook_court_bundle import profiles
from support import pdfs
from support.pdfs import PROSE

PETITION = (
    "# WRIT PETITION\nThe lease is annexed as Annexure P-1, unlike Annexure P-1 to the Complaint.\n\n"
    "The notices are annexed as Annexures P-2 and P-10."
)


def pictures(file, scale=1):
    with pypdfium2.PdfDocument(file) as document:
        return [page.render(scale=scale).to_pil().convert("L") for page in document]


def links(reader, index):
    """Each link's words, and the page that it leads to: an index here, or a file and an index there."""
    found = []
    with pypdfium2.PdfDocument(reader.stream.getvalue()) as document:
        text = document[index].get_textpage()
        for link in (annotation.get_object() for annotation in reader.pages[index].get("/Annots", [])):
            words = " ".join(text.get_text_bounded(*map(float, link["/Rect"])).split())
            there = link.get("/A")
            here = None if there else reader.get_page_number(link["/Dest"][0].get_object())
            found.append((words, (there["/F"]["/UF"], there["/D"][0]) if there else here))
    return found


def bookmarks(reader):
    return [
        (item.title, reader.get_destination_page_number(item)) for item in reader.outline if not isinstance(item, list)
    ]


def stamp_of(page):
    """The last word drawn."""
    drawn = []
    page.extract_text(visitor_text=lambda text, *_: drawn.append(text.strip()))
    return [text for text in drawn if text][-1].split()[-1]


async def test_an_export_keeps_every_page_and_adds_text_bookmarks_and_links(web, paperbook, tmp_path):
    later = [f"> ANNEXURE P-{n}\n\n# NOTICE NUMBER {n}\n\n{PROSE}" for n in (1, 2)]
    file = pdfs.typed(tmp_path / "a.pdf", f"# SYNOPSIS\n{PROSE}", f"{PETITION}\n## GROUNDS\n{PROSE}", *later)
    scan(file, {4: 1})

    def as_received(pdf):
        pdf.pages[1].rotate(90, relative=True)
        with pdf.open_outline() as outline:
            outline.root.append(pikepdf.OutlineItem("Their own mark", 1))

    await web.world.take(pdfs.edited(file, as_received))
    await web.world.work()
    assert "must end in .pdf" in paperbook("export", web.world.id, "--out", "all.xlsx", exits=2).stderr
    paperbook("export", web.world.id, "--out", "out/all.pdf")
    out = tmp_path / "out/all.pdf"
    assert [ImageChops.difference(a, b).getbbox() for a, b in zip(pictures(file), pictures(out), strict=True)] == [
        None
    ] * 4
    reader = pypdf.PdfReader(out)
    assert "before the rains" in " ".join(reader.pages[3].extract_text().split())
    assert sorted(links(reader, 1)) == [("Annexure P-1", 2), ("Annexures P-2", 3)]
    assert bookmarks(reader)[1:] == [
        ("Annexure P-1: Notice Number 1", 2),
        ("Annexure P-2: Notice Number 2", 3),
        ("Bookmarks as received", 0),
    ]
    assert [item.title for item in reader.outline[1]] == ["Synopsis", "Grounds"]
    assert reader.outline[-1][0].title == "Their own mark"

    client = await web.person()
    assert (await client.get(f"{web.api}/export")).content == out.read_bytes()
    (table,) = docx.Document(io.BytesIO((await client.get(f"{web.api}/index.docx")).content)).tables
    assert [cell.text for cell in table.rows[3].cells][:3] == ["2", "Annexure P-2", "Notice Number 2"]


def test_a_two_page_index_has_every_link_bookmark_and_stamp_right_and_ingests_again(paperbook, tmp_path):
    files = [pdfs.typed(tmp_path / "Writ petition.pdf", PETITION, PROSE)]
    for number in range(1, 31):
        file = pdfs.typed(tmp_path / f"Notice to tenant {number} किराया.pdf", *[PROSE] * (number % 3 + 1))
        files.append(pdfs.edited(file, lambda pdf, turn=number: pdf.pages[0].rotate(90 * turn, relative=True)))
    asked = ("--out", "filed.pdf", "--profile", "england-and-wales", "--first-label", "Annexure P-1")
    (report,) = paperbook.json("assemble", *files, *asked)
    assert [rule["result"] for rule in report["rules"]] == ["passed"] * 6 + ["not checked"] * 3
    assert "complian" not in str(report).lower()

    reader = pypdf.PdfReader(tmp_path / "filed.pdf")
    starts = [2 + sum(len(pypdf.PdfReader(file).pages) for file in files[:index]) for index in range(31)]
    entries = links(reader, 0) + links(reader, 1)
    assert links(reader, 1)
    assert [page for _, page in entries] == starts
    for number, ((words, _), (title, page), start) in enumerate(
        zip(entries, bookmarks(reader)[1:], starts, strict=True)
    ):
        name = f"Annexure P-{number}: Notice to tenant {number} किराया" if number else "Writ petition"
        assert (title, page) == (f"{name} (page {start + 1})", start)
        assert name.removesuffix(" किराया") in words
        assert words.split()[-1].split("–")[0] == str(start + 1)
        assert number == 0 or f"ANNEXURE P-{number}" in reader.pages[start].extract_text()
    numbers = [str(number) for number in range(1, len(reader.pages) + 1)]
    assert reader.page_labels == numbers
    assert [stamp_of(page) for index, page in enumerate(reader.pages) if index not in starts[1:]] == [
        number for index, number in enumerate(numbers) if index not in starts[1:]
    ]
    assert links(reader, 2) == [("Annexure P-1", starts[1]), ("Annexures P-2", starts[2]), ("P-10", starts[10])]
    assert reader.trailer["/Root"]["/OpenAction"][4] == 1

    (again,) = paperbook.json("ingest", "filed.pdf")
    assert [(m["label"], m["first_page"] - 1) for m in again["members"][1:]] == [
        (f"Annexure P-{number}", starts[number]) for number in range(1, 31)
    ]
    assert (again["members"][0]["title"], again["members"][7]["title"]) == (
        "Writ Petition",
        "Notice to tenant 7 किराया",
    )


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_stamp_is_upright_and_covers_nothing_on_a_page_that_is_full(paperbook, tmp_path, rotation):
    with pikepdf.new() as pdf:
        page = pdf.add_blank_page(page_size=(700, 900))
        # Grey all over, with something black that is cropped away, and a graphics state that is never restored.
        page.contents_add(b"q 0.7 g 0 0 700 900 re f 0 g 0 0 700 45 re 0 0 45 900 re f 0.1 0 0 0.1 0 0 cm")
        page.obj.CropBox, page.obj.Rotate = [50, 50, 645, 892], rotation
        pdf.save(tmp_path / "full.pdf")
    paperbook("assemble", pdfs.typed(tmp_path / "a.pdf", PROSE), "full.pdf", "--out", "filed.pdf", "--start", "1109")
    shown = pictures(tmp_path / "filed.pdf", 2)[2]
    _, top, _, bottom = (
        shown.point(lambda grey: 255 * (170 < grey < 190))
        .resize((shown.width // 8, shown.height))
        .point(lambda level: 255 * (level > 250))
        .getbbox()
    )
    ink = shown.point(lambda grey: 255 * (grey < 90))
    assert ink.crop((0, top, shown.width, bottom)).getbbox() is None
    for band in ((0, 0, shown.width, top), (0, bottom, shown.width, shown.height)):
        left, upper, right, lower = ink.crop(band).getbbox()
        assert (left > shown.width / 2, right - left > 2 * (lower - upper)) == (True, True)
    with pypdfium2.PdfDocument(tmp_path / "filed.pdf") as document:
        text = document[2].get_textpage()
        angle = pypdfium2.raw.FPDFText_GetCharAngle(text, 0) * 180 / 3.14159
        assert (round(angle + document[2].get_rotation()) % 360, "1111" in text.get_text_range()) == (0, True)


async def test_volumes_stay_under_the_cap_and_link_to_each_other(web, tmp_path):
    def weigh_down(pdf):
        for page in pdf.pages:
            pdfs.add_image(pdf, page, bytes(random.Random(page.index).choices(range(250, 256), k=300**2)), 300)

    await web.world.take(pdfs.edited(pdfs.filing(tmp_path / "a.pdf", 5), weigh_down))
    await web.world.work()
    client = await web.person()
    asked = {"profile": "supreme-court-of-india", "members": "0,1,3-4", "part_2": "4", "start": 41, "max_mb": 0.45}
    with zipfile.ZipFile(io.BytesIO((await client.get(f"{web.api}/assemble", params=asked)).content)) as whole:
        one, two = (whole.read(f"Bundle Volume {number}.pdf") for number in (1, 2))
        assert len(whole.namelist()) == 4
        assert "failed" not in whole.read("Report.txt").decode()
    assert max(len(one), len(two)) <= 450_000
    assert "NOTICE NUMBER 2" not in " ".join(pdfs.texts(one) + pdfs.texts(two))
    first, second = (pypdf.PdfReader(io.BytesIO(volume)) for volume in (one, two))
    assert first.page_labels + second.page_labels == ["i", "41", "42", "43", "44", "i", "45", "46", "47", "48"]
    assert ([page for _, page in links(second, 0)], "INDEX TO VOLUME 2" in pdfs.texts(two)[0]) == ([1, 3], True)
    assert [page for _, page in links(first, 0)] == [1, 3, ("Bundle Volume 2.pdf", 1), ("Bundle Volume 2.pdf", 3)]
    for (words, (_, at)), number in zip(links(first, 0)[2:], (3, 4), strict=True):
        assert (f"P-{number}" in words, f"NOTICE NUMBER {number}" in pdfs.texts(two)[at]) == (True, True)
    part_one, part_two = (
        first.pages[0].extract_text(extraction_mode="layout").split(pages)[0].rpartition("\n")[2]
        for pages in ("45–46", "47–48")
    )
    assert len(part_two) > len(part_one) + 5
    assert "over the cap" in (await client.get(f"{web.api}/assemble", params={"max_mb": 0.05})).json()["error"]


@pytest.mark.parametrize("source", sorted(UNREADABLE))
async def test_no_rule_about_text_passes_while_any_page_has_none(world, paperbook, tmp_path, source):
    await world.finish(PETITION, PROSE, f"> ANNEXURE P-1\n\n# NOTICE\n\n{PROSE}")
    about_text = {
        rule.text: rule.check
        for name in ("general", "england-and-wales")
        for rule in profiles.load(profiles.available(None)[name]).rules
        if rule.check in ("searchable", "upright")
    }
    expected = {"searchable": "not checked" if source == "illegible" else "failed", "upright": "not checked"}
    for page, profile in enumerate(("general", "england-and-wales", "general"), 1):
        await world.sql(
            "UPDATE pages SET source = CASE number WHEN %s THEN %s ELSE 'text_layer' END", page, source.value
        )
        (report,) = paperbook.json("assemble", world.id, "--profile", profile, "--out", f"{page}.pdf")
        judged = {about_text[rule["rule"]]: rule for rule in report["rules"] if rule["rule"] in about_text}
        assert "searchable" in judged
        for check, rule in judged.items():
            assert (rule["result"], "page " in rule["detail"]) == (expected[check], True)


def test_a_list_and_a_firms_own_profile_are_followed_and_a_rule_can_fail(paperbook, tmp_path):
    for name in "abc":
        pdfs.typed(tmp_path / f"{name}.pdf", PROSE)
    (tmp_path / "list.csv").write_text(
        "\ufeffRao, papers\r\n;;\r\nFile;Label;Title\r\na.pdf;;Claim\r\nb.pdf;;Order, sealed\r\nc.pdf;Tab 1;Deed\r\n"
    )
    profile = paperbook("profiles", "england-and-wales").stdout.replace('"Document"', '"Paper"')
    (tmp_path / "ours.toml").write_text(profile)
    (report,) = paperbook.json(
        "assemble", "--list", "list.csv", "--out", "x.pdf", "--profile", "ours.toml", "--start", 5
    )
    assert (report["rules"][0]["result"], report["rules"][0]["detail"]) == ("failed", "PDF page 1 of x.pdf bears 5.")
    assert "Paper" in pdfs.texts(tmp_path / "x.pdf")[0]
    (again,) = paperbook.json("ingest", "x.pdf")
    assert [(m["label"], m["title"]) for m in again["members"]] == [
        (None, "Claim"),
        (None, "Order, sealed"),
        ("Tab 1", "Deed"),
    ]

    (tmp_path / "c.pdf").write_text("Dear Sir")
    assert "c.pdf: it is not a PDF" in paperbook("assemble", "--list", "list.csv", "--out", "y.pdf", exits=2).stderr
    assert not (tmp_path / "y.pdf").exists()


@pytest.mark.parametrize(
    ("name", "asked"),
    [
        ("x.pdf", ["a.pdf", "x.pdf"]),
        ("x.pdf", ["--list", "lists/list.csv"]),
        ("x Volume 1.pdf", ["a.pdf", "x Volume 1.pdf", "--max-mb", 0.02]),
    ],
)
def test_a_file_to_assemble_is_never_written_over(paperbook, tmp_path, name, asked):
    for file in ("a.pdf", name):
        pdfs.typed(tmp_path / file, *[PROSE] * 20)
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists" / "list.csv").write_text(f"file\n../a.pdf\n../{name}\n")
    before = (tmp_path / name).read_bytes()
    refused = paperbook("assemble", *asked, "--out", "x.pdf", exits=2)
    assert f"would write over {name}" in refused.stderr
    assert (tmp_path / name).read_bytes() == before


async def test_a_relabelled_paper_is_warned_of_and_no_link_leads_to_the_wrong_one(world, paperbook, tmp_path):
    await world.finish(PETITION, *(f"> ANNEXURE P-{n}\n\n# NOTICE NUMBER {n}\n\n{PROSE}" for n in (1, 2)))
    (tmp_path / "x Volume 3.pdf").touch()
    (report,) = paperbook.json("assemble", f"{world.id}:0,2", "--first-label", "Annexure P-1", "--out", "x.pdf")
    assert links(pypdf.PdfReader(tmp_path / "x.pdf"), 1) == []
    assert all(words in str(report["warnings"]) for words in ("P-1 was Annexure P-2", "P-10", "Volume 3.pdf is left"))


def test_a_disabled_plugins_command_is_gone(paperbook):
    assert "assemble" in paperbook("--help").stdout
    paperbook.configure('[plugins]\ndisabled = ["court_bundle"]')
    assert "assemble" not in paperbook("--help").stdout
    assert "No such command" in paperbook("assemble", exits=2).stderr


def test_a_papers_bookmarks_go_under_its_own_entry(paperbook, tmp_path):
    def bookmark(pdf):
        with pdf.open_outline() as outline:
            outline.root.extend([pikepdf.OutlineItem("Recitals", 0), terms := pikepdf.OutlineItem("Terms", 1)])
            terms.children.append(pikepdf.OutlineItem("Price", 1))

    deed = pdfs.edited(pdfs.typed(tmp_path / "Deed.pdf", PROSE, PROSE), bookmark)
    paperbook("assemble", pdfs.typed(tmp_path / "Claim.pdf", PROSE), deed, "--out", "x.pdf")
    reader = pypdf.PdfReader(tmp_path / "x.pdf")
    assert bookmarks(reader) == [("Index (page 1)", 0), ("Claim (page 2)", 1), ("Annexure 1: Deed (page 3)", 2)]
    recitals, terms, (price,) = reader.outline[-1]
    assert [recitals.title, terms.title, price.title] == ["Recitals (page 3)", "Terms (page 4)", "Price (page 4)"]


def test_the_supreme_courts_paper_book_has_a_lettered_synopsis_and_then_the_impugned_order(paperbook, tmp_path):
    papers = {
        "Special leave petition": [PETITION],
        "Lease": [PROSE],
        "Impugned order": [PROSE] * 2,
        "Synopsis and list of dates": [f"# SYNOPSIS\n{PROSE}", PROSE],
    }
    files = [pdfs.typed(tmp_path / f"{name}.pdf", *pages) for name, pages in papers.items()]
    (report,) = paperbook.json("assemble", *files, "--out", "x.pdf", "--profile", "supreme-court-of-india")
    assert [rule["result"] for rule in report["rules"]].count("passed") == 5
    reader = pypdf.PdfReader(tmp_path / "x.pdf")
    assert reader.page_labels == ["i", "B", "C", "1", "2", "3", "4"]
    assert [title for title, _ in bookmarks(reader)[1:]] == [
        "Synopsis and list of dates (page B)",
        "Impugned order (page 1)",
        "Special leave petition (page 3)",
        "Annexure P-1: Lease (page 4)",
    ]
    assert ("B–C" in links(reader, 0)[0][0], links(reader, 5)) == (True, [("Annexure P-1", 6)])
    together = pdfs.typed(tmp_path / "Petition.pdf", f"# SYNOPSIS\n{PROSE}", PETITION)
    labelled = files[2].rename(tmp_path / "Annexure P-1 Impugned order.pdf")
    (report,) = paperbook.json("assemble", together, labelled, "--out", "y.pdf", "--profile", "supreme-court-of-india")
    assert [rule["detail"] for rule in report["rules"] if rule["result"] == "failed"] == [
        "Page 1 bears a figure. Give those pages as a paper of their own.",
        "It is on page 3, as Annexure P-1.",
    ]


def test_delhi_wants_a4(paperbook, tmp_path):
    letter = pdfs.typed(tmp_path / "b.pdf", PROSE)
    pdfs.edited(letter, lambda pdf: setattr(pdf.pages[0], "MediaBox", [0, 50, 612, 842]))
    asked = (pdfs.typed(tmp_path / "a.pdf", PROSE), letter, "--out", "x.pdf", "--profile", "delhi-high-court")
    (report,) = paperbook.json("assemble", *asked)
    assert [rule["detail"] or rule["result"] for rule in report["rules"][:4]] == [
        *["passed"] * 3,
        "Page 3 is of another size.",
    ]
