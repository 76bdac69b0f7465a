"""Which pages get OCR, and what comes of it."""

import os
import random
from uuid import uuid4

import pikepdf
import pytest

from paperbook import api
from paperbook.db.tables import bundles
from paperbook.demo.scanner import scan
from paperbook.extract import in_child
from paperbook.extract.languages import hindi_data
from paperbook.extract.page_text import extract
from paperbook.pdf.children import Children
from paperbook.pdf.cut import cut
from paperbook_index_renderer import draw
from paperbook_index_renderer.sheet import Sheet
from support import pdfs
from support.pdfs import PROSE

BODY = "\n\n# NOTICE TO QUIT\n" + f"{PROSE}\n" * 4
STAMP = "Case 1:20-cv-00001 Document 4 Filed 01/02/20 Page 1 of 1"


def scanned(tmp_path, page=BODY, turn=0):
    file = pdfs.typed(tmp_path / "scan.pdf", page)
    scan(file, {1: turn})
    return file


def typed_over(file, text, x=150, y=815):
    def change(pdf):
        font = pikepdf.Dictionary(Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica)
        name = pdf.pages[0].add_resource(font, pikepdf.Name.Font)
        pdf.pages[0].contents_add(b"q ", prepend=True)
        pdf.pages[0].contents_add(f" Q BT {name} 10 Tf {x} {y} Td ({text}) Tj ET".encode())

    return pdfs.edited(file, change)


def test_a_typed_page_and_a_blank_one_are_not_sent_to_ocr(tmp_path):
    done, left = extract(pdfs.typed(tmp_path / "typed.pdf", BODY, ""), [1, 2])
    assert ([page.source for page in done], left) == (["text_layer"] * 2, [])


@pytest.mark.parametrize("typed", [STAMP, "Annexure P-4"])
def test_a_scan_with_only_a_stamp_or_a_label_is_read_and_keeps_that_once(tmp_path, typed):
    (page,) = pdfs.pages_of(typed_over(scanned(tmp_path), typed))
    assert (page.source, page.text.count(typed[:9])) == ("both", 1)
    assert "NOTICE TO QUIT" in page.text


def test_a_long_notice_in_the_margins_does_not_pass_for_a_scans_text(tmp_path):
    file = scanned(tmp_path)
    for y in (10, 22, 34, 815):
        typed_over(file, PROSE, x=40, y=y)
    assert "NOTICE TO QUIT" in pdfs.pages_of(file)[0].text


@pytest.mark.parametrize("turn", range(4))
def test_a_scan_is_read_whichever_way_up_and_its_text_lies_over_its_words(tmp_path, turn):
    file = scanned(tmp_path, turn=turn)
    (page,) = pdfs.pages_of(file)
    seen = page.lines[0]
    assert (seen.text, page.turns) == ("NOTICE TO QUIT", turn)
    ((member, _),) = cut(file, [(1, 1)], tmp_path, [page])
    (searchable,), _ = extract(member, [1])
    laid = searchable.lines[0]
    assert laid.text == seen.text
    assert all(abs(a - b) < 12 for a, b in zip(laid[1:5], seen[1:5], strict=True))


def test_a_font_that_extracts_as_gibberish_is_read_from_the_picture(tmp_path):
    def garble(pdf):
        cmap = b"1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfrange <41> <7A> <0022> endbfrange"
        for font in pdf.pages[0].Resources.Font.values():
            font.ToUnicode = pdf.make_stream(b"begincmap " + cmap + b" endcmap")

    file = pdfs.edited(pdfs.typed(tmp_path / "garbled.pdf", BODY), garble)
    assert "parties" not in pdfs.texts(file)[0]
    (page,) = pdfs.pages_of(file)
    assert (page.source, page.lines[0].text) == ("ocr", "NOTICE TO QUIT")


@pytest.mark.parametrize("kind", ["/FreeText", "/Stamp"])
async def test_a_label_that_is_an_annotation_starts_a_member(world, kind):
    def annotate(pdf):
        look = pdf.make_stream(
            b"BT /B 14 Tf 5 8 Td (EXHIBIT A) Tj ET",
            Subtype=pikepdf.Name.Form,
            BBox=[0, 0, 110, 26],
            Resources=pdf.pages[0].Resources,
        )
        label = pikepdf.Dictionary(Subtype=pikepdf.Name(kind), Rect=[430, 790, 540, 816], AP=pikepdf.Dictionary(N=look))
        label.Contents = "EXHIBIT A" if kind == "/FreeText" else "a comment"
        pdf.pages[1].obj.Annots = [pdf.make_indirect(label)]

    await world.take(pdfs.edited(pdfs.typed(world.folder / "bundle.pdf", BODY, BODY), annotate))
    await world.work()
    assert [row.label for row in await world.rows()] == [None, "Exhibit A"]


@pytest.mark.parametrize(("width", "source"), [(40, "illegible"), (20_000, "failed")])
async def test_a_page_that_cannot_be_read_is_listed(world, width, source):
    def photograph(pdf):
        pdfs.add_image(pdf, pdf.pages[1], random.Random(1).randbytes(1600), 40)
        (image,) = pdf.pages[1].Resources.XObject.values()
        image.Width = image.Height = width  # The larger is past the limit, and must not be decoded.

    await world.take(pdfs.edited(pdfs.typed(world.folder / "bundle.pdf", BODY, "", BODY), photograph))
    await world.work()
    assert await world.value("SELECT source FROM pages WHERE number = 2") == source
    assert (await world.rows())[0].unreadable_pages == (2,)
    assert (await world.result(0, "card"))["pages_read"] == [[1, 1], [3, 3]]
    assert "No text could be read on: PDF 2." in await world.index()


async def test_a_page_that_crashes_the_library_costs_only_itself_and_a_resumed_job_redoes_no_other(world, monkeypatch):
    file = pdfs.filing(world.folder / "bundle.pdf")
    scan(file, {2: 0, 4: 0})
    await world.take(file)
    asked, call = [], world.services.ocr_children.call

    async def crashing(function, *args, deadline):
        if function is in_child.recognise:
            asked.append(args[1])
            if asked.count(4) == 1 and args[1] == 4:
                return await call(os.abort, deadline=deadline)
        return await call(function, *args, deadline=deadline)

    monkeypatch.setattr(world.services.ocr_children, "call", crashing)
    await world.work()
    assert [(row.state, row.unreadable_pages, row.needs_review) for row in await world.rows()][1] == (
        "read",
        (4,),
        True,
    )

    async with world.services.pool.connection() as conn:
        bundle = await bundles.require(conn, world.id)
    assert (sorted(asked), await world.services.carve_job.extractor.missing(bundle)) == ([2, 4], [4])


async def test_hindi_asks_for_its_data_and_is_read_once_that_is_there(world, monkeypatch):
    if hindi_data() is None and not os.environ.get("CI"):
        pytest.skip("Tesseract's Hindi data is not installed")
    words = "यह किराया समझौता दोनों पक्षों के बीच दिल्ली में किया गया और इस पर सभी ने अपने हस्ताक्षर किए " * 3
    row = api.Row(0, None, words, False, 1, 1, api.MemberState.READ, None, None, None, None, None)
    file = world.folder / "hindi.pdf"
    file.write_bytes(draw(Sheet.of(api.Bundle(uuid4(), words[:90], 1, api.BundleState.FINAL, 1, (row,) * 5))))
    scan(file, {1: 0})

    with monkeypatch.context() as without:
        without.setenv("TESSDATA_PREFIX", str(world.folder))
        fresh = Children(1)
        without.setattr(world.services.children, "call", fresh.call)
        await world.take(file)
        await world.work()
        await fresh.close()
    assert "apt-get install tesseract-ocr-hin" in (await world.status()).bundle.warnings[0]
    assert await world.states() == ["unread"]

    await world.take(file)
    await world.work()
    assert "समझौता" in await world.value("SELECT text FROM pages")
    assert ((await world.status()).bundle.warnings, await world.states()) == ((), ["read"])
