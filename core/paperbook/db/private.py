"""The private Postgres: started on demand, shared by concurrent commands, stopped by the last to leave.

Two file locks do the sharing. Every user holds `postgres.users` shared, so whoever can take it
exclusively is the last. `postgres.gate` lets one process at a time arrive or leave. The kernel frees
both when a process dies, so a killed command leaves only a running server, which the next one adopts.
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

WATCH = 2.0
ROLE = "paperbook"
_LONGEST_SOCKET_FOLDER = 107 - len("/.s.PGSQL.5432")


@contextmanager
def private_postgres(home: Path) -> Iterator[str]:
    """Use the server in this state folder for the length of the block. Gives its connection string."""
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
    """Nobody else would start it again if it were killed."""
    leaving = threading.Event()

    def watch() -> None:
        while not leaving.wait(WATCH):
            with suppress(PaperbookError, OSError):  # Its last processes may take a moment to go.
                if not server.answers():
                    with _gate(home):
                        server.start()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        leaving.set()
        watcher.join()


@contextmanager
def _gate(home: Path) -> Iterator[None]:
    with (home / "postgres.gate").open("a") as gate:
        fcntl.flock(gate, fcntl.LOCK_EX)
        yield


class Server:
    """The folder holds the cluster, its log and its socket. Its mode of 0700 is the only login."""

    def __init__(self, folder: Path, descriptor: int) -> None:
        self._folder = folder
        self._descriptor = descriptor
        self._programs = self._find_programs()
        self._as_user: dict[str, Any] = {}
        owner = folder.stat()
        if os.geteuid() == 0:
            self._as_user = {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": []}
        # An open descriptor is a short name for the folder that needs no right to the folders above it.
        # It serves where the path is too long for a socket, or closed to the user that Postgres runs as.
        plain = len(os.fsencode(folder)) <= _LONGEST_SOCKET_FOLDER and str(folder).isascii()
        reachable = not self._as_user or binaries.open_to_all(folder.parent)
        usable = plain and reachable and not set(str(folder)) & set(',"$`\\')
        self._path = str(folder) if usable else f"/proc/self/fd/{descriptor}"

    @classmethod
    @contextmanager
    def at(cls, folder: Path) -> Iterator["Server"]:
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
        if not (self._folder / "data").exists():
            self._create()
        if not self._running():
            options = shlex.join(["-h", "", "-k", self._path, "-p", "5432", "-c", "jit=off"])
            # The server's log must not hold a failed statement's values, which may be a document's text.
            options += " -c log_error_verbosity=terse -c log_checkpoints=off"
            self._must("pg_ctl", "start", "-D", f"{self._path}/data", "-l", f"{self._path}/log", "-o", options)

    def stop(self, mode: str = "fast") -> None:
        self._run("pg_ctl", "stop", "-D", f"{self._path}/data", "-m", mode)

    def answers(self) -> bool:
        return psycopg.pq.PGconn.ping(self.conninfo.encode()) != psycopg.pq.Ping.NO_RESPONSE

    def _running(self) -> bool:
        return self._run("pg_ctl", "status", "-D", f"{self._path}/data").returncode == 0

    def _create(self) -> None:
        # Made under another name, so that an interrupted initdb is never taken for a cluster.
        shutil.rmtree(self._folder / "new", ignore_errors=True)
        locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
        self._must("initdb", "-D", f"{self._path}/new", "-U", ROLE, "-A", "trust", "-E", "UTF8", "--locale", locale)
        (self._folder / "new").rename(self._folder / "data")

    def _find_programs(self) -> Path:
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
                f"Postgres {binaries.OLDEST} or later is not on this machine. Install it (on Debian: "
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
            start_new_session=True,  # Ctrl-C is for the command, which then leaves in good order.
            **self._as_user,
        )

    def _must(self, program: str, *arguments: str) -> None:
        done = self._run(program, *arguments)
        if done.returncode:
            said = " ".join(done.stderr.split())
            raise PaperbookError(f"The private Postgres did not start: {said} (its log: {self._folder}/log)")


def _unprivileged_user() -> pwd.struct_passwd:
    for name in ("paperbook", "postgres", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise PaperbookError("Postgres will not run as root. Add a user for it: useradd --system paperbook")
