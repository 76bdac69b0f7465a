"""The HTML pages that list things: matters, the caller's account, and the administration pages."""

from typing import Annotated
from uuid import UUID

from fastapi import Query, Request, Response

from paperbook.bundles import erasure
from paperbook.db.connection import Pool
from paperbook.db.tables import bundles, matters
from paperbook.web import access
from paperbook.web.access import Caller, CurrentCaller
from paperbook.web.api import account, admin
from paperbook.web.api import matters as matters_api
from paperbook.web.state import ConfigDep, PluginsDep, PoolDep, RendererDep

routes = access.router()

RECENT_BUNDLES = 5
"""How many of each matter's bundles the home page shows."""


@routes.get("/")
async def matters_page(pool: PoolDep, renderer: RendererDep, who: CurrentCaller, request: Request) -> Response:
    """Show the home page: the caller's matters, each with its newest bundles."""
    async with pool.connection() as conn:
        own_matters = await matters.by_ids(conn, who.matter_ids)
        recent = await bundles.of_matters(conn, who.matter_ids, RECENT_BUNDLES + 1)
    return renderer.page(request, "matters", matters=own_matters, bundles=recent, most=RECENT_BUNDLES)


@routes.get("/matters/{matter_id}")
async def matter_page(
    pool: PoolDep, config: ConfigDep, renderer: RendererDep, who: CurrentCaller, request: Request, matter_id: UUID
) -> Response:
    """Show a matter's upload form, bundles and people."""
    matter = await matters_api.matter(pool, matter_id)
    async with pool.connection() as conn:
        listed = await bundles.of_matters(conn, [matter_id])
        held = {held_id for _, held_id, _ in await erasure.holds(conn)}
    others = [person for person in await matters_api.colleagues(pool, who) if person not in matter.people]
    max_mb = config.web.max_upload_mb
    return renderer.page(request, "matter", matter=matter, bundles=listed, others=others, most_mb=max_mb, held=held)


@routes.get("/account")
async def account_page(pool: PoolDep, renderer: RendererDep, who: CurrentCaller, request: Request) -> Response:
    """Show the caller's password form, sessions and API tokens."""
    return renderer.page(request, "account", account=await account.account(pool, who))


@routes.get("/admin/people")
async def people_page(pool: PoolDep, renderer: RendererDep, who: CurrentCaller, request: Request) -> Response:
    """Show the firm's accounts, and how many matters nobody can see."""
    async with pool.connection() as conn:
        unattended = len(await matters.without_people(conn, who.person.firm_id))
    return renderer.page(request, "people", people=await admin.list_people(pool, who), unattended=unattended)


@routes.get("/admin/plugins")
async def plugins_page(plugins: PluginsDep, renderer: RendererDep, request: Request) -> Response:
    return renderer.page(request, "plugins", plugins=await admin.list_plugins(plugins))


@routes.get("/admin/jobs")
async def jobs_page(
    pool: PoolDep, config: ConfigDep, renderer: RendererDep, who: CurrentCaller, request: Request
) -> Response:
    """Show the firm's jobs that have not succeeded."""
    jobs = await admin.list_jobs(pool, config, who)
    return renderer.page(request, "jobs", jobs=jobs, names=await _names(pool, who, [job.bundle for job in jobs]))


@routes.get("/admin/audit")
async def audit_page(
    pool: PoolDep,
    renderer: RendererDep,
    who: CurrentCaller,
    request: Request,
    before: Annotated[int | None, Query(ge=1)] = None,
) -> Response:
    """Show one page of the audit log, newest first."""
    entries = await admin.audit_log(pool, who, before)
    names = await _names(pool, who, [entry.bundle_id for entry in entries if entry.bundle_id])
    older = entries[-1].id if len(entries) == admin.AUDIT_PAGE else None
    return renderer.page(request, "audit", entries=entries, names=names, older=older)


async def _names(pool: Pool, who: Caller, bundle_ids: list[UUID]) -> dict[UUID, str]:
    """Return names by id for the caller's matters, and for those of `bundle_ids` that are in those matters."""
    async with pool.connection() as conn:
        names = {matter.id: matter.name for matter in await matters.by_ids(conn, who.matter_ids)}
        return names | await bundles.names(conn, who.matter_ids, bundle_ids)
