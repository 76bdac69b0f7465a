"""The work that a chaos run hands in, and how it fills a worker's disk."""

import asyncio
import resource
import zipfile
from contextlib import suppress
from pathlib import Path

import psycopg

from paperbook.demo.markup import type_line
from paperbook.demo.scanner import scan
from paperbook.demo.typist import Typist
from paperbook.errors import PaperbookError

MEMBERS = 6
KINDS = ["built", "scan", "watched files", "typed", "watched PDF"]
"""A "scan" is read in ranges of pages. "Watched files" are text files in a ZIP, which a worker must convert."""


def write_bundle(folder, number, kind):
    """Write a bundle of one-page members, and return its file."""
    members = [
        (f"ANNEXURE P-{at}" if at else "", f"NOTICE {at} IN CASE {number}", "It is so noted.") for at in range(MEMBERS)
    ]
    if kind == "watched files":
        with zipfile.ZipFile(file := folder / f"{number}.zip", "w") as archive:
            for at, lines in enumerate(members):
                archive.writestr(f"{at}.txt", "\n".join(lines))
        return file
    typist = Typist()
    for label, heading, text in members:
        typist.new_page()
        for line in (label and f"> {label}", f"# {heading}", text):
            type_line(typist, line, leading=1.4)
    typist.save(file := folder / f"{number}.pdf")
    scan(file, dict.fromkeys(range(1, MEMBERS + 1), 0) if kind == "scan" else {})
    return file


async def retried(work):
    """Await `work` again and again, until the database and the store let it succeed."""
    while True:
        with suppress(PaperbookError, psycopg.Error):
            return await work()
        await asyncio.sleep(0.3)


async def build_paper_book(services, bundle_id):
    """Queue the build of a paper book of one bundle, through the builder's routes. It is safe to repeat."""
    routes = {(route.method, route.name): route for _, route in services.plugins.routes()}
    async with services.desks.open() as desk:
        matter = await desk.matter((await desk.open(bundle_id)).matter_id)

        async def post(route_name, which=None, **body):
            route = routes["POST", route_name]
            return await route.work(matter, *([route.query(id=which)] if which else []), route.body(**body))

        begun = {one.name: one for one in await routes["GET", "filings"].work(matter)}
        filing = begun.get(str(bundle_id)) or await post("filings", name=str(bundle_id))
        if not filing.documents:
            await post("filing/documents", filing.id, documents=[{"bundle": bundle_id}])
        await post("filing/build", filing.id, despite_warnings=True)


def limit_file_size(pid, size):
    """Make a process's writes, and its children's, fail once a file has this many bytes."""
    with suppress(OSError):  # It has just ended.
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                limit_file_size(int(child), size)
