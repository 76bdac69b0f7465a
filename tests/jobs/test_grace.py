"""When the database was out of reach, every heartbeat is stale, and that must not make a healthy worker look dead."""

import asyncio

import pytest

from paperbook.db.connection import connect
from paperbook.jobs import attempts, workers
from paperbook.jobs.kinds import JobKind
from paperbook.jobs.queue import enqueue
from paperbook.worker.sweeper import Sweeper
from support.world import until

STALLED_AFTER = 3
JOB = JobKind("job", queue="test")
OTHER = workers.Identity(False, [JOB.queue], {})


@pytest.fixture
async def world(start):
    return await start(f"[worker]\nstalled_after = {STALLED_AFTER}")


async def worker_with_a_job(conn):
    worker_id = await workers.register(conn, OTHER, STALLED_AFTER)
    await enqueue(conn, JOB, [{}])
    assert await attempts.fetch(conn, JOB.queue, worker_id, 1)
    return worker_id


async def test_a_sweep_that_waited_out_an_outage_takes_no_workers_job(world, monkeypatch):
    sweep, waiting, back, swept = Sweeper.sweep, asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def wait_for_a_connection_and_sweep(*arguments):
        waiting.set()
        await back.wait()
        await sweep(*arguments)
        swept.set()
        await asyncio.Event().wait()

    monkeypatch.setattr(Sweeper, "sweep", wait_for_a_connection_and_sweep)
    async with world.running(), await connect(world.services.conninfo) as conn:
        await waiting.wait()
        await worker_with_a_job(conn)
        await asyncio.sleep(STALLED_AFTER + 0.2)
        back.set()
        await swept.wait()
        assert await world.jobs("job", "doing") == 1


async def test_after_the_database_stalls_a_silent_worker_has_time_to_answer_and_is_then_rescued(world):
    async with world.running(), await connect(world.services.conninfo) as conn:
        await until(lambda: world.value("SELECT count(*) FROM workers"))
        await worker_with_a_job(conn)
        async with conn.transaction():  # No connection breaks, as when the database's machine is paused.
            await conn.execute("LOCK procrastinate_workers")
            await asyncio.sleep(STALLED_AFTER + 1.5)
            (resumed,) = await (await conn.execute("SELECT clock_timestamp()")).fetchone()
        rescued = await until(lambda: world.value("SELECT noted_at FROM job_notes"))
    assert (rescued - resumed).total_seconds() > 1.5
    assert await world.jobs("job", "todo") == 1


async def test_a_worker_that_starts_just_after_an_outage_gives_the_others_time_to_return(start):
    world = await start("[worker]\nstalled_after = 6")
    async with await connect(world.services.conninfo) as conn:
        await worker_with_a_job(conn)
    await world.sql("UPDATE procrastinate_workers SET last_heartbeat = now() - interval '1 minute'")
    began = await world.value("SELECT now()")
    async with world.running():
        rescued = await until(lambda: world.value("SELECT noted_at FROM job_notes"))
    assert (rescued - began).total_seconds() >= 3


async def test_a_heartbeat_that_gets_no_reply_is_logged_and_sent_on_a_new_connection(world, monkeypatch, caplog):
    beat, hung = workers.beat, []

    async def hang_once(conn, *arguments):
        if not hung and await world.value("SELECT count(*) FROM workers") == 2:
            hung.append(conn)
            await conn.execute("SELECT pg_sleep(60)")
        return await beat(conn, *arguments)

    async with await connect(world.services.conninfo) as conn:
        await worker_with_a_job(conn)
    monkeypatch.setattr(workers, "beat", hang_once)
    async with world.running():
        await until(lambda: world.jobs("job", "todo"), within=20)
    assert hung[0].closed
    assert "the heartbeat failed" in caplog.text
