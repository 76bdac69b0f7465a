import asyncio

import psycopg

from paperbook.db.connection import fetch_all


async def inverses(conn, numbers):
    query = "SELECT 12 / n AS n, txid_current() AS commit, pg_advisory_xact_lock(n) FROM unnest(%s::bigint[]) n"
    return await fetch_all(conn, query, [list(numbers)])


def ask(world, *numbers):
    return [asyncio.create_task(world.services.batches.send(inverses, number)) for number in numbers]


async def test_what_is_asked_together_shares_a_commit_and_outlasts_a_cancelled_caller(world):
    gone, *others = ask(world, 1, 2, 3)
    await asyncio.sleep(0)
    gone.cancel()
    two, three = await asyncio.gather(*others)
    assert (two.n, three.n, two.commit) == (6, 4, three.commit)


async def test_a_bad_item_fails_alone(world):
    good, bad = await asyncio.gather(*ask(world, 2, 0), return_exceptions=True)
    assert good.n == 6
    assert isinstance(bad, psycopg.errors.DivisionByZero)


async def test_a_locked_item_waits_alone(world):
    async with await world.connect() as holder:
        await holder.execute("SELECT pg_advisory_lock(3)")
        free, locked = ask(world, 2, 3)
        assert (await asyncio.wait_for(free, 5)).n == 6
        assert not locked.done()
    assert (await locked).n == 4
    assert await world.value("SHOW lock_timeout") == "10s"
