"""Generated Supreme Court paper books, through the whole product."""

import pytest

from paperbook.carve.evidence import Evidence, features_of
from paperbook.carve.scoring import choose_starts
from paperbook.demo.paper_book import write_paper_book
from paperbook.demo.scanner import scan
from support import pdfs


@pytest.mark.parametrize("seed", [*range(1, 31), 115, 189])
def test_a_typed_paper_book_is_cut_right(tmp_path, seed):
    truth = write_paper_book(tmp_path / "book.pdf", seed)
    evidence = Evidence(features_of(pdfs.pages_of(tmp_path / "book.pdf")), [])
    starts = choose_starts(evidence)
    assert [(start.first_page, start.label) for start in starts] == [member[:2] for member in truth.members]
    assert all(start.title and start.why for start in starts[1:])
    assert {page: found.text for page, found in evidence.printed.items()}.items() <= truth.printed.items()
    assert len(evidence.printed) >= len(truth.printed) - 1


async def test_a_scanned_paper_book_is_cut_dated_and_made_searchable(world):
    file = world.folder / "book.pdf"
    truth = write_paper_book(file, seed=3, annexures=4)
    sideways, upside_down = truth.members[1][0], truth.members[2][0]
    scan(file, dict.fromkeys(range(1, max(truth.printed) + 1), 0) | {sideways: 1, upside_down: 2})
    await world.take(file)
    await world.work()

    rows = await world.rows()
    assert [(row.first_page, row.label, row.date) for row in rows[1:]] == truth.members[1:]
    assert [row.first_printed.text for row in rows[1:]] == [truth.printed[row.first_page] for row in rows[1:]]
    assert await world.sql("SELECT DISTINCT source FROM pages") == [("ocr",)]
    assert f"{rows[1].printed_pages} {rows[1].first_page}" in await world.index()
    for ordinal in (1, 2):
        key = await world.value("SELECT file_key FROM members WHERE ordinal = %s", ordinal)
        assert "ANNEXURE" in pdfs.texts(world.folder / "files" / key)[0].upper()
