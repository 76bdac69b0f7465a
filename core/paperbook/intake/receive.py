"""Taking a file in as a bundle."""

import asyncio
import hashlib
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple
from uuid import UUID, uuid5

from paperbook.db.connection import Connection
from paperbook.db.tables import audit, bundles, derived, matters, pages, runs
from paperbook.db.tables.bundles import BundleRow, Upload
from paperbook.domain.limits import MOST_BYTES, MOST_PAGES
from paperbook.domain.pages import TextSource
from paperbook.domain.steps import BY_A_PERSON
from paperbook.domain.text import one_line, printable
from paperbook.errors import ChildError, ConflictError, InputError, StoreError, TooLargeError
from paperbook.extract.languages import hindi_data
from paperbook.jobs.kinds import CARVE
from paperbook.jobs.queue import enqueue, priority, raise_priority
from paperbook.pdf import calls
from paperbook.services import Services
from paperbook.settle.deliver import wake
from paperbook.storage.store import Area, name_for, sha256_of
from paperbook.telemetry.metrics import INTAKE_SPAN

ADMIT_DEADLINE = 300
LONGEST_NOTE = 2000
_TOO_LARGE = f"it is larger than the limit of {MOST_BYTES // 1024**3} GB"


class ReceivedFile(NamedTuple):
    """A file in the store's scratch folder."""

    name: str
    path: Path
    sha256: str


async def submit(
    services: Services,
    file: Path,
    volumes: Sequence[Path] = (),
    *,
    password: str | None = None,
    matter: str | None = None,
    note: str | None = None,
    urgent: bool = False,
) -> UUID:
    """Store a file, with any further volumes, and queue its carve. The same bytes are the same bundle."""
    async with services.pool.connection() as conn:
        matter_id = await matters.find(conn, matter)
    with services.store.scratch() as folder:
        # All is read from our own copy, so a file that changes meanwhile cannot part from its digest.
        arrived = []
        for number, source in enumerate([file, *volumes]):
            with _naming(source.name, named=bool(volumes)):
                copy = folder / f"{number}.pdf"
                arrived.append(ReceivedFile(source.name, copy, await asyncio.to_thread(copy_in, source, copy)))
        return await take(services, matter_id, arrived, password=password, note=note, urgent=urgent)


async def take(
    services: Services,
    matter_id: UUID,
    volumes: Sequence[ReceivedFile],
    *,
    password: str | None = None,
    note: str | None = None,
    urgent: bool = False,
) -> UUID:
    if note and len(note) > LONGEST_NOTE:
        raise InputError(f"the note is longer than {LONGEST_NOTE} characters")
    if sum(volume.path.stat().st_size for volume in volumes) > MOST_BYTES:
        raise TooLargeError(_TOO_LARGE)
    digests = [volume.sha256 for volume in volumes]
    sha256 = hashlib.sha256(" ".join(digests).encode()).hexdigest() if volumes[1:] else digests[0]
    bundle_id = uuid5(matter_id, sha256)
    with services.tracing.span(INTAKE_SPAN, bundle_id):
        await _admit(services, matter_id, bundle_id, sha256, volumes, password, note, urgent)
    return bundle_id


async def _admit(
    services: Services,
    matter_id: UUID,
    bundle_id: UUID,
    sha256: str,
    volumes: Sequence[ReceivedFile],
    password: str | None,
    note: str | None,
    urgent: bool,
) -> None:
    async with services.pool.connection() as conn:
        known = await bundles.get(conn, bundle_id)
        filed = await derived.rebuildable(conn, bundle_id)
        # If these bytes were deleted before, the sweeper must stop erasing their files.
        await conn.execute("DELETE FROM erasures WHERE bundle_id = %s", [bundle_id])
    originals = [name_for(Area.ORIGINALS, bundle_id, volume.sha256).key for volume in volumes]
    stored = known is not None and all([await services.store.has(key) for key in {known.working_key, *originals}])
    upload = None if stored else await _store(services, bundle_id, sha256, volumes, password)
    lost = [document for document, key in filed.items() if not await services.store.has(key)]

    async with services.pool.connection() as conn, conn.transaction():
        await bundles.lock(conn, bundle_id)
        if upload:
            await bundles.insert(conn, bundle_id, matter_id, one_line(volumes[0].name), upload)
        await audit.record(conn, "upload" if upload else "upload again", bundle_id=bundle_id)
        if note is not None:
            await bundles.set_note(conn, bundle_id, printable(note).strip() or None)
        if urgent:
            await bundles.make_urgent(conn, bundle_id)
            await raise_priority(conn, bundle_id)
        bundle = await bundles.require(conn, bundle_id)
        # It is new, failed or reverted; or some of its pages were waiting for the data that is now there.
        if bundle.carve_run_id is None and (bundle.generation is None or await _can_read_more(conn, bundle)):
            await queue_carve(conn, bundle)
        elif bundle.generation is not None:
            # A hold may have been mended, a plugin turned on or its document lost since the last pass.
            for plugin, kind in lost:
                await derived.retire(conn, bundle_id, plugin, kind)
            await bundles.expect_pass(conn, bundle_id)
            await wake(conn, bundle_id)


async def restart(services: Services, bundle_id: UUID) -> None:
    """Carve a failed or reverted bundle afresh, as ingesting it again would."""
    async with services.pool.connection() as conn, conn.transaction():
        await bundles.lock(conn, bundle_id)
        bundle = await bundles.require(conn, bundle_id)
        if bundle.carve_run_id or bundle.generation:
            raise ConflictError("Only a failed or reverted bundle can be started again.")
        await audit.record(conn, "restart", bundle_id=bundle_id)
        await queue_carve(conn, bundle)
        await wake(conn, bundle_id)  # The pass tells those who are watching.


async def queue_carve(conn: Connection, bundle: BundleRow) -> None:
    """The caller holds the bundle's lock."""
    run_id = await runs.start_carve(conn, bundle.firm_id, bundle.id)
    await bundles.await_carve(conn, bundle.id, run_id)
    job = {"bundle_id": str(bundle.id), "run_id": str(run_id)}
    await enqueue(conn, CARVE, [job], [priority(bundle.pages, urgent=bundle.urgent)])


async def _can_read_more(conn: Connection, bundle: BundleRow) -> bool:
    if bundle.carved_by == BY_A_PERSON or hindi_data() is None:
        return False
    return TextSource.NO_LANGUAGE in (await pages.extracted(conn, bundle.id)).values()


async def _store(
    services: Services, bundle_id: UUID, sha256: str, volumes: Sequence[ReceivedFile], password: str | None
) -> Upload:
    count, warnings, sources = 0, [], []
    parts: dict[int, str] = {}
    for file, copy, _ in volumes:
        mended = copy.with_suffix(".mended")
        with _naming(file, named=len(volumes) > 1):
            admitted = await services.pdf.call(calls.admit, copy, mended, password, deadline=ADMIT_DEADLINE)
        parts |= {count + first: name for first, name in admitted.parts.items() if len(volumes) == 1}
        count += admitted.pages
        warnings += admitted.warnings
        sources.append(mended if mended.exists() else copy)
    if count > MOST_PAGES:
        raise InputError(f"it has {count:,} pages, and the limit is {MOST_PAGES:,}")
    source = sources[0].with_name("joined.pdf") if sources[1:] else sources[0]
    if sources[1:]:
        with _naming(volumes[0].name, named=False):
            await services.pdf.call(calls.join, sources, source, deadline=ADMIT_DEADLINE)

    originals = [name_for(Area.ORIGINALS, bundle_id, volume.sha256) for volume in volumes]
    working = originals[0]
    if source != volumes[0].path:
        working = name_for(Area.WORKING, bundle_id, await asyncio.to_thread(sha256_of, source))
        await services.store.put(working.key, source)
    for original, volume in zip(originals, volumes, strict=True):
        await services.store.put(original.key, volume.path)
    return Upload(count, sha256, originals, parts, working, list(dict.fromkeys(warnings)))


@contextmanager
def _naming(name: str, *, named: bool) -> Iterator[None]:
    """A crash on a file is the file's fault. Among several volumes, the message says which."""
    try:
        yield
    except (InputError, ChildError) as error:
        cause = f"it cannot be opened: {error}" if isinstance(error, ChildError) else str(error)
        kind = type(error) if isinstance(error, InputError) else InputError
        raise kind(f"volume {name}: {cause}" if named else cause) from error


def copy_in(file: Path, copy: Path) -> str:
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
        if file.stat().st_size > MOST_BYTES:
            raise TooLargeError(_TOO_LARGE)
        return file.open("rb")
    except FileNotFoundError:
        raise InputError("there is no such file") from None
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from error
