import asyncio

import pytest

from paperbook import corrections
from paperbook.errors import InputError
from paperbook.model.steps import Start


def starts(*pages):
    return [Start(first_page=page, why="a person") for page in pages]


async def test_a_generations_number_is_never_used_twice(world):
    await world.carved()
    await corrections.new_generation(world.services, world.id, starts(1, 4))
    await corrections.revert(world.services, world.id)
    bundle = (await world.status()).bundle
    assert (bundle.state, bundle.generation, bundle.members) == ("reverted", None, ())
    await world.carved()
    await world.work()
    bundle = (await world.status()).bundle
    assert (bundle.state, bundle.generation, len(bundle.members)) == ("final", 3, 3)


async def test_a_carve_that_was_under_way_does_not_undo_a_revert(world):
    await world.submit()
    await world.work("carve")
    await corrections.revert(world.services, world.id)
    await world.work()
    assert (await world.status()).bundle.state == "reverted"
    assert world.count("drops", step="carve", outcome="recorded_only") == 1


async def test_of_two_carves_from_one_generation_the_second_is_told_so(world):
    await world.carved()
    both = [corrections.new_generation(world.services, world.id, starts(1, page)) for page in (2, 4)]
    results = await asyncio.gather(*both, return_exceptions=True)
    assert sorted(map(str, results)) == ["None", "The bundle was recut or reverted meanwhile. Look at it again first."]
    assert (await world.status()).bundle.generation == 2


@pytest.mark.parametrize("pages", [(), (2, 3), (1, 3, 3), (1, 5, 3), (1, 7)])
async def test_starts_that_do_not_tile_the_pages_change_nothing(world, pages):
    await world.carved()
    with pytest.raises(InputError, match="start at page 1"):
        await corrections.new_generation(world.services, world.id, starts(*pages))
    assert (await world.status()).bundle.generation == 1


async def test_a_name_needs_words_and_a_member(world):
    await world.carved()
    with pytest.raises(InputError, match="empty"):
        await corrections.rename(world.services, world.id, 0, " \0")
    with pytest.raises(InputError, match="no member 9"):
        await corrections.rename(world.services, world.id, 9, "Deed")
