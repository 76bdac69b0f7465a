import os
from pathlib import Path

import pytest

from paperbook.errors import StoreError
from paperbook.storage.folder import FolderStore


async def test_a_file_is_synced_before_it_appears_and_its_folder_after(tmp_path, monkeypatch):
    store, target, synced, fsync = FolderStore(tmp_path / "files"), tmp_path / "files/a/b", [], os.fsync

    def noting(descriptor):
        synced.append((Path(f"/proc/self/fd/{descriptor}").readlink().name, target.exists()))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", noting)
    with store.scratch() as folder:
        (folder / "new").write_bytes(b"whole")
        await store.put("a/b", folder / "new")
    assert synced[-2:] == [("new", False), ("a", True)]
    async with store.local("a/b") as path:
        assert path.read_bytes() == b"whole"


async def test_a_missing_file_is_a_store_error(tmp_path):
    with pytest.raises(StoreError, match="cannot read a/b"):
        async with FolderStore(tmp_path).local("a/b"):
            pass
