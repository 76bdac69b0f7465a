"""Sending stored files, singly or as a ZIP that is made as it is sent."""

import asyncio
import io
import time
import zipfile
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import FileResponse, StreamingResponse
from starlette.types import Receive, Scope, Send

from paperbook.errors import StoreError
from paperbook.storage.store import Store, Stored


def _attachment(name: str) -> dict[str, str]:
    plain = "".join(c if c.isascii() and (c.isalnum() or c in " .,-_()") else "_" for c in name)
    return {"Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"}


class Download(Response):
    """A file that is at a local path only for as long as it is being sent."""

    media_type = "application/pdf"

    def __init__(self, file: AbstractAsyncContextManager[Path], name: str, status_code: int = 200) -> None:
        super().__init__(status_code=status_code, headers=_attachment(name))
        self._file = file
        self._name = name

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with self._file as path:
            await FileResponse(path, headers=_attachment(self._name), filename=self._name)(scope, receive, send)


class Archive(StreamingResponse):
    media_type = "application/zip"


async def archive(store: Store, files: Mapping[str, Stored], name: str) -> Archive:
    for stored in files.values():  # Once sending has begun, a fault can only break it off.
        if not await store.has(stored.key):
            raise StoreError(f"the stored file {stored.key} is missing")
    return Archive(_zipped(store, files), headers=_attachment(name))


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self._held = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._held += data
        return len(data)

    def drain(self) -> bytes:
        held, self._held = bytes(self._held), bytearray()
        return held


async def _zipped(store: Store, files: Mapping[str, Stored]) -> AsyncIterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as whole:
        for name, stored in files.items():
            async with store.local(stored.key) as path:
                entry = zipfile.ZipInfo(name, time.localtime()[:6])
                entry.file_size, entry.external_attr = path.stat().st_size, 0o644 << 16
                with path.open("rb") as source, whole.open(entry, "w") as target:
                    while chunk := await asyncio.to_thread(source.read, 1 << 20):
                        target.write(chunk)
                        yield pipe.drain()
    yield pipe.drain()
