import asyncio
import re
import subprocess

import httpx2

from support.web import PASSWORD, send_form


async def test_the_first_start_prints_a_link_that_makes_one_administrator(paperbook):
    paperbook.fork = False
    process, url, printed = paperbook.serve()
    link = re.search(r"http\S+/welcome/\S+", printed)[0]
    async with httpx2.AsyncClient(base_url=url, trust_env=False) as client:
        assert "There is no administrator yet" in (await client.get("/sign-in")).text
        short = await send_form(client, link, email="meera@firm.example", password="short")
        assert (short.status_code, "12 to 1,000 characters" in short.text) == (422, True)
        assert (await send_form(client, link, email="Meera@Firm.example", password=PASSWORD)).status_code == 303
        assert [matter["name"] for matter in (await client.get("/api/v1/matters")).json()] == ["General"]
        assert (await client.get(link)).status_code == 404
    ((stored,),) = paperbook.sql("SELECT password_hash FROM people WHERE admin AND email = 'meera@firm.example'")
    assert stored.startswith("$argon2id$")
    process.terminate()
    assert process.wait(30) == 0
    assert "welcome" not in paperbook.serve()[2]


async def test_a_session_needs_its_token_for_a_change_and_can_be_revoked(web):
    by_token = await web.person(password=True)
    browser = await web.signed_in()
    for csrf in ("", "0" * 64, (await web.signed_in()).headers["X-CSRF-Token"]):
        forged = await browser.post("/api/v1/matters", json={"name": "Forged"}, headers={"X-CSRF-Token": csrf})
        assert forged.status_code == 403
    assert (await browser.post("/api/v1/matters", json={"name": "Rao"})).status_code == 201

    token, session, _ = (await by_token.get("/api/v1/account")).json()["credentials"]
    await browser.delete(f"/api/v1/account/credentials/{token['id']}")
    assert (await by_token.get("/api/v1/account")).status_code == 401
    await browser.delete(f"/api/v1/account/credentials/{session['id']}")
    assert (await browser.get("/api/v1/account")).status_code == 401


async def test_signing_in_needs_the_forms_token_and_leads_only_to_our_own_pages(web):
    await web.person(password=True)
    client, fields = await web.client(), {"email": "meera@firm.example", "password": PASSWORD}
    assert (await client.post("/sign-in", data=fields)).status_code == 403
    for asked, led in (("/account", "/account"), ("//127.0.0.1:9/", "/"), ("/\\127.0.0.1", "/")):
        response = await send_form(client, f"/sign-in?next={asked}", **fields)
        assert response.headers["location"] == led
    assert re.search("HttpOnly.*SameSite=lax", response.headers["set-cookie"])
    assert "default-src 'none'" in response.headers["content-security-policy"]
    await web.world.sql("UPDATE credentials SET expires_at = now()")
    assert (await client.get("/")).status_code == 303


async def test_wrong_passwords_are_throttled_even_when_sent_at_once(web):
    await web.person(password=True)
    client = await web.client()
    await client.get("/sign-in")

    async def attempt(email, password, address="127.0.0.1"):
        fields = {"csrf": client.cookies["paperbook_form"], "email": email, "password": password}
        return (await client.post("/sign-in", data=fields, headers={"X-Forwarded-For": address})).status_code

    for email in ("meera@firm.example", "nobody@firm.example"):
        assert sorted(await asyncio.gather(*(attempt(email, "wrong") for _ in range(8)))) == [401] * 5 + [429] * 3
    assert await attempt("meera@firm.example", PASSWORD) == 429
    assert await attempt("meera@firm.example", PASSWORD, "192.0.2.7") == 303  # Counsel is not locked out by another.
    await web.world.sql("UPDATE password_tries SET at = at - interval '16 minutes'")
    assert await attempt("meera@firm.example", PASSWORD) == 303


async def test_a_new_password_ends_the_other_sessions(web):
    await web.person(password=True)
    here, there = await web.signed_in(), await web.signed_in()
    change = {"current": "not the password", "new": "another long password"}
    assert (await here.post("/api/v1/account/password", json=change)).status_code == 403
    assert (await here.post("/api/v1/account/password", json=change | {"current": PASSWORD})).status_code == 204
    assert [(await client.get("/api/v1/account")).status_code for client in (here, there)] == [200, 401]


async def test_an_administrator_invites_and_disables_and_a_member_shares_a_matter(web):
    admin, arjun = await web.person(admin=True), await web.client()
    invited = (await admin.post("/api/v1/admin/people", json={"email": "arjun@firm.example"})).json()
    await send_form(arjun, invited["link"], password=PASSWORD)
    assert (await arjun.get("/api/v1/matters")).json() == []
    people = f"/api/v1/matters/{await web.matter()}/people"
    assert (await admin.delete(f"{people}/{admin.person.id}")).status_code == 409
    stranger = await web.person("other", firm="Another firm")
    assert (await admin.post(people, json={"person_id": str(stranger.person.id)})).status_code == 404
    await admin.post(people, json={"person_id": invited["person_id"]})
    assert len((await arjun.get("/api/v1/matters")).json()) == 1

    await admin.patch(f"/api/v1/admin/people/{invited['person_id']}", json={"disabled": True})
    assert (await arjun.get("/api/v1/matters")).status_code == 401
    assert (await send_form(arjun, "/sign-in", email="arjun@firm.example", password=PASSWORD)).status_code == 401
    assert (await admin.patch(f"/api/v1/admin/people/{admin.person.id}", json={"admin": False})).status_code == 409


async def test_the_user_command_manages_accounts(web, paperbook):
    process = paperbook.start("user", "add", "meera@firm.example", "--admin", "--password-stdin", stdin=subprocess.PIPE)
    assert process.communicate(f"{PASSWORD}\n")[0] == ""
    browser = await web.signed_in()
    assert (
        "Did you mean 'General'" in paperbook("user", "add", "arjun@firm.example", "--matter", "Genral", exits=2).stderr
    )
    assert "/welcome/" in paperbook("user", "add", "arjun@firm.example", "--matter", "General").stdout
    paperbook("user", "add", "other@else.example", "--firm", "Else", "--new-firm")
    paperbook("user", "change", "meera@firm.example", "--leave", "General")
    listed = [(person["firm"], person["matters"]) for person in paperbook.json("user", "list")]
    assert listed == [("Firm", ["General"]), ("Firm", []), ("Else", [])]

    script = await web.client(Authorization=f"Bearer {paperbook('user', 'token', 'meera@firm.example').stdout.strip()}")
    assert (await script.get("/api/v1/account")).json()["admin"]
    paperbook("user", "revoke", "meera@firm.example")
    assert [(await client.get("/api/v1/account")).status_code for client in (script, browser)] == [401, 401]
