"""Holds, erasures, names, people and jobs."""

import os

from playwright.async_api import expect

from paperbook.web.pages import lists
from paperbook.worker.sweeper import files
from support import pdfs
from support.browser import answering, return_to, visit


async def test_a_legal_hold_is_shown_to_everyone_in_the_matter(web, page):
    await web.world.carved(1)
    client, admin = await visit(web, page), await web.person("boss", admin=True)
    await admin.put(f"/api/v1/admin/matters/{await web.matter()}/legal-hold", json={"held": True})
    await expect(page.locator("#index .stamp.bad")).to_have_text("legal hold")
    assert (await client.get(web.api)).json()["legal_hold"]
    for path in ("/", f"/matters/{await web.matter()}"):
        await page.goto(web.url + path)
        await expect(page.locator(".stamp.bad")).to_have_text(["legal hold"] * 2)


async def test_no_file_of_a_held_bundle_is_swept_away(web, monkeypatch):
    def stored():
        return sorted(file for file in (web.world.folder / "files").rglob("*") if file.is_file())

    monkeypatch.setattr(files, "GRACE", 0)
    await web.world.fanned_out()
    admin, before = await web.person(admin=True), stored()
    await admin.post(f"{web.api}/revert")
    for file in before:
        os.utime(file, (0, 0))
    for held in (True, False):
        await admin.put(f"/api/v1/admin/bundles/{web.world.id}/legal-hold", json={"held": held})
        await files.collect(web.world.services.pool, web.world.services.store)
        assert (stored() == before) is held


async def test_the_question_before_an_erasure_tells_two_bundles_of_one_name_apart(web, page, tmp_path):
    kept = await web.world.take(pdfs.filing(tmp_path / "Petition.pdf", 1))
    doomed = await web.world.take(pdfs.filing(tmp_path / "Petition.pdf", 2))
    await visit(web, page, f"/matters/{await web.matter()}", admin=True)
    await page.get_by_text("Legal holds and deletion").click()
    delete = page.locator("#holds tr", has_text="4 pages").get_by_role("button", name="Delete")
    question = await answering(page, delete, accept=True)
    assert ("Petition.pdf (4 pages, received" in question, doomed.hex[:8] in question) == (True, True)
    await expect(page.locator("#bundles tbody tr")).to_have_count(1)
    assert await web.world.value("SELECT id FROM bundles") == kept


async def test_a_live_update_never_moves_a_choice_or_the_focus_to_something_else(web, page):
    matter, old = await web.matter(), await web.world.submit(name="Old")
    anil, bina, _ = [await web.person(name, inside=False) for name in ("anil", "bina", "chetan")]
    admin = await visit(web, page, f"/matters/{matter}", admin=True)
    await page.get_by_label("A colleague").select_option(str(bina.person.id))
    await page.get_by_label("Never send").dblclick()
    await page.get_by_text("Legal holds and deletion").click()
    await page.locator("#holds tr", has_text="Old.pdf").get_by_role("button", name="Place").focus()
    await admin.post(f"/api/v1/matters/{matter}/people", json={"person_id": str(anil.person.id)})
    await admin.patch(f"/api/v1/admin/matters/{matter}", json={"local_only": True})
    await web.world.submit(name="New")
    await return_to(page)
    await expect(page.locator("#holds tr")).to_have_count(3)
    await expect(page.get_by_label("A colleague")).to_have_value(str(bina.person.id))
    await expect(page.get_by_label("Never send")).to_be_checked()
    assert str(old) in await page.evaluate("document.activeElement.form.dataset.api")


async def test_renaming_a_bundle_leaves_a_colleagues_note_alone(web, page):
    await web.world.carved(1)
    await visit(web, page)
    async with page.expect_response(f"**/bundles/{web.world.id}"):
        await page.get_by_text("This bundle’s name and note").click()
    await (await web.person("tarun")).patch(web.api, json={"note": "Limitation"})
    await page.get_by_label("The bundle’s name").fill("Renamed")
    await page.keyboard.press("Enter")
    await expect(page).to_have_title("Renamed · Paperbook")
    assert await web.world.value("SELECT note FROM bundles") == "Limitation"


async def test_nobody_else_can_remove_a_matters_last_administrator(web):
    member, first, second = await web.person(), await web.person("a", admin=True), await web.person("b", admin=True)
    people = f"/api/v1/matters/{await web.matter()}/people"
    assert (await member.delete(f"{people}/{first.person.id}")).status_code == 204
    assert "last administrator" in (await member.delete(f"{people}/{second.person.id}")).json()["error"]
    assert (await second.delete(f"{people}/{second.person.id}")).status_code == 204


async def test_matters_bundles_and_people_are_renamed(web, page):
    async def rename(old, new):
        await page.get_by_role("button", name=f"Rename {old}").click()
        await page.get_by_label("New name").fill(new)
        await page.keyboard.press("Enter")

    await web.world.carved(1)
    await web.person("tarun")
    client = await visit(web, page, admin=True)
    await page.get_by_text("This bundle’s name and note").click()
    await page.get_by_label("The bundle’s name").fill("Writ <i>petition</i>")
    await page.keyboard.press("Enter")
    await expect(page.locator("h1")).to_have_text("Writ <i>petition</i>")
    assert "Writ <i>petition</i>" in await web.world.index()

    await client.post("/api/v1/matters", json={"name": "Taken"})
    await page.get_by_role("link", name="General").click()
    await rename("General", "taken")
    await expect(page.get_by_role("alert")).to_contain_text("already")
    await page.get_by_label("New name").fill("Rao v State")
    await page.keyboard.press("Enter")
    await expect(page.locator("h1")).to_have_text("Rao v State")
    for path, old, new in (("/admin/people", "Tarun", "Tarun Bhasin"), ("/account", "Meera", "Meera Shah")):
        await page.goto(web.url + path)
        await rename(old, new)
        await expect(page.locator("main")).to_contain_text(new)
    await expect(page.locator(".me")).to_have_text("Meera Shah")


async def test_disabling_or_resetting_a_person_asks_first(web, page):
    tarun = await web.person("tarun")
    await visit(web, page, "/admin/people", admin=True)
    for action in ("Disable", "Reset password", "Sign out everywhere", "Make administrator"):
        assert "tarun@firm.example" in await answering(page, page.get_by_role("button", name=action), accept=False)
    assert not (await tarun.get("/api/v1/account")).json()["admin"]
    await answering(page, page.get_by_role("button", name="Disable"), accept=True)
    await expect(page.get_by_role("button", name="Enable")).to_be_visible()


async def test_a_failed_job_has_a_next_step_on_the_index_and_in_the_list(web, page):
    await web.world.submit()
    await visit(web, page, "/admin/jobs", admin=True)
    await answering(page, page.get_by_role("button", name="Cancel job"), accept=True)
    await expect(page.locator(".stamp.cancelled")).to_be_visible()
    await web.world.work("settle")
    await page.get_by_role("link", name="Asha Rao.pdf").first.click()
    await page.get_by_role("button", name="Split and index it afresh").click()
    await expect(page.locator("#extracting")).to_be_visible()
    await web.world.work()
    await page.goto(f"{web.url}/admin/jobs")
    await page.get_by_role("button", name="Dismiss job").click()
    await expect(page.get_by_text("No job is waiting")).to_be_visible()


async def test_the_home_page_has_the_bundles_of_recent_matters_and_names_the_rest(web):
    await web.world.carved(1)
    meera = await web.person()
    for number in range(lists.RECENT_MATTERS):
        await meera.post("/api/v1/matters", json={"name": f"Matter {number}"})
    recent, others = (await meera.get("/")).text.split("Your other matters")
    assert (str(web.world.id) in recent + others, str(await web.matter()) in others) == (False, True)
    await web.world.submit(1, "Later")
    recent, others = (await meera.get("/")).text.split("Your other matters")
    assert (str(web.world.id) in recent, "Matter 0" in others, "Matter 1" in others) == (True, True, False)
