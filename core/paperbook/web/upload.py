"""Receiving an upload: straight to disk as it comes, and never whole in memory."""

import asyncio
import hashlib
import re
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from fastapi import HTTPException, Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import ClientDisconnect

from paperbook.domain.text import one_line, shorten
from paperbook.errors import StoreError
from paperbook.intake.receive import ReceivedFile

SILENCE = 120
MOST_PARTS = 250
LONGEST_FIELD = 1 << 18
_WRAPPING = 1 << 20
_BROKEN_OFF = "The upload broke off before its end. Nothing was kept: send it again."


class Form:
    """Its files are in a scratch folder that the caller removes."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        self.files: list[ReceivedFile] = []
        self.fields: dict[str, str] = {}
        self._folder = folder
        self._most_bytes = most_bytes
        self._open = ExitStack()
        self._parts = self._bytes = 0
        self._ended = False

    async def receive(self, request: Request) -> None:
        kind, options = parse_options_header(request.headers.get("content-type"))
        if kind != b"multipart/form-data" or not options.get(b"boundary"):
            raise HTTPException(415, "Send the PDF as multipart/form-data, in a field named `file`.")
        self._fits(int(request.headers.get("content-length", 0)) - _WRAPPING)
        chunks, received = request.stream(), 0
        try:
            parser = MultipartParser(
                options[b"boundary"],
                {
                    "on_part_begin": self._begin,
                    "on_header_field": self._header,
                    "on_header_value": self._header,
                    "on_header_end": lambda: self._headers.extend(b"\n"),
                    "on_headers_finished": self._start,
                    "on_part_data": self._data,
                    "on_part_end": self._end,
                    "on_end": self._finish,
                },
            )
            with self._open:
                while chunk := await asyncio.wait_for(anext(chunks, b""), SILENCE):
                    self._fits((received := received + len(chunk)) - _WRAPPING)
                    await asyncio.to_thread(parser.write, chunk)
        except (ClientDisconnect, TimeoutError):
            raise HTTPException(400, _BROKEN_OFF) from None
        except FormParserError:
            raise HTTPException(400, "The upload is not valid multipart/form-data.") from None
        except OSError as error:
            raise StoreError(f"cannot write to the store: {error.strerror}") from error
        if not self._ended:
            raise HTTPException(400, _BROKEN_OFF)

    def _fits(self, size: int) -> None:
        if size > self._most_bytes:
            raise HTTPException(413, f"The upload is larger than the limit of {self._most_bytes // 1024**2:,} MB.")

    def _begin(self) -> None:
        if (parts := self._parts + 1) > MOST_PARTS:
            raise HTTPException(413, f"An upload has at most {MOST_PARTS} parts.")
        self._parts, self._headers, self._value, self._digest = parts, bytearray(), bytearray(), hashlib.sha256()
        self._file: BinaryIO | None = None

    def _header(self, data: bytes, start: int, end: int) -> None:
        self._headers += data[start:end]

    def _start(self) -> None:
        found = re.search(rb"(?im)^content-disposition(.*)$", self._headers)
        self._names = parse_options_header(bytes(found[1]) if found else None)[1]
        if b"filename" in self._names:
            self._file = self._open.enter_context((self._folder / f"{self._parts}.pdf").open("wb"))

    def _data(self, data: bytes, start: int, end: int) -> None:
        if self._file:
            self._bytes += end - start
            self._fits(self._bytes)
            self._digest.update(data[start:end])
            self._file.write(data[start:end])
        elif len(self._value) + end - start > LONGEST_FIELD:
            raise HTTPException(413, "A field of the upload is too long. A PDF needs a file name.")
        else:
            self._value += data[start:end]

    def _end(self) -> None:
        if self._file is None:
            self.fields[self._names.get(b"name", b"").decode(errors="replace")] = self._value.decode(errors="replace")
            return
        self._file.close()
        name = one_line(re.split(r"[/\\]", self._names[b"filename"].decode(errors="replace"))[-1]).replace("%22", '"')
        if name or self._file_path().stat().st_size:  # A browser sends an empty part for a field left blank.
            self.files.append(
                ReceivedFile(shorten(name, 255) or "Bundle.pdf", self._file_path(), self._digest.hexdigest())
            )

    def _file_path(self) -> Path:
        return self._folder / f"{self._parts}.pdf"

    def _finish(self) -> None:
        self._ended = True
