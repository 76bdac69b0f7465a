"""Benchmark rows for scanned bundles: the time and accuracy of OCR, and peak memory."""

import asyncio
import re
import shutil
import subprocess
import sys
import time
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

import pypdfium2

from harness import Bench, Result, interleave, poll_until, run, seconds
from inputs import heavy_scan, prose_bundle, unique_copy
from paperbook.app import Services
from paperbook.db.tables import pages
from paperbook.demo.scanner import scan

PAGES = 100
MAX_MEGABYTES = 600


def _accuracy(known: list[str], read: list[str]) -> float:
    """Return the percentage of the known words that were read, in order."""
    pairs = [[re.findall(r"\w+", text.lower()) for text in pair] for pair in zip(known, read, strict=True)]
    blocks = (block for pair in pairs for block in SequenceMatcher(None, *pair, autojunk=False).get_matching_blocks())
    return 100 * sum(block.size for block in blocks) / sum(len(truth) for truth, _ in pairs)


async def ocr(bench: Bench) -> list[Result]:
    """Compare OCR time with ocrmypdf's. Accuracy must also be no worse than ocrmypdf's. Also time the first pass."""
    if not shutil.which("ocrmypdf"):
        sys.exit("This row needs ocrmypdf. On Debian: apt-get install ocrmypdf")
    firsts = prose_bundle(file := bench.folder / "scan.pdf", 5, PAGES)
    to_preview, first_pass, rest = [], [], []
    with pypdfium2.PdfDocument(file.read_bytes()) as document:
        known = [page.get_textpage().get_text_range() for page in document]
    scan(file, dict.fromkeys(range(1, PAGES + 1), 0))
    install, sidecar, accuracy = bench.install("[worker]\npdf_processes = 2"), bench.folder / "sidecar.txt", {}

    async def ours() -> float:
        copy, began = unique_copy(file), time.perf_counter()
        bundle_id = await services.intake.submit(copy)
        preview = await poll_until(services, "SELECT preview FROM runs WHERE bundle_id = %s", bundle_id)
        to_preview.append(time.perf_counter() - began)
        assert [row["first_page"] for row in preview] == firsts
        await poll_until(services, f"SELECT count(*) = {PAGES} FROM pages WHERE bundle_id = %s", bundle_id, pause=0.1)
        took = time.perf_counter() - began
        await poll_until(services, "SELECT finished FROM bundles WHERE id = %s", bundle_id)
        spent = "SELECT extract(epoch FROM sum(done_at - begun_at))::float FROM page_ranges"
        for samples, is_first in ((first_pass, True), (rest, False)):
            samples.append(
                await poll_until(services, f"{spent} WHERE bundle_id = %s AND first_pass = %s", bundle_id, is_first)
            )
        async with services.pool.connection() as conn:
            accuracy["ours"] = _accuracy(known, [page.text for page in await pages.between(conn, bundle_id, 1, PAGES)])
        return took

    async def theirs() -> float:
        took = await seconds(run("ocrmypdf", "--jobs", 2, "--sidecar", sidecar, file, bench.folder / "ocr.pdf"))
        accuracy["theirs"] = _accuracy(known, sidecar.read_text().split("\f")[:PAGES])
        return took

    async with install.services() as services, install.workers():
        samples = await interleave(bench.repeats, ours, theirs, warm=False)
    note = f"Words read right: {accuracy['ours']:.2f}% by Paperbook, and {accuracy['theirs']:.2f}% by ocrmypdf."
    accurate = accuracy["ours"] >= accuracy["theirs"]
    return [
        Result(
            "100 scanned pages, to full text",
            "`ocrmypdf --jobs 2`",
            "s",
            *samples,
            0.45,
            note=note,
            extra_check_passed=accurate,
        ),
        Result("The same, to the provisional index", "To full text", "s", to_preview, samples[0], 0.2),
        Result("The jobs of its first pass", "Those of its full text", "s", first_pass, rest, 0.12),
    ]


def _scan_of(bench: Bench, page_count: int) -> Path:
    prose_bundle(file := bench.folder / f"scan of {page_count}.pdf", 3, page_count)
    scan(file, dict.fromkeys(range(1, page_count + 1), 0))
    return file


async def two_workers(bench: Bench) -> list[Result]:
    """Compare one scan's time on two workers, each with one core, with its time on one."""
    file = _scan_of(bench, 36)

    async def on(count: int) -> float:
        install = bench.install("[worker]\npdf_processes = 1")
        async with install.services() as services, install.workers(count, one_core_each=True):
            await services.intake.submit(file)
            return await seconds(poll_until(services, "SELECT count(*) = 36 FROM pages", pause=0.1))

    samples = await interleave(bench.repeats, partial(on, 2), partial(on, 1), warm=False)
    return [Result("36 scanned pages, on two workers with one core each", "On one", "s", *samples, 0.6)]


async def fairness(bench: Bench) -> list[Result]:
    """Compare a small typed bundle's time behind four long scans with the time that it is allowed."""
    long_scan, installs = _scan_of(bench, 60), [bench.install("[worker]\npdf_processes = 1") for _ in range(2)]
    prose_bundle(small := bench.folder / "typed.pdf", 5, 30)

    async def to_the_end(services: Services) -> float:
        began, bundle_id = time.perf_counter(), await services.intake.submit(unique_copy(small))
        await poll_until(services, "SELECT finished FROM bundles WHERE id = %s", bundle_id)
        return time.perf_counter() - began

    samples = []
    for install, scans in zip(installs, (4, 0), strict=True):  # Not interleaved: the scans would slow the other too.
        async with install.services() as services, install.workers(2):
            await to_the_end(services)
            for _ in range(scans):
                await services.intake.submit(unique_copy(long_scan))
            await poll_until(services, f"SELECT count(DISTINCT bundle_id) = {scans} FROM page_ranges")
            samples.append([await to_the_end(services) for _ in range(bench.repeats)])
            await poll_until(services, f"SELECT count(*) = {scans} FROM bundles WHERE state = 'queued'")
    allowed = [3 * alone + 5 for alone in samples[1]]
    return [
        Result(
            "30 typed pages, behind four 60-page scans", "3 times its time alone, plus 5 s", "s", samples[0], allowed, 1
        )
    ]


async def memory(bench: Bench) -> list[Result]:
    """Compare the peak memory of `ingest` on a 1 GB scan and on a 100 MB scan."""

    def peak(file: Path) -> float:
        """Ingest the file, and return the peak megabytes of the largest process: the command or one of its children."""
        install = bench.install()
        # Measure from a small wrapper process, because a child's peak starts at the size of the process that forked it.
        wrapper = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL);"
        command = [sys.executable, "-c", f"{wrapper} print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"]
        command += [sys.executable, "-m", "paperbook", "ingest", file, "--out", install.home / "out"]
        kibibytes = int(subprocess.run(command, env=install.environment, check=True, capture_output=True).stdout)
        shutil.rmtree(install.home)
        return kibibytes * 1024 / 1e6

    files = {size: bench.folder / f"{size}.pdf" for size in (1000, 100)}
    for size, file in files.items():
        heavy_scan(file, size)
    measures = [partial(asyncio.to_thread, peak, file) for file in files.values()]
    samples = await interleave(bench.repeats, *measures, warm=False)
    files[1000].unlink()
    work = f"Peak memory of any one process, on a 1 GB scan (under {MAX_MEGABYTES} MB)"
    return [Result(work, "On a 100 MB scan", "MB", *samples, 1.5, extra_check_passed=max(samples[0]) < MAX_MEGABYTES)]
