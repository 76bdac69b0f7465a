"""Every route is walked, so one that is added and left open fails here without anyone's thinking of it."""

import re
from uuid import uuid4

import psycopg
import pytest
from fastapi.routing import iter_route_contexts

from paperbook.web import access
from support.plugins import CountingBundles, EveryScope
from support.web import built_paper_book, query_for

# Kept apart from the product's own list, so that opening a route takes two changes.
OPEN = {"/healthz", "/metrics", "/static/{asset}", "/sign-in", "/welcome/{secret}", "/api/v1/clerks/drops/{rest:path}"}
OPEN |= {"/static/pdfjs/{asset}", "/sign-in/{method}", "/sign-in/{method}/return"}
SECRETS = ("Asha", "NOTICE", "Notice Number", "General")


def routes(web):
    found = [(method, route.path) for route in iter_route_contexts(web.app.routes) for method in route.methods]
    assert len(found) > 50
    return [(method, path) for method, path in found if path not in OPEN]


@pytest.fixture
async def web(serve):
    web = await serve(panelled=EveryScope())
    await web.world.fanned_out()
    web.insider = await web.person(admin=True)
    web.ids = {
        "bundle_id": web.world.id,
        "matter_id": await web.matter(),
        "person_id": web.insider.person.id,
        "credential_id": await web.world.value("SELECT id FROM credentials"),
        "job_id": await web.world.value("SELECT max(id) FROM procrastinate_jobs"),
        "ordinal": 1,
        "number": 3,
        "plugin": "panelled",
    } | await built_paper_book(web, web.insider)
    return web


async def call(client, method, path, ids):
    path += query_for(path)
    async with client.stream(method, path.format(**ids), json=None if method == "GET" else {}) as response:
        if response.headers.get("content-type", "").startswith("text/event-stream"):
            return response.status_code, await anext(response.aiter_text())
        return response.status_code, (await response.aread()).decode(errors="replace")


async def changes(web):
    return await web.world.sql(
        "SELECT action FROM audit_log WHERE action NOT IN ('view', 'refused') AND action !~ 'job|link|revoke all'"
        " AND (action <> 'plugin change' OR matter_id IS NOT NULL)"
        " AND detail !~ '^audit'"
    )


async def test_a_member_can_reach_what_the_others_are_refused(web):
    for method, path in routes(web):
        if method == "GET":
            code, _ = await call(web.insider, method, path, web.ids)
            assert code in (200, 303), path


@pytest.mark.parametrize(
    "headers", [{}, {"Authorization": "Bearer pb_made_up"}, {"Cookie": "paperbook_session=made_up"}]
)
async def test_an_anonymous_visitor_gets_nothing(web, headers):
    visitor, before = await web.client(**headers), await changes(web)
    for method, path in routes(web):
        response = await visitor.request(method, path.format(**web.ids))
        wanted = (401, "") if path.startswith("/api/") else (303, "/sign-in")
        assert (response.status_code, response.headers.get("location", "")[:8]) == wanted, path
    assert await changes(web) == before


@pytest.mark.parametrize(
    ("who", "closed"),
    [
        ({"inside": False}, "bundle_id|matter_id|credential_id|admin"),
        ({"inside": False, "admin": True}, "bundle_id|matter_id|credential_id"),
        ({"firm": "Another firm", "admin": True}, r"\{(?!plugin)"),
    ],
    ids=["outside the matter", "an administrator outside it", "another firm's administrator"],
)
async def test_an_outsider_can_neither_see_nor_change_a_matter(web, who, closed):
    outsider = await web.person("other", **who)
    spare, before = await web.person("spare", inside=False), await changes(web)
    unknown = web.ids | {name: uuid4() for name in ("bundle_id", "matter_id")}
    for method, path in routes(web):
        if re.search(closed, path):
            code, text = await call(outsider, method, path, web.ids)
            assert code in (403, 404), (method, path)
            assert (code, text) == await call(outsider, method, path, unknown)  # They cannot tell that it exists.
        else:  # Their own account and lists. An administrator may manage people, and their firm's jobs.
            code, text = await call(outsider, method, path, web.ids | {"person_id": spare.person.id})
        assert not any(secret in text for secret in SECRETS), path
        assert "firm" not in who or "meera" not in text.lower(), path
    assert await changes(web) == before


async def test_no_route_changes_anything_for_a_session_without_its_csrf_token(web):
    await web.person("counsel", admin=True, password=True)
    browser = await web.signed_in("counsel")
    own_token = browser.headers.pop("X-CSRF-Token")
    anothers_token = (await web.signed_in("counsel")).headers["X-CSRF-Token"]
    before = await changes(web)
    changing = [(method, path) for method, path in routes(web) if method != "GET" and "/clerks/" not in path]
    assert {method for method, _ in changing} >= {"POST", "PUT", "PATCH", "DELETE"}
    for method, path in changing:
        for headers in ({}, {"X-CSRF-Token": ""}, {"X-CSRF-Token": anothers_token}):
            response = await browser.request(method, path.format(**web.ids), json={}, headers=headers)
            assert (response.status_code, "another site" in response.text) == (403, True), (method, path)
    assert await changes(web) == before
    assert (
        await browser.delete(f"/api/v1/admin/bundles/{web.world.id}", headers={"X-CSRF-Token": own_token})
    ).is_success


async def test_what_a_person_in_no_matter_is_told_does_not_depend_on_the_firms_bundles(serve):
    web = await serve(counting=CountingBundles())
    outsider, insider = await web.person("other", inside=False), await web.person()
    paths = [path for method, path in routes(web) if method == "GET" and not re.search(r"\{|admin|account", path)]
    assert {f"/api/v1/{route.name}" for _, route in web.world.services.plugins.routes() if route.scope == "firm"} < {
        *paths
    }

    async def told(client):
        return {path: await call(client, "GET", path, {}) for path in paths}

    with_no_bundles = await told(outsider)
    await web.world.submit()
    await web.world.work()
    assert (await told(insider))["/api/v1/bundle-count"] == (200, '{"count":1}')  # This also fills the search's tables.
    assert await told(outsider) == with_no_bundles


async def test_a_route_with_an_id_that_nobody_checks_cannot_be_made():
    with pytest.raises(TypeError, match="who may reach run_id"):
        access.router().get("/runs/{run_id}")(lambda run_id: None)


async def test_the_open_routes_hold_no_client_data(web):
    visitor = await web.client()
    assert (await visitor.get("/healthz")).status_code == 503
    async with web.world.running():
        await web.world.finished()
        health, metrics = await visitor.get("/healthz"), await visitor.get("/metrics")
    assert health.json() == {"database": True, "workers": 1}
    assert 'paperbook_drops_total{outcome="applied",step="card"} 3' in metrics.text
    assert not any(secret in metrics.text for secret in (*SECRETS, str(web.world.id)))
    assert (await visitor.get("/static/..%2Faccess.py")).status_code == 404


async def test_views_downloads_changes_and_refusals_are_audited_without_any_text(web):
    await web.insider.get(f"/bundles/{web.world.id}")
    for number in (1, 2, 3):
        await web.insider.get(f"{web.api}/pages/{number}/picture?size=thumbnail")
    for _ in range(2):
        await web.insider.get(f"{web.api}/members/1/file")
    await web.insider.patch(f"{web.api}/members/1", json={"title": "Notice of Asha"})
    await web.insider.patch(f"{web.api}/members/1", json={"title": "Stale", "generation": 7})
    await (await web.person("other", inside=False)).get(web.api)

    entries = [e for e in (await web.insider.get("/api/v1/admin/audit")).json() if e["bundle_id"] == str(web.world.id)]
    assert [(e["who"][:5], e["action"], e["detail"]) for e in reversed(entries)] == [
        ("comma", "upload", ""),
        ("meera", "view", "living index"),
        ("meera", "view", "page pictures"),
        ("meera", "download", "member file 1"),
        ("meera", "download", "member file 1"),
        ("meera", "rename", "generation 1, member 1"),
        ("other", "refused", "bundle"),
    ]


@pytest.mark.parametrize("statement", ["UPDATE audit_log SET who = ''", "DELETE FROM audit_log", "TRUNCATE audit_log"])
async def test_the_audit_log_cannot_be_rewritten(world, statement):
    with pytest.raises(psycopg.Error, match="append-only"):
        await world.sql(statement)


async def test_nothing_is_changed_or_sent_that_cannot_be_audited(web):
    async with web.world.database_refuses("INSERT ON audit_log"):
        assert (await web.insider.patch(f"{web.api}/members/1", json={"title": "Unrecorded"})).status_code == 500
        assert (await web.insider.get(f"{web.api}/zip")).status_code == 500
    assert not (await web.world.rows())[1].approved
