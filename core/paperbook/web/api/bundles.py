"""API routes for one bundle: its state, its corrections and its files."""

from uuid import UUID

from fastapi import Request
from pydantic import Field

from paperbook.bundles import corrections
from paperbook.bundles.snapshot import BundleJson, MemberJson, Snapshot
from paperbook.db.tables import bundles
from paperbook.db.tables.projection import row_of
from paperbook.domain.file_names import bundle_stem, member_stem, safe_name
from paperbook.domain.steps import Readings
from paperbook.errors import ConflictError, InputError, NotFoundError
from paperbook.intake import receive
from paperbook.pdf.title import Handout, of_member
from paperbook.web import access, events
from paperbook.web.api import Json
from paperbook.web.downloads import AnyFile, Archive, Download, TitledDownload, archive
from paperbook.web.events import EventStream
from paperbook.web.state import ConfigDep, CutterDep, IntakeDep, PoolDep, SettlerDep, SnapshotsDep, StoreDep

routes = access.router("/api/v1/bundles/{bundle_id}", tags=["bundles"])


class Correction(Json):
    """A change to a bundle, optionally conditional on its live generation."""

    generation: int | None = Field(
        default=None, description="The generation that you saw. If it is no longer live, the answer is 409."
    )


class Recut(Correction):
    """Where the members of the next generation start."""

    starts: list[int] = Field(description="The PDF page on which each member starts.")
    labels: dict[int, str] = Field(default={}, description="By first page. An empty one means none.")
    checked: list[int] = Field(default=[], description="Starts that are no longer in doubt.")
    warned_of: list[str] | None = Field(
        default=None, description="If given, any other warning, such as of a lost approval, gives 409 and `warnings`."
    )


class Description(Json):
    """A bundle's new name, its new note or both."""

    name: str | None = None
    note: str | None = Field(default=None, description="For a language model's later readings. Empty means none.")


class Replaces(Json):
    """The earlier version that a bundle replaces."""

    old: UUID


class Rename(Correction):
    """A member's new title, its new date or both."""

    title: str | None = None
    date: str | None = Field(default=None, description="Such as `2025-03-31`, `31 March 2025` or `2025`; or `none`.")
    saw: corrections.Saw | None = Field(default=None, description="If a colleague has changed it since: 409.")


class Approve(Correction):
    """The members whose titles and dates to approve."""

    members: list[int] | None = Field(
        default=None, min_length=1, description="Default: all that are read and have a title."
    )
    saw: dict[int, corrections.Saw] = Field(default={}, description="By ordinal. If one has changed since: 409.")


class Retry(Correction):
    """The members to read again."""

    members: list[int] | None = Field(default=None, min_length=1, description="Default: those with a failed step.")


class MemberInFull(Readings, MemberJson):
    """A member, with the results of its `classify`, `card` and `segment` steps."""


def as_json(snapshot: Snapshot) -> BundleJson:
    """Return a bundle's JSON, with API URLs for its index and its members' files."""
    bundle = snapshot.status.bundle
    url = f"/api/v1/bundles/{bundle.id}"
    files = {ordinal: f"{url}/members/{ordinal}/file?generation={bundle.generation}" for ordinal in snapshot.files}
    return snapshot.as_json(f"{url}/index" if snapshot.index else None, files)


@routes.get("")
async def bundle(snapshots: SnapshotsDep, bundle_id: UUID) -> BundleJson:
    """Get a bundle as `paperbook status --json` prints it, with URLs for `index` and `file`."""
    return as_json(await snapshots.take(bundle_id))


@routes.patch("")
async def describe(settler: SettlerDep, snapshots: SnapshotsDep, bundle_id: UUID, asked: Description) -> BundleJson:
    """Set a bundle's name, its note or both."""
    await corrections.describe(settler, bundle_id, asked.name, asked.note)
    return await bundle(snapshots, bundle_id)


@routes.put("/replaces")
async def replace(intake: IntakeDep, snapshots: SnapshotsDep, bundle_id: UUID, asked: Replaces) -> BundleJson:
    """Mark the bundle as the new version of another in its matter. Returns before the work is carried over."""
    try:
        await intake.set_replaces(bundle_id, asked.old)
    except InputError as error:
        raise type(error)(f"It was not marked as a new version: {error}") from error
    return await bundle(snapshots, bundle_id)


@routes.delete("/replaces")
async def undo_replace(intake: IntakeDep, snapshots: SnapshotsDep, bundle_id: UUID) -> BundleJson:
    """Make the version that the bundle replaced current again. What was carried over stays in both."""
    await intake.set_replaces(bundle_id, None)
    return await bundle(snapshots, bundle_id)


@routes.get("/events", response_class=EventStream)
async def bundle_events(request: Request, bundle_id: UUID) -> EventStream:
    """Stream a bundle's state as server-sent events.

    A `bundle` event with the bundle's whole JSON is sent at once, and after each change. A `quiet` event is sent after
    15 seconds without a change.
    """
    return events.stream(request, bundle_id, "bundle", lambda snapshot: as_json(snapshot).model_dump_json())


@routes.get("/members/{ordinal}")
async def member(snapshots: SnapshotsDep, bundle_id: UUID, ordinal: int) -> MemberInFull:
    """Get a member, with what was read in it."""
    snapshot = await snapshots.take(bundle_id, readings=True)
    row_of(snapshot.status.bundle, ordinal)
    return MemberInFull(**dict(as_json(snapshot).members[ordinal]), **dict(snapshot.readings[ordinal]))


@routes.patch("/members/{ordinal}")
async def rename(
    config: ConfigDep, settler: SettlerDep, snapshots: SnapshotsDep, bundle_id: UUID, ordinal: int, asked: Rename
) -> BundleJson:
    """Set a member's title, its date or both. Later readings do not overwrite them."""
    await corrections.rename(
        settler,
        bundle_id,
        ordinal,
        asked.title,
        asked.date,
        dates=config.reading.dates,
        seen=asked.generation,
        saw=asked.saw,
    )
    return await bundle(snapshots, bundle_id)


@routes.post("/members/{ordinal}/confirm-cut")
async def confirm_cut(
    settler: SettlerDep, snapshots: SnapshotsDep, bundle_id: UUID, ordinal: int, asked: Correction | None = None
) -> BundleJson:
    """Remove the doubt about where a member starts and ends. No new generation is made."""
    await corrections.confirm_cut(settler, bundle_id, ordinal, seen=asked.generation if asked else None)
    return await bundle(snapshots, bundle_id)


@routes.post("/approve")
async def approve(
    settler: SettlerDep, snapshots: SnapshotsDep, bundle_id: UUID, asked: Approve | None = None
) -> BundleJson:
    """Approve members' current titles and dates."""
    asked = asked or Approve()
    await corrections.approve(settler, bundle_id, asked.members or (), seen=asked.generation, saw=asked.saw)
    return await bundle(snapshots, bundle_id)


@routes.post("/retry")
async def retry(
    settler: SettlerDep, snapshots: SnapshotsDep, bundle_id: UUID, asked: Retry | None = None
) -> BundleJson:
    """Have members read again. Returns without waiting for them to be read."""
    asked = asked or Retry()
    await corrections.retry(settler, bundle_id, *asked.members or (), seen=asked.generation)
    return await bundle(snapshots, bundle_id)


@routes.post("/recut")
async def recut(
    settler: SettlerDep, cutter: CutterDep, snapshots: SnapshotsDep, bundle_id: UUID, asked: Recut
) -> BundleJson:
    """Cut the bundle at new pages, as its next generation. Returns without waiting for the members to be read."""
    await corrections.recut(
        *(settler, cutter, bundle_id, asked.starts, asked.labels),
        seen=asked.generation,
        checked=set(asked.checked),
        warned_of=asked.warned_of,
    )
    return await bundle(snapshots, bundle_id)


@routes.post("/revert")
async def revert(
    settler: SettlerDep, snapshots: SnapshotsDep, bundle_id: UUID, asked: Correction | None = None
) -> BundleJson:
    """Retire the bundle's members and index. The upload and its text are kept."""
    await corrections.revert(settler, bundle_id, seen=asked.generation if asked else None)
    return await bundle(snapshots, bundle_id)


@routes.post("/restart")
async def restart(pool: PoolDep, snapshots: SnapshotsDep, bundle_id: UUID) -> BundleJson:
    """Carve and read a failed or reverted bundle afresh."""
    await receive.restart(pool, bundle_id)
    return await bundle(snapshots, bundle_id)


@routes.get("/members/{ordinal}/file", response_class=Download)
async def member_file(
    store: StoreDep, snapshots: SnapshotsDep, bundle_id: UUID, ordinal: int, generation: int | None = None
) -> Download:
    """Download a member's PDF. Returns 409 if `generation` is given and is not the live one."""
    snapshot = await snapshots.take(bundle_id)
    found = snapshot.status.bundle
    if generation not in (None, found.generation):  # After a recut, an ordinal may refer to a different document.
        raise ConflictError(corrections.STALE_MESSAGE)
    row = row_of(found, ordinal)
    name = member_stem(row, len(found.members))
    return TitledDownload(store, of_member(row, snapshot.files[ordinal]), f"{name}.pdf")


@routes.get("/index", response_class=Download)
async def index_file(store: StoreDep, snapshots: SnapshotsDep, bundle_id: UUID) -> Download:
    """Download the bundle's index as a PDF."""
    snapshot = await snapshots.take(bundle_id)
    if snapshot.index is None:
        cause = "no enabled plugin has drawn one" if snapshot.files else "the bundle has no documents"
        raise NotFoundError(f"There is no index: {snapshot.status.waiting_on or cause}")
    return Download(store.local(snapshot.index.key), f"Index of {bundle_stem(snapshot.status.bundle)}.pdf")


@routes.get("/original", response_class=AnyFile)
async def original_file(pool: PoolDep, store: StoreDep, bundle_id: UUID, volume: int = 1) -> AnyFile:
    """Download the file that was uploaded, unchanged. A folder comes as a ZIP."""
    async with pool.connection() as conn:
        originals = await bundles.originals(conn, bundle_id)
    if not 1 <= volume <= len(originals):
        raise NotFoundError(f"The bundle has no volume {volume}.")
    name, key = originals[volume - 1]
    return AnyFile(store.local(key), safe_name(name))


@routes.get("/zip", response_class=Archive)
async def all_files(store: StoreDep, snapshots: SnapshotsDep, bundle_id: UUID) -> Archive:
    """Download a ZIP of every member's PDF and the index, all from the same state of the bundle."""
    snapshot = await snapshots.take(bundle_id)
    found = snapshot.status.bundle
    if not found.members:
        raise ConflictError(f"The bundle has {found.tally}.")
    files = {
        f"{member_stem(row, len(found.members))}.pdf": of_member(row, snapshot.files[row.ordinal])
        for row in found.members
    }
    files |= {"Index.pdf": Handout(snapshot.index)} if snapshot.index else {}
    return await archive(store, files, f"{bundle_stem(found)}.zip")
