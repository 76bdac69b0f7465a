"""Scanned bundles: the time and accuracy of OCR, and memory."""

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

from harness import Bench, Result, in_turn, run, seconds, until
from inputs import heavy_scan, prose_bundle, variant
from paperbook.db.tables import pages
from paperbook.demo.scanner import scan

PAGES = 100
MOST_MEGABYTES = 600


def _accuracy(known: list[str], read: list[str]) -> float:
    """The share of the known words that were read, in order."""
    pairs = [[re.findall(r"\w+", text.lower()) for text in pair] for pair in zip(known, read, strict=True)]
    blocks = (block for pair in pairs for block in SequenceMatcher(None, *pair, autojunk=False).get_matching_blocks())
    return 100 * sum(block.size for block in blocks) / sum(len(truth) for truth, _ in pairs)


async def ocr(bench: Bench) -> list[Result]:
    if not shutil.which("ocrmypdf"):
        sys.exit("This row needs ocrmypdf. On Debian: apt-get install ocrmypdf")
    prose_bundle(file := bench.folder / "scan.pdf", 5, PAGES)
    with pypdfium2.PdfDocument(file.read_bytes()) as document:
        known = [page.get_textpage().get_text_range() for page in document]
    scan(file, dict.fromkeys(range(1, PAGES + 1), 0))
    install, sidecar, accuracy = bench.install("[worker]\npdf_processes = 2"), bench.folder / "sidecar.txt", {}

    async def ours() -> float:
        copy, began = variant(file), time.perf_counter()
        bundle_id = await services.intake.submit(copy)
        await until(services, f"SELECT count(*) = {PAGES} FROM pages WHERE bundle_id = %s", bundle_id)
        took = time.perf_counter() - began
        await until(services, "SELECT finished FROM bundles WHERE id = %s", bundle_id)
        async with services.pool.connection() as conn:
            accuracy["ours"] = _accuracy(known, [page.text for page in await pages.between(conn, bundle_id, 1, PAGES)])
        return took

    async def theirs() -> float:
        took = await seconds(run("ocrmypdf", "--jobs", 2, "--sidecar", sidecar, file, bench.folder / "ocr.pdf"))
        accuracy["theirs"] = _accuracy(known, sidecar.read_text().split("\f")[:PAGES])
        return took

    async with install.services() as services, install.workers():
        found = await in_turn(bench.repeats, ours, theirs, warm=False)
    note = f"Words read right: {accuracy['ours']:.2f}% by Paperbook, and {accuracy['theirs']:.2f}% by ocrmypdf."
    sound = accuracy["ours"] >= accuracy["theirs"] - 1
    return [Result("100 scanned pages, to full text", "`ocrmypdf --jobs 2`", "s", *found, 0.6, note=note, sound=sound)]


async def memory(bench: Bench) -> list[Result]:
    def peak(file: Path) -> float:
        """Of the command and of each of its child processes, whichever is the largest."""
        install = bench.install()
        # Through a small process: a child's count starts from the size of whatever forked it.
        watch = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL);"
        command = [sys.executable, "-c", f"{watch} print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"]
        command += [sys.executable, "-m", "paperbook", "ingest", file, "--out", install.home / "out"]
        kibibytes = int(subprocess.run(command, env=install.environment, check=True, capture_output=True).stdout)
        shutil.rmtree(install.home)
        return kibibytes * 1024 / 1e6

    files = {size: bench.folder / f"{size}.pdf" for size in (1000, 100)}
    for size, file in files.items():
        heavy_scan(file, size)
    measures = [partial(asyncio.to_thread, peak, file) for file in files.values()]
    found = await in_turn(bench.repeats, *measures, warm=False)
    files[1000].unlink()
    work = f"Peak memory of any one process, on a 1 GB scan (under {MOST_MEGABYTES} MB)"
    return [Result(work, "On a 100 MB scan", "MB", *found, 1.5, sound=max(found[0]) < MOST_MEGABYTES)]
