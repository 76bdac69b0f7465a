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
import tempfile
from importlib.metadata import entry_points
from pathlib import Path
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
        "paperbook.pdf.kit",
        "paperbook.readers.openai_protocol.client",
        "paperbook.storage.s3",
        "alembic.command",
        "docx",
        "pytest",  # Each fork imports the main module again.
    ]
)
TIMEOUT = 120


def run(arguments, environment, folder):
    """Like `subprocess.run` of `paperbook`, with no input and its output captured."""
    with tempfile.TemporaryDirectory() as streams:
        out, err = Path(streams, "out"), Path(streams, "err")
        process = _SERVER.Process(target=_command, args=(arguments, environment, folder, out, err))
        process.start()
        process.join(TIMEOUT)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, TIMEOUT, stderr=err.read_text())
        return subprocess.CompletedProcess(arguments, process.exitcode, out.read_text(), err.read_text())


def _command(arguments, environment, folder, out, err):
    from paperbook.cli.main import main

    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    for number, (file, mode) in enumerate([(os.devnull, os.O_RDONLY), (out, os.O_WRONLY), (err, os.O_WRONLY)]):
        os.dup2(os.open(file, mode | os.O_CREAT), number)
    children.subprocess = SimpleNamespace(Popen=_ForkedChild, DEVNULL=None)
    sys.argv = ["paperbook", *arguments]
    main()


class _ForkedChild:
    """Starts a child for PDF work by forking too. It has the methods of `Popen` that `pdf.children` calls."""

    def __init__(self, command, stdin, **_):
        self._status = None
        self._pid = os.fork()
        if self._pid == 0:
            try:
                self._serve(stdin, *command[command.index("-m") + 1 :])
            finally:
                os._exit(0)

    @staticmethod
    def _serve(socket, module, *preload):
        gc.freeze()  # Collecting one of the parent's objects could close a descriptor that has been reused.
        signal.set_wakeup_fd(-1)
        os.setsid()
        for number, source in enumerate([socket, socket, os.open(os.devnull, os.O_WRONLY)]):
            os.dup2(source, number)
        os.closerange(3, 4096)
        sys.stdin, sys.argv = os.fdopen(0), [module, *preload]
        importlib.import_module(module).main()

    def poll(self):
        return self.wait(os.WNOHANG)

    def wait(self, options=0):
        if self._status is None and (ended := os.waitpid(self._pid, options))[0]:
            self._status = os.waitstatus_to_exitcode(ended[1])
        return self._status

    def kill(self):
        if self._status is None:
            os.kill(self._pid, signal.SIGKILL)
