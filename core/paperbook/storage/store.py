"""What Paperbook needs of a file store, and how files are named in it."""

import hashlib
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Protocol
from uuid import UUID


class Area(StrEnum):
    ORIGINALS = "originals"
    WORKING = "working"
    MEMBERS = "members"
    DERIVED = "derived"


class Stored(NamedTuple):
    key: str
    sha256: str


def name_for(area: Area, bundle_id: UUID, sha256: str) -> Stored:
    """A file is named by its bytes, so a key never comes to mean other bytes than a row says it does."""
    return Stored(f"{area}/{bundle_id}/{sha256}", sha256)


def sha256_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


class Store(Protocol):
    """Every method raises `StoreError` when the store fails."""

    def scratch(self) -> AbstractContextManager[Path]:
        """A local folder for files on their way in. It is removed when the block ends."""

    async def put(self, key: str, file: Path) -> None:
        """Take over a scratch file. A reader sees all of it or nothing, and it survives a power cut."""

    def local(self, key: str) -> AbstractAsyncContextManager[Path]:
        """The file at a local path, to read until the block ends."""

    async def has(self, key: str) -> bool: ...

    def bundles(self) -> AsyncIterator[tuple[UUID, list[str]]]:
        """The keys of the stored files, by the bundle that their names give."""

    async def discard(self, key: str, older_than: float) -> bool:
        """Remove a file, unless it was put within this many seconds."""

    async def erase(self, bundle_id: UUID) -> None:
        """Remove every file of a bundle, and whatever the store keeps of earlier ones."""

    async def clear_scratch(self) -> None:
        """Remove what killed processes left on its way in."""

    async def check_writable(self) -> None:
        """Really write something, and remove it."""

    def close(self) -> None:
        """Remove any local copies."""
