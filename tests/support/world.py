"""One process's services, with the means to step through a bundle's life by hand."""

import asyncio
import hashlib
from contextlib import asynccontextmanager
from uuid import uuid4

import psycopg

from paperbook.db.tables import derived, projection
from paperbook.domain.drops import Drop
from paperbook.domain.steps import CLERK_STEPS, Step
from paperbook.worker import wiring
from paperbook.worker.sweeper import Sweeper
from support import pdfs

NO_CONTEXT = '[plugins]\ndisabled = ["d18_context"]\n'
RULES_CARVE = "[models]\ncarve = false\n"


async def until(condition, within=30):
    """Wait for something that another task or process will bring about."""
    pause = 0.01
    async with asyncio.timeout(within):
        while not (found := await condition()):  # noqa: ASYNC110
            await asyncio.sleep(pause := min(1.1 * pause, 0.1))
    return found


class World:
    def __init__(self, services, folder):
        self.services = services
        self.folder = folder
        self.id = None

    async def sql(self, query, *params):
        async with self.services.pool.connection() as conn:
            cursor = await conn.execute(query, params or None)
            return [tuple(row) for row in await cursor.fetchall()] if cursor.description else None

    async def value(self, query, *params):
        rows = await self.sql(query, *params)
        return rows[0][0] if rows else None

    async def submit(self, members=3, name="Asha Rao"):
        return await self.take(pdfs.filing(self.folder / f"{name}.pdf", members, name))

    async def take(self, file, **submission):
        self.id = await self.services.intake.submit(file, **submission)
        return self.id

    async def carved(self, members=3, name="Asha Rao"):
        """A bundle whose carve has settled, and whose clerks have not run."""
        await self.submit(members, name)
        await self.work("carve", "settle")
        return self.id

    async def fanned_out(self, members=3):
        """And whose main document has been read."""
        await self.carved(members)
        await self.read(0)

    async def work(self, *kinds):
        """Work the queued jobs of these kinds, one at a time, until there are none."""
        handlers = wiring.handlers(self.services)
        take = """DELETE FROM procrastinate_jobs WHERE id = (
                      SELECT min(id) FROM procrastinate_jobs WHERE status = 'todo' AND task_name = ANY(%s)
                  ) RETURNING task_name, args"""
        while jobs := await self.sql(take, list(kinds or handlers)):
            await handlers[jobs[0][0]].work(jobs[0][1])

    @asynccontextmanager
    async def running(self):
        """A real runner, in this process."""
        runner = await wiring.runner(self.services, stand_in=False)
        task = asyncio.create_task(runner.run())
        try:
            yield runner
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    @property
    def sweeper(self):
        services = self.services
        return Sweeper(services.pool, services.store, wiring.handlers(services), services.config.worker.stalled_after)

    async def sweep(self):
        await self.sweeper.sweep(await self.value("SELECT now()"))

    async def settle(self):
        await self.services.settler.settle(self.id)

    async def run_of(self, ordinal):
        return await self.value(
            """SELECT run_id FROM claims c JOIN bundles b ON b.id = c.bundle_id AND b.generation = c.generation
               WHERE b.id = %s AND ordinal = %s""",
            self.id,
            ordinal,
        )

    async def make_drop(self, ordinal, step, *, title=None, refusal=None, run=None, result=None):
        if title:
            page = (await self.rows())[ordinal].first_page
            result = {"title": {"value": title, "page": page, "quote": title}}
        answer = {"refusal": refusal} if refusal else {"result": result or {}, "read_by": "test"}
        return Drop(run_id=run or await self.run_of(ordinal), step=Step(step), ordinal=ordinal, **answer)

    async def drop(self, ordinal, step, **answer):
        return await self.services.delivery.deliver_drop(await self.make_drop(ordinal, step, **answer))

    async def read(self, ordinal, **card):
        """Deliver and settle all three steps."""
        for step in CLERK_STEPS:
            await self.drop(ordinal, step, **(card if step is Step.CARD else {}))
        await self.work("settle")

    async def outcome(self, ordinal, step, run=None):
        query = "SELECT outcome FROM drops WHERE run_id = %s AND step = %s"
        return await self.value(query, run or await self.run_of(ordinal), step)

    async def status(self):
        async with self.services.pool.connection() as conn:
            return await projection.status(conn, self.id)

    async def rows(self):
        return (await self.status()).bundle.members

    async def result(self, ordinal, step):
        query = "SELECT body -> 'result' FROM drops WHERE run_id = %s AND step = %s AND outcome = 'applied'"
        return await self.value(query, await self.run_of(ordinal), step)

    async def states(self):
        return [row.state for row in await self.rows()]

    async def finished(self):
        return await until(lambda: self.value("SELECT finished FROM bundles WHERE id = %s", self.id))

    async def clerks_started(self):
        """The ordinal of every run that was ever made, in order."""
        query = "SELECT ordinal FROM runs WHERE bundle_id = %s AND ordinal IS NOT NULL ORDER BY created_at, ordinal"
        return [ordinal for (ordinal,) in await self.sql(query, self.id)]

    async def jobs(self, kind, status="todo"):
        query = "SELECT count(*) FROM procrastinate_jobs WHERE task_name = %s AND status = %s"
        return await self.value(query, kind, status)

    async def envelope(self, ordinal):
        return await self.value("SELECT envelope FROM runs WHERE id = %s", await self.run_of(ordinal))

    async def filed(self):
        async with self.services.pool.connection() as conn:
            return await derived.live(conn, self.id, "index", self.services.plugins.names)

    async def index(self):
        """The text of the filed index, whose bytes must match their row. None where there is none."""
        if (stored := await self.filed()) is None:
            return None
        content = (self.folder / "files" / stored.key).read_bytes()
        assert hashlib.sha256(content).hexdigest() == stored.sha256
        return " ".join(" ".join(pdfs.texts(content)).split())

    def count(self, name, **labels):
        return self.services.metrics.registry.get_sample_value(f"paperbook_{name}_total", labels)

    @asynccontextmanager
    async def database_refuses(self, event, when="true", *, at_commit=False):
        """Have Postgres itself raise on an event such as "INSERT ON claims", until the block ends."""
        name = f"fault_{uuid4().hex}"
        await self.sql(f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'fault'; END $$")
        timing = "INITIALLY DEFERRED" if at_commit else ""
        await self.sql(
            f"CREATE CONSTRAINT TRIGGER {name} AFTER {event} {timing} "
            f"FOR EACH ROW WHEN ({when}) EXECUTE FUNCTION {name}()"
        )
        yield
        await self.sql(f"DROP FUNCTION {name} CASCADE")

    async def connect(self):
        return await psycopg.AsyncConnection.connect(self.services.conninfo, autocommit=True)

    async def blocked(self):
        """How many sessions are waiting for a lock."""
        return await self.value(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
        )

    async def finish(self, *pages, name="bundle"):
        """A bundle of these pages, read to the end."""
        await self.take(pdfs.typed(self.folder / f"{name}.pdf", *pages))
        await self.work()
        return self.id
