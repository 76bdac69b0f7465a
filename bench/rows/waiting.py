"""How long counsel waits, from upload to index."""

import asyncio
import sys
import time
from functools import partial
from pathlib import Path

from bare import extract_and_cut
from harness import HERE, Bench, Result, in_turn, run, seconds, until
from inputs import prose_bundle, variant
from paperbook.app import Services
from paperbook.demo import write_demo
from paperbook.testing import ScriptedModel
from paperbook_search.catalogue import catch_up

DEMO_FIRSTS = [1, 10, 13, 14, 15, 16, 73, 181, *range(299, 307)]


async def _submit_to_final(services: Services, file: Path, members: int) -> float:
    file = variant(file)
    began = time.perf_counter()
    bundle_id = await services.intake.submit(file)
    await until(services, "SELECT state = 'final' FROM bundles WHERE id = %s", bundle_id)
    took = time.perf_counter() - began
    await until(services, "SELECT finished FROM bundles WHERE id = %s", bundle_id)
    query = "SELECT count(*) FROM drops WHERE bundle_id = %s AND step = 'card' AND outcome = 'applied'"
    assert await until(services, query, bundle_id) == members
    async with services.desks.open() as desk:  # A worker does this later, which would be in the next measurement.
        await catch_up(desk)
    return took


async def _beside_the_floor(bench: Bench, file: Path, firsts: list[int], delay: float) -> list[list[float]]:
    async def floor() -> float:
        return 5 * delay + await seconds(asyncio.to_thread(extract_and_cut, file, firsts, bench.folder))

    with ScriptedModel(delay=delay) as model:
        install = bench.install(f"[worker]\nclerks = {max(32, len(firsts))}\n{model.leg()}")
        async with install.services() as services, install.workers():
            return await in_turn(bench.repeats, partial(_submit_to_final, services, file, len(firsts)), floor)


async def demo(bench: Bench) -> list[Result]:
    write_demo(file := bench.folder / "demo.pdf")
    found = await _beside_the_floor(bench, file, DEMO_FIRSTS, 1)
    return [Result("The demo: 307 pages, 16 members, model delay 1 s", "The floor", "s", *found, 1.15)]


async def many_members(bench: Bench) -> list[Result]:
    firsts = prose_bundle(file := bench.folder / "many.pdf", 200, 400)
    found = await _beside_the_floor(bench, file, firsts, 2)
    return [Result("400 pages, 200 members, model delay 2 s", "The floor", "s", *found, 1.3)]


async def whole_command(bench: Bench) -> list[Result]:
    firsts = prose_bundle(file := bench.folder / "long.pdf", 160, 3000)

    async def ours() -> float:
        install = bench.install()
        took = await seconds(install.command("ingest", file, "--out", install.home / "out"))
        assert len(list(install.home.glob("out/*.pdf"))) == len(firsts) + 1
        return took

    async def bare() -> float:
        return await seconds(run(sys.executable, HERE / "bare.py", file, bench.folder, *firsts))

    found = await in_turn(bench.repeats, ours, bare)
    return [Result("`ingest --out`: 3,000 typed pages, 160 members, offline", "The bare script", "s", *found, 1.5)]


async def tenfold(bench: Bench) -> list[Result]:
    install = bench.install()
    prose_bundle(large := bench.folder / "large.pdf", 160, 3000)
    prose_bundle(small := bench.folder / "small.pdf", 16, 300)
    async with install.services() as services, install.workers():
        measures = partial(_submit_to_final, services, large, 160), partial(_submit_to_final, services, small, 16)
        found = await in_turn(bench.repeats, *measures)
    return [Result("3,000 pages, 160 members, offline", "300 pages, 16 members", "s", *found, 11)]
