"""What every row shares: a private Postgres, and measuring two things in turn."""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import psycopg
from psycopg.conninfo import make_conninfo

from paperbook import app
from paperbook.app import Services
from paperbook.db.connection import fetch_one
from paperbook.db.migrate import migrate
from paperbook.db.private import private_postgres

HERE = Path(__file__).parent
Measure = Callable[[], Awaitable[float]]


@dataclass
class Result:
    work: str
    reference: str
    unit: str
    ours: list[float]
    theirs: list[float]
    target: float | None
    at_least: bool = False
    note: str = ""
    sound: bool = True
    """Whether the row's other condition holds."""

    @property
    def ratios(self) -> list[float]:
        """Of each pair, so that a slow minute on the machine falls on both sides."""
        return [ours / theirs for ours, theirs in zip(self.ours, self.theirs, strict=True)]

    @property
    def met(self) -> bool:
        ratio = statistics.median(self.ratios)
        return self.sound and (self.target is None or (ratio >= self.target if self.at_least else ratio <= self.target))

    def line(self) -> str:
        target = (
            ""
            if self.target is None
            else f"{'≥' if self.at_least else '≤'} {self.target:g}{'' if self.met else ', **missed**'}"
        )
        cells = [
            self.work,
            f"{_spread(self.ours)} {self.unit}",
            self.reference,
            f"{_spread(self.theirs)} {self.unit}",
            _spread(self.ratios),
            target,
        ]
        return f"| {' | '.join(cells)} |"


def _spread(values: list[float]) -> str:
    middle = statistics.median(values)
    places = 0 if middle >= 100 else 1 if middle >= 10 else 2
    return f"{middle:.{places}f} ({min(values):.{places}f}–{max(values):.{places}f})"


async def in_turn(repeats: int, *measures: Measure, warm: bool = True) -> list[list[float]]:
    """Each round starts with another of them. With `warm`, an uncounted round comes first."""
    found: list[list[float]] = [[] for _ in measures]
    for round_ in range(repeats + warm):
        for index in ((round_ + step) % len(measures) for step in range(len(measures))):
            found[index].append(await measures[index]())
    return [values[warm:] for values in found]


async def seconds(work: Awaitable[object]) -> float:
    began = time.perf_counter()
    await work
    return time.perf_counter() - began


async def run(*command: object, **options: Any) -> None:
    process = await asyncio.create_subprocess_exec(
        *map(str, command), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options
    )
    _, said = await process.communicate()
    assert process.returncode == 0, said.decode()


async def until(services: Services, query: str, *params: object) -> Any:
    """The query's value, once that is true. It is asked every 20 ms, which can only add to our side's time."""
    async with services.pool.connection() as conn, asyncio.timeout(900):
        while not (found := (await fetch_one(conn, query, params))[0]):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return found


@dataclass
class Install:
    home: Path
    conninfo: str

    @property
    def environment(self) -> dict[str, str]:
        return os.environ | {"PAPERBOOK_HOME": str(self.home), "PAPERBOOK_DATABASE_URL": self.conninfo}

    @asynccontextmanager
    async def services(self, **plugins: object) -> AsyncIterator[Services]:
        setup = app.set_up(self.home / "paperbook.toml", plugins)
        async with app.open_services(setup, self.conninfo, app.store_in(self.home)) as services:
            yield services

    async def command(self, *arguments: object) -> None:
        await run(sys.executable, "-m", "paperbook", *arguments, env=self.environment)

    @asynccontextmanager
    async def workers(self, count: int = 1) -> AsyncIterator[None]:
        """Each in a process of its own."""
        command = (sys.executable, HERE / "instant.py", "worker")
        start = partial(asyncio.create_subprocess_exec, *command, env=self.environment, stderr=subprocess.PIPE)
        processes = [await start() for _ in range(count)]
        try:
            for process in processes:
                assert b"is ready" in await process.stderr.readline()
            logs = [asyncio.create_task(process.stderr.read()) for process in processes]
            await asyncio.sleep(1.5)  # Its child processes load their libraries.
            yield
        finally:
            for process in processes:
                process.terminate()
                await process.wait()
        await asyncio.gather(*logs)


class Bench:
    def __init__(self, folder: Path, server: str, repeats: int) -> None:
        self.folder = folder
        self.repeats = repeats
        self._server = server

    def install(self, config: str = "") -> Install:
        """A new database and state folder."""
        name = f"bench_{uuid4().hex}"
        with psycopg.connect(self._server, autocommit=True) as conn:
            conn.execute(f"CREATE DATABASE {name}")
        (home := self.folder / name).mkdir()
        (home / "paperbook.toml").write_text(config)
        migrate(conninfo := make_conninfo(self._server, dbname=name))
        return Install(home, conninfo)


@contextmanager
def open_bench(repeats: int) -> Iterator[Bench]:
    for name in [name for name in os.environ if name.startswith("PAPERBOOK_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o711)
        with private_postgres(Path(folder)) as server:
            yield Bench(Path(folder), server, repeats)
