import os
import shutil
import subprocess

import pytest
from psycopg.conninfo import conninfo_to_dict

from support.command import free_port, wait_for

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


@pytest.mark.skipif(not PGBOUNCER and not os.environ.get("CI"), reason="PgBouncer is not installed")
@pytest.mark.parametrize(("mode", "exits"), [("transaction", 2), ("session", 0)])
def test_a_pooler_that_loses_notifications_is_refused_by_name(alone, conninfo, tmp_path, mode, exits):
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
            alone.environment["PAPERBOOK_DATABASE_URL"] = f"postgresql://x@127.0.0.1:{port}/db"
            assert ("PgBouncer" in alone("status", exits=exits).stderr) == bool(exits)
        finally:
            pooler.kill()
