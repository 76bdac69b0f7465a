"""`--out`: writing a bundle's files into a folder that may already hold other files.

A manifest in the folder records each file that was written, with its checksum. Only a file that still matches its
checksum is ever replaced or removed, so a copy that a lawyer has since annotated is safe too.
"""

import asyncio
import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from pydantic import BaseModel, ValidationError

from paperbook.db.tables.projection import Status
from paperbook.domain.file_names import bundle_stem, member_stem
from paperbook.errors import InputError, PaperbookError, StoreError
from paperbook.pdf.title import Handout, of_member
from paperbook.storage.scratch import atomic_write
from paperbook.storage.store import Store, Stored, sha256_of

MANIFEST = ".paperbook.json"


class _Manifest(BaseModel):
    """The bundle that a folder belongs to, and the checksum of each file written there, by name."""

    bundle_sha256: str
    files: dict[str, str] = {}


@dataclass
class Written:
    """The paths that `write` produced. `members` is keyed by ordinal."""

    folder: Path | None = None
    index: Path | None = None
    members: dict[int, Path] = field(default_factory=dict)


def check(out: Path) -> None:
    """Raise `InputError` if `out` cannot be written. Commands call this before they start any work."""
    nearest = next(path for path in (out, *out.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"--out: {nearest} is not a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"--out: you may not write in {nearest}.")


async def write(
    store: Store,
    out: Path,
    status: Status,
    files: Mapping[int, Stored],
    index: Stored | None,
    *,
    own_folder: bool,
) -> Written:
    """Copy a bundle's member PDFs and index into `out`, and remove outdated files from an earlier run.

    With `own_folder`, they go in a subfolder named after the bundle.
    """
    rows = status.bundle.members
    try:
        with _folder_for(out, status, own_folder) as (folder, manifest):
            replaceable = {
                path.name
                for path in folder.iterdir()
                if path.name in manifest.files and _has_checksum(path, manifest.files[path.name])
            }
            manifest.files = {}

            async def place(stem: str, handout: Handout) -> Path:
                async with store.local(handout.stored.key) as source:
                    ending, sha256 = await asyncio.to_thread(_ending_and_checksum, source, handout)
                    target = _free_name(folder, stem, sha256, replaceable)
                    if not _has_checksum(target, sha256):
                        await asyncio.to_thread(_copy, source, ending, target)
                    elif target.name not in replaceable:
                        return target  # It has the right bytes, but we did not write it: keep it out of the manifest.
                manifest.files[target.name] = sha256
                return target

            written = Written(folder)
            for row in rows:
                handout = of_member(row, files[row.ordinal])
                written.members[row.ordinal] = await place(member_stem(row, len(rows)), handout)
            written.index = await place("Index", Handout(index)) if index else None
            for outdated in replaceable - manifest.files.keys():  # Their names contain outdated titles.
                (folder / outdated).unlink()
            _save(folder, manifest)
    except OSError as error:
        raise PaperbookError(f"Cannot write in {out}: {error.strerror}.") from error
    return written


@contextmanager
def _folder_for(out: Path, status: Status, own_folder: bool) -> Iterator[tuple[Path, _Manifest]]:
    """Lock the folder to write in, and yield it with its manifest.

    That is a subfolder named after the bundle if `own_folder` is set, if the bundle already has such a subfolder, or if
    `out` holds another bundle. Otherwise it is `out` itself.
    """
    stem = bundle_stem(status.bundle)
    has_subfolder = (_manifest_in(out / stem) or _Manifest(bundle_sha256="")).bundle_sha256 == status.sha256
    candidates = _numbered(out, stem, "")
    folder = next(candidates) if own_folder or has_subfolder else out
    while True:
        if folder == out or not os.path.lexists(folder) or (folder.is_dir() and not folder.is_symlink()):
            folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                with suppress(OSError):  # Some shared drives cannot lock a folder.
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
                if manifest := _claim(folder, status.sha256):
                    yield folder, manifest
                    return
            finally:
                os.close(descriptor)
        folder = next(candidates)


def _claim(folder: Path, bundle_sha256: str) -> _Manifest | None:
    """Return a folder's manifest, creating one if there is none. Returns None if it is not this bundle's."""
    if not os.path.lexists(folder / MANIFEST):
        _save(folder, _Manifest(bundle_sha256=bundle_sha256))
    manifest = _manifest_in(folder)
    return manifest if manifest and manifest.bundle_sha256 == bundle_sha256 else None


def _manifest_in(folder: Path) -> _Manifest | None:
    try:
        return _Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except (OSError, ValidationError):
        return None


def _numbered(folder: Path, stem: str, suffix: str) -> Iterator[Path]:
    """Yield the paths `stem`, `stem (2)`, `stem (3)` and so on."""
    return (folder / (f"{stem} ({n}){suffix}" if n > 1 else stem + suffix) for n in count(1))


def _free_name(folder: Path, stem: str, sha256: str, replaceable: set[str]) -> Path:
    """Return the first numbered path that is ours to replace, is unused, or already has the right bytes."""
    return next(
        path
        for path in _numbered(folder, stem, ".pdf")
        if path.name in replaceable or not os.path.lexists(path) or _has_checksum(path, sha256)
    )


def _has_checksum(path: Path, sha256: str) -> bool:
    """Return whether `path` is a readable regular file with this checksum."""
    readable = path.is_file() and not path.is_symlink() and os.access(path, os.R_OK)
    return readable and sha256_of(path) == sha256


def _ending_and_checksum(source: Path, handout: Handout) -> tuple[bytes, str]:
    """Verify a stored file, and return the bytes to append to it and the checksum that it will then have."""
    with source.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256")
    if digest.hexdigest() != handout.stored.sha256:
        raise StoreError(f"The stored file {handout.stored.key} does not match its checksum.")
    digest.update(ending := handout.ending(source))
    return ending, digest.hexdigest()


def _copy(source: Path, ending: bytes, target: Path) -> None:
    with atomic_write(target) as partial:
        shutil.copyfile(source, partial)
        with partial.open("ab") as stream:
            stream.write(ending)


def _save(folder: Path, manifest: _Manifest) -> None:
    with atomic_write(folder / MANIFEST) as partial:
        partial.write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
