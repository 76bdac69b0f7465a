"""The HTML pages that list things: matters, the caller's account, and the administration pages."""

from typing import Annotated
from uuid import UUID

from fastapi import Query, Request, Response

from paperbook.accounts import people
from paperbook.bundles.snapshot import Snapshots
from paperbook.db.connection import Connection
from paperbook.db.tables import bundles, matters, memberships
from paperbook.db.tables.bundles import Listed
from paperbook.db.tables.projection import Status
from paperbook.errors import InputError
from paperbook.plugins.specs import Scope
from paperbook.upkeep.audit_sentences import ACTIONS
from paperbook.web import access
from paperbook.web.access import CurrentCaller
from paperbook.web.api import account, admin, audit
from paperbook.web.api import matters as matters_api
from paperbook.web.api.audit import LogDep
from paperbook.web.state import ConfigDep, PluginsDep, PoolDep, RendererDep, SnapshotsDep

routes = access.router()

RECENT_BUNDLES, BUNDLES_ON_A_PAGE = 5, 50
"""How many of a matter's bundles the home page shows, and how many its own page shows at a time."""
RECENT_MATTERS = 12
"""The home page shows bundles for this many matters, and only names the rest."""


@routes.get("/")
async def matters_page(
    pool: PoolDep, snapshots: SnapshotsDep, renderer: RendererDep, who: CurrentCaller, request: Request
) -> Response:
    """Show the home page: the caller's matters, with the newest bundles of those that are most recent."""
    async with pool.connection() as conn:
        own_matters = await matters.by_ids(conn, who.matter_ids)
        recent = await matters.most_recent(conn, who.matter_ids, RECENT_MATTERS)
        listed = await _with_statuses(snapshots, conn, await bundles.of_matters(conn, recent, RECENT_BUNDLES + 1))
    return renderer.page(
        request,
        "matters",
        matters=[matter for matter in own_matters if matter.id in recent],
        others=[matter for matter in own_matters if matter.id not in recent],
        bundles=listed,
        most=RECENT_BUNDLES,
        panels=renderer.panels[Scope.FIRM],
    )


@routes.get("/matters/{matter_id}")
async def matter_page(
    pool: PoolDep,
    snapshots: SnapshotsDep,
    config: ConfigDep,
    plugins: PluginsDep,
    renderer: RendererDep,
    who: CurrentCaller,
    request: Request,
    matter_id: UUID,
    skip: Annotated[int, Query(ge=0, le=10**9)] = 0,
    tab: str = "",
) -> Response:
    """Show a matter's upload form, bundles and people or, with `tab`, one of the panels that have their own."""
    matter, panels = await matters_api.matter(pool, matter_id), renderer.panels[Scope.MATTER]
    tabs = {name: panel for name, panel in panels.items() if panel.own_tab}
    if tab in tabs:
        return renderer.page(request, "matter_tab", matter=matter, tabs=tabs, tab=tab)
    async with pool.connection() as conn:
        listed = await _with_statuses(
            snapshots, conn, await bundles.of_matters(conn, [matter_id], BUNDLES_ON_A_PAGE, skip)
        )
    in_full = {person.id for person in matter.people if not person.read_only}
    colleagues = [] if matter_id in who.read_only_ids else await matters_api.colleagues(pool, who)
    others = [person for person in colleagues if person.id not in in_full]
    values: dict[str, object] = {"most_mb": config.web.max_upload_mb, "skip": skip, "step": BUNDLES_ON_A_PAGE}
    suffixes = [suffix for converter in plugins.converters() for suffix in converter.suffixes]
    values |= {"panels": {name: panel for name, panel in panels.items() if name not in tabs}, "tabs": tabs}
    values |= {"suffixes": suffixes}
    values |= {"replaceable": [one for one, status in listed if status.bundle.members and not one.replaced_by]}
    return renderer.page(request, "matter", matter=matter, bundles=listed, others=others, **values)


@routes.get("/account")
async def account_page(pool: PoolDep, renderer: RendererDep, who: CurrentCaller, request: Request) -> Response:
    """Show the caller's password form, sessions and API tokens."""
    return renderer.page(request, "account", account=await account.account(pool, who))


@routes.get("/admin/people")
async def people_page(pool: PoolDep, renderer: RendererDep, who: CurrentCaller, request: Request) -> Response:
    """Show the firm's accounts, and how many matters nobody can see."""
    async with pool.connection() as conn:
        unattended = len(await memberships.unattended(conn, who.person.firm_id))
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
    async with pool.connection() as conn:
        names = await bundles.names(conn, who.matter_ids, [job.bundle for job in jobs])
    return renderer.page(request, "jobs", jobs=jobs, names=names)


@routes.get("/admin/audit")
async def audit_page(
    pool: PoolDep, renderer: RendererDep, log: LogDep, request: Request, wanted: Annotated[audit.Paged, Query()]
) -> Response:
    """Show the filter and one page of the audit log, newest first. A fault in the filter is shown beside it."""
    try:
        entries, fault = await audit.audit_log(pool, log, wanted), None
    except InputError as error:
        entries, fault = [], str(error)
    async with pool.connection() as conn:
        persons, own_matters = await people.of_firm(conn, log.firm_id), await matters.by_ids(conn, log.matter_ids)
    return renderer.page(
        request,
        "audit",
        422 if fault else 200,
        entries=entries,
        fault=fault,
        wanted=wanted,
        query=wanted.model_dump(exclude={"before"}, exclude_defaults=True),
        people=[(person.name, person.email) for person in persons],
        matters=[(matter.name, matter.id) for matter in own_matters],
        actions=sorted((name, action) for action, (name, _) in ACTIONS.items()),
        older=entries[-1].id if len(entries) == audit.PAGE else None,
    )


@routes.get("/guide")
async def guide(renderer: RendererDep, request: Request) -> Response:
    """Show the guide for lawyers."""
    return renderer.page(request, "guide", text=renderer.guide)


async def _with_statuses(snapshots: Snapshots, conn: Connection, listed: list[Listed]) -> list[tuple[Listed, Status]]:
    """Return each bundle with its status, leaving out any that has just been deleted."""
    statuses = await snapshots.statuses(conn, [bundle.id for bundle in listed])
    return [(bundle, statuses[bundle.id]) for bundle in listed if bundle.id in statuses]
