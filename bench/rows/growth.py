"""Benchmark rows for growth: a bundle ten times as long, a firm ten times as large, and many people at once."""

import asyncio
import re
import statistics
from contextlib import AsyncExitStack
from functools import partial

import httpx2

from harness import Bench, Result, interleave, poll_until, seconds, sql, store_copies
from inputs import prose_bundle, unique_copy
from paperbook.app import Services
from paperbook_documents import copies
from paperbook_search import catalogue

_OF_A_BUNDLE = {
    "`assemble`": "/api/v1/bundles/{}/assemble",
    "`check`": "/api/v1/bundles/{}/check",
    "`export`": "/api/v1/bundles/{}/export",
    "`chronology`": "/api/v1/bundles/{}/chronology",
    "The index with all its panels": "/bundles/{}",
}
VIEWERS = 50


async def _load(client: httpx2.AsyncClient, path: str) -> None:
    """Fetch a route, or a page and then the panels that it would load."""
    response = (await client.get(path)).raise_for_status()
    for panel in re.findall('data-panel="(.*?)"', response.text) if "html" in response.headers["content-type"] else ():
        (await client.get(panel)).raise_for_status()


async def _prepare(services: Services) -> None:
    """Do now what a worker does once for each new bundle, so that it is not done during a measurement."""
    async with services.desks.open() as desk:
        await catalogue.catch_up(desk)
        await copies.catch_up(desk)


async def long_bundle(bench: Bench) -> list[Result]:
    """Time what can be asked of a 3,000-page bundle beside a 300-page one. Nothing that was remembered is used."""
    install, ids = bench.install(), []
    async with install.services() as services, install.served(services) as client:
        for pages in (3000, 300):
            prose_bundle(file := bench.folder / f"pleaded {pages}.pdf", pages // 10, pages, pleaded=True)
            ids.append(await services.intake.submit(file))
        await poll_until(services, "SELECT bool_and(finished) FROM bundles", pause=0.2)
        await _prepare(services)

        async def afresh(path: str) -> float:
            await sql(services, "DELETE FROM remembered")
            return await seconds(_load(client, path))

        results = []
        for work, path in _OF_A_BUNDLE.items():
            await afresh(path.format(ids[1]))
            samples = await interleave(bench.repeats, *(partial(afresh, path.format(one)) for one in ids), warm=False)
            results.append(Result(f"{work}: 3,000 pages, 300 members", "300 pages, 30 members", "s", *samples, 12))
    return results


async def large_firm(bench: Bench) -> list[Result]:
    """Time the main pages in a firm with 10,000 bundles beside one with 1,000. Each matter has 20."""
    prose_bundle(file := bench.folder / "firm.pdf", 4, 4)
    async with AsyncExitStack() as stack:
        measures = []
        for count in (10_000, 1000):
            await (install := bench.install()).command("ingest", file)
            services = await stack.enter_async_context(install.services())
            await _prepare(services)
            await store_copies(
                services, count - 1, "search_pages", "search_bundles", "document_copies", "documents_compared"
            )
            await sql(
                services,
                f"""WITH made AS (INSERT INTO matters (id, firm_id, name) SELECT md5(n::text)::uuid, id, 'Matter ' || n
                                  FROM firms, generate_series(0, {count // 20 - 1}) n)
                    UPDATE bundles b SET matter_id = md5((place / 20)::text)::uuid
                    FROM (SELECT id, row_number() OVER () - 1 AS place FROM bundles) placed WHERE placed.id = b.id""",
            )
            await sql(services, "VACUUM ANALYZE")
            ((bundle, matter),) = await sql(services, "SELECT id, matter_id FROM bundles LIMIT 1")
            client = await stack.enter_async_context(install.served(services))
            paths = ["/", f"/matters/{matter}", f"/matters/{matter}?tab=chronology", f"/bundles/{bundle}"]
            paths += [f"/bundles/{bundle}/pages/1", "/api/v1/search?q=notice", "/admin/jobs", "/admin/audit"]
            measures.append([partial(_milliseconds, client, path) for path in paths])
        samples = [await interleave(bench.repeats, *pair) for pair in zip(*measures, strict=True)]
    names = [
        "the home page",
        "a matter's page",
        "its list of dates",
        "an index",
        "the reader",
        "a search",
        "the jobs",
        "the audit log",
    ]
    results = [
        Result(f"With 10,000 bundles: {name}", "With 1,000", "ms", *pair, 12)
        for name, pair in zip(names, samples, strict=True)
    ]
    worst = max(results, key=lambda result: statistics.median(result.ratios))
    worst.work += f", which grows most of {len(results)} pages"
    return [results[0], worst] if worst is not results[0] else [worst]


async def _milliseconds(client: httpx2.AsyncClient, path: str) -> float:
    return 1000 * await seconds(_load(client, path))


async def many_viewers(bench: Bench) -> list[Result]:
    """Compare a page's 95th percentile, while 50 people watch a bundle being read, with that on an idle server."""
    prose_bundle(small := bench.folder / "viewed.pdf", 16, 48)
    prose_bundle(large := bench.folder / "watched.pdf", 50, 1000)
    install = bench.install()

    async def percentile(until: asyncio.Future) -> float:
        took = []
        while not until.done():
            took.append(1000 * await seconds(client.get(page)))
            await asyncio.sleep(0.03)
        return statistics.quantiles(took, n=20)[-1]

    async def watch(bundle_id: object) -> None:
        async with client.stream("GET", f"/bundles/{bundle_id}/events") as events:
            async for chunk in events.aiter_raw():
                if b'data-finished="true"' in chunk:
                    return

    async def busy() -> float:
        bundle_id = await services.intake.submit(unique_copy(large))
        watching = asyncio.gather(*(watch(bundle_id) for _ in range(VIEWERS)))
        result = await percentile(watching)
        await watching
        await _prepare(services)
        return result

    async def idle() -> float:
        return await percentile(asyncio.ensure_future(asyncio.sleep(4)))

    async with install.services() as services, install.served(services) as client:
        page = f"/bundles/{await services.intake.submit(small)}"
        await poll_until(services, "SELECT finished FROM bundles")
        samples = await interleave(bench.repeats, busy, idle)
    work = f"A page's 95th percentile, while {VIEWERS} people watch 1,000 pages being read"
    return [Result(work, "On an idle server", "ms", *samples, 3)]
