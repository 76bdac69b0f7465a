"""OCR reads what a page shows: its figures, its script, its size, and nothing from its other side."""

import random
import sys
from pathlib import Path

import pikepdf
import pypdfium2
import pytest
from pikepdf import Dictionary, Name
from PIL import ImageChops, ImageFilter, ImageOps

from paperbook.extract.languages import hindi_data
from paperbook.pdf.canvas import Words, to_pdf
from paperbook.pdf.children import Children
from paperbook_bundle_check.paging import summarise
from support import pdfs
from support.needs import missing

WIDTH, HEIGHT = 400, 240
ACTUAL_TEXT = (pikepdf.Operator("BDC"), pikepdf.Operator("EMC"))
ENGLISH = [
    "The surveyor walked along the boundary today",
    "and found that the eastern pillar had been moved",
    "by four feet towards the road near the village.",
]
HINDI = [
    "यह किराया समझौता दोनों पक्षों के बीच किया गया",
    "और इस पर सभी ने अपने हस्ताक्षर किए हैं",
    "मकान मालिक ने अपनी दुकान तीन साल के लिए दी है",
]
RUSSIAN = [
    "Настоящий договор аренды заключен между сторонами",
    "Жилец обязан ежемесячно платить за жилое помещение",
    "Любой спор будет рассмотрен судьей этого района",
    "Изменения действительны лишь для будущих платежей",
]


def typed(file, lines, top=70):
    """A small page of typed lines."""
    file.write_bytes(to_pdf([[Words(30, top + 22 * i, line, 12, (0, 0, 0)) for i, line in enumerate(lines)]]))

    def shrink(pdf):
        pdf.pages[0].contents_add(f"1 0 0 1 0 {HEIGHT - 841.89} cm ".encode(), prepend=True)
        pdf.pages[0].obj.MediaBox = [0, 0, WIDTH, HEIGHT]

    return pdfs.edited(file, shrink)


def picture(folder, lines, top=70):
    with pypdfium2.PdfDocument(typed(folder / "drawn.pdf", lines, top)) as document:
        return document[0].render(scale=200 / 72).to_pil().convert("L").filter(ImageFilter.GaussianBlur(0.6))


def scan_of(folder, image):
    image.save(folder / "scan.pdf", resolution=200)
    return folder / "scan.pdf"


def faint(image):
    return image.point(lambda grey: 245 - (255 - grey) // 4)


def typed_over(file, lines, font="Helvetica", mode=0):
    """Add lines, each given with its left edge and its baseline's distance from the top."""

    def change(pdf):
        page = pdf.pages[0]
        name = page.add_resource(Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name(f"/{font}")), Name.Font)
        page.contents_add(b"q ", prepend=True)
        shown = (f"BT {name} 12 Tf {mode} Tr {x} {HEIGHT - y} Td ({text}) Tj ET" for text, x, y in lines)
        page.contents_add(f" Q {' '.join(shown)}".encode())

    return pdfs.edited(file, change)


def read(file):
    (page,) = pdfs.pages_of(file)
    return page


@pytest.fixture
def hindi():
    return hindi_data() or missing("Tesseract's Hindi data")


@pytest.mark.usefixtures("hindi")
def test_western_and_devanagari_figures_on_a_hindi_scan_are_both_right(tmp_path):
    lines = [
        "दिनांक 13.02.2018 को आदेश दिया गया",
        "वाद संख्या 1171/2011 में रु. 1,15,000/- जमा किए",
        "धारा 138 के अधीन 1 माह और 11 दिन तथा 47 लोग",
        "इस वर्ष का कुल किराया है रुपये 2,100।",
        "दिनांक १३.०२.२०१८ को ४ माह और १५,००० रुपये",
    ]
    page = read(scan_of(tmp_path, picture(tmp_path, [*lines, HINDI[0]])))
    figures = [[word for word in text.split() if word[0].isdigit()] for text in (page.text, " ".join(lines))]
    assert figures[0] == figures[1]


@pytest.mark.usefixtures("hindi")
def test_a_typed_label_and_page_number_survive_ocr_of_a_legacy_font(tmp_path):
    def extract_as_latin(pdf):
        letters = random.Random(1).choices("fdjkkvsgh;", k=200)
        pairs = " ".join(f"<{code:04X}> <{ord(letter):04X}>" for code, letter in enumerate(letters[:99], 1))
        cmap = (
            f"begincmap 1 begincodespacerange <0000> <FFFF> endcodespacerange 99 beginbfchar {pairs} endbfchar endcmap"
        )
        for font in pdf.pages[0].Resources.Font.values():
            font.ToUnicode = pdf.make_stream(cmap.encode())
        drawing = [step for step in pikepdf.parse_content_stream(pdf.pages[0]) if step.operator not in ACTUAL_TEXT]
        pdf.pages[0].obj.Contents = pdf.make_stream(pikepdf.unparse_content_stream(drawing))

    file = pdfs.edited(typed(tmp_path / "legacy.pdf", HINDI * 2), extract_as_latin)
    page = read(typed_over(file, [("ANNEXURE P-1", 280, 25), ("11", 195, 230)]))
    assert [line.text for line in page.all_lines if not line.confidence] == ["ANNEXURE P-1", "11"]
    assert (page.source, page.poor_layer, page.text.count("ANNEXURE"), len(page.lines)) == ("both", True, 1, 8)
    assert "समझौता" in page.text


def test_a_poor_ocr_layer_is_replaced_whole_but_a_label_typed_over_it_stays(tmp_path):
    layer = [("Tlie s~rv3y0r w@lk#d a1oNg tHe b0uNd@ry t0d@y", 30, 70), (ENGLISH[1], 30, 92)]
    file = typed_over(scan_of(tmp_path, picture(tmp_path, ENGLISH)), layer, mode=3)
    page = read(typed_over(file, [("ANNEXURE P-1", 280, 25)]))
    assert [line.text for line in page.all_lines if not line.confidence] == ["ANNEXURE P-1"]
    assert (page.poor_layer, page.text.split("\n")) == (True, ["ANNEXURE P-1", *ENGLISH])


async def test_another_script_names_its_pack_gives_only_its_label_and_is_read_once_that_is_there(world, monkeypatch):
    data = next(Path(sys.prefix).glob("tools/usr/share/tesseract-ocr/*/tessdata/rus.traineddata"), None)
    data = data or missing("Tesseract's Russian data")
    (packs := world.folder / "packs").mkdir()
    monkeypatch.setenv("TESSDATA_PREFIX", str(packs))
    children = Children(1)
    monkeypatch.setattr(world.services.children, "call", children.call)
    file = scan_of(world.folder, picture(world.folder, ["ANNEXURE P-1", *RUSSIAN]))
    try:
        page = read(file)
        assert (page.source, page.script, page.text) == ("no_language", "Cyrillic", "ANNEXURE P-1")
        assert "apt-get install tesseract-ocr-rus" in summarise(page).unreadable
        await world.take(file)
        await world.work()
        assert "apt-get install tesseract-ocr-rus" in (await world.status()).bundle.warnings[0]
        assert (await world.rows())[0].unreadable_pages == (1,)

        (packs / data.name).symlink_to(data)
        await world.take(file)
        await world.work()
    finally:
        await children.close()
    assert "договор аренды" in await world.value("SELECT text FROM pages")
    assert (await world.status()).bundle.warnings == ()


@pytest.mark.parametrize("kind", ["figures", "blurred", "mirrored"])
def test_figures_and_unreadable_english_are_not_taken_for_another_script(tmp_path, kind):
    figures = ["    ".join(f"{random.Random(5 * row + i).randrange(10**6):,}.00" for i in range(4)) for row in range(5)]
    image = picture(tmp_path, figures if kind == "figures" else ENGLISH * 2)
    spoil = {"blurred": lambda: image.filter(ImageFilter.GaussianBlur(3.5)), "mirrored": lambda: ImageOps.mirror(image)}
    page = read(scan_of(tmp_path, spoil.get(kind, lambda: image)()))
    assert page.script is None
    assert kind != "mirrored" or (page.source, page.text) == ("illegible", "")


@pytest.mark.parametrize("flip", [ImageOps.mirror, ImageOps.flip])
def test_a_back_through_which_the_front_shows_is_blank(tmp_path, flip):
    page = read(scan_of(tmp_path, faint(flip(picture(tmp_path, ENGLISH * 2)))))
    assert (page.text, page.unreadable) == ("", False)


def test_a_faint_page_is_read_and_so_is_a_label_on_a_back(tmp_path):
    front = faint(picture(tmp_path, ENGLISH))
    assert read(scan_of(tmp_path, front)).text.split("\n") == ENGLISH
    back = ImageChops.darker(ImageOps.mirror(front), picture(tmp_path, ["TAB 12"], top=170))
    assert read(scan_of(tmp_path, back)).text == "TAB 12"


@pytest.mark.parametrize("scanned", [True, False])
def test_a_page_sized_through_user_unit_is_read_at_its_true_size(tmp_path, scanned):
    def in_larger_units(pdf):
        pdf.pages[0].contents_add(b"0.05 0 0 0.05 0 0 cm ", prepend=True)
        pdf.pages[0].obj.MediaBox, pdf.pages[0].obj.UserUnit = [0, 0, WIDTH / 20, HEIGHT / 20], 20

    file = scan_of(tmp_path, picture(tmp_path, ENGLISH)) if scanned else typed(tmp_path / "typed.pdf", ENGLISH)
    page = read(pdfs.edited(file, in_larger_units))
    assert (page.text.split("\n"), page.width, page.height) == (ENGLISH, WIDTH, HEIGHT)
    assert page.lines[0].size == pytest.approx(12, abs=3 if scanned else 0.1)


@pytest.mark.parametrize("redacted", [True, False])
def test_a_scan_is_not_read_under_a_redaction_mark_or_outside_its_crop_box(tmp_path, redacted):
    def hide_last_line(pdf):
        if redacted:
            mark = Dictionary(Type=Name.Annot, Subtype=Name.Redact, Rect=[20, 118, 380, 140])
            pdf.pages[0].obj.Annots = [pdf.make_indirect(mark)]
        else:
            pdf.pages[0].obj.CropBox = [0, 140, WIDTH, HEIGHT]

    page = read(pdfs.edited(scan_of(tmp_path, picture(tmp_path, ENGLISH)), hide_last_line))
    assert (page.text.split("\n"), page.hidden_text) == (ENGLISH[:2], redacted)
