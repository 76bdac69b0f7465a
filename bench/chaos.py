"""Runs real workers against the scripted model while injecting faults, and then audits the result."""

import asyncio
import json
import logging
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import click
import psycopg

from chaos_work import KINDS, MEMBERS, build_paper_book, limit_file_size, retried, write_bundle
from paperbook import app
from paperbook.db.migrate import migrate
from paperbook.db.private import Server
from paperbook.storage.store import sha256_of
from paperbook.testing import ScriptedModel

WORKERS, STALLED_AFTER, MODEL_DELAY = 3, 5, 2.0
FAULTS = {"kill": 5, "terminate": 3, "freeze": 3, "restart": 3, "store": 3, "full_disk": 3}
"""The relative frequency of each fault. Each name is a method of `Chaos`."""
IN_FLIGHT_SECONDS = 0.5  # A request that is in flight at a fault reaches the model slightly after it.
RESUMING_SECONDS = 2.0  # How long a worker on a busy machine may take, once resumed, to send what it was about to.


@dataclass
class Worker:
    """A `paperbook worker` process and its log file."""

    process: subprocess.Popen
    log: Path

    @property
    def id(self):
        """The worker's id, read from its log. None until it is ready."""
        ready = [line.split()[-3] for line in self.log.read_text().splitlines() if line.endswith("is ready")]
        return int(ready[0]) if ready else None


class Chaos:
    """One chaos run: its workers, the faults that it can inject, and a record of when each happened."""

    def __init__(self, home, server, model, seed):
        self.home, self.server, self.model = home, server, model
        self.rng = random.Random(seed)
        self.config = home / "paperbook.toml"
        (home / "inbox").mkdir()
        folders = f'folders = [{{path = "{home}/inbox", matter = "General"}}]'
        watched = f"[plugins.watched_folder]\nquiet_seconds = 2\n{folders}\n"
        self.config.write_text(f"{model.leg()}[worker]\nstalled_after = {STALLED_AFTER}\npdf_processes = 1\n{watched}")
        self.all_workers, self.working, self.frozen = [], [], []
        self.fault_counts = Counter()
        self.stops, self.outages, self.rescues = [], [], []
        self.background = []

    def start_worker(self):
        log = self.home / f"worker-{len(self.all_workers)}.log"
        variables = {"PAPERBOOK_HOME": str(self.home), "PAPERBOOK_DATABASE_URL": self.server.conninfo}
        with log.open("w") as errors:
            command = [sys.executable, "-m", "paperbook", "worker"]
            process = subprocess.Popen(
                command, env=os.environ | variables | {"PAPERBOOK_CONFIG": str(self.config)}, stderr=errors
            )
        self.all_workers.append(Worker(process, log))
        self.working.append(self.all_workers[-1])

    async def sql(self, query, *params):
        """Run a query and return its rows, retrying for as long as Postgres is down."""
        while True:
            with suppress(psycopg.OperationalError):
                async with await psycopg.AsyncConnection.connect(self.server.conninfo) as conn:
                    return await (await conn.execute(query, params or None)).fetchall()
            await asyncio.sleep(0.3)

    async def pick_worker(self):
        """Return a random ready worker, waiting until there is a second one to carry on the work."""
        while True:
            for worker in [w for w in self.working if w.process.poll() is not None]:
                if worker.id:
                    raise click.ClickException(f"a worker ended by itself:\n{worker.log.read_text()[-2000:]}")
                self.working.remove(worker)  # It was started while Postgres was down, and exited with an error.
                self.start_worker()
            if len(ready := [w for w in self.working if w.id and w not in self.frozen]) > 1:
                return self.rng.choice(ready)
            await asyncio.sleep(0.1)

    async def kill(self):
        """Send SIGKILL to a worker, start a replacement, and time the rescue of its jobs."""
        worker = await self.pick_worker()
        worker.process.kill()
        self.stops.append((time.time(), time.time()))
        self.working.remove(worker)
        self.start_worker()
        self.background.append(asyncio.create_task(self.time_rescue(worker.id, time.time())))

    async def time_rescue(self, worker_id, since):
        """Wait until all of a killed worker's jobs have been taken up again, and record the interval."""
        jobs = await self.sql(
            "SELECT id, attempts FROM procrastinate_jobs WHERE worker_id = %s AND status = 'doing'", worker_id
        )
        stranded = """SELECT 1 FROM procrastinate_jobs j, unnest(%s::bigint[], %s::int[]) AS was(id, attempts)
                      WHERE j.id = was.id
                        AND (j.attempts = was.attempts OR (j.status = 'todo' AND j.attempts = was.attempts + 1))"""
        while jobs and await self.sql(stranded, *map(list, zip(*jobs, strict=True))):  # noqa: ASYNC110
            await asyncio.sleep(0.25)
        if jobs:
            self.rescues.append((since, time.time()))

    async def terminate(self):
        """Send SIGTERM to a worker, and start a replacement."""
        worker = await self.pick_worker()
        worker.process.terminate()
        self.working.remove(worker)
        self.start_worker()

    async def freeze(self):
        """Suspend a worker for longer than `stalled_after`, and then resume it."""
        worker = await self.pick_worker()
        worker.process.send_signal(signal.SIGSTOP)
        began = time.time()
        self.frozen.append(worker)

        async def thaw():
            await asyncio.sleep(STALLED_AFTER + 3)
            worker.process.send_signal(signal.SIGCONT)
            self.stops.append((began, time.time()))
            self.frozen.remove(worker)

        self.background.append(asyncio.create_task(thaw()))

    async def restart(self, down=0.0):
        """Stop Postgres, and start it again after `down` seconds."""
        began = time.time()
        await asyncio.to_thread(self.server.stop, self.rng.choice(["fast", "immediate"]))
        await asyncio.sleep(down)
        await asyncio.to_thread(self.server.start)
        self.outages.append((began, time.time()))

    async def store(self):
        """Make the store's folder disappear for a moment, as a network mount can."""
        files, real_store = self.home / "files", self.home / "aside"
        (self.home / "link").unlink(missing_ok=True)
        (self.home / "link").symlink_to(self.home / "nowhere")
        (self.home / "link").replace(files)
        await asyncio.sleep(self.rng.uniform(0.3, 1.5))
        (self.home / "link").symlink_to(real_store)
        (self.home / "link").replace(files)

    async def full_disk(self):
        """Have every worker's and PDF process's writes fail past a few bytes for a while, as on a full disk."""
        workers = [worker.process.pid for worker in self.working if worker.id]
        for size, pause in (
            (self.rng.choice([300, 1000, 3000]), self.rng.uniform(0.3, 1.5)),
            (resource.RLIM_INFINITY, 0),
        ):
            for pid in workers:
                limit_file_size(pid, size)
            await asyncio.sleep(pause)

    async def submit(self, services, number):
        """Hand in a small bundle, retrying until that succeeds. Of some, a paper book is then built."""
        kind = KINDS[number % len(KINDS)]
        file = write_bundle(self.home, number, kind)
        if kind.startswith("watched"):
            file.rename(self.home / "inbox" / file.name)
            return
        bundle_id = await retried(partial(services.intake.submit, file))
        if kind == "built":
            while not await self.sql("SELECT 1 FROM bundles WHERE id = %s AND finished", bundle_id):  # noqa: ASYNC110
                await asyncio.sleep(1)
            await retried(partial(build_paper_book, services, bundle_id))

    async def run(self, bundles, faults, outage):
        """Submit the bundles while injecting the faults, and then wait up to two minutes for the work to finish."""
        (self.home / "aside").mkdir()
        (self.home / "files").symlink_to(self.home / "aside")
        plan = [name for name, share in FAULTS.items() for _ in range(-(-faults * share // sum(FAULTS.values())))]
        self.rng.shuffle(plan)
        plan.insert(len(plan) // 2, "outage")
        for _ in range(WORKERS):
            self.start_worker()
        await self.pick_worker()
        async with app.open_services(
            app.set_up(self.config), self.server.conninfo, app.store_in(self.home)
        ) as services:
            for step, fault in enumerate(plan):
                for number in range(bundles * step // len(plan), bundles * (step + 1) // len(plan)):
                    self.background.append(asyncio.create_task(self.submit(services, number)))
                await asyncio.sleep(self.rng.uniform(0.3, 1.7))
                await (self.restart(outage) if fault == "outage" else getattr(self, fault)())
                self.fault_counts[fault] += 1
            with suppress(TimeoutError):  # The audit reports any unfinished work.
                async with asyncio.timeout(120):
                    await asyncio.gather(*self.background)
                    busy = """SELECT 1 FROM bundles WHERE NOT finished
                              UNION SELECT 1 FROM procrastinate_jobs WHERE status IN ('todo', 'doing')
                              UNION SELECT 1 FROM bundles HAVING count(*) < %s"""
                    while await self.sql(busy, bundles):  # noqa: ASYNC110
                        await asyncio.sleep(0.5)

    async def audit(self, bundles):
        """Return the run's figures, and the number of violations of each check. Every count should be zero."""

        async def count(query):
            return (await self.sql(f"SELECT count(*) FROM ({query}) found"))[0][0]

        files = await self.sql(
            """SELECT working_key, working_sha256 FROM bundles UNION SELECT file_key, sha256 FROM members
               UNION SELECT file_key, sha256 FROM derived_documents
               UNION SELECT file_key, right(file_key, 64) FROM kept_files"""
        )
        stored = [(self.home / "files" / key, digest) for key, digest in files]
        repeated, unexplained = await self.count_repeated_calls()
        # No job can be rescued while Postgres is down, so that time is subtracted.
        waits = [
            end - start - sum(max(0, min(end, b) - max(start, a)) for a, b in self.outages)
            for start, end in self.rescues
        ]
        members = bundles * MEMBERS
        violations = {
            "bundles_not_final": bundles - await count("SELECT FROM bundles WHERE state = 'final' AND finished"),
            "members_not_read": members
            - await count("SELECT FROM claims JOIN drops USING (run_id) WHERE step = 'card' AND outcome = 'applied'"),
            "bundles_without_index": bundles - await count("SELECT FROM derived_documents WHERE retired_at IS NULL"),
            "extra_claims_or_runs": await count("SELECT FROM runs WHERE ordinal IS NOT NULL")
            + await count("SELECT FROM claims")
            - 2 * members,
            "drops_not_applied_exactly_once": await count(
                "SELECT FROM applications GROUP BY run_id, step HAVING count(*) > 1"
            )
            + abs(bundles + 3 * members - await count("SELECT FROM applications")),
            "bundles_with_warnings": await count("SELECT FROM bundles WHERE cardinality(warnings) > 0"),
            "pages_without_text": members - await count("SELECT FROM pages WHERE text <> ''"),
            "paper_books_not_built": sum(KINDS[number % len(KINDS)] == "built" for number in range(bundles))
            - await count("SELECT FROM filings WHERE build ->> 'state' = 'built'"),
            "unexplained_repeats": unexplained,
            "jobs_left_running": await count("SELECT FROM procrastinate_jobs WHERE status IN ('todo', 'doing')"),
            "missing_files": sum(not file.exists() or sha256_of(file) != digest for file, digest in stored),
            "slow_rescues": sum(wait > STALLED_AFTER + 10 for wait in waits),
        }
        for failure in await self.sql(_FAILURES):
            click.echo(failure[0], err=True)
        for note in self.home.glob("inbox/failed/*.reason.txt"):
            click.echo(f"{note.name}: {note.read_text()}", err=True)
        figures = {"faults": dict(self.fault_counts), "model_calls": len(self.model.requests), "repeated": repeated}
        return figures | {"rescues_timed": len(waits), "slowest_rescue": round(max(waits, default=0), 1)}, violations

    async def count_repeated_calls(self):
        """Return how many model calls were repeats, and how many of those are unexplained.

        A repeat is explained by a kill or a freeze between the first call and the delivery of its drop. It is also
        explained if either call arrives as a worker resumes that was frozen before the delivery: a worker may be
        frozen between checking that it holds its job and sending the request, and no check can prevent that.
        """
        rows = await self.sql(
            """SELECT split_part(b.name, '.', 1), r.ordinal, d.step, extract(epoch FROM d.delivered_at)::float
               FROM drops d JOIN runs r ON r.id = d.run_id JOIN bundles b ON b.id = d.bundle_id"""
        )
        delivered = {(name, ordinal, step): at for name, ordinal, step, at in rows}
        calls, clock_offset = defaultdict(list), time.time() - time.monotonic()
        for request in self.model.requests:
            case = request.zones["document"].partition("IN CASE ")[2].split()[0]
            ordinal = None if request.step == "carve" else min(request.pages) - 1
            calls[case, ordinal, request.step].append(request.at + clock_offset)
        repeats = [(key, first, second) for key, times in calls.items() for first, second in pairwise(sorted(times))]
        unexplained = [
            (key, first, second)
            for key, first, second in repeats
            if not any(
                began <= min(second, delivered.get(key, 0)) + IN_FLIGHT_SECONDS
                and (
                    first - IN_FLIGHT_SECONDS <= began
                    or any(-IN_FLIGHT_SECONDS <= call - ended <= RESUMING_SECONDS for call in (first, second))
                )
                for began, ended in self.stops
            )
        ]
        for key, first, second in unexplained:
            near = [(round(a - first, 1), round(b - first, 1)) for a, b in self.stops if abs(a - first) < 20]
            click.echo(
                f"{key}: asked at {time.ctime(first)} and {second - first:.1f} s later; stops at {near}", err=True
            )
        return len(repeats), len(unexplained)

    def kill_all_workers(self):
        for worker in self.all_workers:
            worker.process.kill()
            worker.process.wait()


_FAILURES = """
SELECT name || ': ' || coalesce(failure, waiting_on, state) FROM bundles WHERE state <> 'final' OR NOT finished
UNION ALL SELECT unnest(warnings) FROM bundles UNION ALL SELECT reason FROM drops WHERE outcome = 'refused'
UNION ALL SELECT reason FROM job_notes UNION ALL SELECT build::text FROM filings WHERE build ->> 'state' <> 'built'
"""
# Records every update that leaves a drop's row as applied, so that the audit can see a drop applied twice.
AUDIT_TRAIL = """
CREATE TABLE applications (run_id uuid, step text);
CREATE FUNCTION note_application() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN INSERT INTO applications VALUES (NEW.run_id, NEW.step); RETURN NULL; END $$;
CREATE TRIGGER applied AFTER UPDATE ON drops FOR EACH ROW WHEN (NEW.outcome = 'applied')
    EXECUTE FUNCTION note_application();
"""


@click.command()
@click.option("--bundles", default=50)
@click.option("--faults", default=100, help="At least this many, and the outage.")
@click.option("--outage", default=40.0, help="Seconds for which Postgres is down, once.")
@click.option("--seed", default=1)
@click.option("--keep-logs", type=click.Path(path_type=Path), help="Copy the workers' logs into this file.")
def main(bundles, faults, outage, seed, keep_logs):
    began = time.monotonic()
    logging.getLogger("psycopg").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, ScriptedModel(delay=MODEL_DELAY) as model:
        home = Path(folder)
        home.chmod(0o711)
        with Server.at(home / "postgres") as server:
            server.start()
            chaos = Chaos(home, server, model, seed)
            try:
                migrate(server.conninfo)
                with psycopg.connect(server.conninfo) as conn:
                    conn.execute(AUDIT_TRAIL)
                asyncio.run(chaos.run(bundles, faults, outage))
                figures, violations = asyncio.run(chaos.audit(bundles))
            finally:
                chaos.kill_all_workers()
                server.stop()
                if keep_logs:
                    keep_logs.write_text("".join(worker.log.read_text() for worker in chaos.all_workers))
    failed = [check for check, count in violations.items() if count]
    click.echo(json.dumps(figures | violations | {"failed_checks": failed, "seconds": round(time.monotonic() - began)}))
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
