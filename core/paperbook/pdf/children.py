"""Child processes for PDF work.

PDFium is not thread-safe, and a bad file can crash or hang it. The standard library's pool cannot end one
overdue call, and one crash breaks every call in it, so each call here has a process to itself.
"""

import asyncio
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from paperbook.errors import ChildError
from paperbook.pdf.child import LENGTH

T = TypeVar("T")

PRELOAD = (
    "paperbook.intake.pdf_format",
    "paperbook.extract.page_text",
    "paperbook.pdf.cut",
    "paperbook.carve.evidence",
)
"""What a child that takes in bundles will need."""


class _Child:
    def __init__(self, preload: Sequence[str]) -> None:
        self._line, theirs = socket.socketpair()
        self._line.setblocking(False)
        theirs.setblocking(True)  # It would not be, once any library has set a default time-out for sockets.
        with theirs:
            self.process = subprocess.Popen(
                # -P keeps the current folder, which may hold anything, off the import path.
                (sys.executable, "-P", "-m", "paperbook.pdf.child", *preload),
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.DEVNULL,  # The libraries' warnings quote the document.
                start_new_session=True,  # Ctrl-C must not look like a crash, which would cost the job an attempt.
            )

    async def exchange(self, request: bytes) -> bytearray:
        await asyncio.get_running_loop().sock_sendall(self._line, LENGTH.pack(len(request)) + request)
        return await self._receive(*LENGTH.unpack(await self._receive(LENGTH.size)))

    async def _receive(self, length: int) -> bytearray:
        left = memoryview(whole := bytearray(length))
        while left:
            if not (count := await asyncio.get_running_loop().sock_recv_into(self._line, left)):
                raise ConnectionResetError
            left = left[count:]
        return whole

    async def ended(self) -> int:
        try:
            return await asyncio.to_thread(self.process.wait)
        finally:
            self._line.close()

    async def end(self) -> None:
        self.process.kill()
        await self.ended()

    def dismiss(self) -> None:
        """An idle one ends at once, so there is no wait that a second Ctrl-C could cut short."""
        self.process.kill()
        self.process.wait()
        self._line.close()


_ahead: list[_Child] = []


def prestart(count: int) -> None:
    """Start children before this process has done its own imports, so that theirs are done meanwhile."""
    _ahead.extend(_Child(PRELOAD) for _ in range(count))


class Children:
    def __init__(self, size: int, preload: Sequence[str] = ()) -> None:
        self.size = size
        self._preload = preload
        self._slots = asyncio.Semaphore(size)
        self._idle: list[_Child] = []
        self.callers = 0
        """Calls that are being worked on, or are waiting for a child."""
        while preload == PRELOAD and _ahead:
            if len(self._idle) < size:
                self._idle.append(_ahead.pop())
            else:
                _ahead.pop().dismiss()

    def warm(self, count: int) -> None:
        """Start children now, so that their imports are done by the time that work comes."""
        while len(self._idle) < min(count, self.size):
            self._idle.append(_Child(self._preload))

    async def call(self, function: Callable[..., T], *args: Any, deadline: float) -> T:
        """Run a module-level function in a child. `deadline` is in seconds, from when a child is free."""
        self.callers += 1
        try:
            value, error = pickle.loads(await self._ask(function, args, deadline))
        finally:
            self.callers -= 1
        if error is not None:
            raise error
        return value  # type: ignore[no-any-return]

    async def _ask(self, function: Callable[..., Any], args: tuple[Any, ...], deadline: float) -> bytearray:
        async with self._slots:
            request = pickle.dumps((deadline, pickle.dumps((function, args))))
            child = self._take()
            try:
                async with asyncio.timeout(deadline):
                    reply = await child.exchange(request)
            except TimeoutError:
                await child.end()
                raise ChildError(f"PDF work did not end within {deadline:g} s") from None
            except ConnectionError:
                raise ChildError(f"the PDF library crashed ({_cause(await child.ended())})") from None
            except BaseException:
                await child.end()
                raise
            self._idle.append(child)
        return reply

    async def close(self) -> None:
        while self._idle:
            self._idle.pop().dismiss()

    def _take(self) -> _Child:
        while self._idle:
            if (child := self._idle.pop()).process.poll() is None:
                return child
            child.dismiss()
        return _Child(self._preload)


def _cause(status: int) -> str:
    return signal.strsignal(-status) or "a signal" if status < 0 else f"exit status {status}"
