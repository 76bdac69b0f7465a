"""What a filing must not carry. It is made with pikepdf and PDFium, so it is read back with pypdf and Tesseract."""

import io

import pikepdf
import pypdf
import pypdfium2
import pytest
from pikepdf import Dictionary, Name
from PIL import Image

from paperbook.demo.scanner import scan
from paperbook.extract import tesseract
from paperbook_court_bundle.redactions import Redactions
from support import drawing, pdfs
from support.pdfs import PROSE


def everything(file):
    """The text of every page, and every object's source and decoded bytes, in lower case."""
    reader = pypdf.PdfReader(file)
    found = [page.extract_text() for page in reader.pages]
    for number in [*reader.xref.get(0, ()), *reader.xref_objStm]:
        item = reader.get_object(number)
        found += [repr(item), item.get_data().decode("latin-1") if hasattr(item, "get_data") else ""]
    return " ".join(" ".join(found).lower().split())


def seen(file, index):
    """What OCR reads in a picture of a page."""
    with pypdfium2.PdfDocument(file) as document:
        picture = document[index].render(scale=2.5).to_pil().convert("L")
    return " ".join(word.text for row in tesseract.rows(picture, 180) for word in row.words)


def annotate(pdf, page, kind, rect, shows=None, **entries):
    if shows:
        look = drawing.text(shows, 2, 5).encode()
        form = pdf.make_stream(look, Subtype=Name.Form, BBox=[0, 0, rect[2] - rect[0], 20], Resources=page.Resources)
        entries["AP"] = Dictionary(N=form)
    annotation = pdf.make_indirect(Dictionary(Subtype=Name(f"/{kind}"), Rect=list(rect), F=4, **entries))
    page.Annots = [*page.get("/Annots", []), annotation]
    return annotation


def leaky(pdf, page):
    script = Dictionary(S=Name.JavaScript, JS="secret1()")
    annotate(pdf, page, "Text", (20, 700, 40, 720), Contents="A sticky remark")
    annotate(pdf, page, "FreeText", (72, 400, 300, 420), "A boxed remark", Contents="A boxed remark")
    annotate(pdf, page, "Stamp", (72, 500, 300, 520), "RECEIVED IN REGISTRY", Contents="secret2")
    annotate(pdf, page, "Link", (72, 300, 300, 320), A=script)
    file = pikepdf.AttachedFileSpec(pdf, b"secret3")
    annotate(pdf, page, "FileAttachment", (20, 600, 40, 620), FS=file.obj)
    field = annotate(pdf, page, "Widget", (72, 550, 300, 570), "Zebedee", FT=Name.Tx, T="secret4", V="Zebedee")
    pdf.Root.AcroForm, pdf.attachments["advice.txt"] = Dictionary(Fields=[field]), file
    pdf.docinfo.Author, page.AA, page.Metadata = "secret5", Dictionary(O=script), pdf.make_stream(b"secret6")
    (exif := Image.Exif())[271] = "secret7"
    Image.new("L", (8, 8)).save(jpeg := io.BytesIO(), "JPEG", exif=exif)
    grey = {"ColorSpace": Name.DeviceGray, "BitsPerComponent": 8, "Filter": Name.DCTDecode}
    page.Resources.XObject = Dictionary(
        I=pdf.make_stream(jpeg.getvalue(), Subtype=Name.Image, Width=8, Height=8, **grey)
    )
    page.contents_add(b"q 8 0 0 8 400 400 cm /I Do Q")


@pytest.mark.parametrize("flags", [[], ["--keep-comments"]])
def test_a_filing_loses_what_is_private_keeps_what_is_shown_and_says_so(paperbook, tmp_path, flags):
    file = drawing.drawn(tmp_path / "Form.pdf", drawing.lines(["The name of the deponent is below."]), change=leaky)
    before = file.read_bytes()
    (report,) = paperbook.json("assemble", file, "--out", "filed.pdf", *flags)
    whole, page = everything(tmp_path / "filed.pdf"), pypdf.PdfReader(tmp_path / "filed.pdf").pages[1]
    assert ("secret" in whole, "sticky remark" in whole, "boxed remark" in whole) == (False, bool(flags), bool(flags))
    assert ["RECEIVED IN REGISTRY" in page.extract_text(), "Zebedee" in page.extract_text()] == [True] * 2
    assert "/widget" not in whole
    assert {what.split()[0].strip(",") for what in report["removed"]} == {"Embedded", "Scripts", "Metadata"} | (
        set() if flags else {"Comments", "Text"}
    )
    assert ("remark" in str(report), file.read_bytes()) == (False, before)


@pytest.mark.parametrize("hider", ["white", "box", "square", "redact", "layer", "pen", "repeat", "clip"])
def test_what_a_page_hides_is_gone_and_is_not_uncovered(paperbook, tmp_path, hider):
    def change(pdf, page):
        if hider in ("square", "redact"):
            annotate(pdf, page, hider.title(), (70, 595, 300, 615), IC=[0, 0, 0])
        if hider == "pen":
            stroke = pdf.make_stream(b"1 g 0 0 230 20 re f", Subtype=Name.Form, BBox=[0, 0, 230, 20])
            annotate(pdf, page, "Ink", (70, 595, 300, 615), AP=Dictionary(N=stroke))
        layer = pdf.make_indirect(Dictionary(Type=Name.OCG, Name="Draft"))
        page.Resources.Properties = Dictionary(L=layer) if hider == "layer" else Dictionary()
        pdf.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(OFF=[layer]))

    words = drawing.text("The informer is Quentin", 72, 600, {"white": "1 g", "clip": "0 0 9 9 re W n"}.get(hider, ""))
    hidden = {"box": words + drawing.box(70, 595, 230, 20), "layer": f"/OC /L BDC {words} EMC"}.get(hider, words)
    hidden = drawing.text("the tenant", 72, 600, "1 g") if hider == "repeat" else hidden
    drawing.drawn(tmp_path / "a.pdf", drawing.lines(["The tenant paid the rent in full."]) + hidden, change=change)
    (report,) = paperbook.json("assemble", "a.pdf", "--out", "filed.pdf")
    whole, pictured = everything(tmp_path / "filed.pdf"), seen(tmp_path / "filed.pdf", 1)
    assert ("quentin" in whole + pictured.lower(), "paid the rent" in pictured) == (False, True)
    assert ("paid the rent" in whole, report["rules"][2]["result"] == "passed") == (hider != "layer",) * 2
    assert "Hidden text" in report["removed"][0]


@pytest.mark.parametrize("in_a_form", [False, True])
def test_descriptions_for_screen_readers_are_removed_and_the_page_stays_typed(paperbook, tmp_path, in_a_form):
    def change(pdf, page):
        page.Resources.Properties = Dictionary(P=Dictionary(Alt="secret3"))
        tile = {"PatternType": 1, "PaintType": 1, "TilingType": 1, "BBox": [0, 0, 1, 1], "XStep": 1, "YStep": 1}
        page.Resources.Pattern = Dictionary(T=pdf.make_stream(b"/Figure <</Alt %\n(secret4)>> BDC EMC", **tile))
        page.contents_add(b" /Pattern cs /T scn /Figure <</Alt")
        page.contents_add(b"(secret5)>> BDC EMC")
        if in_a_form:
            page.contents_coalesce()
            shown = {"BBox": page.MediaBox, "Resources": page.Resources, "Alt": "secret6"}
            form = pdf.make_stream(page.Contents.read_bytes(), Subtype=Name.Form, **shown)
            page.Resources, page.Contents = Dictionary(XObject=Dictionary(X=form)), pdf.make_stream(b"/X Do")

    described = f"/Span <</Alt (secret1) /E (secret2)>> BDC {drawing.text('The tenant paid the rent.')} EMC"
    drawing.drawn(tmp_path / "a.pdf", f"{described} /Figure /P BDC EMC", change=change)
    (report,) = paperbook.json("assemble", "a.pdf", "--out", "filed.pdf")
    page = pypdf.PdfReader(tmp_path / "filed.pdf").pages[1]
    assert "secret" not in everything(tmp_path / "filed.pdf")
    assert ("paid the rent" in page.extract_text(), len(page.images)) == (True, 0)
    assert [what.split(",")[0] for what in report["removed"]] == ["Descriptions for screen readers"]


def test_a_drawing_that_cannot_be_decoded_does_not_stop_a_filing(paperbook, tmp_path):
    def change(pdf, page):
        form = pdf.make_stream(b"damaged", Subtype=Name.Form, BBox=page.MediaBox, Filter=Name.FlateDecode)
        page.Resources.XObject = Dictionary(X=form)

    drawing.drawn(tmp_path / "a.pdf", drawing.text("The tenant paid the rent.") + "/X Do", change=change)
    paperbook("assemble", "a.pdf", "--out", "filed.pdf")
    with pypdfium2.PdfDocument(tmp_path / "filed.pdf") as filed:
        assert "paid the rent" in filed[1].get_textpage().get_text_range()


def test_a_phrase_is_redacted_over_a_pages_end(paperbook, tmp_path):
    pdfs.typed(tmp_path / "a.pdf", f"{PROSE}\nHe was Quentin", f"Marsh, the agent.\n{PROSE}", "Marsh gas was found.")
    paperbook("assemble", "a.pdf", "--out", "filed.pdf", "--redact", "Quentin Marsh")
    texts = [page.extract_text() for page in pypdf.PdfReader(tmp_path / "filed.pdf").pages[1:]]
    assert [("Quentin" in text, "Marsh" in text) for text in texts] == [(False, False), (False, False), (False, True)]


def test_redacted_words_and_areas_are_gone_from_the_text_the_picture_the_bookmarks_and_the_index(paperbook, tmp_path):
    def bookmark(pdf):
        pdf.pages[0].rotate(90, relative=True)
        with pdf.open_outline() as outline:
            outline.root.append(pikepdf.OutlineItem("About Quentin Marsh", 0))

    told = f"The informer was QUENTIN\n| Marsh, of quentin.marsh@mail.example, and he left.\n{PROSE}"
    typed = pdfs.edited(pdfs.typed(tmp_path / "Statement of Quentin Marsh.pdf", told), bookmark)
    scan(scanned := pdfs.typed(tmp_path / "Letter.pdf", f"I met Quentin Marsh at noon.\n\n{PROSE}"), {1: 0})
    account = drawing.drawn(
        tmp_path / "Account 771100229.pdf", drawing.text("Statement of account") + drawing.text("771100229", y=400)
    )
    asked = ("assemble", typed, scanned, account, "--out", "filed.pdf", "--heading", "Quentin Marsh v State")
    (report,) = paperbook.json(*asked, "--redact", "Quentin Marsh", "--redact-area", "3:1:10,50,50,55")
    pictured = [seen(tmp_path / "filed.pdf", index) for index in range(4)]
    whole = f"{everything(tmp_path / 'filed.pdf')} {pictured} {report}".lower()
    assert [word for word in ("quentin", "marsh", "771100229") if word in whole] == []
    kept = ("Statement of [redacted]", "The informer was", "before the rains", "Statement of account")
    texts = [" ".join(page.extract_text().split()) for page in pypdf.PdfReader(tmp_path / "filed.pdf").pages]
    assert [(words in text, words in picture) for words, text, picture in zip(kept, texts, pictured, strict=True)] == [
        (True, True)
    ] * 4
    assert "Look hardest at the scans: page 1 of “Annexure 1”." in report["warnings"]
    assert "was not found" in paperbook(*asked, "--redact", "Quinten", exits=2).stderr
    assert "does not have" in paperbook(*asked, "--redact-area", "3:2:0,0,9,9", exits=2).stderr


def test_a_box_on_a_scan_is_burnt_in(paperbook, tmp_path):
    scan(file := pdfs.typed(tmp_path / "a.pdf", f"The informer is Quentin.\n\n{PROSE}"), {1: 0})
    pdfs.edited(file, lambda pdf: pdf.pages[0].contents_add(b"q ", prepend=True))
    pdfs.edited(file, lambda pdf: pdf.pages[0].contents_add(f" Q {drawing.box(60, 720, 400, 60)}".encode()))
    paperbook("assemble", file, "--out", "filed.pdf")
    (image,) = pypdf.PdfReader(tmp_path / "filed.pdf").pages[1].images
    width, height = image.image.size
    assert image.image.convert("L").crop((width // 8, height * 0.08, width // 2, height * 0.14)).getextrema()[1] < 40


@pytest.mark.parametrize(
    ("words", "text", "left"),
    [
        ("Jose Garcia", "to JOSÉ García's son", "to [redacted]'s son"),
        ("Tandon", "the court and on 4 May, to mrtandon@x", "the court and on 4 May, to mr[redacted]@x"),
        ("Rao", "Rao of Raorkela", "[redacted] of Raorkela"),
        ("45000", "Rs. 45,000 and Rs. 1,45,0001", "Rs. [redacted] and Rs. 1,45,0001"),
    ],
)
def test_words_match_however_they_are_written_and_nothing_else_does(words, text, left):
    assert Redactions([words]).out_of(text) == left


def test_a_word_that_a_hyphen_breaks_over_a_pages_end_is_found():
    assert Redactions(["Zebulon Quartzman"]).spans("by Zebulon Quartz-", beside="man, the agent") == [(3, 17)]
