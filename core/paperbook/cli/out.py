"""`--out`: writing a bundle's files into a folder that may hold anything.

A manifest in the folder records each file that was written, with its checksum. Only a file that still
matches is ever replaced or removed, so a copy that counsel has since marked up is safe too.
"""

import asyncio
import fcntl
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
from paperbook.storage.scratch import replacing
from paperbook.storage.store import Store, Stored, sha256_of

MANIFEST = ".paperbook.json"


class _Manifest(BaseModel):
    bundle_sha256: str
    files: dict[str, str] = {}


@dataclass
class Written:
    folder: Path | None = None
    index: Path | None = None
    members: dict[int, Path] = field(default_factory=dict)


def check(out: Path) -> None:
    """Refuse a folder that cannot be written, before the work and not after it."""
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
    rows = status.bundle.members
    try:
        with _folder_for(out, status, own_folder) as (folder, manifest):
            ours = {
                path.name
                for path in folder.iterdir()
                if path.name in manifest.files and _holds(path, manifest.files[path.name])
            }
            manifest.files = {}

            async def place(stem: str, stored: Stored) -> Path:
                target = _free_name(folder, stem, stored, ours)
                if not _holds(target, stored.sha256):
                    async with store.local(stored.key) as source:
                        await asyncio.to_thread(_copy, source, target, stored)
                elif target.name not in ours:
                    return target  # It has the right bytes, but is someone else's to keep.
                manifest.files[target.name] = stored.sha256
                return target

            written = Written(folder)
            for row in rows:
                written.members[row.ordinal] = await place(member_stem(row, len(rows)), files[row.ordinal])
            written.index = await place("Index", index) if index else None
            for outdated in ours - manifest.files.keys():  # They carry titles that no longer stand.
                (folder / outdated).unlink()
            _save(folder, manifest)
    except OSError as error:
        raise PaperbookError(f"Cannot write in {out}: {error.strerror}.") from error
    return written


@contextmanager
def _folder_for(out: Path, status: Status, own_folder: bool) -> Iterator[tuple[Path, _Manifest]]:
    """`out` itself, unless it is shared or holds another bundle; then a folder inside, named after this one."""
    stem = bundle_stem(status.bundle)
    inner = (_manifest_in(out / stem) or _Manifest(bundle_sha256="")).bundle_sha256 == status.sha256
    candidates = _numbered(out, stem, "")
    folder = next(candidates) if own_folder or inner else out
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
    return (folder / (f"{stem} ({n}){suffix}" if n > 1 else stem + suffix) for n in count(1))


def _free_name(folder: Path, stem: str, stored: Stored, ours: set[str]) -> Path:
    return next(
        path
        for path in _numbered(folder, stem, ".pdf")
        if path.name in ours or not os.path.lexists(path) or _holds(path, stored.sha256)
    )


def _holds(path: Path, sha256: str) -> bool:
    readable = path.is_file() and not path.is_symlink() and os.access(path, os.R_OK)
    return readable and sha256_of(path) == sha256


def _copy(source: Path, target: Path, stored: Stored) -> None:
    with replacing(target) as partial:
        shutil.copyfile(source, partial)
        if sha256_of(partial) != stored.sha256:
            raise StoreError(f"The stored file {stored.key} does not match its checksum.")


def _save(folder: Path, manifest: _Manifest) -> None:
    with replacing(folder / MANIFEST) as partial:
        partial.write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
