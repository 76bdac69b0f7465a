"""Benchmark rows for how long a user waits, from upload to a final index."""

import asyncio
import sys
import time
from functools import partial
from pathlib import Path

from bare import extract_and_cut
from harness import HERE, Bench, Result, interleave, poll_until, run, seconds
from inputs import prose_bundle, unique_copy
from paperbook.app import Services
from paperbook.demo import write_demo
from paperbook.testing import ScriptedModel
from paperbook_search.catalogue import catch_up

DEMO_FIRSTS = [1, 10, 13, 14, 15, 16, 73, 181, *range(299, 307)]
"""The first page of each of the demo's members."""


async def _submit_to_final(services: Services, file: Path, members: int) -> float:
    """Submit a fresh copy of the file, and return the seconds until its bundle is final."""
    file = unique_copy(file)
    began = time.perf_counter()
    bundle_id = await services.intake.submit(file)
    await poll_until(services, "SELECT state = 'final' FROM bundles WHERE id = %s", bundle_id)
    took = time.perf_counter() - began
    await poll_until(services, "SELECT finished FROM bundles WHERE id = %s", bundle_id)
    query = "SELECT count(*) FROM drops WHERE bundle_id = %s AND step = 'card' AND outcome = 'applied'"
    assert await poll_until(services, query, bundle_id) == members
    async with services.desks.open() as desk:  # Index for search now, or a worker would do it in the next round.
        await catch_up(desk)
    return took


async def _compare_with_floor(bench: Bench, file: Path, firsts: list[int], delay: float) -> list[list[float]]:
    """Return samples of the time to final, and of the floor: the bare script's time plus five model delays.

    Five calls must run in sequence: the carve, two steps for the main document, and two for the annexures.
    """

    async def floor() -> float:
        return 5 * delay + await seconds(asyncio.to_thread(extract_and_cut, file, firsts, bench.folder))

    with ScriptedModel(delay=delay) as model:
        install = bench.install(f"[worker]\nclerks = {max(32, len(firsts))}\n{model.leg()}")
        async with install.services() as services, install.workers():
            return await interleave(bench.repeats, partial(_submit_to_final, services, file, len(firsts)), floor)


async def demo(bench: Bench) -> list[Result]:
    """Compare the demo bundle's time to final with the floor."""
    write_demo(file := bench.folder / "demo.pdf")
    samples = await _compare_with_floor(bench, file, DEMO_FIRSTS, 1)
    return [Result("The demo: 307 pages, 16 members, model delay 1 s", "The floor", "s", *samples, 1.15)]


async def many_members(bench: Bench) -> list[Result]:
    """Compare a 200-member bundle's time to final with the floor."""
    firsts = prose_bundle(file := bench.folder / "many.pdf", 200, 400)
    samples = await _compare_with_floor(bench, file, firsts, 2)
    return [Result("400 pages, 200 members, model delay 2 s", "The floor", "s", *samples, 1.3)]


async def whole_command(bench: Bench) -> list[Result]:
    """Compare `paperbook ingest --out` on 3,000 pages with the bare script."""
    firsts = prose_bundle(file := bench.folder / "long.pdf", 160, 3000)

    async def ours() -> float:
        install = bench.install()
        took = await seconds(install.command("ingest", file, "--out", install.home / "out"))
        assert len(list(install.home.glob("out/*.pdf"))) == len(firsts) + 1
        return took

    async def bare() -> float:
        return await seconds(run(sys.executable, HERE / "bare.py", file, bench.folder, *firsts))

    samples = await interleave(bench.repeats, ours, bare)
    return [Result("`ingest --out`: 3,000 typed pages, 160 members, offline", "The bare script", "s", *samples, 2)]


async def tenfold(bench: Bench) -> list[Result]:
    """Compare the time to final of two bundles, one ten times the size of the other."""
    install = bench.install()
    prose_bundle(large := bench.folder / "large.pdf", 160, 3000)
    prose_bundle(small := bench.folder / "small.pdf", 16, 300)
    async with install.services() as services, install.workers():
        measures = partial(_submit_to_final, services, large, 160), partial(_submit_to_final, services, small, 16)
        samples = await interleave(bench.repeats, *measures)
    return [Result("3,000 pages, 160 members, offline", "300 pages, 16 members", "s", *samples, 11)]
