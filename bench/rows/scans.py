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
    """Compare OCR time with ocrmypdf's. Accuracy must also be at most one percentage point below ocrmypdf's."""
    if not shutil.which("ocrmypdf"):
        sys.exit("This row needs ocrmypdf. On Debian: apt-get install ocrmypdf")
    prose_bundle(file := bench.folder / "scan.pdf", 5, PAGES)
    with pypdfium2.PdfDocument(file.read_bytes()) as document:
        known = [page.get_textpage().get_text_range() for page in document]
    scan(file, dict.fromkeys(range(1, PAGES + 1), 0))
    install, sidecar, accuracy = bench.install("[worker]\npdf_processes = 2"), bench.folder / "sidecar.txt", {}

    async def ours() -> float:
        copy, began = unique_copy(file), time.perf_counter()
        bundle_id = await services.intake.submit(copy)
        await poll_until(services, f"SELECT count(*) = {PAGES} FROM pages WHERE bundle_id = %s", bundle_id)
        took = time.perf_counter() - began
        await poll_until(services, "SELECT finished FROM bundles WHERE id = %s", bundle_id)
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
    accurate = accuracy["ours"] >= accuracy["theirs"] - 1
    return [
        Result(
            "100 scanned pages, to full text",
            "`ocrmypdf --jobs 2`",
            "s",
            *samples,
            0.6,
            note=note,
            extra_check_passed=accurate,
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
