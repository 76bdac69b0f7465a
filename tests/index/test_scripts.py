"""Titles in scripts that the bundled fonts lack."""

import io
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import pikepdf
import pypdfium2
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.ttLib import TTCollection, TTFont

from paperbook import api
from paperbook.api import pdf as kit
from paperbook.pdf import fallback, installed_fonts
from paperbook.pdf.direction import visual_order
from paperbook.pdf.shaping import shape
from paperbook_court_bundle import assembling, indexing, profiles
from paperbook_court_bundle.papers import Paper
from paperbook_court_bundle.plan import Plan
from paperbook_index_renderer import draw
from paperbook_index_renderer.sheet import Sheet
from support import needs, pdfs

URDU = "درخواست ضمانت"
MIXED = "درخواست W.P. 123/2019 مورخہ 13.02.2018"


def forget_fonts():
    for cached in (
        shape,
        fallback.can_draw,
        fallback._best_face,
        installed_fonts.ranked,
        installed_fonts._installed_faces,
    ):
        cached.cache_clear()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The machine's only font folder, which starts empty."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_DIRS", str(tmp_path))
    (tmp_path / "fonts").mkdir()
    forget_fonts()
    yield tmp_path / "fonts"
    forget_fonts()


@pytest.fixture
def debian_fonts(folder, monkeypatch):
    unpacked = Path(sys.prefix, "tools/usr/share")  # by ./run
    if not (unpacked / "doc/fonts-wqy-microhei").is_dir():
        needs.missing("fonts-wqy-microhei")
    monkeypatch.setenv("XDG_DATA_DIRS", str(unpacked))


def cff_font(name, weight=400, permissions=0):
    """A font with PostScript outlines, in which 中 is a blot."""
    pen = T2CharStringPen(1000, None)
    pen.moveTo((100, 0))
    pen.curveTo((100, 900), (900, 900), (900, 0))
    pen.closePath()
    builder = FontBuilder(1000, isTTF=False)
    builder.setupGlyphOrder([".notdef", "blot"])
    builder.setupCharacterMap({ord("中"): "blot"})
    builder.setupCFF(name, {}, {".notdef": T2CharStringPen(0, None).getCharString(), "blot": pen.getCharString()}, {})
    builder.setupHorizontalMetrics({".notdef": (0, 0), "blot": (1000, 100)})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"psName": name})
    builder.setupOS2(usWeightClass=weight, fsType=permissions)
    return builder.font


def index_of(*titles):
    rows = tuple(
        api.Row(n, None, title, False, n + 1, n + 1, api.MemberState.READ, None, "x", None, None, "full")
        for n, title in enumerate(titles)
    )
    return draw(Sheet.of(api.Bundle(uuid4(), "Rao.pdf", len(rows), api.BundleState.FINAL, 1, rows)))


def plan_of(title):
    paper = Paper(Path("unread.pdf"), [SimpleNamespace()], "Annexure P-1", title)
    return Plan([paper], profiles.load(profiles.find("general", None)), "", 1, None, Path("unwritten.pdf"))


def left_to_right(line):
    return [run.text for run in shape(line, False) if run.text.strip()]


@pytest.mark.parametrize("title", ["வாடகை ஒப்பந்தம் கொடு", "ভাড়ার চুক্তিপত্র", "ಬಾಡಿಗೆ ಒಪ್ಪಂದ ಪತ್ರ", "房屋租赁合同（副本）"])
def test_a_title_is_printed_and_comes_back_as_it_went_in(debian_fonts, title):
    (text,) = pdfs.texts(index_of(title))
    assert title in text
    assert kit.MISSING not in text


@pytest.mark.parametrize("word", ["درخواست", "کرایہ", "عدالت", "وکالت", "اسلام"])
def test_an_urdu_word_is_found_by_a_search(debian_fonts, word):
    page = pypdfium2.PdfDocument(index_of("درخواست کرایہ عدالت وکالت اسلام"))[0]
    assert page.get_textpage().search(word).get_next()


def test_other_scripts_are_shaped(debian_fonts):
    def glyphs(text):
        return [glyph.id for run in shape(text, False) for glyph in run.glyphs]

    assert glyphs("கெ")[1] == glyphs("க")[0]  # The vowel is typed after its consonant, and drawn before it.
    assert len(glyphs("ক্ষ")) == 1
    assert len({*glyphs("ببب"), *glyphs("ب")}) == 4  # Initial, medial, final and isolated.


def test_a_case_number_and_a_date_keep_their_order_in_an_urdu_title(debian_fonts):
    assert [text.strip() for text in left_to_right(MIXED)] == ["13.02.2018", "مورخہ", "W.P. 123/2019", "درخواست"]
    assert left_to_right(f"Bail {URDU} filed") == ["Bail ", "ضمانت", "درخواست", " filed"]


def test_brackets_face_the_words_inside_them(debian_fonts):
    leftmost = shape("نقل (copy)", False)[0].glyphs[0]
    assert leftmost.id == shape("(", False)[0].glyphs[0].id


@pytest.mark.parametrize("line", [MIXED, "א (b [1] c) 5% ד", "a \u2067ב 1\u2069 \U000e0031 \u200c", "بَ ١٢-3 "])
def test_every_character_has_one_place_in_the_visual_order(line):
    assert sorted(index for index, _ in visual_order(line)) == list(range(len(line)))


def test_a_wrapped_line_keeps_the_direction_of_its_title(debian_fonts):
    first, second = kit.wrap(f"{URDU} {URDU} FIR نقل", kit.width(f"{URDU} {URDU}", 10) + 1, 10)
    assert first == f"{URDU} {URDU}"
    assert left_to_right(second) == ["نقل", "FIR"]


def test_chinese_fills_its_lines_and_starts_none_with_punctuation(debian_fonts):
    assert kit.wrap("房屋租赁，合同（副本）", 41, 10) == ["房屋租", "赁，合同", "（副本）"]
    assert kit.wrap("A 房屋租赁", 41, 10) == ["A 房屋租", "赁"]


def test_a_label_does_not_give_its_direction_to_the_title_in_a_court_index(debian_fonts):
    plan = plan_of("نقل FIR")
    (marks,), _ = indexing.lay_out(plan, indexing.fresh_numbers(plan), [range(1)], 0)
    lines = {mark.text: mark.x for mark in marks if isinstance(mark, kit.Words)}
    assert lines["نقل FIR"] > lines["Annexure P-1:"] + 100


def test_a_collection_of_postscript_fonts_is_embedded_as_truetype_in_both_weights(folder):
    collection = TTCollection()
    collection.fonts = [cff_font("Blot-Black", 900), cff_font("Blot-Bold", 700), cff_font("Blot-Regular")]
    collection.save(folder / "blot.ttc")
    marks = [kit.Words(0, 100, "中", 100, (0, 0, 0)), kit.Words(200, 100, "中", 100, (0, 0, 0), bold=True)]
    assert [shape("中", bold)[0].face.name for bold in (False, True)] == ["Blot-Regular", "Blot-Bold"]
    drawn = kit.to_pdf([marks])
    with pikepdf.open(io.BytesIO(drawn)) as pdf:
        for font in pdf.pages[0].Resources.Font.values():
            embedded = TTFont(io.BytesIO(font.DescendantFonts[0].FontDescriptor.FontFile2.read_bytes()))
            assert (len(embedded["glyf"]), embedded["head"].created) == (2, embedded["head"].modified)
    picture = pypdfium2.PdfDocument(drawn)[0].render(grayscale=True).to_pil().convert("L")
    assert [picture.getpixel((x, 70)) for x in (50, 150, 250)] == [0, 255, 0]
    forget_fonts()
    assert kit.to_pdf([marks]) == drawn


def test_broken_and_restricted_fonts_are_skipped(folder):
    cff_font("A-Cut").save(folder / "cut.otf")
    os.truncate(folder / "cut.otf", (folder / "cut.otf").stat().st_size - 6)
    cff_font("A-Restricted", permissions=2).save(folder / "restricted.otf")
    (folder / "empty.ttf").touch()
    (folder / "noise.ttc").write_bytes(b"ttcf" + b"\xff" * 99)
    (folder / "gone.ttf").symlink_to("nowhere")
    cff_font("Z-Sound").save(folder / "z.otf")
    assert shape("中", False)[0].face.name == "Z-Sound"


def test_the_index_and_the_assembly_name_the_fonts_to_install(folder):
    title = f"தமிழ் {URDU} 合同。"
    advice = "Install Debian's fonts-noto-cjk (for Chinese) and fonts-noto-core (for Tamil, Urdu or Arabic)."
    assert f"cannot print. {advice}" in " ".join(pdfs.texts(index_of(title))[0].split())
    assert [warning.endswith(advice) for warning in assembling._font_warnings(plan_of(title))] == [True]
    assert kit.font_advice("Deed \x07\ue000") == ""


def test_latin_and_devanagari_load_nothing_more():
    script = "import sys; from paperbook.api import pdf; pdf.wrap('₹5 किराया', 9, 9); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"fontTools", "bidi", "paperbook.pdf.installed_fonts"} & set(loaded)


def test_a_word_with_raised_marks_is_copied_once(debian_fonts):
    (text,) = pdfs.texts(kit.to_pdf([[kit.Words(50, 50, "مُحَمَّد", 10, (0, 0, 0))]]))
    assert sorted(text) == sorted("مُحَمَّد")


def test_brackets_in_urdu_are_copied_as_typed(debian_fonts):
    assert "(نقل)" in pdfs.texts(index_of("کرایہ نامہ (نقل) عدالت"))[0]


def test_a_font_without_a_bold_serves_for_both_weights(debian_fonts):
    marks = [kit.Words(50, 50, "房屋", 10, (0, 0, 0), bold=True), kit.Words(50, 90, "合同", 10, (0, 0, 0))]
    assert pdfs.texts(kit.to_pdf([marks]))[0].split() == ["房屋", "合同"]
