"""Every test that needs a database gets its own, cloned on a real private Postgres."""

import os
import signal
import tempfile
from contextlib import AsyncExitStack, ExitStack, closing
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from pytest_postgresql.janitor import DatabaseJanitor

from paperbook import app
from paperbook.db.migrate import migrate
from paperbook.db.private import private_postgres
from paperbook.pdf.children import PRELOAD, Children
from paperbook.testing import ScriptedModel
from paperbook.web.server import bind, serving
from support.command import Command, FreshCommand
from support.minio import running_minio
from support.web import Served
from support.world import World


def pytest_configure():
    # A background job of a shell starts with SIGINT ignored. The commands that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def no_outside_settings():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PAPERBOOK_") and "_TEST_" not in name]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield


def _database(server, name, template=None):
    parts = conninfo_to_dict(server)
    return DatabaseJanitor(
        user=parts["user"], host=parts["host"], port=parts["port"], dbname=name, template_dbname=template
    )


@pytest.fixture(scope="session")
def server():
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        Path(home).chmod(0o711)  # So that the socket has a plain path, which other processes can use too.
        with private_postgres(Path(home)) as conninfo, _database(conninfo, "migrated"):
            with psycopg.connect(conninfo, autocommit=True) as conn:
                # No test cuts this server's power, and none needs what a background vacuum would do.
                for setting in ("fsync", "full_page_writes", "synchronous_commit", "autovacuum"):
                    conn.execute(f"ALTER SYSTEM SET {setting} = off")
                conn.execute("SELECT pg_reload_conf()")
            migrate(make_conninfo(conninfo, dbname="migrated"))
            yield conninfo


@pytest.fixture
def conninfo(server):
    name = f"test_{uuid4().hex}"
    with _database(server, name, template="migrated"):
        yield make_conninfo(server, dbname=name)


@pytest.fixture
def empty_database(server):
    name = f"test_{uuid4().hex}"
    with _database(server, name):
        yield make_conninfo(server, dbname=name)


@pytest.fixture
def firms_database(server):
    """Makes an empty database that an ordinary role owns, as the docs have a firm do."""
    names = []

    def make():
        names.append(name := f"firm_{uuid4().hex}")
        conn.execute(f"CREATE ROLE {name} LOGIN")
        conn.execute(f"CREATE DATABASE {name} OWNER {name} ENCODING 'UTF8' TEMPLATE template0")
        return make_conninfo(server, dbname=name, user=name)

    with psycopg.connect(server, autocommit=True) as conn:
        yield make
        for name in names:
            conn.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
async def children():
    """Shared between tests, because starting one takes longer than most tests do."""
    pools = {"children": Children(2, PRELOAD), "settle_children": Children(2)}
    yield pools
    for pool in pools.values():
        await pool.close()


@pytest.fixture
async def start(conninfo, tmp_path, children):
    """Starts a process's services with some config and extra plugins. A second call shares the database."""
    async with AsyncExitStack() as stack:

        async def start(config="", **plugins):
            file = tmp_path / "paperbook.toml"
            file.write_text(config)
            setup = app.set_up(file, plugins)
            store = stack.enter_context(closing(app.store_in(tmp_path, setup.config.store)))
            services = app.open_services(setup, conninfo, store)
            return World(replace(await stack.enter_async_context(services), **children), tmp_path)

        yield start


@pytest.fixture
async def serve(start):
    """Starts a world with its web server, and no worker."""
    async with AsyncExitStack() as stack:

        async def serve(config="", **plugins):
            world, listener = await start(config, **plugins), stack.enter_context(bind("127.0.0.1", 0))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            return Served(world, await stack.enter_async_context(serving(world.services, listener)), url, stack)

        yield serve


@pytest.fixture
async def web(serve):
    return await serve()


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with running_minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def bucket(minio, monkeypatch):
    """A new one, with its keys in the environment."""
    for name, value in minio.keys.items():
        monkeypatch.setenv(name, value)
    return minio.new_bucket()


@pytest.fixture
def model():
    """Starts a scripted model."""
    with ExitStack() as stack:
        yield lambda *script, **options: stack.enter_context(ScriptedModel(*script, **options))


@pytest.fixture
async def world(start):
    return await start()


@pytest.fixture
def paperbook(conninfo, tmp_path):
    """The real command, on this test's database."""
    with Command(tmp_path, PAPERBOOK_DATABASE_URL=conninfo) as command:
        yield command


@pytest.fixture
def alone(tmp_path):
    """The real command, started as a user starts it, with its own private Postgres."""
    with FreshCommand(tmp_path) as command:
        yield command
