"""Child processes for PDF work.

PDFium is not thread-safe, and a bad file can crash or hang it. The standard library's pool cannot end one
overdue call, and one crash breaks every call in it, so each call here has a process to itself.
"""

import asyncio
import pickle
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from paperbook.errors import ChildError
from paperbook.pdf.child import LENGTH

T = TypeVar("T")


class Children:
    def __init__(self, size: int, preload: Sequence[str] = ()) -> None:
        self.size = size
        self._preload = preload
        self._slots = asyncio.Semaphore(size)
        self._idle: list[asyncio.subprocess.Process] = []

    async def warm(self, count: int) -> None:
        """Start children now, so that their imports are done by the time that work comes."""
        while len(self._idle) < min(count, self.size):
            self._idle.append(await self._start())

    async def call(self, function: Callable[..., T], *args: Any, deadline: float) -> T:
        """Run a module-level function in a child. `deadline` is in seconds, from when a child is free."""
        request = pickle.dumps((deadline, pickle.dumps((function, args))))
        async with self._slots:
            child = await self._take()
            try:
                async with asyncio.timeout(deadline):
                    reply = await _exchange(child, request)
            except TimeoutError:
                await _end(child)
                raise ChildError(f"PDF work did not end within {deadline:g} s") from None
            except (asyncio.IncompleteReadError, ConnectionError):
                raise ChildError(f"the PDF library crashed ({_cause(await child.wait())})") from None
            except BaseException:
                await _end(child)
                raise
            self._idle.append(child)
        value, error = pickle.loads(reply)
        if error is not None:
            raise error
        return value  # type: ignore[no-any-return]

    async def close(self) -> None:
        idle, self._idle = self._idle, []
        await asyncio.gather(*map(_end, idle))

    async def _take(self) -> asyncio.subprocess.Process:
        while self._idle:
            if (child := self._idle.pop()).returncode is None:
                return child
        return await self._start()

    async def _start(self) -> asyncio.subprocess.Process:
        # -P keeps the current folder, which may hold anything, off the import path.
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "paperbook.pdf.child", *self._preload),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,  # The libraries' warnings quote the document.
            start_new_session=True,  # Ctrl-C must not look like a crash, which would cost the job an attempt.
        )


async def _exchange(child: asyncio.subprocess.Process, request: bytes) -> bytes:
    assert child.stdin
    assert child.stdout
    child.stdin.write(LENGTH.pack(len(request)) + request)
    await child.stdin.drain()
    (length,) = LENGTH.unpack(await child.stdout.readexactly(LENGTH.size))
    return await child.stdout.readexactly(length)


async def _end(child: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        child.kill()
    await child.communicate()


def _cause(status: int) -> str:
    return signal.strsignal(-status) or "a signal" if status < 0 else f"exit status {status}"
