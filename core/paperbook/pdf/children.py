"""A pool of child processes for PDF work.

PDFium is not thread-safe, and a bad file can crash or hang it. The standard library's pool cannot end one
overdue call, and one crash breaks every call in it, so each call here has a process to itself.
"""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from paperbook.errors import ChildError
from paperbook.pdf.child import LENGTH, lack_of_room

T = TypeVar("T")

PRELOAD = (
    "paperbook.intake.pdf_format",
    "paperbook.extract.page_text",
    "paperbook.pdf.cut",
    "paperbook.carve.evidence",
)
"""The modules that a child imports at start-up if it will ingest bundles."""
NICENESS = 5
"""Children give way to the process that answers people's requests, and to Postgres."""


class _Child:
    """One child process, and the socket to it."""

    def __init__(self, preload: Sequence[str], niceness: int = NICENESS) -> None:
        self._socket, child_socket = socket.socketpair()
        self._socket.setblocking(False)
        child_socket.setblocking(True)  # It would be non-blocking if any library had set a default socket time-out.
        # The libraries' warnings quote the document, so they stay in memory and are never shown.
        self._messages = os.fdopen(os.memfd_create("messages"), "r+b", buffering=0)
        with child_socket:
            self.process = subprocess.Popen(
                # -P keeps the current folder, which may hold anything, off the import path.
                (sys.executable, "-P", "-m", "paperbook.pdf.child", *preload),
                stdin=child_socket.fileno(),
                stdout=child_socket.fileno(),
                stderr=self._messages,
                process_group=0,  # Ctrl-C must not look like a crash, which would cost the job an attempt.
            )
        os.setpriority(os.PRIO_PROCESS, self.process.pid, os.getpriority(os.PRIO_PROCESS, 0) + niceness)

    async def exchange(self, request: bytes) -> bytearray:
        """Send a request, and return the reply. Raises `ConnectionError` if the child dies."""
        self._messages.truncate(self._messages.seek(0))
        await asyncio.get_running_loop().sock_sendall(self._socket, LENGTH.pack(len(request)) + request)
        return await self._receive(*LENGTH.unpack(await self._receive(LENGTH.size)))

    async def _receive(self, length: int) -> bytearray:
        remaining = memoryview(buffer := bytearray(length))
        while remaining:
            if not (count := await asyncio.get_running_loop().sock_recv_into(self._socket, remaining)):
                raise ConnectionResetError
            remaining = remaining[count:]
        return buffer

    async def wait(self) -> int:
        """Wait for the process to exit, and return its exit status."""
        try:
            return await asyncio.to_thread(self.process.wait)
        finally:
            self._close()

    def error_output(self) -> str:
        """Return the end of what it has written to standard error in this call."""
        size = os.fstat(self._messages.fileno()).st_size
        return os.pread(self._messages.fileno(), 200, max(0, size - 200)).decode(errors="replace")

    def _close(self) -> None:
        self._socket.close()
        self._messages.close()

    async def kill(self) -> int:
        """Kill the process and any program that it has started, and return its exit status."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        return await self.wait()

    def kill_idle(self) -> None:
        """Kill an idle child without awaiting. It exits at once, and a second Ctrl-C has no await to interrupt."""
        self.process.kill()
        self.process.wait()
        self._close()


_prestarted: list[_Child] = []


def prestart(count: int) -> None:
    """Start children early, so that they import their modules while this process imports its own.

    The first `Children` that is created with `PRELOAD` takes them over.
    """
    _prestarted.extend(_Child(PRELOAD) for _ in range(count))


class Children:
    """A pool of up to `size` child processes, started on demand. Each imports the `preload` modules."""

    def __init__(self, size: int, preload: Sequence[str] = (), niceness: int = NICENESS) -> None:
        self.size = size
        self._preload, self._niceness = preload, niceness
        self._slots = asyncio.Semaphore(size)
        self._idle: list[_Child] = []
        while preload == PRELOAD and _prestarted:
            if len(self._idle) < size:
                self._idle.append(_prestarted.pop())
            else:
                _prestarted.pop().kill_idle()

    def warm(self, count: int) -> None:
        """Start children until `count` are idle, so that their imports are done before work arrives."""
        while len(self._idle) < min(count, self.size):
            self._idle.append(_Child(self._preload, self._niceness))

    async def call(self, function: Callable[..., T], *args: Any, deadline: float) -> T:
        """Run a module-level function in a child, and return its result.

        `deadline` is in seconds, counted from when a child is free. A crash or a time-out raises `ChildError`. If the
        function raises, a `PaperbookError` is passed on, an `OSError` becomes `StoreError`, and any other exception
        becomes `ChildError`.
        """
        value, error = pickle.loads(await self._send(function, args, deadline))
        if error is not None:
            raise error
        return value  # type: ignore[no-any-return]

    async def _send(self, function: Callable[..., Any], args: tuple[Any, ...], deadline: float) -> bytearray:
        async with self._slots:
            request = pickle.dumps((deadline, pickle.dumps((function, args))))
            child = self._acquire()
            try:
                async with asyncio.timeout(deadline):
                    reply = await child.exchange(request)
            except TimeoutError:
                await child.kill()
                raise ChildError(f"PDF work did not end within {deadline:g} s") from None
            except ConnectionError:
                full = lack_of_room(child.error_output())  # qpdf aborts if its last write fails.
                status = _describe_exit(await child.kill())
                raise full or ChildError(f"the PDF library crashed ({status})") from None
            except BaseException:
                await child.kill()
                raise
            self._idle.append(child)
        return reply

    async def close(self) -> None:
        """Kill the idle children."""
        while self._idle:
            self._idle.pop().kill_idle()

    def _acquire(self) -> _Child:
        """Return an idle child that is still alive, or start a new one."""
        while self._idle:
            if (child := self._idle.pop()).process.poll() is None:
                return child
            child.kill_idle()
        return _Child(self._preload, self._niceness)


def _describe_exit(status: int) -> str:
    return signal.strsignal(-status) or "a signal" if status < 0 else f"exit status {status}"
