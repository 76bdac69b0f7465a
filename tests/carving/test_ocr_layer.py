"""Our OCR text in a member's PDF, and what becomes of the text layer that it replaces."""

import pikepdf
import pypdf
import pypdfium2
import pytest
from pikepdf import Dictionary, Name

from paperbook.domain.pages import Line, Page, TextSource
from paperbook.pdf import searchable
from paperbook.pdf.cut import cut
from support import pdfs

STAMP = "Case 1:20-cv-00001 Document 4 Filed 01/02/20"
READ = Line("The culvert was blocked", 100, 300, 600, 320, 12, confidence=90)
KEPT = Line(STAMP, 100, 20, 600, 35, 10, font="Helvetica")
POOR = "BT /F 12 Tf 60 570 Td (Tlie cu1vcrt) Tj [(vvas) -300 (b1ockcd)] TJ 14 TL (xqz) ' 0 0 (zqx) \" ET"
PICTURE = "q 400 0 0 300 40 400 cm BI /W 2 /H 2 /BPC 8 /CS /G ID 0z9A EI Q"


def drawing(file, content, form=POOR, font="/Helvetica"):
    """Two pages that share one content stream, one form and their resources."""
    with pikepdf.new() as pdf:
        fonts = Dictionary(F=pdf.make_indirect(Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name(font))))
        inner = pdf.make_stream(form.encode(), Subtype=Name.Form, BBox=[0, 0, 595, 842])
        outer = pdf.make_stream(b"/Inner Do", Subtype=Name.Form, BBox=[0, 0, 595, 842])
        outer.Resources = Dictionary(Font=fonts, XObject=Dictionary(Inner=inner))
        inner.Resources = Dictionary(Font=fonts)
        resources = pdf.make_indirect(Dictionary(Font=fonts, XObject=Dictionary(Outer=outer)))
        stream = pdf.make_stream(f"BT /F 10 Tf 60 815 Td ({STAMP}) Tj ET {content}".encode())
        for _ in range(2):
            page = pdf.add_blank_page(page_size=(595, 842))
            page.obj.Resources, page.obj.Contents = resources, stream
        pdf.save(file)
    return file


def recognised(*lines, poor_layer=True):
    return Page.of(1, TextSource.BOTH, lines, (595, 842), 0, poor_layer=poor_layer)


def pictures(file):
    with pypdfium2.PdfDocument(file) as document:
        return [page.render(grayscale=True).to_pil().tobytes() for page in document]


def words(text):
    return sorted(text.split())


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(f"{PICTURE} 3 Tr {POOR}", id="invisible"),
        pytest.param(f"{POOR} {PICTURE}", id="under the picture"),
        pytest.param(f"{PICTURE} q 3 Tr /Outer Do Q", id="in a form"),
        pytest.param("q 3 Tr /Outer Do Q 1 0 0 1 0 -99 cm /Outer Do", id="in a form that is also shown"),
        pytest.param(POOR, id="visible"),
        pytest.param("BT /F 12 Tf 60 570 Td 3 Tr (xqz) Tj 0 Tr (zqx) Tj ET", id="placing visible text"),
        pytest.param(f"q 7 Tr {POOR} {PICTURE} Q", id="clipping"),
        pytest.param(f"/Span <</ActualText (xqz)>> BDC {POOR} EMC", id="with replacement text"),
    ],
)
def test_ocr_replaces_a_poor_layer_and_the_page_looks_the_same(tmp_path, content):
    file = drawing(tmp_path / "scan.pdf", content)
    ((member, sha256),) = cut(file, [(1, 2)], tmp_path, [recognised(KEPT, READ)])
    replaced, untouched = pdfs.texts(member)
    assert words(replaced) == words(pypdf.PdfReader(member).pages[0].extract_text()) == words(f"{STAMP} {READ.text}")
    assert untouched == pdfs.texts(file)[1]
    assert pictures(member) == pictures(file)
    assert cut(file, [(1, 2)], tmp_path, [recognised(KEPT, READ)]) == [(member, sha256)]


def test_a_poor_layer_is_replaced_in_place_as_in_an_export(tmp_path):
    file = drawing(tmp_path / "scan.pdf", f"{PICTURE} 3 Tr /Outer Do")
    pdfs.edited(file, lambda pdf: searchable.add(pdf, {0: recognised(KEPT, READ)}))
    assert ["cu1vcrt" in text for text in pdfs.texts(file)] == [False, True]


def test_a_font_that_is_drawn_through_its_unicode_map_stays_visible_and_is_not_repeated(tmp_path):
    def composite(pdf):
        font = pdf.pages[0].Resources.Font.F
        descriptor = Dictionary(FontName=Name.Helvetica, Flags=32)
        glyphs = Dictionary(Subtype=Name.CIDFontType2, BaseFont=Name.Helvetica, FontDescriptor=descriptor)
        font.Subtype, font.Encoding, font.DescendantFonts = Name.Type0, Name("/Identity-H"), [glyphs]
        font.ToUnicode = pdf.make_stream(b"begincmap 1 beginbfrange <0001> <0009> <0041> endbfrange endcmap")
        pdf.pages[0].Contents.write(b"BT /F 20 Tf 60 815 Td <000100020003> Tj ET")

    file = pdfs.edited(drawing(tmp_path / "scan.pdf", ""), composite)
    ((member, _),) = cut(file, [(1, 2)], tmp_path, [recognised(KEPT._replace(text="ABC"), READ)])
    assert pictures(member) == pictures(file)
    assert words(pdfs.texts(member)[0]) == words(f"ABC {READ.text}")


def test_a_text_box_is_not_repeated_in_the_layer(tmp_path):
    def annotate(pdf):
        pdf.pages[0].Annots = [Dictionary(Subtype=Name.FreeText, Rect=[430, 790, 540, 816], Contents="EXHIBIT A")]

    file = pdfs.edited(drawing(tmp_path / "scan.pdf", POOR), annotate)
    page = recognised(KEPT._replace(font=""), Line("EXHIBIT A", 723, 31, 908, 62, 12), READ)
    ((member, _),) = cut(file, [(1, 1)], tmp_path, [page])
    assert words(pdfs.texts(member)[0]) == words(f"{STAMP} {READ.text}")


def test_an_earlier_ocr_layer_that_was_kept_is_not_doubled(tmp_path):
    file = drawing(tmp_path / "scan.pdf", "")
    pdfs.edited(file, lambda pdf: searchable.add(pdf, {0: recognised(READ, poor_layer=False)}))
    more = READ._replace(text="Received", top=600, bottom=620)
    ((member, _),) = cut(file, [(1, 1)], tmp_path, [recognised(KEPT, READ, more, poor_layer=False)])
    assert words(pdfs.texts(member)[0]) == words(f"{STAMP} {READ.text} Received")


@pytest.mark.parametrize("text", ["வாடகை ஒப்பந்தம்", "ভাড়া চুক্তি", "ಬಾಡಿಗೆ", "租赁合同𠮷", "계약", "عقد", "₹ 5 “é”"])
def test_ocr_text_in_any_script_can_be_copied(tmp_path, text):
    file = pdfs.typed(tmp_path / "scan.pdf", "")
    ((member, _),) = cut(file, [(1, 1)], tmp_path, [recognised(READ._replace(text=text), poor_layer=False)])
    assert pdfs.texts(member)[0].strip() == text
    with pikepdf.open(member) as pdf:  # PDFium guesses a character that is not in the map. Other viewers do not.
        mapped = pdf.pages[0].Resources.Font.PaperbookOCR.ToUnicode.read_bytes().decode()
    assert all(f"> <{character.encode('utf-16-be').hex()}>" in mapped for character in text)
