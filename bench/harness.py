"""What the benchmark's rows share: a private Postgres, fresh installs, and interleaved measurements."""

import asyncio
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx2
import psycopg
from psycopg.conninfo import make_conninfo

from paperbook import app
from paperbook.accounts import people
from paperbook.app import Services
from paperbook.db.connection import fetch_one
from paperbook.db.migrate import migrate
from paperbook.db.private import private_postgres
from paperbook.db.tables import matters, memberships

HERE = Path(__file__).parent
Measure = Callable[[], Awaitable[float]]
"""Takes one measurement and returns it."""


@dataclass
class Result:
    """One row of the table: Paperbook's samples (`ours`) beside a reference's (`theirs`)."""

    work: str
    reference: str
    unit: str
    ours: list[float]
    theirs: list[float]
    target: float | None
    """The maximum for the median ratio, or the minimum if `at_least` is set. None means no target."""
    at_least: bool = False
    note: str = ""
    extra_check_passed: bool = True
    """False if the row has a second condition, such as OCR accuracy, and failed it."""

    @property
    def ratios(self) -> list[float]:
        """The ratio within each round, so that a slow spell on the machine affects both sides alike."""
        return [ours / theirs for ours, theirs in zip(self.ours, self.theirs, strict=True)]

    @property
    def met(self) -> bool:
        """Whether the row meets its target and its second condition."""
        ratio = statistics.median(self.ratios)
        return self.extra_check_passed and (
            self.target is None or (ratio >= self.target if self.at_least else ratio <= self.target)
        )

    def line(self) -> str:
        """Return the row as a line of a Markdown table."""
        target = (
            ""
            if self.target is None
            else f"{'≥' if self.at_least else '≤'} {self.target:g}{'' if self.met else ', **missed**'}"
        )
        cells = [
            self.work,
            f"{_median_and_range(self.ours)} {self.unit}",
            self.reference,
            f"{_median_and_range(self.theirs)} {self.unit}",
            _median_and_range(self.ratios),
            target,
        ]
        return f"| {' | '.join(cells)} |"


def _median_and_range(values: list[float]) -> str:
    median = statistics.median(values)
    places = 0 if median >= 100 else 1 if median >= 10 else 2
    return f"{median:.{places}f} ({min(values):.{places}f}–{max(values):.{places}f})"


async def interleave(repeats: int, *measures: Measure, warm: bool = True) -> list[list[float]]:
    """Run every measure once per round, and return the samples of each.

    Each round starts with a different measure. With `warm`, an uncounted round comes first.
    """
    samples: list[list[float]] = [[] for _ in measures]
    warm_up_rounds = 1 if warm else 0
    for round_ in range(repeats + warm_up_rounds):
        for index in ((round_ + step) % len(measures) for step in range(len(measures))):
            samples[index].append(await measures[index]())
    return [values[warm_up_rounds:] for values in samples]


async def seconds(work: Awaitable[object]) -> float:
    """Await `work`, and return how many seconds it took."""
    began = time.perf_counter()
    await work
    return time.perf_counter() - began


async def run(*command: object, exits: tuple[int, ...] = (0,), **options: Any) -> None:
    """Run a command, and assert that it succeeds."""
    process = await asyncio.create_subprocess_exec(
        *map(str, command), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options
    )
    _, stderr = await process.communicate()
    assert process.returncode in exits, stderr.decode()


async def poll_until(services: Services, query: str, *params: object, pause: float = 0.02) -> Any:
    """Return the query's value once it is truthy. Polling can only add to Paperbook's measured time."""
    async with services.pool.connection() as conn, asyncio.timeout(900):
        while not (value := (await fetch_one(conn, query, params))[0]):  # noqa: ASYNC110
            await asyncio.sleep(pause)
    return value


async def sql(services: Services, query: str, *params: object) -> list:
    """Run a statement, and return its rows."""
    async with services.pool.connection() as conn:
        cursor = await conn.execute(query, params or None)
        return await cursor.fetchall() if cursor.description else []


async def store_copies(services: Services, count: int, *of_plugins: str) -> None:
    """Insert `count` copies of the database's one finished bundle and all its rows, under new ids."""
    ids = {"id", "bundle_id", "run_id"}
    tables = ("bundles", "pages", "printed_numbers", "members", "runs", "claims", "drops", "derived_documents")
    for table in (*tables, *of_plugins):
        query = "SELECT column_name FROM information_schema.columns WHERE table_name = %s AND is_generated = 'NEVER'"
        columns = [name for (name,) in await sql(services, query, table)]
        values = [f"md5({c} || '/' || n)::uuid" if c in ids else "sha256 || n" if c == "sha256" else c for c in columns]
        copies = f"SELECT {', '.join(values)} FROM {table}, generate_series(1, {count}) n"
        await sql(services, f"INSERT INTO {table} ({', '.join(columns)}) {copies}")
    await sql(services, "VACUUM ANALYZE")
    await sql(services, "CHECKPOINT")


@dataclass
class Install:
    """A Paperbook installation: a state folder and a database."""

    home: Path
    conninfo: str

    @property
    def environment(self) -> dict[str, str]:
        """The environment variables that point a `paperbook` process at this installation."""
        return os.environ | {"PAPERBOOK_HOME": str(self.home), "PAPERBOOK_DATABASE_URL": self.conninfo}

    @asynccontextmanager
    async def services(self, **plugins: object) -> AsyncIterator[Services]:
        """Open the installation's services in this process, with any extra plugins."""
        setup = app.set_up(self.home / "paperbook.toml", plugins)
        async with app.open_services(setup, self.conninfo, app.store_in(self.home)) as services:
            yield services

    async def command(self, *arguments: object, exits: tuple[int, ...] = (0,)) -> None:
        """Run `paperbook` with these arguments, and assert that it succeeds."""
        await run(sys.executable, "-m", "paperbook", *arguments, exits=exits, env=self.environment)

    @asynccontextmanager
    async def served(self, services: Services) -> AsyncIterator[httpx2.AsyncClient]:
        """Run `paperbook serve`, and yield a client for a new person who is in every matter."""
        async with services.pool.connection() as conn:
            person = await people.add(
                conn, await matters.firm(conn), f"{uuid4().hex}@firm.example", "Meera", admin=True
            )
            for matter in await matters.list_all(conn):
                await memberships.join(conn, matter.id, person.id)
            headers = {"Authorization": f"Bearer {await people.new_token(conn, person, 'bench')}"}
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        options = {"timeout": 300, "trust_env": False, "limits": httpx2.Limits(max_connections=None)}
        async with (
            self.workers(1, "serve", "--port", port),
            httpx2.AsyncClient(base_url=f"http://127.0.0.1:{port}", headers=headers, **options) as client,
        ):
            yield client

    @asynccontextmanager
    async def workers(self, count: int = 1, *command: object, one_core_each: bool = False) -> AsyncIterator[None]:
        """Run `count` worker processes, or `serve`, for the length of the block, which starts once they are ready."""
        cores, processes = sorted(os.sched_getaffinity(0)), []
        for number in range(count):
            pinned = ("taskset", "-c", cores[number]) if one_core_each else ()
            arguments = map(str, (*pinned, sys.executable, HERE / "instant.py", *(command or ["worker"])))
            processes.append(
                await asyncio.create_subprocess_exec(*arguments, env=self.environment, stderr=subprocess.PIPE)
            )
        try:
            for process in processes:
                while b"is ready" not in (line := await process.stderr.readline()):
                    assert line
            logs = [asyncio.create_task(process.stderr.read()) for process in processes]
            await asyncio.sleep(1.5)  # Let the workers' child processes load their libraries.
            yield
        finally:
            for process in processes:
                process.terminate()
                await process.wait()
        await asyncio.gather(*logs)


class Bench:
    """One run of the benchmark: a scratch folder, a Postgres server, and the number of rounds."""

    def __init__(self, folder: Path, server: str, repeats: int) -> None:
        self.folder = folder
        self.repeats = repeats
        self.corpus: Path | None = None
        self._server = server

    def install(self, config: str = "") -> Install:
        """Create an installation with a new database, a new state folder, and this TOML config."""
        name = f"bench_{uuid4().hex}"
        with psycopg.connect(self._server, autocommit=True) as conn:
            conn.execute(f"CREATE DATABASE {name}")
        (home := self.folder / name).mkdir()
        (home / "paperbook.toml").write_text(config)
        migrate(conninfo := make_conninfo(self._server, dbname=name))
        return Install(home, conninfo)


@contextmanager
def open_bench(repeats: int) -> Iterator[Bench]:
    """Start a private Postgres in a temporary folder. Removes every `PAPERBOOK_` variable from the environment."""
    for name in [name for name in os.environ if name.startswith("PAPERBOOK_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o711)
        with private_postgres(Path(folder)) as server:
            yield Bench(Path(folder), server, repeats)
