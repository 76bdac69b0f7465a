"""A page's text is what a viewer shows, and the lawyer is told of words that are hidden in the file."""

import pytest
from pikepdf import Dictionary, Name

from paperbook.bundles import corrections
from paperbook.demo.scanner import scan
from paperbook.extract.page_text import extract
from support import pdfs
from support.drawing import box, drawn, lines, text

FILLER = lines(["The parties met at the site and agreed on the work to be done."] * 8, top=500)
SENTENCE = "The witness Wakankar saw the lorry."
NAME = (150, 696, 55, 14)  # Where "Wakankar" is.
SHOWN, REDACTED = text(SENTENCE) + FILLER, "The witness … saw the lorry."


def read(tmp_path, content, change=None):
    (page,), need_ocr = extract(drawn(tmp_path / "page.pdf", content, change=change), [1])
    assert not need_ocr
    return page


def annotated(subtype, **entries):
    def change(pdf, page):
        x, y, width, height = NAME
        mark = Dictionary(Type=Name.Annot, Subtype=Name(subtype), Rect=[x, y, x + width, y + height], F=4, **entries)
        page.Annots = [pdf.make_indirect(mark)]

    return change


def with_black_image(pdf, page):
    image = pdf.make_stream(
        b"\0", Subtype=Name.Image, Width=1, Height=1, ColorSpace=Name.DeviceGray, BitsPerComponent=8
    )
    page.Resources.XObject = Dictionary(I=image)


def inside_a_form(pdf, page):
    form = pdf.make_stream(page.Contents.read_bytes(), Subtype=Name.Form, BBox=page.MediaBox, Resources=page.Resources)
    page.Resources = Dictionary(XObject=Dictionary(X=form))
    page.Contents = pdf.make_stream(b"0.8 0 0 0.8 40 60 cm /X Do")


def turned(_, page):
    page.Rotate = 90


def translucent(_, page):
    page.Resources.ExtGState = Dictionary(Half=Dictionary(ca=0.4), Clear=Dictionary(ca=0))


@pytest.mark.parametrize(
    ("content", "change"),
    [
        (SHOWN + box(*NAME), None),
        (box(*NAME) + SHOWN, None),
        (SHOWN + box(*NAME, "1 g"), None),
        (SHOWN + box(*NAME, "1 0 0 rg"), None),
        (SHOWN + box(150, 700.5, 55, 5.5), None),
        (SHOWN + "150 696 55 14 re 300 100 55 14 re f", None),
        (SHOWN + "q 1.4 w 10 0 0 10 0 0 cm 15 70.3 m 20.5 70.3 l S Q", None),
        (SHOWN + "q 14 w 150 703 m 205 703 l S Q", None),
        (SHOWN + "q 55 0 0 14 150 696 cm /I Do Q", with_black_image),
        (SHOWN + box(*NAME), inside_a_form),
        (SHOWN + box(*NAME), turned),
        (SHOWN, annotated("/Square", IC=[0, 0, 0], C=[0, 0, 0])),
        (SHOWN, annotated("/Redact")),
    ],
    ids=str.split("over under white red narrow several scaled pen image form turned annotation marked"),
)
def test_covered_words_are_left_out_and_noticed(tmp_path, content, change):
    page = read(tmp_path, content, change)
    assert (page.lines[0].text, page.hidden_text) == (REDACTED, True)


def test_words_typed_on_a_cover_are_read_in_place_of_those_under_it(tmp_path):
    for colour, style in (("0 g", "1 g"), ("1 g", "0 g")):
        page = read(tmp_path, SHOWN + box(*NAME, colour) + text("REDACTED", 151, style=style))
        assert ("Wakankar" in page.text, "REDACTED" in page.text, page.hidden_text) == (False, True, True)


@pytest.mark.parametrize(
    "secret",
    [
        text("Settle cheaply", y=650, style="1 g"),
        text("Settle cheaply", y=650, style="0 0 0 0 k"),
        text("Settle cheaply", y=650, style="3 Tr"),
        text("Settle cheaply", y=650, style="/Clear gs"),
        text("Settle cheaply", y=650, size=0.5),
        text("Settle cheaply", y=-30),
        text("Settle cheaply", x=310, style="1 g"),
        text("Settle cheaply", y=650, style="0 0 595 640 re W n"),
        text("Settle cheaply", y=650, style="0 655 595 99 re W n"),
        text("Settle cheaply", y=650, style="0 0 60 842 re W n 0 600 595 100 re W n"),
        text("Settle cheaply", y=650, style="0 0 595 842 re 60 640 200 30 re W* n"),
        text("Settle cheaply", y=650, style="0 0 m 595 0 l 595 842 l W n"),
    ],
)
def test_invisible_words_are_left_out_and_noticed(tmp_path, secret):
    page = read(tmp_path, text(SENTENCE) + secret + FILLER, translucent)
    assert (page.text, page.hidden_text) == (read(tmp_path, SHOWN).text, True)


@pytest.mark.parametrize("colour", ["0.5 g", "1 0 0 rg"])
def test_words_on_a_box_of_their_own_colour_are_left_out(tmp_path, colour):
    page = read(tmp_path, box(*NAME, colour) + text(SENTENCE, style=colour) + FILLER)
    assert (page.lines[0].text, page.hidden_text) == (REDACTED, True)


@pytest.mark.parametrize(
    ("secret", "colour"), [("12,50,000", "1 g"), ("12.03.2019", "1 g"), ("12", "0 g"), ("met", "0 g")]
)
def test_a_short_or_familiar_secret_is_noticed(tmp_path, secret, colour):
    page = read(tmp_path, text(secret) + box(70, 696, 70, 14, colour) + text("50 12 000 03 2019", y=600) + FILLER)
    assert (page.lines[0].text, page.hidden_text) == ("50 12 000 03 2019", True)


def test_a_line_is_read_as_far_as_the_crop_box(tmp_path):
    def crop(_, page):
        page.CropBox = [0, 600, 148, 842]

    page = read(tmp_path, SHOWN, crop)
    assert (page.text, page.hidden_text) == ("The witness", True)


@pytest.mark.parametrize("change", [None, inside_a_form, turned])
@pytest.mark.parametrize(("width", "shown"), [(171, "The witness Wak…"), (197, "The witness Wakankar")])
def test_a_line_is_read_as_far_as_its_clipping_path(tmp_path, change, width, shown):
    page = read(tmp_path, text(SENTENCE, style=f"0 0 {width} 842 re W n") + FILLER, change)
    assert (page.lines[0].text, page.hidden_text) == (shown, True)


def test_a_clipped_word_is_not_taken_for_a_part_of_the_next_cells(tmp_path):
    cells = text("Witness Wakankar", style="0 0 121 842 re W n") + text("Present", 177.6, style="175 0 99 842 re W n")
    page = read(tmp_path, cells + FILLER)
    assert (page.text.split()[:2], page.hidden_text) == (["Witness", "Present"], True)


def test_a_slanted_forms_box_hides_what_is_outside_it(tmp_path):
    def paste(pdf, page):
        inside_a_form(pdf, page)
        page.Resources.XObject.X.BBox = [0, 0, 300, 300]
        page.Contents.write(b"0.7 0.7 -0.7 0.7 300 100 cm /X Do")

    page = read(tmp_path, text("The witness saw the lorry.", 20, 150) + text("Wakankar", 120, 320), paste)
    assert ("lorry" in page.text, "Wakankar" in page.text, page.hidden_text) == (True, False, True)


@pytest.mark.parametrize("cropped_by", ["its own box", "the page"])
def test_what_is_cropped_from_a_pasted_page_is_left_out(tmp_path, cropped_by):
    def paste(pdf, page):
        inside_a_form(pdf, page)
        if cropped_by == "the page":
            page.contents_add(b"0 0 595 540 re W n ", prepend=True)
        else:
            page.Resources.XObject.X.BBox = [0, 0, 595, 600]

    page = read(tmp_path, SHOWN, paste)
    assert (page.text, page.hidden_text) == (read(tmp_path, FILLER).text, True)


@pytest.mark.parametrize(
    ("content", "change"),
    [
        (box(0, 0, 595, 842, "1 g") + box(*NAME, "0.8 g") + SHOWN, None),
        (box(60, 690, 400, 24) + text(SENTENCE, style="1 g") + FILLER, None),
        (box(60, 690, 400, 24, "0 0 0.4 rg") + text(SENTENCE, style="1 1 0 rg") + FILLER, None),
        (SHOWN + box(*NAME, "/Half gs 0 g"), translucent),
        (SHOWN + "60 690 400 24 re S", None),
        (SHOWN + "60 690 400 24 re 62 692 396 20 re f*", None),
        (SHOWN + box(72, 702.5, 230, 0.8), None),
        (SHOWN, annotated("/Highlight", C=[1, 1, 0], QuadPoints=[150, 710, 205, 710, 150, 696, 205, 696])),
        (SHOWN + text("witness", y=650, style="1 g"), None),
        (text(SENTENCE, style="0 0 595 842 re W n 73 701 229 5 re W n") + FILLER, None),
        (text(SENTENCE, style="0 0 m 595 842 l 0 842 l W n") + FILLER, None),
        (text(SENTENCE, style="0 0 170 842 re W n") + text(SENTENCE, style="170 0 400 842 re W n") + FILLER, None),
        (text(SENTENCE, style="0 0 9 9 re W n") + SHOWN, None),
    ],
    ids=str.split(
        "shaded reversed coloured translucent outlined framed struck highlighted repeated trimmed windowed tiled twice"
    ),
)
def test_what_can_be_seen_is_kept_with_no_warning(tmp_path, content, change):
    page = read(tmp_path, content, change)
    assert (page.text, page.hidden_text) == (read(tmp_path, SHOWN).text, False)


def test_words_under_a_picture_of_them_are_kept(tmp_path):
    def with_logo(pdf, page):
        with_black_image(pdf, page)
        page.Resources.XObject.I.write(b"\xff\0\xff" * 6)
        page.Resources.XObject.I.Width = 18

    page = read(tmp_path, SHOWN + "q 55 0 0 14 150 696 cm /I Do Q", with_logo)
    assert (page.lines[0].text, page.hidden_text) == (SENTENCE, False)


def scan_with_a_layer(tmp_path, picture, layer, *, under=False):
    file = drawn(tmp_path / "scan.pdf", picture)
    scan(file, {1: 0})

    def lay(pdf):
        font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Courier)
        pdf.pages[0].add_resource(font, Name.Font, Name.F)
        pdf.pages[0].contents_add(b"q ", prepend=True)
        pdf.pages[0].contents_add(b" Q ")
        pdf.pages[0].contents_add(layer.encode() if under else f"q 3 Tr {layer} Q".encode(), prepend=under)

    (page,), _ = extract(pdfs.edited(file, lay), [1])
    return page


@pytest.mark.parametrize("under", [False, True])
def test_a_scans_layer_is_kept_except_under_a_black_box(tmp_path, under):
    whole = scan_with_a_layer(tmp_path, SHOWN, SHOWN, under=under)
    assert (whole.text, whole.hidden_text) == (read(tmp_path, SHOWN).text, False)
    redacted = scan_with_a_layer(tmp_path, SHOWN + box(148, 690, 59, 26), SHOWN, under=under)
    assert (redacted.text.split("\n")[0], redacted.hidden_text) == (REDACTED, True)


def test_a_line_of_a_scans_layer_with_no_picture_is_left_out(tmp_path):
    page = scan_with_a_layer(tmp_path, FILLER, SHOWN)
    assert ("Wakankar" in page.text, page.hidden_text) == (False, True)


async def test_the_warning_gives_the_pages_and_not_the_words_and_outlasts_a_recut(world, tmp_path):
    await world.take(drawn(tmp_path / "bundle.pdf", FILLER, SHOWN + box(*NAME), FILLER))
    await world.work()
    await corrections.recut(world.services.settler, world.services.cutter, world.id, [1, 2])
    await world.work()
    (warning,) = (await world.status()).bundle.warnings
    assert warning.startswith("Hidden words are still in the file on PDF 2:")
    assert await world.value("SELECT count(*) FROM drops WHERE body::text LIKE '%%Wakankar%%'") == 0
