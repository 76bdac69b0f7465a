"""Storing an uploaded file as a bundle, and queueing its carve."""

import asyncio
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from uuid import UUID, uuid5

from paperbook.db.connection import Connection, Pool
from paperbook.db.tables import audit, bundles, derived, matters, pages, replacements, runs
from paperbook.db.tables.bundles import BundleRow, Upload
from paperbook.domain.limits import MAX_BYTES, MAX_NOTE_LENGTH
from paperbook.domain.steps import CARVED_BY_PERSON
from paperbook.domain.text import one_line
from paperbook.errors import ConflictError, InputError, StoreError, TooLargeError
from paperbook.extract.languages import can_read
from paperbook.intake import folders
from paperbook.intake.conversion import Conversion, Formats
from paperbook.intake.loose_files import TOO_LARGE, copy_in
from paperbook.intake.working_pdf import WorkingPdf, check_converted, derive
from paperbook.jobs.kinds import CARVE
from paperbook.jobs.queue import enqueue, priority, raise_priority
from paperbook.pdf.children import Children
from paperbook.plugins.manager import CANNOT_REPLACE
from paperbook.settle.deliver import wake
from paperbook.storage.store import Area, Store, key_for, sha256_of
from paperbook.telemetry.metrics import INTAKE_SPAN
from paperbook.telemetry.tracing import Tracing

CONVERSION_MINUTES = 25
"""The time limit for converting all of an upload's files."""


class ReceivedFile(NamedTuple):
    """A file in the store's scratch folder."""

    name: str
    path: Path
    sha256: str
    folder: str | None = None
    """The name of the folder that the file is a ZIP of."""


class Taken(NamedTuple):
    """The bundle that some files are, and whether the matter had it already."""

    bundle_id: UUID
    already_here: bool


@dataclass(frozen=True)
class Intake:
    """Turns files into a stored bundle whose carve is queued."""

    pool: Pool
    store: Store
    children: Children
    tracing: Tracing
    formats: Formats
    can_replace: bool

    async def submit(
        self,
        file: Path,
        volumes: Sequence[Path] = (),
        *,
        password: str | None = None,
        matter: str | None = None,
        note: str | None = None,
        urgent: bool = False,
        replaces: UUID | None = None,
    ) -> UUID:
        """Store a file or a folder, with any further volumes, queue its carve, and return the bundle's id.

        Within a matter, submitting the same bytes again returns the same bundle. If it `replaces` an earlier version,
        that one's matter is the default.
        """
        async with self.pool.connection() as conn:
            own = replaces and not matter and await bundles.matter_of(conn, replaces)
            matter_id = own or await matters.find(conn, matter)
        with self.store.scratch() as folder:
            # Work only on our own copy, so that the digest stays correct even if the source file changes.
            received = []
            for number, source in enumerate([file, *volumes]):
                with _naming_the_volume(source.name if volumes else None):
                    received.append(await self._copy(source, folder / str(number)))
            taken = await self.take(
                matter_id, received, password=password, note=note, urgent=urgent, replaces=replaces, replace_note=True
            )
        return taken.bundle_id

    async def _copy(self, source: Path, copy: Path) -> ReceivedFile:
        if source.is_dir():
            return await self.packed(source.resolve().name, await asyncio.to_thread(folders.files_in, source), copy)
        return ReceivedFile(source.name, copy, await asyncio.to_thread(copy_in, source, copy))

    async def packed(self, name: str, files: Iterable[tuple[str, Path]], archive: Path) -> ReceivedFile:
        """Pack a folder's files, each with its name, as the ZIP `archive` in the store's scratch folder."""
        if not any(".zip" in converter.suffixes for converter in self.formats.converters):
            raise InputError("it is a folder, not a file. To take folders, enable the `formats` plugin")
        await asyncio.to_thread(folders.pack, files, archive)
        return ReceivedFile(f"{name}.zip", archive, await asyncio.to_thread(sha256_of, archive), name)

    async def take(
        self,
        matter_id: UUID,
        volumes: Sequence[ReceivedFile],
        *,
        password: str | None = None,
        note: str | None = None,
        urgent: bool = False,
        replaces: UUID | None = None,
        replace_note: bool = False,
    ) -> Taken:
        """Do as `submit` does, for files that are already in the store's scratch folder.

        A bundle that is already here keeps any note that it has, unless `replace_note` is set.
        """
        if note and len(note) > MAX_NOTE_LENGTH:
            raise InputError(f"the note is longer than {MAX_NOTE_LENGTH} characters")
        if sum(volume.path.stat().st_size for volume in volumes) > MAX_BYTES:
            raise TooLargeError(TOO_LARGE)
        digests = [volume.sha256 for volume in volumes]
        sha256 = hashlib.sha256(" ".join(digests).encode()).hexdigest() if len(volumes) > 1 else digests[0]
        bundle_id = uuid5(matter_id, sha256)
        with self.tracing.span(INTAKE_SPAN, bundle_id):
            async with self.pool.connection() as conn:
                existing = await bundles.get(conn, bundle_id)
                if replaces:
                    self._check_can_replace()
                    await replacements.check(conn, matter_id, bundle_id, replaces)
                    note = note if note is not None or existing else (await bundles.require(conn, replaces)).note
            note = None if existing and existing.note and not replace_note else note
            await self._register(matter_id, bundle_id, existing, sha256, volumes, password, note, urgent, replaces)
        return Taken(bundle_id, existing is not None)

    async def set_replaces(self, bundle_id: UUID, old_id: UUID | None) -> None:
        """Mark a bundle that is already here as the new version of another or, with None, as a bundle of its own."""
        async with self.pool.connection() as conn, conn.transaction():
            await bundles.lock(conn, bundle_id)
            await bundles.require(conn, bundle_id)
            if old_id:
                self._check_can_replace()
                await _replace(conn, await bundles.matter_of(conn, bundle_id), bundle_id, old_id)
            elif old_id := await replacements.remove(conn, bundle_id):
                await audit.record(conn, "undo replace", bundle_id=bundle_id)
                await wake(conn, old_id)
            await wake(conn, bundle_id)

    def _check_can_replace(self) -> None:
        if not self.can_replace:
            raise InputError(CANNOT_REPLACE)

    async def _register(
        self,
        matter_id: UUID,
        bundle_id: UUID,
        existing: BundleRow | None,
        sha256: str,
        volumes: Sequence[ReceivedFile],
        password: str | None,
        note: str | None,
        urgent: bool,
        replaces: UUID | None,
    ) -> None:
        """Store the files unless they are stored already, then queue a carve or a settle pass as needed."""
        async with self.pool.connection() as conn:
            derived_keys = await derived.rebuildable(conn, bundle_id)
            # If these bytes were deleted before, the sweeper must stop erasing their files.
            await conn.execute("DELETE FROM erasures WHERE bundle_id = %s", [bundle_id])
        originals = [key_for(Area.ORIGINALS, bundle_id, volume.sha256).key for volume in volumes]
        stored = existing is not None and all([await self.store.has(key) for key in {existing.working_key, *originals}])
        upload = None
        if not stored:
            pdf = await self._derive(matter_id, volumes, password)
            if existing and existing.pages != pdf.pages:
                raise ConflictError(
                    "its stored PDF is lost, and it now converts to other pages. Delete its bundle first"
                )
            upload = await self._store(bundle_id, sha256, volumes, pdf)
        lost = [document for document, key in derived_keys.items() if not await self.store.has(key)]

        async with self.pool.connection() as conn, conn.transaction():
            await bundles.lock(conn, bundle_id)
            if upload:
                await bundles.insert(conn, bundle_id, matter_id, one_line(volumes[0].folder or volumes[0].name), upload)
            await audit.record(conn, "upload" if upload else "upload again", bundle_id=bundle_id)
            if note is not None:
                await bundles.set_note(conn, bundle_id, note)
            if urgent:
                await bundles.make_urgent(conn, bundle_id)
                await raise_priority(conn, bundle_id)
            if replaces:
                await _replace(conn, matter_id, bundle_id, replaces)
            bundle = await bundles.require(conn, bundle_id)
            # Carve if the bundle is new, failed or reverted, or if OCR data that its pages needed is now installed.
            if bundle.carve_run_id is None and (bundle.generation is None or await _can_read_more(conn, bundle)):
                await queue_carve(conn, bundle)
            elif bundle.generation is not None:
                # Since the last pass, a hold's cause may have been fixed, a plugin enabled or a derived file lost.
                for plugin, kind in lost:
                    await derived.retire(conn, bundle_id, plugin, kind)
                await bundles.mark_unfinished(conn, bundle_id)
                await wake(conn, bundle_id)

    async def _derive(self, matter_id: UUID, volumes: Sequence[ReceivedFile], password: str | None) -> WorkingPdf:
        """Check and convert the volumes, and make one PDF of them."""
        async with self.pool.connection() as conn:
            local_only = await matters.any_local_only(conn, [matter_id])
        formats = self.formats.inside_the_firm() if local_only else self.formats
        folder, converted = volumes[0].path.parent, []
        conversion = Conversion(self.children, self.store, formats, folder, password)
        try:
            async with asyncio.timeout(CONVERSION_MINUTES * 60):
                for volume in volumes:
                    with _naming_the_volume(volume.name if len(volumes) > 1 else None):
                        converted.append(await conversion.run(one_line(volume.name), volume.path))
                        check_converted(converted[-1])
                return await derive(self.children, self.store, converted, folder)
        except TimeoutError:
            raise TooLargeError(f"its files were not all converted within {CONVERSION_MINUTES} minutes") from None
        except OSError as error:
            raise StoreError(f"cannot use the store: {error.strerror}") from error

    async def _store(self, bundle_id: UUID, sha256: str, volumes: Sequence[ReceivedFile], pdf: WorkingPdf) -> Upload:
        """Put the volumes and the working PDF in the store."""
        originals = [key_for(Area.ORIGINALS, bundle_id, volume.sha256) for volume in volumes]
        working = originals[0]
        if pdf.path != volumes[0].path:
            working = key_for(Area.WORKING, bundle_id, await asyncio.to_thread(sha256_of, pdf.path))
            await self.store.put(working.key, pdf.path)
        for original, volume in zip(originals, volumes, strict=True):
            await self.store.put(original.key, volume.path)
        names = [one_line(volume.name) for volume in volumes]
        return Upload(pdf.pages, sha256, originals, names, pdf.parts, working, pdf.warnings)


async def restart(pool: Pool, bundle_id: UUID) -> None:
    """Carve a failed or reverted bundle afresh, as ingesting it again would."""
    async with pool.connection() as conn, conn.transaction():
        await bundles.lock(conn, bundle_id)
        bundle = await bundles.require(conn, bundle_id)
        if bundle.carve_run_id or bundle.generation:
            raise ConflictError("The bundle is already split, or is being split.")
        await audit.record(conn, "restart", bundle_id=bundle_id)
        await queue_carve(conn, bundle)
        await wake(conn, bundle_id)
        await bundles.announce(conn, bundle_id)


async def _replace(conn: Connection, matter_id: UUID, bundle_id: UUID, old_id: UUID) -> None:
    """Record that a bundle replaces another, and queue the carve that carries the work over, unless it does already."""
    if await replacements.add(conn, matter_id, bundle_id, old_id):
        await audit.record(conn, "replace", bundle_id=bundle_id)
        await queue_carve(conn, await bundles.require(conn, bundle_id))


async def queue_carve(conn: Connection, bundle: BundleRow) -> None:
    """Start a carve run, and queue its job. The caller must hold the bundle's lock."""
    run_id = await runs.start_carve(conn, bundle.firm_id, bundle.id)
    await bundles.set_carve_run(conn, bundle.id, run_id)
    job = {"bundle_id": str(bundle.id), "run_id": str(run_id)}
    await enqueue(conn, CARVE, [job], [priority(bundle.pages, urgent=bundle.urgent)])


async def _can_read_more(conn: Connection, bundle: BundleRow) -> bool:
    """Return whether to carve again because OCR data that a page needs is installed. A person's carve is not redone."""
    if bundle.carved_by == CARVED_BY_PERSON:
        return False
    return any(can_read(script) for script in await pages.unread_scripts(conn, bundle.id))


@contextmanager
def _naming_the_volume(name: str | None) -> Iterator[None]:
    """Have an `InputError` say which volume failed, if a name is given."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"volume {name}: {error}" if name else str(error)) from error
