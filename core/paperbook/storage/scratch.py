"""Local folders for files on their way in or out. Each is locked while in use, so a dead process's can be told."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

_MAKING = 5  # Seconds within which a new folder may not have been locked yet.
_IN_USE = ".in-use"


@contextmanager
def scratch_in(root: Path) -> Iterator[Path]:
    # A file, since on NFS a folder's lock is not seen by other machines.
    with (
        tempfile.TemporaryDirectory(dir=root, ignore_cleanup_errors=True) as name,
        Path(name, _IN_USE).open("w") as mark,
    ):
        with suppress(OSError):
            fcntl.flock(mark, fcntl.LOCK_EX)
        yield Path(name)


def clear_abandoned(root: Path) -> None:
    for folder in root.glob("*"):
        with suppress(OSError):  # It is in use, or has just gone, or cannot be locked.
            if folder.stat().st_mtime < time.time() - _MAKING:
                with (folder / _IN_USE).open("a") as mark:
                    fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write, which takes the target's place only if the block ends well."""
    partial = target.with_name(f".paperbook-{uuid4()}.part")
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def clear_partials(folder: Path) -> None:
    """What `replacing` was writing there when its process was killed."""
    for partial in folder.glob(".paperbook-*.part"):
        with suppress(OSError):
            if partial.stat().st_mtime < time.time() - 3600:
                partial.unlink()


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
