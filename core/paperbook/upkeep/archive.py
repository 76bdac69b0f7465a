"""The backup format: a ZIP holding each table as Postgres COPY text, the stored files, and a manifest.

The ZIP's comment ends in the SHA-256 of every byte before it, so any damage is found before anything is restored.
"""

import hashlib
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from paperbook.errors import InputError
from paperbook.storage.scratch import atomic_write, clear_partials, sync

FORMAT = 1
_MANIFEST = "manifest.json"
_COMMENT_PREFIX = b"paperbook backup, sha256 "
_DIGEST_LENGTH = 64


class Manifest(BaseModel):
    """A backup's table of contents, and the versions of Paperbook and of the schema that it came from."""

    format: int = FORMAT
    paperbook: str
    revision: str
    taken_at: datetime
    plugin_steps: dict[str, list[str]]
    tables: dict[str, list[str]]
    """Each table's columns, with the tables in an order in which they can be loaded."""
    files: list[str] = []
    missing: list[str] = []
    """The keys of files that rows refer to, but that were already lost or damaged in the store."""


@contextmanager
def writing(file: Path) -> Iterator[zipfile.ZipFile]:
    """Yield a new ZIP to fill. If the block succeeds, add its checksum and atomically replace `file` with it."""
    clear_partials(file.absolute().parent)
    with atomic_write(file) as partial:
        partial.touch(mode=0o600)
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            archive.comment = _COMMENT_PREFIX + b"0" * _DIGEST_LENGTH
            yield archive
        digest = _digest(partial)
        with partial.open("r+b") as stream:
            stream.seek(-_DIGEST_LENGTH, 2)
            stream.write(digest)
        sync(partial)
    sync(file.absolute().parent)


def add_manifest(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    archive.writestr(_MANIFEST, manifest.model_dump_json(indent=1))


@contextmanager
def reading(file: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """Verify a backup's checksum and format, and yield its ZIP and manifest. Raises `InputError` if it is invalid."""
    try:
        archive = zipfile.ZipFile(file)
    except OSError as error:
        raise InputError(f"{file}: cannot read it: {error.strerror or 'it is damaged'}.") from error
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise InputError(f"{file} is cut short, damaged, or not a Paperbook backup. Nothing was restored.") from error
    with archive:
        if archive.comment != _COMMENT_PREFIX + _digest(file):
            raise InputError(
                f"{file} does not match its checksum: it is damaged, or not a backup. Nothing was restored."
            )
        try:
            manifest = Manifest.model_validate_json(archive.read(_MANIFEST))
        except (KeyError, ValidationError):
            manifest = None
        if manifest is None or manifest.format > FORMAT:
            raise InputError(f"{file} was made by a later Paperbook. Upgrade first.")
        yield archive, manifest


def _digest(file: Path) -> bytes:
    """Return the hexadecimal SHA-256 of a file, excluding the digest at its end."""
    digest, remaining = hashlib.sha256(), file.stat().st_size - _DIGEST_LENGTH
    with file.open("rb") as stream:
        while remaining > 0 and (chunk := stream.read(min(remaining, 1 << 20))):
            digest.update(chunk)
            remaining -= len(chunk)
    return digest.hexdigest().encode()
