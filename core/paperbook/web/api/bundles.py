"""A bundle: its rows, its corrections and its files."""

from uuid import UUID

from fastapi import Request
from pydantic import Field

from paperbook.bundles import corrections
from paperbook.bundles.snapshot import BundleJson, MemberJson, Snapshot
from paperbook.domain.bundle import Bundle, Row
from paperbook.domain.file_names import bundle_stem, member_stem
from paperbook.domain.steps import Readings
from paperbook.errors import ConflictError, NotFoundError
from paperbook.intake import receive
from paperbook.web import access, events
from paperbook.web.api import Json
from paperbook.web.downloads import Archive, Download, archive
from paperbook.web.events import EventStream
from paperbook.web.state import CutterDep, PoolDep, SettlerDep, SnapshotsDep, StoreDep

routes = access.router("/api/v1/bundles/{bundle_id}", tags=["bundles"])


class Correction(Json):
    generation: int | None = Field(
        default=None, description="The one that you looked at. If it is not the live one: 409."
    )


class Recut(Correction):
    starts: list[int] = Field(description="The PDF page on which each member starts.")
    labels: dict[int, str] = Field(default={}, description="By first page. An empty one means none.")
    checked: list[int] = Field(default=[], description="Starts that are no longer in doubt.")


class Rename(Correction):
    title: str | None = None
    date: str | None = Field(default=None, description="YYYY-MM-DD, YYYY-MM, YYYY or `none`.")
    saw: corrections.Saw | None = Field(default=None, description="If a colleague has changed it since: 409.")


class Approve(Correction):
    members: list[int] | None = Field(
        default=None, min_length=1, description="Default: all that are read and have a title."
    )
    saw: dict[int, corrections.Saw] = Field(default={}, description="By ordinal. If one has changed since: 409.")


class Retry(Correction):
    members: list[int] | None = Field(default=None, min_length=1, description="Default: those that are unread.")


class MemberInFull(Readings, MemberJson):
    pass


def as_json(now: Snapshot) -> BundleJson:
    bundle = now.status.bundle
    url = f"/api/v1/bundles/{bundle.id}"
    files = {ordinal: f"{url}/members/{ordinal}/file?generation={bundle.generation}" for ordinal in now.files}
    return now.as_json(f"{url}/index" if now.index else None, files)


def row_of(bundle: Bundle, ordinal: int) -> Row:
    if not 0 <= ordinal < len(bundle.members):
        raise NotFoundError(f"The bundle has no member {ordinal}.")
    return bundle.members[ordinal]


@routes.get("")
async def bundle(snapshots: SnapshotsDep, bundle_id: UUID) -> BundleJson:
    """As `paperbook status --json` gives it, with URLs for `index` and `file`."""
    return as_json(await snapshots.take(bundle_id))


@routes.get("/events", response_class=EventStream)
async def bundle_events(request: Request, bundle_id: UUID) -> EventStream:
    """A `bundle` event with the whole JSON at once, and after each change. A `quiet` one after 15 s of none."""
    return events.stream(request, bundle_id, "bundle", lambda now: as_json(now).model_dump_json())


@routes.get("/members/{ordinal}")
async def member(snapshots: SnapshotsDep, bundle_id: UUID, ordinal: int) -> MemberInFull:
    now = await snapshots.take(bundle_id, readings=True)
    row_of(now.status.bundle, ordinal)
    return MemberInFull(**dict(as_json(now).members[ordinal]), **dict(now.readings[ordinal]))


@routes.patch("/members/{ordinal}")
async def rename(
    settler: SettlerDep, snapshots: SnapshotsDep, bundle_id: UUID, ordinal: int, asked: Rename
) -> BundleJson:
    await corrections.rename(settler, bundle_id, ordinal, asked.title, asked.date, seen=asked.generation, saw=asked.saw)
    return await bundle(snapshots, bundle_id)


@routes.post("/approve")
async def approve(
    settler: SettlerDep, snapshots: SnapshotsDep, bundle_id: UUID, asked: Approve | None = None
) -> BundleJson:
    asked = asked or Approve()
    await corrections.approve(settler, bundle_id, asked.members or (), seen=asked.generation, saw=asked.saw)
    return await bundle(snapshots, bundle_id)


@routes.post("/retry")
async def retry(
    settler: SettlerDep, snapshots: SnapshotsDep, bundle_id: UUID, asked: Retry | None = None
) -> BundleJson:
    asked = asked or Retry()
    await corrections.retry(settler, bundle_id, *asked.members or (), seen=asked.generation)
    return await bundle(snapshots, bundle_id)


@routes.post("/recut")
async def recut(
    settler: SettlerDep, cutter: CutterDep, snapshots: SnapshotsDep, bundle_id: UUID, asked: Recut
) -> BundleJson:
    """Returns once the members are cut. They may have yet to be read."""
    await corrections.recut(
        settler, cutter, bundle_id, asked.starts, asked.labels, seen=asked.generation, checked=set(asked.checked)
    )
    return await bundle(snapshots, bundle_id)


@routes.post("/revert")
async def revert(
    settler: SettlerDep, snapshots: SnapshotsDep, bundle_id: UUID, asked: Correction | None = None
) -> BundleJson:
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
    now = await snapshots.take(bundle_id)
    found = now.status.bundle
    if generation not in (None, found.generation):  # The same number may be another document by now.
        raise ConflictError(corrections.STALE)
    name = member_stem(row_of(found, ordinal), len(found.members))
    return Download(store.local(now.files[ordinal].key), f"{name}.pdf")


@routes.get("/index", response_class=Download)
async def index_file(store: StoreDep, snapshots: SnapshotsDep, bundle_id: UUID) -> Download:
    now = await snapshots.take(bundle_id)
    if now.index is None:
        cause = "no enabled plugin has drawn one" if now.files else "the bundle has no members"
        raise NotFoundError(f"There is no index: {now.status.waiting_on or cause}")
    return Download(store.local(now.index.key), f"Index of {bundle_stem(now.status.bundle)}.pdf")


@routes.get("/zip", response_class=Archive)
async def all_files(store: StoreDep, snapshots: SnapshotsDep, bundle_id: UUID) -> Archive:
    """Every member and the index, as one moment's rows name them."""
    now = await snapshots.take(bundle_id)
    found = now.status.bundle
    if not found.members:
        raise ConflictError(f"The bundle is {found.state}, and has no members.")
    files = {f"{member_stem(row, len(found.members))}.pdf": now.files[row.ordinal] for row in found.members}
    files |= {"Index.pdf": now.index} if now.index else {}
    return await archive(store, files, f"{bundle_stem(found)}.zip")
