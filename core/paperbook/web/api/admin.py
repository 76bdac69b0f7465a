"""For a firm's administrators. Being one shows them nothing of a matter that they are not in."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import Query, Request

from paperbook.accounts import people
from paperbook.bundles import erasure
from paperbook.db.tables import audit, bundles
from paperbook.plugins import loading
from paperbook.upkeep import job_admin
from paperbook.web import access
from paperbook.web.access import CurrentCaller
from paperbook.web.api import Json
from paperbook.web.api.account import PersonJson
from paperbook.web.state import ConfigDep, HandlersDep, PluginsDep, PoolDep, SettlerDep, StoreDep

routes = access.router("/api/v1/admin", tags=["administration"])

AUDIT_PAGE = 100


class NewPerson(Json):
    email: str
    name: str | None = None
    admin: bool = False


class PersonChange(Json):
    admin: bool | None = None
    disabled: bool | None = None


class Hold(Json):
    held: bool


class Link(Json):
    person_id: UUID
    link: str


class JobJson(Json):
    id: int
    kind: str
    state: str
    bundle: UUID
    attempts: int
    reason: str | None


class AuditEntry(Json):
    id: int
    at: datetime
    who: str
    address: str | None
    action: str
    matter_id: UUID | None
    bundle_id: UUID | None
    detail: str


@routes.get("/people")
async def list_people(pool: PoolDep, who: CurrentCaller) -> list[PersonJson]:
    async with pool.connection() as conn:
        found = await people.of_firm(conn, who.person.firm_id)
    return [PersonJson.model_validate(person, from_attributes=True) for person in found]


@routes.post("/people", status_code=201)
async def add_person(pool: PoolDep, config: ConfigDep, who: CurrentCaller, request: Request, new: NewPerson) -> Link:
    """Gives a one-time link, on which they choose their password."""
    async with pool.connection() as conn:
        person = await people.add(conn, who.person.firm_id, new.email, new.name, admin=new.admin)
    return await reset_password(pool, config, request, person.id)


@routes.patch("/people/{person_id}")
async def change_person(pool: PoolDep, person_id: UUID, change: PersonChange) -> PersonJson:
    async with pool.connection() as conn:
        await people.change(conn, await people.get(conn, person_id), admin=change.admin, disabled=change.disabled)
        return PersonJson.model_validate(await people.get(conn, person_id), from_attributes=True)


@routes.post("/people/{person_id}/reset")
async def reset_password(pool: PoolDep, config: ConfigDep, request: Request, person_id: UUID) -> Link:
    """Takes away their password, sessions and tokens, and gives a one-time link."""
    async with pool.connection() as conn:
        secret = await people.reset(conn, await people.get(conn, person_id))
    return Link(person_id=person_id, link=config.web.link(secret, str(request.base_url)))


@routes.post("/people/{person_id}/revoke", status_code=204)
async def revoke_all(pool: PoolDep, person_id: UUID) -> None:
    """Ends their sessions, and revokes their tokens and links."""
    async with pool.connection() as conn:
        await people.sign_out(conn, await people.get(conn, person_id))


@routes.get("/plugins")
async def list_plugins(plugins: PluginsDep) -> list[loading.Described]:
    return loading.described(plugins)


@routes.get("/jobs")
async def list_jobs(pool: PoolDep, config: ConfigDep, who: CurrentCaller) -> list[JobJson]:
    """A reason may quote a document, so it is null for a matter that you are not in."""
    listed = await job_admin.listing(pool, config.worker.stalled_after)
    async with pool.connection() as conn:
        ours = await bundles.matters_of(conn, who.person.firm_id, [UUID(job.bundle) for job in listed if job.bundle])
    return [
        JobJson.model_validate(job._asdict() | ({} if matter_id in who.matter_ids else {"reason": None}))
        for job in listed
        if job.bundle and (matter_id := ours.get(UUID(job.bundle)))
    ]


@routes.post("/jobs/{job_id}/retry", status_code=204)
async def retry_job(settler: SettlerDep, job_id: int) -> None:
    await job_admin.retry(settler, job_id)


@routes.post("/jobs/{job_id}/cancel", status_code=204)
async def cancel_job(pool: PoolDep, handlers: HandlersDep, job_id: int) -> None:
    await job_admin.cancel(pool, handlers, job_id)


@routes.get("/audit")
async def audit_log(
    pool: PoolDep, who: CurrentCaller, before: Annotated[int | None, Query(ge=1)] = None
) -> list[AuditEntry]:
    """The newest hundred entries, or the hundred before an id."""
    async with pool.connection() as conn:
        found = await audit.latest(conn, who.person.firm_id, before, AUDIT_PAGE)
    return [AuditEntry(**entry._asdict()) for entry in found]


@routes.put("/bundles/{bundle_id}/legal-hold", status_code=204)
async def hold_bundle(pool: PoolDep, bundle_id: UUID, asked: Hold) -> None:
    async with pool.connection() as conn:
        await erasure.set_hold(conn, asked.held, bundle_id=bundle_id)


@routes.put("/matters/{matter_id}/legal-hold", status_code=204)
async def hold_matter(pool: PoolDep, matter_id: UUID, asked: Hold) -> None:
    async with pool.connection() as conn:
        await erasure.set_hold(conn, asked.held, matter_id=matter_id)


@routes.delete("/bundles/{bundle_id}", status_code=204)
async def delete_bundle(pool: PoolDep, store: StoreDep, bundle_id: UUID) -> None:
    """Erases it for good, unless it or its matter is under a legal hold."""
    await erasure.delete_bundle(pool, store, bundle_id)


@routes.delete("/matters/{matter_id}", status_code=204)
async def delete_matter(pool: PoolDep, store: StoreDep, matter_id: UUID) -> None:
    await erasure.delete_matter(pool, store, matter_id)
