import asyncio
import os
import shutil
import subprocess
from contextlib import contextmanager

import procrastinate
import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from support.command import free_port, wait_for

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


pytestmark = pytest.mark.skipif(not PGBOUNCER and not os.environ.get("CI"), reason="PgBouncer is not installed")


@contextmanager
def pooled(conninfo, tmp_path, mode):
    target, port = conninfo_to_dict(conninfo), free_port()
    settings = f"""[databases]
db = host={target["host"]} port={target["port"]} user={target["user"]} dbname={target["dbname"]}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = {mode}
"""
    (tmp_path / "pooler.ini").write_text(settings)
    tmp_path.chmod(0o755)  # It will not run as root.
    as_user = {"user": os.stat(target["host"]).st_uid} if os.geteuid() == 0 else {}  # noqa: PTH116
    with subprocess.Popen(
        [PGBOUNCER, "pooler.ini"], cwd=tmp_path, stderr=subprocess.PIPE, text=True, **as_user
    ) as pooler:
        try:
            wait_for(lambda: "process up" in pooler.stderr.readline(), within=10)
            yield f"postgresql://x@127.0.0.1:{port}/db"
        finally:
            pooler.kill()


@pytest.mark.parametrize(("mode", "exits"), [("transaction", 2), ("session", 0)])
def test_a_pooler_that_loses_notifications_is_refused_by_name(alone, conninfo, tmp_path, mode, exits):
    with pooled(conninfo, tmp_path, mode) as url:
        alone.environment["PAPERBOOK_DATABASE_URL"] = url
        assert ("PgBouncer" in alone("status", exits=exits).stderr) == bool(exits)


DEAF = pytest.mark.xfail(strict=True, raises=TimeoutError, reason="the stock worker's trap")


@pytest.mark.parametrize("mode", ["session", pytest.param("transaction", marks=DEAF)])
async def test_the_stock_worker_hears_of_a_new_job(conninfo, tmp_path, mode):
    done = asyncio.Event()
    with pooled(conninfo, tmp_path, mode) as url:
        connector = procrastinate.PsycopgConnector(conninfo=url, min_size=1, kwargs={"prepare_threshold": None})
        app = procrastinate.App(connector=connector)

        @app.task(name="job")
        async def job():
            done.set()

        async with app.open_async(), await psycopg.AsyncConnection.connect(conninfo, autocommit=True) as direct:
            worker = asyncio.create_task(
                app.run_worker_async(fetch_job_polling_interval=3600, install_signal_handlers=False)
            )
            try:
                await asyncio.sleep(1)  # Its first fetch finds nothing.
                await job.configure(connection=direct).defer_async()
                await asyncio.wait_for(done.wait(), 3 if mode == "transaction" else 30)
            finally:
                worker.cancel()
                await asyncio.gather(worker, return_exceptions=True)
