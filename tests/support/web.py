"""The real server on a real socket, and people to call it as."""

import json
import re
from contextlib import asynccontextmanager

import httpx2

from paperbook.accounts import passwords, people
from paperbook.db.tables import matters, memberships

PASSWORD = "a quiet harbour at dusk"
_TLS = httpx2.create_ssl_context()  # It is never used, but each client would spend a while making its own.


class Served:
    def __init__(self, world, app, url, stack):
        self.world = world
        self.app = app
        self.url = url
        self._stack = stack

    @property
    def api(self):
        """Of the world's bundle."""
        return f"/api/v1/bundles/{self.world.id}"

    async def client(self, **headers):
        client = httpx2.AsyncClient(
            base_url=self.url,
            headers=headers,
            timeout=30,
            trust_env=False,
            verify=_TLS,
            limits=httpx2.Limits(max_connections=None),
        )
        return await self._stack.enter_async_context(client)

    async def person(self, name="meera", *, admin=False, inside=True, firm=None, password=False):
        """A client with their API token. Those who are `inside` are in the first matter."""
        async with self.world.services.pool.connection() as conn:
            if firm:
                await matters.create_firm(conn, firm)
            firm_id = await matters.firm(conn, firm)
            person = await people.add(conn, firm_id, f"{name}@firm.example", name.title(), admin=admin)
            await conn.execute("DELETE FROM memberships WHERE person_id = %s", [person.id])
            if inside and not firm:
                await memberships.join(conn, await matters.find(conn, None), person.id)
            if password:
                await passwords.store(conn, person, await passwords.hash_password(PASSWORD))
            client = await self.client(Authorization=f"Bearer {await people.new_token(conn, person, 'test')}")
        client.person = person
        return client

    async def matter(self):
        return await self.world.value("SELECT id FROM matters ORDER BY created_at LIMIT 1")

    async def signed_in(self, name="meera"):
        client = await self.client()
        assert (await send_form(client, "/sign-in", email=f"{name}@firm.example", password=PASSWORD)).status_code == 303
        client.headers["X-CSRF-Token"] = re.search(r'name="csrf" content="(\w+)"', (await client.get("/")).text)[1]
        return client


async def send_form(client, path, **fields):
    csrf = re.search(r'name="csrf" value="(.+?)"', (await client.get(path)).text)[1]
    return await client.post(path, data={"csrf": csrf} | fields)


@asynccontextmanager
async def events(client, path):
    """Gives an iterator of the bundles that the stream sends."""

    async def bundles(response):
        async for line in response.aiter_lines():
            if line.startswith("data: {"):
                yield json.loads(line.removeprefix("data: "))

    async with client.stream("GET", path) as response:
        assert response.status_code == 200
        yield bundles(response)


def query_for(path):
    """The query that a route needs, with places for ids."""
    needed = {"/go$": "?page=pdf+1", "/search$": "?q=notice", "/compare": "?old={bundle_id}"}
    needed |= {"/filing/file$": "?id={filing_id}&file={file_id}", "/filing(/|$)": "?id={filing_id}"}
    return next((query for pattern, query in needed.items() if re.search(pattern, path)), "")


async def built_paper_book(web, client):
    """Build a paper book of the world's main document, and return its id and a file's."""
    url = f"/api/v1/matters/{await web.matter()}/filing"
    which = {"id": (await client.post(f"{url}s", json={})).json()["id"]}
    await client.post(f"{url}/documents", params=which, json={"documents": [{"bundle": str(web.world.id), "page": 1}]})
    await client.post(f"{url}/build", params=which, json={"despite_warnings": True})
    await web.world.work("court_bundle.build")
    files = (await client.get(f"{url}/build", params=which)).json()["files"]
    return {"filing_id": which["id"], "file_id": files["Paper book.pdf"]}
