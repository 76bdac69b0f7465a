"""Read-only access, for clients and outside counsel."""

import re

import pytest
from fastapi.routing import iter_route_contexts
from playwright.async_api import expect

from paperbook.web import access
from support.browser import return_to, sign_in, visit
from support.plugins import EveryScope
from support.web import built_paper_book, query_for


async def add(web, by, client, **terms):
    body = {"person_id": str(client.person.id), "read_only": True} | terms
    return await by.post(f"/api/v1/matters/{await web.matter()}/people", json=body)


@pytest.mark.parametrize("admin", [False, True])
async def test_every_route_lets_them_read_and_none_lets_them_change_the_matter(serve, admin):
    web = await serve(panelled=EveryScope())
    await web.world.fanned_out()
    counsel, client = await web.person(admin=True), await web.person("client", inside=False, admin=admin)
    await add(web, counsel, client)
    await counsel.patch(web.api, json={"note": "Our weak point"})
    ids = {"bundle_id": web.world.id, "matter_id": await web.matter(), "person_id": counsel.person.id}
    ids |= {"ordinal": 1, "number": 3, "plugin": "panelled"} | await built_paper_book(web, counsel)
    before, answers = await web.world.value("SELECT max(id) FROM audit_log"), {}
    for route in iter_route_contexts(web.app.routes):
        for method in (
            route.methods if re.search("bundle_id|matter_id", route.path) and route.path not in access.OPEN else ()
        ):
            url = (route.path + query_for(route.path)).format(**ids)
            body = {"ask": {"question": "notice"}, "find": {"words": "a"}}.get(url.rpartition("/")[2], {"quotes": []})
            async with client.stream(method, url, json=None if method == "GET" else body) as response:
                answers[method, route.path] = response.status_code
    assert len(answers) > 35
    unusual = {
        path.rpartition("/")[2]: code
        for (method, path), code in answers.items()
        if code != (200 if method == "GET" else 403)
    }
    assert unusual == {"go": 303, "marks": 200, "ask": 200, "find": 200, "reading": 200, "cut": 403}
    done = await web.world.sql("SELECT DISTINCT action FROM audit_log WHERE id > %s ORDER BY 1", before)
    assert done == [("download",), ("refused",), ("view",)]
    assert "weak point" not in (await client.get(f"/bundles/{web.world.id}")).text
    others = await client.get("/api/v1/people"), await client.post("/api/v1/matters", json={"name": "Mine"})
    assert [answer.is_success for answer in others] == [admin] * 2
    # A route that names no matter is closed to a guest, and cannot reach a read-only matter for anyone.
    changing = await client.post("/api/v1/thing")
    assert (changing.json()[2] if admin else changing.status_code) == (0 if admin else 403)
    assert (await client.get("/api/v1/thing")).json()[2] == 1


async def test_access_lasts_through_its_last_day_and_no_longer(web):
    await web.world.finish("The tenant paid.")
    counsel, client = await web.person(), await web.person("client", inside=False)
    for terms in (
        {"last_day": "soon"},
        {"last_day": "1 May 2020"},
        {"last_day": "May 2090"},
        {"last_day": "1.5.2090", "read_only": False},
    ):
        assert (await add(web, counsel, client, **terms)).status_code == 422
    await add(web, counsel, client, last_day="31 March 2090")
    for days_ago, hits in ((0, 1), (1, 0)):
        await web.world.sql("UPDATE memberships SET last_day = current_date - %s WHERE read_only", days_ago)
        assert (await client.get(web.api)).status_code == (200 if hits else 404)
        assert (await client.get("/api/v1/search?q=tenant")).json()["total"] == hits
    assert (await client.get("/api/v1/people")).status_code == 403


async def test_a_matter_keeps_a_person_and_an_administrator_who_can_change_it(web):
    counsel = await web.person()
    assert "needs one person" in (await add(web, counsel, counsel)).text
    assert "last administrator" in (await add(web, counsel, await web.person("boss", admin=True))).text


def test_the_command_line_gives_read_only_access(paperbook):
    paperbook("user", "add", "client@firm.example", "--read-only", exits=2)
    paperbook("user", "add", "client@firm.example", "--matter", "General", "--read-only", "--until", "31/03/2090")
    assert paperbook.json("user", "list")[0]["read_only"] == ["General"]
    paperbook("user", "change", "client@firm.example", "--join", "General")
    assert paperbook.sql("SELECT read_only, last_day FROM memberships") == [(False, None)]


async def test_a_client_is_added_on_the_page_and_is_offered_nothing_that_they_cannot_do(web, page):
    await web.world.fanned_out()
    client, matter = await web.person("client", inside=False, password=True), f"/matters/{await web.matter()}"
    counsel = await visit(web, page, matter)
    await page.get_by_label("A colleague").select_option(str(client.person.id))
    await page.get_by_label("Read-only").check()
    await page.get_by_label("Its last day").fill("31 March 2090")
    await page.keyboard.press("Enter")
    await expect(page.locator("#people")).to_contain_text("Read-only until 31 Mar 2090")

    await page.goto("about:blank")
    await page.context.clear_cookies()
    await sign_in(page, web.url + matter, "client")
    await expect(page.locator("#bundles")).to_be_visible()
    await expect(page.locator("main :is(button, input):not([aria-label^=Choose] *):visible")).to_have_count(0)
    await page.get_by_role("link", name="Asha Rao.pdf").click()
    await expect(page.get_by_role("link", name="Download all")).to_be_visible()
    await expect(page.locator("#index :is(button, input):visible, a[href$='/cut']:visible")).to_have_count(0)
    await add(web, counsel, client, read_only=False)
    await return_to(page)
    await expect(page.get_by_role("button", name="Edit Annexure P-1")).to_be_visible()
