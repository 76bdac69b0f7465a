import csv
import io

import docx
import pytest

from paperbook import api


@pytest.fixture
async def read(web):
    await web.world.carved()

    async def card(ordinal, *events):
        events = [{"date": date, "what": what, "page": page, "quote": what} for date, what, page in events]
        await web.world.read(ordinal, result={"events": events})

    await card(
        0,
        ("2025-03-04", "Asha paid Bela the rent.", 1),
        ("2025-03-04", "On 4 March 2025, Asha paid Bela rent.", 2),
        ("2025-03-04", "Bela paid Asha the rent.", 2),
        ("2025-03-04", "Asha paid Bela half the rent.", 2),
        ("2025-03", '=HYPERLINK("x");@SUM(1) <b>किराया</b>', 1),
    )
    await card(1, ("2025-03-04", "Asha paid Bela the rent.", 3), ("2024", "The works began.", 4))
    await web.world.read(2, refusal="the model was down")
    return await web.person()


async def test_dates_are_ordered_merged_and_kept_apart(web, read, paperbook):
    dates = (await read.get(f"{web.api}/chronology")).json()
    assert [(e["date"], e["basis"], e["what"][-22:], [s["page"] for s in e["sources"]]) for e in dates["entries"]] == [
        ("2024", "shown", "The works began.", [4]),
        ("2025-03", "alleged", ";@SUM(1) <b>किराया</b>", [1]),
        ("2025-03-04", "alleged", "ha paid Bela the rent.", [1, 2]),
        ("2025-03-04", "alleged", "la paid Asha the rent.", [2]),
        ("2025-03-04", "alleged", "id Bela half the rent.", [2]),
        ("2025-03-04", "shown", "ha paid Bela the rent.", [3]),
    ]
    assert "could not be read, so their dates are missing: Annexure P-2" in dates["notes"][0]
    assert paperbook.json("chronology", web.world.id) == [dates]
    assert "&lt;b&gt;किराया" in (await read.get(f"/bundles/{web.world.id}/panels/chronology")).text


async def test_it_exports_as_docx_and_csv(web, read, paperbook, tmp_path):
    paperbook("chronology", web.world.id, "--out", "dates.docx")
    (table,) = docx.Document(tmp_path / "dates.docx").tables
    assert [cell.text for cell in table.rows[1].cells] == ["2024", "", "The works began.", "Annexure P-1, PDF 4"]
    assert table.rows[2].cells[0].text == "Mar 2025"
    rows = list(csv.reader(io.StringIO((await read.get(f"{web.api}/chronology.csv")).content.decode("utf-8-sig"))))
    assert rows[2][:2] == ["2025-03", "'=HYPERLINK(\"x\");'@SUM(1) <b>किराया</b>"]


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1+1", "@A1", "\t=1", "\r\n=1", " =1", "\u200b=1", "＝1"])
def test_no_cell_can_run_as_a_formula(tmp_path, cell):
    api.Table("", [], {cell: 1}, [[cell]]).write(tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as stream:
        assert all(part.strip()[:1] in ("", "'") for (row,) in csv.reader(stream) for part in row.split(";"))


async def test_a_doubtful_date_is_named_in_a_note(web):
    await web.world.finish(
        "# NOTICE\n\nThe goods left on 03/07/2022, arrived on 07/25/2022 and came back on 27/07/2022."
    )
    notes = (await (await web.person()).get(f"{web.api}/chronology")).json()["notes"]
    assert notes[0] == "Main document points to both orders of day and month. Check these dates: 3 Jul 2022."
