"""API routes for matters: creating them, choosing who belongs to them, and uploading bundles."""

from datetime import date, datetime
from uuid import UUID

from fastapi import HTTPException, Request
from pydantic import Field

from paperbook.accounts import people
from paperbook.bundles.snapshot import BundleJson
from paperbook.db.tables import bundles, matters, memberships
from paperbook.domain.bundle import BundleState
from paperbook.errors import InputError
from paperbook.upkeep.last_day import typed_last_day
from paperbook.web import access
from paperbook.web.access import CurrentCaller
from paperbook.web.api import Json
from paperbook.web.api.account import NewName
from paperbook.web.api.bundles import as_json
from paperbook.web.state import ConfigDep, IntakeDep, PoolDep, SnapshotsDep, StoreDep
from paperbook.web.upload import Form

routes = access.router("/api/v1", tags=["matters"])

_FIELDS = {
    "file": {"type": "array", "items": {"type": "string", "format": "binary"}, "description": "Or several volumes."},
    "password": {"type": "string", "description": "It is not stored."},
    "note": {"type": "string", "description": "Counsel's note, for a language model."},
    "urgent": {"type": "boolean"},
    "replaces": {"type": "string", "format": "uuid", "description": "The bundle of which this is a new version."},
    "folder": {"type": "string", "description": "A name. The files are then those of a folder, and not volumes."},
}
_FORM = {"multipart/form-data": {"schema": {"type": "object", "required": ["file"], "properties": _FIELDS}}}


class MatterJson(Json):
    """A matter. If it is `local_only`, its text is never sent to an external model."""

    id: UUID
    name: str
    local_only: bool
    legal_hold: bool


class Colleague(Json):
    """A person at your firm."""

    id: UUID
    name: str
    email: str


class Participant(Colleague):
    """A person on a matter. Read-only access may have a `last_day`, after which it has `ended`."""

    read_only: bool
    last_day: date | None
    ended: bool


class ListedBundle(Json):
    """A bundle in a matter's list."""

    id: UUID
    name: str
    pages: int
    state: BundleState
    created_at: datetime
    legal_hold: bool = Field(description="Its own. The matter's covers it too.")
    replaced_by: UUID | None


class MatterInFull(MatterJson):
    """A matter, with its people and its bundles."""

    people: list[Participant]
    bundles: list[ListedBundle]


class Uploaded(BundleJson):
    """An uploaded bundle."""

    already_here: bool = Field(description="The matter had these bytes. The bundle keeps its name, and any note.")


class NewMatter(Json):
    """A matter to create."""

    name: str
    local_only: bool = False


class MatterChange(Json):
    """Whether to keep a matter's text from external models."""

    local_only: bool


class Joining(Json):
    """The person to add to a matter, or whose access to change."""

    person_id: UUID
    read_only: bool = False
    last_day: str | None = Field(default=None, description="Of read-only access, such as `2027-03-31`.")


@routes.get("/matters")
async def list_matters(pool: PoolDep, who: CurrentCaller) -> list[MatterJson]:
    """List the matters that you belong to."""
    async with pool.connection() as conn:
        return [MatterJson.model_validate(m, from_attributes=True) for m in await matters.by_ids(conn, who.matter_ids)]


@routes.post("/matters", status_code=201)
async def make_matter(pool: PoolDep, who: CurrentCaller, new: NewMatter) -> MatterInFull:
    """Create a matter. At first, only you belong to it."""
    async with pool.connection() as conn, conn.transaction():
        matter_id = await matters.create(conn, new.name, new.local_only, who.person.firm_id)
        await memberships.join(conn, matter_id, who.person.id)
    return await matter(pool, matter_id)


@routes.get("/matters/{matter_id}")
async def matter(pool: PoolDep, matter_id: UUID) -> MatterInFull:
    """Get a matter, with its people and its bundles."""
    async with pool.connection() as conn:
        (found,) = await matters.by_ids(conn, [matter_id])
        joined = await memberships.of_matter(conn, matter_id)
        persons = [
            {name: (person._asdict() | joined[person.id]._asdict())[name] for name in Participant.model_fields}
            for person in await people.of_firm(conn, found.firm_id)
            if person.id in joined
        ]
        listed = await bundles.of_matters(conn, [matter_id])
    fields = {name: getattr(found, name) for name in MatterJson.model_fields} | {"people": persons, "bundles": listed}
    return MatterInFull.model_validate(fields, from_attributes=True)


@routes.patch("/matters/{matter_id}")
async def rename_matter(pool: PoolDep, matter_id: UUID, body: NewName) -> MatterInFull:
    """Rename a matter."""
    async with pool.connection() as conn:
        await matters.rename(conn, matter_id, body.name)
    return await matter(pool, matter_id)


@routes.patch("/admin/matters/{matter_id}")
async def change_matter(pool: PoolDep, matter_id: UUID, change: MatterChange) -> MatterInFull:
    """Set whether a matter is local-only. You must be an administrator who belongs to it."""
    async with pool.connection() as conn:
        await matters.set_local_only(conn, matter_id, change.local_only)
    return await matter(pool, matter_id)


@routes.get("/people")
async def colleagues(pool: PoolDep, who: CurrentCaller) -> list[Colleague]:
    """List the people at your firm who can be added to a matter."""
    async with pool.connection() as conn:
        found = await people.of_firm(conn, who.person.firm_id)
    return [Colleague.model_validate(person, from_attributes=True) for person in found if not person.disabled]


@routes.post("/matters/{matter_id}/people", status_code=204)
async def join_matter(pool: PoolDep, config: ConfigDep, who: CurrentCaller, matter_id: UUID, joining: Joining) -> None:
    """Add a person to a matter, or change their access."""
    last_day = typed_last_day(joining.last_day, config.reading.dates)
    async with pool.connection() as conn:
        await memberships.join(
            conn, matter_id, joining.person_id, read_only=joining.read_only, last_day=last_day, by=who.person.id
        )


@routes.delete("/matters/{matter_id}/people/{person_id}", status_code=204)
async def leave_matter(pool: PoolDep, who: CurrentCaller, matter_id: UUID, person_id: UUID) -> None:
    """Remove a person from a matter. Returns 409 for its last person, or for its last administrator but you."""
    async with pool.connection() as conn:
        await memberships.leave(conn, matter_id, person_id, by=who.person.id)


@routes.post(
    "/matters/{matter_id}/bundles", status_code=202, openapi_extra={"requestBody": {"required": True, "content": _FORM}}
)
async def upload(
    store: StoreDep, config: ConfigDep, intake: IntakeDep, snapshots: SnapshotsDep, request: Request, matter_id: UUID
) -> Uploaded:
    """Upload a bundle and queue it. Within a matter, uploading the same bytes again returns the same bundle."""
    with store.scratch() as folder:
        form = Form(folder, config.web.max_upload_mb * 1024**2)
        await form.receive(request)
        if not form.files:
            raise HTTPException(422, "The upload holds no file. Send it in a field named `file`.")
        urgent = {"true": True, "false": False}.get(form.fields.get("urgent", "false").lower())
        if urgent is None or form.fields.keys() - _FIELDS.keys():
            raise HTTPException(422, f"An upload's fields are {', '.join(_FIELDS)}, and `urgent` is true or false.")
        try:
            files, replaces = form.files, None
            if typed := form.fields.get("replaces"):
                async with intake.pool.connection() as conn:
                    replaces = await bundles.find(conn, typed, [matter_id])
            if name := form.fields.get("folder", "").strip()[:250]:
                named = zip(form.paths, (file.path for file in files), strict=True)
                files = [await intake.packed(name, named, folder / "folder.zip")]
            bundle_id, already_here = await intake.take(
                matter_id,
                files,
                password=form.fields.get("password") or None,
                note=form.fields.get("note") or None,
                urgent=urgent,
                replaces=replaces,
            )
        except InputError as error:
            raise type(error)(f"The upload was not taken: {error}") from error
    return Uploaded(**dict(as_json(await snapshots.take(bundle_id))), already_here=already_here)
