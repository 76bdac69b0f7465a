"""Who may see what. Every route is a `GuardedRoute` one, and nothing else decides.

A route's path says what it needs. It is closed unless it is in `OPEN`; one under `admin` is for administrators, and
one under `clerks` for isolated clerks;
and each id in it must be within the caller's reach. What is out of reach looks just like what does not exist.
"""

import hmac
from collections.abc import AsyncIterator, Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.types import Message

from paperbook.accounts import credentials, people
from paperbook.accounts.credentials import Credential, Kind
from paperbook.accounts.people import Person
from paperbook.accounts.signed_urls import ROOT as CLERKS
from paperbook.db.connection import Connection, fetch_all, fetch_one
from paperbook.db.tables import audit
from paperbook.jobs.sql import ALL_JOBS
from paperbook.plugins.desk import PluginDesk
from paperbook.web.state import DesksDep, state_of

OPEN = frozenset(
    {"/healthz", "/metrics", "/static/{asset}", "/sign-in", "/welcome/{secret}", f"{CLERKS}/drops/{{rest:path}}"}
)
"""The last two carry their own authority: a secret, and a signature."""
SESSION_COOKIE = "paperbook_session"
LONGEST_BODY = 1 << 20
"""For all but the routes that read their own body as it comes."""

_OF_FIRM = "firm_id = %(firm)s"
_REACH = {
    "matter_id": "SELECT FROM matters WHERE id = %(id)s AND id = ANY(%(matters)s)",
    "bundle_id": "SELECT FROM bundles WHERE id = %(id)s AND matter_id = ANY(%(matters)s)",
    "person_id": f"SELECT FROM people WHERE id = %(id)s AND {_OF_FIRM}",
    "credential_id": "SELECT FROM credentials WHERE id = %(id)s AND person_id = %(person)s",
    "job_id": f"""SELECT FROM {ALL_JOBS} JOIN bundles b ON b.id::text = jobs.bundle_id
                  WHERE jobs.id = %(id)s AND {_OF_FIRM}""",
}
_WITHIN_A_BUNDLE = frozenset({"ordinal", "number", "plugin"})


@dataclass(frozen=True)
class Caller:
    person: Person
    credential: Credential
    matter_ids: list[UUID]
    """Those of which they are a member. A route that lists anything lists from these."""
    csrf: str


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


CurrentCaller = Annotated[Caller, Depends(_caller)]


async def _clerk_token(request: Request) -> Credential:
    token: Credential = request.state.clerk_token
    return token


ClerkToken = Annotated[Credential, Depends(_clerk_token)]


async def _desk(request: Request, desks: DesksDep, who: CurrentCaller) -> AsyncIterator[PluginDesk]:
    async with desks.open(who.matter_ids) as desk:
        request.state.desk = desk
        yield desk


CallerDesk = Annotated[PluginDesk, Depends(_desk)]
"""It reaches only the caller's matters, and lasts until the response has been sent."""


def address(request: Request) -> str:
    return request.client.host if request.client else ""


class GuardedRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()
        named = self.param_convertors.keys() - (_WITHIN_A_BUNDLE if "bundle_id" in self.param_convertors else set())
        if self.path not in OPEN and (unknown := named - _REACH.keys()):
            raise TypeError(f"{self.path}: nothing says who may reach {', '.join(unknown)}")
        streams = "requestBody" in (self.openapi_extra or {})

        async def guarded(request: Request) -> Response:
            request = request if streams else _capped(request)
            if self.path in OPEN:
                audit.ACTOR.set(audit.Actor("anonymous", address(request)))
                return await handler(request)
            await authorize(request)
            response = await handler(request)
            await self._record(request, response)
            return response

        return guarded

    async def _record(self, request: Request, response: Response) -> None:
        """Before a byte is sent. A change is recorded where it is made, in its own transaction."""
        download = response.headers.get("content-disposition", "").startswith("attachment")
        if download or request.method == "GET":
            named = () if response.media_type == "image/jpeg" else sorted(_WITHIN_A_BUNDLE & request.path_params.keys())
            places = [request.path_params[name] for name in named]
            detail = " ".join([self.name.replace("_", " "), *places])
            async with state_of(request).services.pool.connection() as conn:
                await audit.record(conn, "download" if download else "view", detail, **_ids(request), repeats=download)
            # A search shows other bundles than the path names.
            if not download and (desk := getattr(request.state, "desk", None)):
                await desk.audit("view", detail)


def router(prefix: str = "", **options: Any) -> APIRouter:
    return APIRouter(prefix=prefix, route_class=GuardedRoute, **options)


async def authorize(request: Request) -> None:
    """Raise unless this request may go on. An event stream asks again before each event."""
    async with state_of(request).services.pool.connection() as conn:
        if request.scope["route"].path.startswith(CLERKS):
            token = request.state.clerk_token = await _clerk(conn, request)
            audit.ACTOR.set(audit.Actor(f"isolated clerk ({token.name})", address(request), token.firm_id))
            return
        caller = request.state.caller = await _identify(conn, request)
        person = caller.person
        audit.ACTOR.set(audit.Actor(person.email, address(request), person.firm_id))
        if caller.credential.kind == Kind.SESSION and request.method not in ("GET", "HEAD"):
            check_csrf(request.headers.get("x-csrf-token"), caller.csrf)
        route = request.scope["route"]
        if "admin" in route.path.split("/") and not person.admin:
            await audit.record(conn, "refused", route.name.replace("_", " "), repeats=False)
            raise HTTPException(403, "Only an administrator may do this.")
        scope = {"firm": person.firm_id, "person": person.id, "matters": caller.matter_ids}
        for name in request.path_params.keys() & _REACH.keys():
            found = _id(name, request.path_params[name])
            if found is None or await fetch_one(conn, _REACH[name], scope | {"id": found}) is None:
                await audit.record(conn, "refused", route.name.replace("_", " "), **_ids(request), repeats=False)
                raise HTTPException(404, f"There is no such {name.removesuffix('_id')}, or it is not yours to see.")


def check_csrf(sent: str | None, expected: str | None) -> None:
    if not sent or not expected or not hmac.compare_digest(sent.encode(), expected.encode()):
        raise HTTPException(403, "The page is out of date, or the request came from another site. Reload it.")


async def _clerk(conn: Connection, request: Request) -> Credential:
    secret = request.headers.get("authorization", "").removeprefix("Bearer ")
    if token := await credentials.look_up(conn, Kind.CLERK, secret):
        return token
    raise HTTPException(401, "That is not a live clerk token. `paperbook clerk-token NAME` makes one.")


async def _identify(conn: Connection, request: Request) -> Caller:
    kind, secret = Kind.SESSION, request.cookies.get(SESSION_COOKIE, "")
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        kind, secret = Kind.TOKEN, token.strip()
    credential = await credentials.look_up(conn, kind, secret) if secret else None
    person = await people.get(conn, credential.person_id) if credential and credential.person_id else None
    if credential is None or person is None or person.disabled:
        raise HTTPException(401, "Sign in, or send a live API token.", {"WWW-Authenticate": "Bearer"})
    rows = await fetch_all(conn, "SELECT matter_id FROM memberships WHERE person_id = %s", [person.id])
    csrf = hmac.new(secret.encode(), b"csrf", "sha256").hexdigest()
    return Caller(person, credential, [row.matter_id for row in rows], csrf)


def _id(name: str, text: str) -> UUID | int | None:
    try:
        return int(text) if name == "job_id" else UUID(text)
    except ValueError:
        return None


def _ids(request: Request) -> dict[str, Any]:
    return {name: _id(name, text) for name, text in request.path_params.items() if name in ("matter_id", "bundle_id")}


def _capped(request: Request) -> Request:
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        if (received := received + len(message.get("body", b""))) > LONGEST_BODY:
            raise HTTPException(413, "The request is too large.")
        return message

    return Request(request.scope, receive)
