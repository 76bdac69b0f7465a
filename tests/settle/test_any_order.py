"""Random orders of everything that can happen to a bundle, on the real database."""

import random

import pytest

from paperbook.bundles import corrections
from paperbook.domain.steps import CLERK_STEPS
from paperbook_index_renderer import draw
from paperbook_index_renderer.sheet import Sheet


async def assert_true(world, titles):
    bundle = (await world.status()).bundle
    filed = await world.filed()
    if not bundle.members:
        assert await world.value("SELECT count(*) FROM derived_documents WHERE retired_at IS NULL") == 0
        return
    await world.index()  # Its bytes match its checksum.
    assert (world.folder / "files" / filed.key).read_bytes() == draw(Sheet.of(bundle))
    assert await world.value("SELECT state FROM bundles") == bundle.state
    assert [page for row in bundle.members for page in range(row.first_page, row.last_page + 1)] == list(range(1, 9))
    for row in bundle.members:
        if row.title.startswith("Card"):  # It was read on these very pages, beside this very main document.
            assert titles[row.title] == (row.first_page, row.last_page, bundle.members[0].last_page)


@pytest.mark.parametrize("seed", range(6))
async def test_after_every_commit_the_filed_index_is_the_projection(world, seed):
    chance, services, titles = random.Random(seed), world.services, {}
    await world.carved(4)
    every_run = """SELECT r.id, r.ordinal, m.first_page, m.last_page, main.last_page AS main_ends FROM runs r
                   JOIN members m USING (bundle_id, generation, ordinal)
                   JOIN members main ON main.generation = r.generation AND main.ordinal = 0
                   ORDER BY r.created_at, r.ordinal"""
    for turn in range(110):
        rows = await world.rows()
        actions = {"drop": 38, "read": 14, "settle": 30, "recut": 9, "revert": 2, "retry": 4, "rename": 3}
        (action,) = chance.choices(list(actions), list(actions.values()))
        if action in ("drop", "read"):  # One step or all three, of any recent run: early, repeated or superseded.
            run, ordinal, *pages = chance.choice((await world.sql(every_run))[-5:])
            title = f"Card {turn}"
            titles[title] = tuple(pages)
            for step in chance.sample(CLERK_STEPS, 1 if action == "drop" else 3):
                card = {"title": {"value": title, "page": pages[0], "quote": title}} if step == "card" else {}
                await world.drop(ordinal, step, run=run, result=card, refusal="no" if chance.random() < 0.1 else None)
        elif action == "settle":
            await world.work("settle")
        elif action == "recut" or not rows:
            # One split or one merge, so that most members keep their pages.
            firsts = {1, *(row.first_page for row in rows)} ^ {chance.choice([2, 3, 5, 7])}
            await corrections.recut(services.settler, services.cutter, world.id, sorted(firsts))
        elif action == "revert":
            await corrections.revert(services.settler, world.id)
        elif action == "retry":
            await corrections.retry(services.settler, world.id, chance.choice(rows).ordinal)
        else:
            await corrections.rename(services.settler, world.id, chance.choice(rows).ordinal, f"Name {turn}")
        await assert_true(world, titles)

    await world.work()
    await assert_true(world, titles)
    assert (await world.status()).finished
    assert await world.value("SELECT count(*) FROM drops WHERE outcome IS NULL") == 0
