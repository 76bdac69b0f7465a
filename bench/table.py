"""Runs the rows of the benchmark, and prints them as a table. Exit status 1 means that a target was missed."""

import argparse
import asyncio
import os
import re
import sys
from pathlib import Path

from harness import Bench, open_bench
from rows import extraction, growth, reading, runner, scans, search, tokens, versions, waiting

ROWS = {
    "demo": waiting.demo,
    "members": waiting.many_members,
    "command": waiting.whole_command,
    "extract": extraction.typed_pages,
    "ocr": scans.ocr,
    "workers": scans.two_workers,
    "fair": scans.fairness,
    "drops": runner.throughput,
    "start": runner.latency,
    "tenfold": waiting.tenfold,
    "settle": runner.full_database,
    "memory": scans.memory,
    "search": search.selective,
    "reader": reading.first_pages,
    "compare": versions.tenfold,
    "growth": growth.long_bundle,
    "firm": growth.large_firm,
    "viewers": growth.many_viewers,
    "tokens": tokens.beyond_the_cache,
}


async def measure(bench: Bench, names: list[str]) -> bool:
    """Measure and print the named rows. Return whether all of them met their targets."""
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    print(f"{cores} cores of {cpu[1] if cpu else 'an unnamed processor'}; medians of {bench.repeats}\n")
    print("| Work | Paperbook | Reference | Its figure | Ratio | Target |\n|---|---|---|---|---|---|", flush=True)
    results = []
    for name in names:
        for result in await ROWS[name](bench):
            results.append(result)
            print(result.line(), flush=True)
    print(*(f"\n{result.note}" for result in results if result.note), sep="\n")
    return all(result.met for result in results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="bench/run")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"from: {', '.join(ROWS)}. Default: all")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--corpus", type=Path, metavar="DIR", help="real PDFs for the row `tokens`")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - ROWS.keys():
        parser.error(f"there is no row {min(unknown)}")
    with open_bench(arguments.repeats) as bench:
        bench.corpus = arguments.corpus
        sys.exit(not asyncio.run(measure(bench, arguments.rows or list(ROWS))))
