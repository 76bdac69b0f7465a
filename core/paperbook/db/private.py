"""The private Postgres: started on demand, shared by concurrent commands, and stopped when the last one exits.

Two file locks coordinate this. Every process that uses the server holds a shared lock on `postgres.users`, so one that
can lock it exclusively is the last. A lock on `postgres.gate` lets only one process at a time start or stop using the
server. The kernel frees both when a process dies, so a killed command leaves only a running server, which the next
command reuses.
"""

import fcntl
import os
import pwd
import shlex
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import make_conninfo

from paperbook.db import binaries
from paperbook.errors import PaperbookError

CHECK_INTERVAL = 2.0
"""Seconds between checks that the server is still running."""
ROLE = "paperbook"
_MAX_SOCKET_FOLDER_LENGTH = 107 - len("/.s.PGSQL.5432")


@contextmanager
def private_postgres(home: Path) -> Iterator[str]:
    """Keep this state folder's server running for the duration of the block, and yield its connection string."""
    with (home / "postgres.users").open("a") as users, Server.at(home / "postgres") as server:
        try:
            with _gate(home):
                fcntl.flock(users, fcntl.LOCK_SH)
                server.start()
            with _kept_running(home, server):
                yield server.conninfo
        finally:
            with _gate(home), suppress(BlockingIOError):
                fcntl.flock(users, fcntl.LOCK_UN)
                fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                server.stop()
                fcntl.flock(users, fcntl.LOCK_UN)


@contextmanager
def _kept_running(home: Path, server: "Server") -> Iterator[None]:
    """Restart the server from a background thread if it dies during the block. Nothing else supervises it."""
    stopping = threading.Event()

    def watch() -> None:
        while not stopping.wait(CHECK_INTERVAL):
            with suppress(PaperbookError, OSError):  # The old server's processes may take a moment to exit.
                if not server.answers():
                    with _gate(home):
                        server.start()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stopping.set()
        watcher.join()


@contextmanager
def _gate(home: Path) -> Iterator[None]:
    """Hold the lock that lets only one process at a time start or stop the server."""
    with (home / "postgres.gate").open("a") as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        yield


class Server:
    """Controls the Postgres cluster in one folder, which also holds its log and its socket.

    There is no password: the folder's mode of 0700 is the only access control.
    """

    def __init__(self, folder: Path, descriptor: int) -> None:
        self._folder = folder
        self._descriptor = descriptor
        self._programs = self._find_programs()
        self._as_user: dict[str, Any] = {}
        owner = folder.stat()
        if os.geteuid() == 0:
            self._as_user = {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": []}
        # /proc/self/fd/N is a short path to the folder, and needs no permission on its parents. It is used when the
        # real path is too long for a socket, has awkward characters, or is closed to the user that Postgres runs as.
        short_ascii = len(os.fsencode(folder)) <= _MAX_SOCKET_FOLDER_LENGTH and str(folder).isascii()
        reachable = not self._as_user or binaries.is_world_traversable(folder.parent)
        usable = short_ascii and reachable and not set(str(folder)) & set(',"$`\\')
        self._path = str(folder) if usable else f"/proc/self/fd/{descriptor}"

    @classmethod
    @contextmanager
    def at(cls, folder: Path) -> Iterator["Server"]:
        """Create the folder if necessary, and yield a `Server` for it. The server is not started."""
        folder.mkdir(mode=0o700, exist_ok=True)
        if os.geteuid() == 0 and folder.stat().st_uid == 0:
            user = _unprivileged_user()
            os.chown(folder, user.pw_uid, user.pw_gid)
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            yield cls(folder, descriptor)
        finally:
            os.close(descriptor)

    @property
    def conninfo(self) -> str:
        return make_conninfo(host=self._path, port=5432, user=ROLE, dbname="postgres")

    def start(self) -> None:
        """Start the server unless it is running, creating the cluster first if there is none."""
        if not (self._folder / "data").exists():
            self._create()
        if not self._running():
            options = shlex.join(["-h", "", "-k", self._path, "-p", "5432", "-c", "jit=off"])
            # The server's log must not hold a failed statement's values, which may be a document's text.
            options += " -c log_error_verbosity=terse -c log_checkpoints=off"
            self._run_or_raise("pg_ctl", "start", "-D", f"{self._path}/data", "-l", f"{self._path}/log", "-o", options)

    def stop(self, mode: str = "fast") -> None:
        """Stop the server, ignoring any failure. `mode` is a `pg_ctl` shutdown mode."""
        self._run("pg_ctl", "stop", "-D", f"{self._path}/data", "-m", mode)

    def answers(self) -> bool:
        """Return whether the server responds to a ping, even if it does not accept connections yet."""
        return psycopg.pq.PGconn.ping(self.conninfo.encode()) != psycopg.pq.Ping.NO_RESPONSE

    def _running(self) -> bool:
        return self._run("pg_ctl", "status", "-D", f"{self._path}/data").returncode == 0

    def _create(self) -> None:
        # Made under another name, so that an interrupted initdb is never taken for a cluster.
        shutil.rmtree(self._folder / "new", ignore_errors=True)
        locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
        self._run_or_raise(
            "initdb", "-D", f"{self._path}/new", "-U", ROLE, "-A", "trust", "-E", "UTF8", "--locale", locale
        )
        (self._folder / "new").rename(self._folder / "data")

    def _find_programs(self) -> Path:
        """Return the `bin` folder of the version that made the cluster or, for a new cluster, of the newest one."""
        found = binaries.installed()
        with suppress(FileNotFoundError):
            major = int((self._folder / "data" / "PG_VERSION").read_text())
            if major not in found:
                raise PaperbookError(
                    f"The database in {self._folder} was made by Postgres {major}, which is not on this "
                    f"machine. No other major version can open it, but nothing is lost: install Postgres {major} "
                    f"again (on Debian: apt-get install postgresql-{major}). To move to a newer one, then run "
                    "`paperbook backup`, and `paperbook restore` with a new PAPERBOOK_HOME."
                )
            return found[major]
        if not found:
            raise PaperbookError(
                f"Postgres {binaries.MIN_POSTGRES_VERSION} or later is not on this machine. Install it (on Debian: "
                "apt-get install postgresql), or set PAPERBOOK_DATABASE_URL."
            )
        return found[max(found)]

    def _run(self, program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self._programs / program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            cwd="/",
            env={name: value for name, value in os.environ.items() if name in ("PATH", "LD_LIBRARY_PATH")},
            pass_fds=[self._descriptor],
            start_new_session=True,  # Ctrl-C must reach only the command, which then shuts down cleanly.
            **self._as_user,
        )

    def _run_or_raise(self, program: str, *arguments: str) -> None:
        result = self._run(program, *arguments)
        if result.returncode:
            message = " ".join(result.stderr.split())
            raise PaperbookError(f"The private Postgres did not start: {message} (its log: {self._folder}/log)")


def _unprivileged_user() -> pwd.struct_passwd:
    for name in ("paperbook", "postgres", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise PaperbookError("Postgres will not run as root. Add a user for it: useradd --system paperbook")
