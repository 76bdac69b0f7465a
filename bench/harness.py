"""What every row shares: a private Postgres, and measuring two things in turn."""

import os
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import psycopg
from psycopg.conninfo import make_conninfo

from paperbook import app
from paperbook.db.migrate import migrate
from paperbook.db.private import private_postgres
from paperbook.services import Services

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

    @property
    def ratios(self) -> list[float]:
        """Of each pair, so that a slow minute on the machine falls on both sides."""
        return [ours / theirs for ours, theirs in zip(self.ours, self.theirs, strict=True)]

    @property
    def met(self) -> bool:
        ratio = statistics.median(self.ratios)
        return self.target is None or (ratio >= self.target if self.at_least else ratio <= self.target)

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


async def in_turn(repeats: int, *measures: Measure) -> list[list[float]]:
    """Each round starts with another of them. One round before the first warms the caches, and is not counted."""
    found: list[list[float]] = [[] for _ in measures]
    for round_ in range(repeats + 1):
        for index in ((round_ + step) % len(measures) for step in range(len(measures))):
            found[index].append(await measures[index]())
    return [values[1:] for values in found]


async def seconds(work: Awaitable[object]) -> float:
    began = time.perf_counter()
    await work
    return time.perf_counter() - began


@dataclass
class Install:
    home: Path
    conninfo: str

    @property
    def environment(self) -> dict[str, str]:
        return os.environ | {"PAPERBOOK_HOME": str(self.home), "PAPERBOOK_DATABASE_URL": self.conninfo}

    @asynccontextmanager
    async def services(self) -> AsyncIterator[Services]:
        setup = app.set_up(self.home / "paperbook.toml")
        async with app.open_services(setup, self.conninfo, app.store_in(self.home)) as services:
            yield services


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
