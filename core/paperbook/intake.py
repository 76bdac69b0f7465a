"""Taking a file in as a bundle."""

import asyncio
import hashlib
import stat
from pathlib import Path
from typing import BinaryIO
from uuid import UUID, uuid5

from paperbook.errors import ChildError, InputError, StoreError
from paperbook.jobs.kinds import CARVE
from paperbook.jobs.queue import enqueue
from paperbook.pdf import calls
from paperbook.services import Services
from paperbook.settle.deliver import wake
from paperbook.storage.store import Area, name_for, sha256_of
from paperbook.tables import bundles, derived, matters, runs
from paperbook.tables.bundles import Upload
from paperbook.text import one_line, printable

ADMIT_DEADLINE = 300
LONGEST_NOTE = 2000
REPAIRED = "The file was damaged, and has been repaired. Check that no page is missing."


async def submit(
    services: Services, file: Path, *, password: str | None = None, matter: str | None = None, note: str | None = None
) -> UUID:
    """Store a file and queue its carve. The same bytes are the same bundle, which then carries on."""
    if note and len(note) > LONGEST_NOTE:
        raise InputError(f"the note is longer than {LONGEST_NOTE} characters")
    async with services.pool.connection() as conn:
        matter_id = await matters.find(conn, matter)
    with services.store.scratch() as folder:
        # All is read from our own copy, so a file that changes meanwhile cannot part from its digest.
        sha256 = await asyncio.to_thread(_copy, file, folder / "upload.pdf")
        bundle_id = uuid5(matter_id, sha256)
        async with services.pool.connection() as conn:
            known = await bundles.get(conn, bundle_id)
            filed = await derived.rebuildable(conn, bundle_id)
        stored = known is not None and await services.store.has(known.working_key)
        upload = None if stored else await _store(services, bundle_id, sha256, folder / "upload.pdf", password)
    lost = [document for document, key in filed.items() if not await services.store.has(key)]

    async with services.pool.connection() as conn, conn.transaction():
        await bundles.lock(conn, bundle_id)
        if upload:
            await bundles.insert(conn, bundle_id, matter_id, one_line(file.name), upload)
        if note is not None:
            await bundles.set_note(conn, bundle_id, printable(note).strip() or None)
        bundle = await bundles.require(conn, bundle_id)
        if bundle.generation is None and bundle.carve_run_id is None:  # new, failed or reverted
            run_id = await runs.start_carve(conn, bundle.firm_id, bundle_id)
            await bundles.await_carve(conn, bundle_id, run_id)
            await enqueue(conn, CARVE, [{"bundle_id": str(bundle_id), "run_id": str(run_id)}])
        elif bundle.generation is not None:
            # A hold may have been mended, a plugin turned on or its document lost since the last pass.
            for plugin, kind in lost:
                await derived.retire(conn, bundle_id, plugin, kind)
            await bundles.expect_pass(conn, bundle_id)
            await wake(conn, bundle_id)
    return bundle_id


async def _store(services: Services, bundle_id: UUID, sha256: str, copy: Path, password: str | None) -> Upload:
    mended = copy.with_name("working.pdf")
    try:
        pages, repaired = await services.pdf.call(calls.admit, copy, mended, password, deadline=ADMIT_DEADLINE)
    except ChildError as error:
        raise InputError(f"it cannot be opened: {error}") from error
    original = working = name_for(Area.ORIGINALS, bundle_id, sha256)
    await services.store.put(original.key, copy)
    if mended.exists():
        working = name_for(Area.WORKING, bundle_id, await asyncio.to_thread(sha256_of, mended))
        await services.store.put(working.key, mended)
    return Upload(pages, original, working, [REPAIRED] if repaired else [])


def _copy(file: Path, copy: Path) -> str:
    digest = hashlib.sha256()
    with _open(file) as source:
        try:
            with copy.open("wb") as target:
                while chunk := source.read(1 << 20):
                    digest.update(chunk)
                    target.write(chunk)
        except OSError as error:
            raise StoreError(f"cannot copy it into the store: {error.strerror}") from error
    return digest.hexdigest()


def _open(file: Path) -> BinaryIO:
    try:
        mode = file.stat().st_mode
        if not stat.S_ISREG(mode):
            raise InputError("it is a folder, not a file" if stat.S_ISDIR(mode) else "it is not an ordinary file")
        return file.open("rb")
    except FileNotFoundError:
        raise InputError("there is no such file") from None
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from error
