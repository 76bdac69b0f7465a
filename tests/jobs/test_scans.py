"""A long scan as ranges of pages: the provisional index, taking turns, and what a failure loses."""

import asyncio
import os
import re
import resource
import shutil
from dataclasses import replace

import pytest

from paperbook.bundles.outlook import outlook_of
from paperbook.carve import scan_jobs
from paperbook.cli import table
from paperbook.cli.out import Written
from paperbook.db.tables import matters, projection
from paperbook.demo.scanner import scan
from paperbook.pdf.children import Children
from paperbook.upkeep import job_admin
from paperbook.worker import wiring
from support import pdfs
from support.world import until

RANGES = "FROM procrastinate_jobs WHERE task_name = 'scan' AND status = 'todo'"


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    scan(file := pdfs.filing(tmp_path_factory.mktemp("scan") / "scan.pdf", 3), dict.fromkeys(range(1, 7), 0))
    return file


async def work_one(world):
    """Work the scan job that a worker would take next, and return its arguments."""
    first = f"SELECT id {RANGES} ORDER BY priority DESC, id LIMIT 1"
    take = f"DELETE FROM procrastinate_jobs WHERE id = ({first}) RETURNING args"
    await world.services.carve_job.scan_jobs.work(ids := await world.value(take))
    return ids


async def outlook(world):
    async with world.services.pool.connection() as conn:
        return await outlook_of(conn, await projection.status(conn, world.id))


async def test_a_provisional_index_comes_first_and_no_clerk_is_paid_on_it(serve, model, scanned, monkeypatch):
    monkeypatch.setattr(scan_jobs, "PAGES_PER_RANGE", 2)
    web = await serve((scripted := model()).leg())
    meera, world = await web.person(), web.world
    await world.take(scanned)
    first_carve = await world.value("SELECT args FROM procrastinate_jobs")
    await world.work("carve")
    await work_one(world)
    shown = (await meera.get(web.api)).json()
    assert (shown["state"], shown["members"], shown["pages_extracted"], scripted.requests) == ("queued", [], 0, [])
    assert shown["preview"][1:] == [
        {"label": f"Annexure P-{n}", "title": f"Notice Number {n}", "first_page": 2 * n + 1, "last_page": 2 * n + 2}
        for n in (1, 2)
    ]
    for path in ("", "/pages/3"):
        assert "rovisional" in (await meera.get(f"/bundles/{world.id}{path}")).text
    done = [await work_one(world), await work_one(world)]
    assert (await outlook(world)).seconds_left > 0
    assert "not known yet" in (await meera.get(f"/bundles/{world.id}/go?page=2")).text
    await world.sweep()
    # Jobs that are run twice change nothing, and the last range queues one carve.
    await world.services.carve_job.work(first_carve)
    for ids in [*done, last := await work_one(world), last]:
        await world.services.carve_job.scan_jobs.work(ids)
    assert (await world.jobs("carve"), await world.jobs("scan")) == (1, 0)
    await world.work()
    shown = (await meera.get(web.api)).json()
    assert (shown["state"], shown["preview"], [one["first_page"] for one in shown["members"]]) == (
        "final",
        None,
        [1, 3, 5],
    )


async def test_the_time_left_leaves_out_a_stop_and_status_shows_it(world, scanned, monkeypatch, capsys):
    monkeypatch.setattr(scan_jobs, "PAGES_PER_RANGE", 1)
    await world.take(scanned)
    await world.work("carve")
    await work_one(world)
    done = """UPDATE page_ranges SET begun_at = now() - %s::interval - interval '10 s', done_at = now() - %s::interval
              WHERE NOT first_pass AND first_page = ANY(%s)"""
    await world.sql(done, "1 hour", "1 hour", [1, 2])
    assert (await outlook(world)).seconds_left is None
    await world.sql(done, "0", "0", [3, 4])
    now = await outlook(world)
    assert now.seconds_left == 10
    snapshot = await world.services.snapshots.take(world.id)
    assert snapshot.outlook.seconds_left is None  # No worker is alive.
    table.print_bundle(replace(snapshot, outlook=now), Written())
    assert re.search(
        r"(?s)left for its scans.*0 of 6 pages.*provisional.*Annexure P-2 +Notice Number 2", capsys.readouterr().out
    )


@pytest.mark.parametrize(("crashes", "rows"), [(1, 3), (2, 0)])
async def test_a_provisional_index_never_leaves_pages_out(world, scanned, monkeypatch, crashes, rows):
    monkeypatch.setattr(scan_jobs, "PAGES_PER_FIRST_PASS", 2)
    await world.take(scanned)
    await world.work("carve")
    await work_one(world)
    children, left = world.services.ocr_children, list(range(crashes))
    call = children.call

    def crashing(*given, deadline):
        return call(*((os._exit, 1 + left.pop()) if left else given), deadline=deadline)

    monkeypatch.setattr(children, "call", crashing)
    await work_one(world)
    await work_one(world)
    assert len((await outlook(world)).preview or ()) == rows


async def test_a_first_pass_that_is_cancelled_does_not_fail_the_bundle(world, scanned):
    await world.take(scanned)
    await world.work("carve")
    (job,) = (one.id for one in await job_admin.listing(world.services.pool, 30) if one.kind == "first_pass")
    await job_admin.cancel(world.services.pool, wiring.handlers(world.services), job)
    await world.work()
    await job_admin.retry(world.services.settler, job)
    await world.work()
    assert (await world.states(), (await world.status()).bundle.generation) == (["read"] * 3, 1)


async def test_ranges_and_their_jobs_commit_together(world, scanned):
    await world.take(scanned)
    async with world.database_refuses("INSERT ON page_ranges", at_commit=True):
        with pytest.raises(Exception, match="fault"):
            await world.work("carve")
    assert await world.jobs("scan") == 0


async def test_matters_take_turns_and_a_waiting_bundle_says_what_for(web, scanned):
    world, names = web.world, {}
    async with world.services.pool.connection() as conn:
        await matters.create(conn, "Other", False, await matters.firm(conn))
    for name, matter, urgent in (("a", None, False), ("b", None, False), ("c", "Other", False), ("u", None, True)):
        shutil.copy(scanned, file := world.folder / f"{name}.pdf")
        with file.open("ab") as end:
            end.write(f"%{name}".encode())
        names[str(await world.take(file, matter=matter, urgent=urgent))] = name
        await world.work("carve")
    order = await world.sql(f"SELECT args ->> 'bundle_id', args ->> 'pass' AS kind {RANGES} ORDER BY priority DESC, id")
    assert (
        "".join(names[bundle].upper() if kind == "first" else names[bundle] for bundle, kind in order) == "UuuACBacacbb"
    )
    await world.sql("UPDATE procrastinate_jobs SET status = 'doing' WHERE args ->> 'bundle_id' = %s", order[3][0])
    assert "the scanned pages of other bundles" in (await outlook(world)).remark


async def test_a_typed_bundle_is_not_held_up_by_scans(start, scanned):
    world = await start("[worker]\npdf_processes = 1")
    vars(world.services).update(ocr_children=(stuck := Children(1)))
    busy = asyncio.create_task(stuck.call(os.system, "sleep 60", deadline=60))
    try:
        async with world.running():
            for number in range(5):
                (file := world.folder / f"{number}.pdf").write_bytes(scanned.read_bytes() + b"%%%d" % number)
                await world.take(file)
            await until(lambda: world.value("SELECT count(DISTINCT bundle_id) = 5 FROM page_ranges"))
            await world.submit()
            await world.finished()
    finally:
        busy.cancel()
        await asyncio.gather(busy, return_exceptions=True)
    assert await world.value("SELECT count(*) FROM bundles WHERE state = 'queued'") == 5


@pytest.mark.parametrize("cancelled", [True, False])
async def test_a_range_whose_job_is_cancelled_or_gone_fails_the_bundle_aloud(world, scanned, cancelled):
    await world.take(scanned)
    await world.work("carve")
    if cancelled:
        job = await world.value(f"SELECT id {RANGES} AND args ->> 'pass' = 'full'")
        await job_admin.cancel(world.services.pool, wiring.handlers(world.services), job)
    else:
        await world.sql(f"DELETE {RANGES}")
        await world.sweep()
    await world.work()
    assert ("cancelled it" if cancelled else "its job is gone") in (await world.status()).failure
    assert await world.value("SELECT count(*) FROM pages") == 0


async def test_a_disk_that_fills_during_the_cut_holds_the_bundle_until_there_is_room(start):
    world = await start()
    await world.submit()
    vars(world.services).update(children=(own := Children(1)))
    vars(world.services).pop("cutter", None)

    original = own._acquire

    def with_a_full_disk():
        resource.prlimit((child := original()).process.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        return child

    room, own._acquire = 400, with_a_full_disk  # qpdf aborts when the write that fails is its last.
    try:
        async with world.running():
            held = await until(lambda: world.value("SELECT reason FROM job_notes WHERE held"))
            assert (held, (await world.status()).bundle.state) == (
                "cannot write to the store: File too large",
                "queued",
            )
            room = resource.RLIM_INFINITY
            await world.finished()
    finally:
        await own.close()
    assert await world.states() == ["read"] * 3
