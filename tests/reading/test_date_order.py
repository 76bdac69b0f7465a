"""Each document's own order of day and month, from its pages to the index; and dates as a person types them."""

import pytest

from paperbook.bundles import corrections
from paperbook.errors import InputError
from support.pdfs import PROSE

PETITION = f"# WRIT PETITION\n\nDated: 03/07/2022\n\n{PROSE}"


def letter(*sentences):
    return "\n\n".join(["> ANNEXURE P-1", "# NOTICE OF DEFAULT", "Date: 03/07/2022", PROSE, *sentences])


async def test_a_document_is_read_in_its_own_order_and_its_neighbour_in_the_firms(world):
    await world.finish(PETITION, letter("The goods were delivered to the buyer on 01/25/2022 in good order."))
    assert [(row.date, row.notes) for row in await world.rows()] == [("2022-07-03", []), ("2022-03-07", [])]
    assert "2022-01-25" in [event["date"] for event in (await world.result(1, "card"))["events"]]


async def test_conflicting_evidence_marks_the_date_until_a_person_approves_it(world):
    await world.finish(PETITION, letter("The goods were sent on 01/25/2022 and were returned to us on 27/01/2022."))
    (note,) = (await world.rows())[1].notes
    assert note.startswith("Check the date: 03/07/2022 may be 7 Mar 2022 or 3 Jul 2022")
    await corrections.approve(world.services.settler, world.id, [1])
    assert (await world.rows())[1].notes == []


async def test_a_date_is_typed_as_it_is_written(world):
    await world.carved()
    typed = {"31st March, 2025": "2025-03-31", "3.4.25": "2025-04-03", "March 2025": "2025-03", " None ": None}
    for words, date in (typed | {"१३ फ़रवरी २०१८": "2018-02-13", "1776": "1776"}).items():
        await corrections.rename(world.services.settler, world.id, 1, None, words)
        assert (await world.rows())[1].date == date
    for words in ("31 February 2025", "1 May 2020 or 2 May 2020", "soon", ""):
        with pytest.raises(InputError, match="is not a date"):
            await corrections.rename(world.services.settler, world.id, 1, None, words)
