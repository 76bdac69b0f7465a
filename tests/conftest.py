"""Every test that needs a database gets a clean one, on a real private Postgres."""

import gc
import os
import signal
import tempfile
from contextlib import AsyncExitStack, ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock
from uuid import uuid4

import jinja2
import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from paperbook import app
from paperbook.db.connection import connect
from paperbook.db.migrate import migrate, migrate_plugins
from paperbook.db.private import private_postgres
from paperbook.pdf.children import PRELOAD, Children
from paperbook.testing import ScriptedModel
from paperbook.web.server import bind, serving
from support.command import Command
from support.databases import TEMPLATE, ReusedDatabase, new_database
from support.minio import running_minio
from support.web import Served
from support.world import World


def pytest_configure():
    # A background job of a shell starts with SIGINT ignored. The commands that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """Start the files with the longest tests first, so that a parallel run does not end waiting for one of them."""
    longest = (
        "commands/test_corrections.py",
        "test_browser.py",
        "test_chain.py",
        "test_paper_books.py",
        "test_deploy.py",
    )
    items.sort(key=lambda item: not str(item.path).endswith(longest))


def pytest_collection_finish():
    # The imported modules are very many objects, which each full garbage collection would look through again.
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def no_outside_settings():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PAPERBOOK_") and "_TEST_" not in name]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield


@pytest.fixture(scope="session", autouse=True)
def compiled_templates(tmp_path_factory):
    """Compiling them would be most of the time that each test's web server takes to start."""
    cache = jinja2.FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))
    with mock.patch.object(jinja2, "Environment", partial(jinja2.Environment, bytecode_cache=cache)):
        yield


@pytest.fixture(scope="session")
async def server(no_outside_settings):
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        Path(home).chmod(0o711)  # So that the socket has a plain path, which other processes can use too.
        with private_postgres(Path(home)) as conninfo, new_database(conninfo, TEMPLATE) as template:
            with psycopg.connect(conninfo, autocommit=True) as conn:
                # No test cuts this server's power, and none needs what a background vacuum would do.
                for setting in ("fsync", "full_page_writes", "synchronous_commit", "autovacuum"):
                    conn.execute(f"ALTER SYSTEM SET {setting} = off")
                conn.execute("SELECT pg_reload_conf()")
            migrate(template)
            async with await connect(template) as conn:
                await migrate_plugins(conn, app.set_up(None).plugins.tables())
            yield conninfo


@pytest.fixture(scope="session")
def reused_database(server):
    with closing(ReusedDatabase(server)) as database:
        yield database


@pytest.fixture
def conninfo(reused_database):
    yield reused_database.conninfo
    reused_database.reset()


@pytest.fixture
def empty_database(server):
    with new_database(server) as conninfo:
        yield conninfo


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
    pools["ocr_children"] = pools["children"]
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
            with mock.patch.object(app, "BuiltIn", lambda _, made=app.BuiltIn: made(children["children"])):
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
def paperbook(conninfo, tmp_path, request):
    """The real command, on this test's database. If the test has a world, they share its store too."""
    shared = {"PAPERBOOK_HOME": str(tmp_path)} if {"world", "web"} & set(request.fixturenames) else {}
    with Command(tmp_path, PAPERBOOK_DATABASE_URL=conninfo, **shared) as command:
        yield command


@pytest.fixture
def alone(tmp_path):
    """The real command, with its own private Postgres."""
    with Command(tmp_path) as command:
        yield command
