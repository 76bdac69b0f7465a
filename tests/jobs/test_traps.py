"""Each way in which procrastinate's stock worker loses or repeats a job.

Every test runs on both workers. On the stock one it must fail: when it stops failing, that mend can go.
"""

import asyncio
import logging
import threading
from contextlib import AsyncExitStack, suppress

import procrastinate
import psycopg
import pytest
from procrastinate.manager import JobManager

from paperbook.db.connection import open_pool
from paperbook.db.tables import bundles
from paperbook.jobs import attempts, workers
from paperbook.jobs.kinds import Handler, JobKind
from paperbook.jobs.queue import enqueue
from paperbook.jobs.runner import Runner
from paperbook.settle.deliver import wake
from support.plugins import Gate
from support.world import until

JOB = JobKind("job", queue="test")
STALLED_AFTER = 1
PATIENCE = 3
MANY = 33  # One more than Python's shared thread pool has on any machine.


class Ours:
    def __init__(self, world, stack):
        self.world, self.stack = world, stack

    async def start(self, work, kind=JOB):
        handlers = {kind.name: Handler(kind, MANY, work)}
        pool = await self.stack.enter_async_context(open_pool(self.world.services.conninfo))

        async def sweep(as_of):
            async with pool.connection() as conn:
                await workers.rescue(conn, handlers, STALLED_AFTER, as_of)

        self.runner = Runner(
            self.world.services.conninfo,
            pool,
            handlers,
            sweep,
            [],
            stalled_after=STALLED_AFTER,
            stand_in=False,
            setup={},
        )
        await self.launch(self.runner.run())

    async def launch(self, running):
        listening = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'"
        self.task = asyncio.create_task(running)
        self.stack.push_async_callback(self.leave)
        await until(lambda: self.world.value(listening))

    def drain(self):
        self.runner.drain()

    async def leave(self):
        self.task.cancel()
        await asyncio.gather(self.task, return_exceptions=True)

    async def start_blocking(self, started, release):
        async def work(ids):
            started.append(ids)
            await Gate().wait()

        await self.start(work)

    async def wake_twice(self, conn):
        for _ in range(2):
            await wake(conn, self.world.id)

    async def one_at_a_time(self, work):
        async def locked(ids):
            async with self.world.services.pool.connection() as conn, conn.transaction():
                await bundles.lock(conn, self.world.id)
                await work(ids)

        await self.start(locked)
        await queue(self.world, 2)


class Stock(Ours):
    async def start(self, work, kind=JOB, patience=0.1):
        self.app = procrastinate.App(
            connector=procrastinate.PsycopgConnector(conninfo=self.world.services.conninfo, min_size=1)
        )
        await self.stack.enter_async_context(self.app.open_async())

        @self.app.task(name=kind.name, queue=kind.queue)
        async def task(**ids):
            await work(ids)

        self.worker = self.app._worker(
            queues=[kind.queue],
            concurrency=MANY,
            install_signal_handlers=False,
            fetch_job_polling_interval=3600,
            update_heartbeat_interval=STALLED_AFTER / 5,
            stalled_worker_timeout=STALLED_AFTER,
            shutdown_graceful_timeout=patience,
        )
        await self.launch(self.worker.run())

    def drain(self):
        self.worker.shutdown_graceful_timeout = 2 * PATIENCE
        self.worker.stop()

    async def start_blocking(self, started, release):
        def work(**ids):
            started.append(ids)
            release.wait(30)

        await self.start(None)
        del self.app.tasks[JOB.name]
        self.app.task(name=JOB.name, queue=JOB.queue)(work)

    async def wake_twice(self, conn):
        app = procrastinate.App(connector=procrastinate.PsycopgConnector())
        for _ in range(2):
            with suppress(procrastinate.exceptions.AlreadyEnqueued):
                await app.configure_task("settle", queueing_lock="bundle", connection=conn).defer_async()

    async def one_at_a_time(self, work):
        await self.start(work)
        await self.app.configure_task(JOB.name, lock="bundle").batch_defer_async({"n": "0"}, {"n": "1"})


LOSES = pytest.mark.xfail(strict=True, raises=(AssertionError, TimeoutError), reason="the stock worker's trap")


@pytest.fixture(params=[Ours, pytest.param(Stock, marks=LOSES)])
async def worker(request, world, monkeypatch):
    monkeypatch.setattr("paperbook.jobs.fetching.POLL_INTERVAL", 3600)
    async with AsyncExitStack() as stack:
        worker = request.param(world, stack)
        # Ours may take its time on a busy machine. The stock one is only given long enough to show that it never will.
        within = PATIENCE if request.param is Stock else 30
        worker.until = lambda condition: until(condition, within)
        yield worker


async def queue(world, count=1, kind=JOB):
    async with await world.connect() as conn:
        await enqueue(conn, kind, [{"n": str(n)} for n in range(count)])


def recorder(gate=None):
    done = []

    async def work(ids):
        if gate:
            await gate.wait()
        done.append(ids)

    return work, lambda count=1: asyncio.sleep(0, len(done) >= count)


async def cut_connections(conn):
    await conn.execute(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
        "WHERE datname = current_database() AND pid <> pg_backend_pid()"
    )


async def test_a_killed_workers_job_is_run_again(world, worker):
    await queue(world)
    dead = await world.value("SELECT worker_id FROM procrastinate_register_worker_v1()")
    await world.sql("SELECT procrastinate_fetch_job_v2(NULL, %s)", dead)
    work, done = recorder()
    await worker.start(work)
    await worker.until(done)


async def test_the_heartbeat_goes_on_while_jobs_drain(world, worker):
    gate = Gate()
    await worker.start(recorder(gate)[0])
    await queue(world)
    await gate.until_reached()
    worker.drain()
    since = await world.value("SELECT now()")
    try:
        await worker.until(
            lambda: world.value("SELECT last_heartbeat > %s + interval '1 s' FROM procrastinate_workers", since)
        )
    finally:
        gate.opened.set()


async def test_a_replaced_attempt_cannot_finish_its_job(world, worker):
    gate = Gate()
    await worker.start(recorder(gate)[0])
    await queue(world)
    await gate.until_reached()
    other = await world.value(
        "INSERT INTO procrastinate_workers (last_heartbeat) VALUES (now() + '1 hour') RETURNING id"
    )
    await world.sql("UPDATE procrastinate_jobs SET attempts = 1, worker_id = %s", other)
    gate.opened.set()
    worker.drain()
    await worker.task
    assert await world.jobs("job", "doing") == 1


async def test_a_worker_listens_and_beats_again_after_an_outage(world, worker, server):
    work, done = recorder()
    await worker.start(work)
    async with await world.connect() as conn, await psycopg.AsyncConnection.connect(server, autocommit=True) as admin:
        await admin.execute(f"ALTER DATABASE {conn.info.dbname} ALLOW_CONNECTIONS false")
        await cut_connections(conn)
        await asyncio.sleep(0.5)  # the outage
        await admin.execute(f"ALTER DATABASE {conn.info.dbname} ALLOW_CONNECTIONS true")
    await queue(world)
    await worker.until(done)


async def test_a_job_that_comes_during_an_empty_fetch_does_not_wait_for_a_poll(world, worker, monkeypatch):
    armed = []

    def slow_to_return(fetch):
        async def slowed(*args, **kwargs):
            found = await fetch(*args, **kwargs)
            if not found and armed:
                armed.clear()
                await queue(world)
                await asyncio.sleep(0.2)  # Its notification arrives now.
            return found

        return slowed

    monkeypatch.setattr(JobManager, "fetch_job", slow_to_return(JobManager.fetch_job))
    monkeypatch.setattr(attempts, "fetch", slow_to_return(attempts.fetch))
    work, done = recorder()
    await worker.start(work)
    await asyncio.sleep(0.2)
    armed.append(True)
    await world.sql("""SELECT pg_notify('procrastinate_queue_v1#test', '{"type": "job_inserted", "job_id": 0}')""")
    await worker.until(done)


async def test_a_job_whose_end_meets_an_outage_does_not_stay_running(world, worker):
    await world.sql(
        """CREATE SEQUENCE tries; CREATE FUNCTION drop_the_line() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
               IF nextval('tries') = 1 THEN PERFORM pg_terminate_backend(pg_backend_pid()); END IF; RETURN NULL;
           END $$;
           CREATE TRIGGER outage AFTER UPDATE OR DELETE ON procrastinate_jobs
               FOR EACH ROW WHEN (OLD.status = 'doing') EXECUTE FUNCTION drop_the_line()"""
    )
    work, done = recorder()
    await worker.start(work)
    await queue(world)
    await until(done)
    await worker.until(lambda: world.value("SELECT count(*) = 0 FROM procrastinate_jobs WHERE status = 'doing'"))


async def test_a_job_that_is_cut_short_by_a_shutdown_is_queued_again(world, worker):
    gate = Gate()
    await worker.start(recorder(gate)[0])
    await queue(world)
    await gate.until_reached()
    await worker.leave()
    assert await world.sql("SELECT status, attempts FROM procrastinate_jobs") == [("todo", 0)]


async def test_asking_twice_for_one_job_does_not_roll_the_callers_work_back(world, worker):
    await world.submit()
    async with world.services.pool.connection() as conn, conn.transaction():
        await conn.execute("UPDATE bundles SET name = 'kept'")
        await worker.wake_twice(conn)
    assert (await world.value("SELECT name FROM bundles"), await world.jobs("settle")) == ("kept", 1)


async def test_a_freed_lock_wakes_the_job_that_waits_for_it(world, worker):
    await world.submit()
    gate = Gate()
    work, done = recorder(gate)
    await worker.one_at_a_time(work)
    await gate.until_reached()
    await asyncio.sleep(0.3)  # The second job has been looked for by now.
    gate.opened.set()
    await worker.until(lambda: done(2))


async def test_a_job_of_an_unknown_kind_waits_for_a_worker_that_knows_it(world, worker):
    await worker.start(recorder()[0])
    await queue(world, kind=JobKind("from_a_newer_plugin", queue="test"))
    await until(lambda: world.value("SELECT count(*) >= 3 FROM procrastinate_events"))
    assert await world.sql("SELECT status, attempts FROM procrastinate_jobs") == [("todo", 0)]


async def test_what_a_job_raises_is_not_logged(world, worker, caplog):
    async def work(_):
        raise ValueError("Zubin" + " Mistry")

    caplog.set_level(logging.INFO)
    await worker.start(work)
    await queue(world)
    await until(lambda: world.value("SELECT attempts FROM procrastinate_jobs"))
    assert "Zubin Mistry" not in caplog.text


async def test_a_queue_runs_as_many_jobs_at_once_as_it_has_slots(world, worker):
    started, release = [], threading.Event()
    try:
        await worker.start_blocking(started, release)
        await queue(world, MANY)
        await worker.until(lambda: asyncio.sleep(0, len(started) == MANY))
    finally:
        release.set()
