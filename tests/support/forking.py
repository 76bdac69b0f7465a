"""Running a command in a fork of a process that has already imported Paperbook.

The fork is a real process, with its own environment, folder, streams and exit status. It saves only the imports,
which take longer than most commands do.
"""

import gc
import importlib
import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import entry_points
from multiprocessing.connection import Connection
from pathlib import Path
from subprocess import DEVNULL, PIPE
from types import SimpleNamespace

from paperbook import cli
from paperbook.pdf import children

_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(
    [
        *(f"paperbook.cli.{path.stem}" for path in Path(cli.__file__).parent.glob("[a-z]*.py")),
        *(entry.module for entry in entry_points(group="paperbook")),
        *children.PRELOAD,
        "paperbook.api",
        "paperbook_index_renderer.layout",
        "paperbook.demo",
        "paperbook.pdf.kit",
        "paperbook.readers.openai_protocol.client",
        "paperbook.storage.s3",
        "alembic.command",
        "sqlalchemy.dialects.postgresql",
        "docx",
        __name__,
    ]
)


class ForkedCommand:
    """Starts `paperbook`, as `Popen` would in text mode and in a new session. It has the methods that tests call."""

    def __init__(self, arguments, environment, folder, stdin=DEVNULL, stdout=PIPE, stderr=PIPE):
        self.args = arguments
        (self.stdin, theirs_in), (self.stdout, theirs_out), (self.stderr, theirs_err) = (
            _ends(stdin, "w"),
            _ends(stdout, "r"),
            _ends(stderr, "r"),
        )
        with theirs_in, theirs_out, theirs_err:
            streams = (theirs_in, theirs_out, theirs_err)
            self._process = _SERVER.Process(target=_command, args=(arguments, environment, folder, streams))
            self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def communicate(self, typed="", timeout=120):
        if self.stdin:
            self.stdin.write(typed)
            self.stdin.close()
        with ThreadPoolExecutor() as threads:
            read = [pipe and threads.submit(pipe.read) for pipe in (self.stdout, self.stderr)]
            try:
                self.wait(timeout)
            finally:
                self.kill()  # If it is overdue, its pipes would never close.
        return [text and text.result() for text in read]

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _ends(stream, mode):
    """Our end of one of the command's streams, if it is a pipe, and the command's end in a form that can be sent."""
    if stream == PIPE:
        reading, writing = os.pipe()
        ours, theirs = (reading, writing) if mode == "r" else (writing, reading)
        return os.fdopen(ours, mode), Connection(theirs)
    if stream == DEVNULL:
        return None, Connection(os.open(os.devnull, os.O_RDWR))
    return None, Connection(os.dup(stream if isinstance(stream, int) else stream.fileno()))


def _command(arguments, environment, folder, streams):
    from paperbook.cli.entry import main

    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    for number, stream in enumerate(streams):
        os.dup2(stream.fileno(), number)
        stream.close()
    sys.stdin, sys.stdout = os.fdopen(0, closefd=False), os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    gc.freeze()  # Looking through all that was imported would copy every page of it.
    children.subprocess = SimpleNamespace(Popen=_ForkedChild, DEVNULL=None)
    sys.argv = ["paperbook", *arguments]
    main()


class _ForkedChild:
    """Starts a child for PDF work by forking too. It has the methods of `Popen` that `pdf.children` calls."""

    def __init__(self, command, stdin, **_):
        self._status = None
        self.pid = os.fork()
        if self.pid == 0:
            try:
                self._serve(stdin, *command[command.index("-m") + 1 :])
            finally:
                os._exit(0)
        os.setpgid(self.pid, self.pid)  # As with `Popen`, its group must exist before anything can kill the group.

    @staticmethod
    def _serve(socket, module, *preload):
        gc.freeze()  # Collecting one of the parent's objects could close a descriptor that has been reused.
        signal.set_wakeup_fd(-1)
        os.setpgid(0, 0)
        for number, source in enumerate([socket, socket, os.open(os.devnull, os.O_WRONLY)]):
            os.dup2(source, number)
        os.closerange(3, 4096)
        sys.stdin, sys.argv = os.fdopen(0), [module, *preload]
        importlib.import_module(module).main()

    def poll(self):
        return self.wait(os.WNOHANG)

    def wait(self, options=0):
        if self._status is None and (ended := os.waitpid(self.pid, options))[0]:
            self._status = os.waitstatus_to_exitcode(ended[1])
        return self._status

    def kill(self):
        if self._status is None:
            os.kill(self.pid, signal.SIGKILL)
