"""The `Store` protocol, and how stored files are named."""

import hashlib
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Protocol
from uuid import UUID


class Area(StrEnum):
    """The first part of a stored file's key, which says what kind of file it is."""

    ORIGINALS = "originals"
    WORKING = "working"
    MEMBERS = "members"
    DERIVED = "derived"


class Stored(NamedTuple):
    """A stored file's key and checksum."""

    key: str
    sha256: str


def key_for(area: Area, bundle_id: UUID, sha256: str) -> Stored:
    """Return a file's key and checksum. The key contains the checksum, so it can never refer to different bytes."""
    return Stored(f"{area}/{bundle_id}/{sha256}", sha256)


def sha256_of(file: Path) -> str:
    """Return a file's SHA-256, in hexadecimal."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


class Store(Protocol):
    """Durable storage for bundles' files. Every method raises `StoreError` when the store fails."""

    def scratch(self) -> AbstractContextManager[Path]:
        """Yield a local temporary folder for files that will be `put`. It is removed when the block ends."""

    async def put(self, key: str, file: Path) -> None:
        """Move a scratch file into the store. The write is atomic, and survives a power cut."""

    def local(self, key: str) -> AbstractAsyncContextManager[Path]:
        """Yield a local path from which a stored file can be read until the block ends."""

    async def has(self, key: str) -> bool:
        """Return whether a file is stored under this key."""

    def bundles(self) -> AsyncIterator[tuple[UUID, list[str]]]:
        """Yield each bundle id that appears in the store, with the keys of its files."""

    async def discard(self, key: str, older_than: float) -> bool:
        """Remove a file unless it was put in the last `older_than` seconds. Returns whether it was removed."""

    async def erase(self, bundle_id: UUID) -> None:
        """Remove all of a bundle's files, including any earlier versions that the store keeps."""

    async def clear_scratch(self) -> None:
        """Remove the scratch folders and partial uploads that killed processes left behind."""

    async def check_writable(self) -> None:
        """Check that the store accepts writes, by writing a file and removing it."""

    def close(self) -> None:
        """Remove any local copies."""
