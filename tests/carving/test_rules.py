import pikepdf
import pytest

from paperbook.carve.evidence import Evidence
from paperbook.carve.labels import label_line
from paperbook.carve.weigh import weigh
from paperbook.pdf.extract import bookmarks
from support import pdfs
from support.pdfs import PROSE

MAIN = f"# PETITION\n{PROSE}"


def headed(label):
    return f"> {label}\n\n{PROSE}\n{PROSE}"


def slip(*lines):
    return "\n" * 25 + "\n".join(f"# {line}" for line in lines)


def marked(*marks):
    def change(pdf):
        with pdf.open_outline() as outline:
            outline.root.extend(pikepdf.OutlineItem(title, page - 1) for title, page in marks)

    return change


@pytest.fixture
def carve(tmp_path):
    def carve(*pages, change=None):
        file = pdfs.typed(tmp_path / "bundle.pdf", *pages)
        if change:
            pdfs.edited(file, change)
        evidence = Evidence(len(pages))
        evidence.note_pages(pdfs.pages_of(file))
        evidence.note_bookmarks(bookmarks(file))
        return weigh(evidence)

    return carve


def cuts(starts):
    return [(start.first_page, start.label) for start in starts[1:]]


@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("ANNEXURE P-1", "Annexure P-1"),
        ("ANNEXURE-P/2", "Annexure P-2"),
        ("Annexure P-3 (Colly)", "Annexure P-3"),
        ("APPENDIX “A”", "Appendix A"),
        ("ANNEXURE-II.", "Annexure II"),
        ("Exhibit No. 12", "Exhibit 12"),
        ("Exhibit A, Page 1 of 2", "Exhibit A"),
        ("उपाबंध IV", "उपाबंध IV"),
        ("Annexure P-1 is a copy of the deed", None),
        ("Schedule of tariff", None),
        ("Annexures", None),
        ("Exhibit 4.2", None),
    ],
)
def test_a_label_is_read_and_tidied(line, label):
    found = label_line(line)
    assert (str(found[0]) if found else None) == label


def test_a_slip_sheet_starts_its_annexure_and_gives_its_title(carve):
    starts = carve(MAIN, slip("APPENDIX “A”", "CASH FLOW FORECAST"), PROSE, slip("APPENDIX “B”"), headed("Appendix B"))
    assert cuts(starts) == [(2, "Appendix A"), (4, "Appendix B")]
    assert [(start.title, start.doubt) for start in starts[1:]] == [("Cash Flow Forecast", None), (None, None)]


def test_a_running_label_starts_one_member(carve):
    pages = [headed("Exhibit A")] * 3 + [headed("Exhibit B")] * 2
    assert cuts(carve(MAIN, *pages)) == [(2, "Exhibit A"), (5, "Exhibit B")]


@pytest.mark.parametrize(
    "page",
    [
        f"| A true copy of the order that was passed that day is annexed hereto as\n| Annexure P-1.\n{PROSE}",
        f"| Annexure P-1.\n{PROSE}",
        "# INDEX\n| Annexure P-1\n| Annexure P-2\n| Annexure P-3",
        f"{PROSE}\n" * 5 + f"\n| Exhibit A\n\n{PROSE}",
    ],
)
def test_a_label_that_is_only_mentioned_starts_nothing(carve, page):
    assert cuts(carve(MAIN, page, PROSE)) == []


@pytest.mark.parametrize("inner", [("Schedule A", "Schedule B"), ("Annexure P-1", "Annexure P-2", "Annexure P-3")])
def test_an_annexures_own_annexures_stay_inside_it(carve, inner):
    labels = ["Annexure P-1", "Annexure P-2", *inner, "Annexure P-3"]
    starts = carve(MAIN, *map(headed, labels[:-1]), slip(labels[-1]))
    assert cuts(starts) == [(2, "Annexure P-1"), (3, "Annexure P-2"), (len(labels) + 1, "Annexure P-3")]


def test_a_gap_in_the_series_is_flagged(carve):
    starts = carve(MAIN, headed("Exhibit H"), headed("Exhibit I"), headed("Exhibit K"))
    assert [bool(start.doubt) for start in starts] == [False, True, False, True]
    assert "gap" in starts[3].doubt


def test_a_bookmark_starts_an_annexure_that_shows_no_label(carve):
    starts = carve(MAIN, PROSE, PROSE, change=marked(("Grounds", 2), ("Exhibit A - Lease deed", 3)))
    assert cuts(starts) == [(3, "Exhibit A")]
    assert starts[1].title == "Lease deed"


def test_a_label_on_a_rotated_page_is_found_where_it_is_seen(carve):
    def turn(pdf):
        page = pdf.pages[1]
        page.contents_add(b"0 1 -1 0 842 0 cm", prepend=True)
        page.obj.MediaBox, page.obj.Rotate = [0, 0, 842, 595], 90

    assert cuts(carve(MAIN, headed("Exhibit A") + f"\n{PROSE}" * 5, change=turn)) == [(2, "Exhibit A")]
