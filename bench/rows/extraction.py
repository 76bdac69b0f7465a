"""The benchmark row for extracting typed pages, against the first release, which took the text layer as it came."""

import asyncio
import os
import subprocess
import sys
from functools import partial

from harness import HERE, Bench, Result, interleave, run
from inputs import prose_bundle

PAGES = 1000
RELEASE = "9b0fb0d"
_TIMED = """
import sys, time, pathlib
from {module} import extract
began = time.process_time()
done, need_ocr = extract(pathlib.Path(sys.argv[1]), range(1, {pages} + 1))
assert not need_ocr
print(time.process_time() - began)
"""


async def typed_pages(bench: Bench) -> list[Result]:
    """Compare the processor time of this checkout's extraction with the release's, taken from git's history."""
    prose_bundle(file := bench.folder / "typed.pdf", 50, PAGES)
    (release := bench.folder / "release").mkdir()
    await run("git", "archive", "-o", archive := bench.folder / "release.tar", f"{RELEASE}:core", cwd=HERE.parent)
    await run("tar", "-xf", archive, "-C", release)

    async def measure(module: str, **environment: str) -> float:
        command = [sys.executable, "-c", _TIMED.format(module=module, pages=PAGES), file]
        return float(await asyncio.to_thread(subprocess.check_output, command, env=os.environ | environment))

    samples = await interleave(
        bench.repeats,
        partial(measure, "paperbook.extract.page_text"),
        partial(measure, "paperbook.pdf.extract", PYTHONPATH=str(release)),
    )
    return [Result("Extracting 1,000 typed pages", "The first release", "s", *samples, 1.25)]
