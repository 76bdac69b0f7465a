"""Benchmark rows that compare the job runner with other job queues, and time a settle in a full database."""

import asyncio
import logging
import statistics
import time
from contextlib import asynccontextmanager
from functools import partial
from uuid import uuid4

import procrastinate
import psycopg
from pgqueuer import PsycopgDriver, Queries, QueueManager
from pgqueuer.types import QueueExecutionMode

from harness import Bench, Install, Result, interleave, poll_until, seconds, sql, store_copies
from inputs import prose_bundle, unique_copy
from instant import INSTANT, Instant
from paperbook.app import Services
from paperbook.bundles import corrections
from paperbook.domain.drops import Drop
from paperbook.domain.steps import Step
from paperbook.jobs.kinds import Handler, JobKind
from paperbook.jobs.queue import enqueue
from paperbook.jobs.runner import Runner
from paperbook.worker import wiring

BUNDLES, MEMBERS = 30, 16
DROPS = BUNDLES * MEMBERS * 3
SLOTS = 32
NO_INDEX = f'[plugins]\ndisabled = ["index_renderer"]\n{INSTANT}'

logging.getLogger("procrastinate").setLevel(logging.ERROR)


async def _run_jobs(services: Services, *kinds: str) -> None:
    """Run the queued jobs of these kinds in this process, one at a time, until none is left."""
    take = "DELETE FROM procrastinate_jobs WHERE task_name = ANY(%s) RETURNING task_name, args"
    while jobs := await sql(services, take, list(kinds)):
        for job in jobs:
            await wiring.handlers(services)[job.task_name].work(job.args)


async def _drops_a_second(bench: Bench, workers: int) -> float:
    """Measure drops settled per second. The bundles are cut first, and their settles wait until workers are ready."""
    install = bench.install(NO_INDEX)
    prose_bundle(file := bench.folder / "drops.pdf", MEMBERS, MEMBERS)
    async with install.services(instant=Instant()) as services:
        ids = [str(await services.intake.submit(unique_copy(file))) for _ in range(2 * BUNDLES)]
        await _run_jobs(services, "carve")
        await sql(services, "UPDATE procrastinate_jobs SET scheduled_at = 'infinity'")
        async with install.workers(workers):
            for half in (ids[:BUNDLES], ids[BUNDLES:]):  # The first warms the workers' connections, and is not counted.
                began, release = time.perf_counter(), "UPDATE procrastinate_jobs SET scheduled_at = NULL"
                await sql(services, f"{release} WHERE args ->> 'bundle_id' = ANY(%s)", half)
                await sql(services, "SELECT pg_notify('procrastinate_queue_v1#settle', '')")
                await poll_until(services, "SELECT bool_and(finished) FROM bundles WHERE id::text = ANY(%s)", half)
                took = time.perf_counter() - began
        applied = await poll_until(services, "SELECT count(*) FROM drops WHERE outcome = 'applied'")
        assert applied == 2 * (DROPS + BUNDLES)
    return DROPS / took


@asynccontextmanager
async def _stock_procrastinate(install: Install, work):
    """Yield an unmodified procrastinate app, and `work` registered as its task "empty"."""
    app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=install.conninfo))
    async with app.open_async():
        yield app, app.task(name="empty")(work)


def _rate(run_times: list[float]) -> float:
    """Return jobs per second from the first job to the last, so that a worker's start and stop do not count."""
    assert len(run_times) == DROPS
    return (DROPS - 1) / (run_times[-1] - run_times[0])


async def _stock_jobs_a_second(bench: Bench) -> float:
    run_times = []

    async def nothing() -> None:
        run_times.append(time.perf_counter())

    async with _stock_procrastinate(bench.install(), nothing) as (app, task):
        await task.batch_defer_async(*[{}] * DROPS)
        await app.run_worker_async(wait=False, concurrency=SLOTS, install_signal_handlers=False)
    return _rate(run_times)


async def _pgqueuer_jobs_a_second(bench: Bench) -> float:
    async with await psycopg.AsyncConnection.connect(bench.install().conninfo, autocommit=True) as conn:
        await (queries := Queries(PsycopgDriver(conn))).install()
        await queries.enqueue(["empty"] * DROPS, [None] * DROPS, [0] * DROPS)
        manager, run_times = QueueManager(queries), []

        @manager.entrypoint("empty")
        async def nothing(_) -> None:
            run_times.append(time.perf_counter())

        await manager.run(mode=QueueExecutionMode.drain)
    return _rate(run_times)


async def throughput(bench: Bench) -> list[Result]:
    """Compare drops settled per second with the rates of empty jobs in procrastinate and pgqueuer."""
    one, two, stock, pgqueuer = await interleave(
        bench.repeats,
        *(partial(_drops_a_second, bench, workers) for workers in (1, 2)),
        partial(_stock_jobs_a_second, bench),
        partial(_pgqueuer_jobs_a_second, bench),
        warm=False,
    )
    return [
        Result(
            "Drops delivered and settled", "Stock procrastinate's empty jobs", "a second", one, stock, 1, at_least=True
        ),
        Result("The same", "pgqueuer's empty jobs", "a second", one, pgqueuer, 0.7, at_least=True),
        Result("The same, with two workers", "With one", "a second", two, one, None),
    ]


async def latency(bench: Bench) -> list[Result]:
    """Compare the delay from a commit to its job's start with stock procrastinate's."""
    started: asyncio.Queue[float] = asyncio.Queue()
    kind = JobKind("empty", queue="default")

    async def record_start(*_: object) -> None:
        started.put_nowait(time.perf_counter())

    async def nothing(_) -> None:
        pass

    async def median_delay(services: Services) -> float:
        delays = []
        for _ in range(50):
            await asyncio.sleep(0.02)
            async with services.pool.connection() as conn, conn.transaction():
                await enqueue(conn, kind, [{}])
                committing = time.perf_counter()
            delays.append(await started.get() - committing)
        return 1000 * statistics.median(delays)

    theirs = bench.install()
    async with (
        bench.install().services() as ours,
        theirs.services() as other,
        _stock_procrastinate(theirs, record_start) as (app, _),
    ):
        handlers = {kind.name: Handler(kind, SLOTS, record_start)}
        runner = Runner(ours.conninfo, ours.pool, handlers, nothing, [], stalled_after=30, stand_in=False, setup={})
        stock = app.run_worker_async(concurrency=SLOTS, install_signal_handlers=False)
        workers = [asyncio.create_task(runner.run()), asyncio.create_task(stock)]
        samples = await interleave(bench.repeats, partial(median_delay, ours), partial(median_delay, other))
        for task in workers:
            task.cancel()
        await asyncio.gather(*workers, return_exceptions=True)
    return [Result("From a commit to its job's start", "Stock procrastinate", "ms", *samples, 1.5)]


async def full_database(bench: Bench) -> list[Result]:
    """Compare a settle's time with 10,000 finished bundles stored, and with none."""
    prose_bundle(file := bench.folder / "stored.pdf", MEMBERS, MEMBERS)

    async def one_settle(services: Services, bundle_id) -> float:
        """Return the median milliseconds of a pass that applies a card, and so redraws the index."""
        took = []
        for ordinal in range(1, MEMBERS):
            await corrections.retry(services.settler, bundle_id, ordinal)
            ((run_id,),) = await sql(
                services, "SELECT run_id FROM claims WHERE bundle_id = %s AND ordinal = %s", bundle_id, ordinal
            )
            card = {"title": {"value": str(uuid4()), "page": ordinal + 1, "quote": "x"}}
            for step, result in ((Step.CLASSIFY, {}), (Step.CARD, card)):
                await services.delivery.deliver_drop(Drop(run_id=run_id, step=step, ordinal=ordinal, result=result))
            took.append(await seconds(services.settler.settle(bundle_id)))
            applied = "SELECT outcome FROM drops WHERE run_id = %s AND step = 'card'"
            assert await sql(services, applied, run_id) == [("applied",)]
        return 1000 * statistics.median(took)

    async with bench.install().services() as full, bench.install().services() as empty:
        measures = []
        for services in (full, empty):
            measures.append(partial(one_settle, services, await services.intake.submit(file)))
            await _run_jobs(services, "carve", "settle", "clerk")
        await store_copies(full, 10_000)
        await sql(empty, "VACUUM ANALYZE")
        samples = await interleave(bench.repeats, *measures)
    return [Result("One settle, with 10,000 finished bundles stored", "With none", "ms", *samples, 1.3)]
