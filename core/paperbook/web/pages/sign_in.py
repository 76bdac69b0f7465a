"""The two ways in: a password, and a one-time link on which to choose one."""

import re
import secrets
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from paperbook.accounts import credentials, passwords, people
from paperbook.accounts.credentials import Credential, Kind
from paperbook.accounts.people import Person
from paperbook.config import Config
from paperbook.db.connection import Connection, Pool
from paperbook.db.tables import audit, matters
from paperbook.errors import InputError
from paperbook.web import access, failures
from paperbook.web.render import Renderer
from paperbook.web.state import ConfigDep, PoolDep, RendererDep

routes = access.router()

_FORM_COOKIE = "paperbook_form"
_SPENT = "This link has been used, or has run out. Ask your administrator for another."
Next = Annotated[str, Query(alias="next")]


@routes.get("/sign-in")
async def sign_in_form(pool: PoolDep, config: ConfigDep, renderer: RendererDep, request: Request) -> Response:
    async with pool.connection() as conn:
        nobody = not await people.has_an_admin(conn, await matters.firm(conn))
    return _form(config, renderer, request, "sign_in", email="", nobody=nobody)


@routes.post("/sign-in")
async def sign_in(
    pool: PoolDep, config: ConfigDep, renderer: RendererDep, request: Request, then: Next = "/"
) -> Response:
    sent = await _fields(request)
    email = sent.get("email", "")
    try:
        person = await passwords.check(pool, email, sent.get("password", ""), access.address(request))
    except passwords.ThrottledError as error:
        return _form(config, renderer, request, "sign_in", error, email=email, nobody=False)
    if person is None:
        wrong = HTTPException(401, "The email address or the password is wrong.")
        return _form(config, renderer, request, "sign_in", wrong, email=email, nobody=False)
    return await _let_in(pool, config, request, person, then if re.fullmatch(r"(/[\w-]+)+", then) else "/")


@routes.get("/welcome/{secret}")
async def welcome_form(
    pool: PoolDep, config: ConfigDep, renderer: RendererDep, request: Request, secret: str
) -> Response:
    async with pool.connection() as conn:
        _, person = await _invited(conn, secret)
    return _form(config, renderer, request, "welcome", person=person, sent={})


@routes.post("/welcome/{secret}")
async def welcome(pool: PoolDep, config: ConfigDep, renderer: RendererDep, request: Request, secret: str) -> Response:
    sent = await _fields(request)
    async with pool.connection() as conn:
        link, invited = await _invited(conn, secret)
    try:
        password_hash = await passwords.hashed(sent.get("password", ""))
        async with pool.connection() as conn, conn.transaction():
            if not await credentials.revoke(conn, link.id):  # Of two who follow it at once, one gets it.
                raise HTTPException(404, _SPENT)
            email = invited.email if invited else people.tidy_email(sent.get("email", ""))
            audit.ACTOR.set(audit.Actor(email, access.address(request)))
            person = invited or await people.add(conn, link.firm_id, email, sent.get("name"), admin=True)
            await passwords.store(conn, person, password_hash)
    except InputError as error:
        return _form(config, renderer, request, "welcome", error, person=invited, sent=sent)
    return await _let_in(pool, config, request, person, "/")


async def _invited(conn: Connection, secret: str) -> tuple[Credential, Person | None]:
    if (link := await credentials.look_up(conn, Kind.LINK, secret)) is None:
        raise HTTPException(404, _SPENT)
    return link, await people.get(conn, link.person_id) if link.person_id else None


def _form(
    config: Config, renderer: Renderer, request: Request, template: str, error: Exception | None = None, **values: Any
) -> Response:
    """There is no session yet to tie the form to, so its token is matched against a cookie."""
    code, message, headers = failures.explain(error) if error else (200, None, None)
    csrf = request.cookies.get(_FORM_COOKIE) or secrets.token_urlsafe(32)
    response = renderer.page(request, template, code, csrf=csrf, error=message, **values)
    response.headers.update(headers or {})
    response.set_cookie(_FORM_COOKIE, csrf, httponly=True, samesite="lax", secure=_is_secure(config, request))
    return response


async def _fields(request: Request) -> dict[str, str]:
    sent = dict(parse_qsl((await request.body()).decode(errors="replace")))
    # A neighbouring host of the firm's can set our cookies, but cannot have a browser say that it is us.
    elsewhere = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    access.check_csrf(None if elsewhere else sent.get("csrf"), request.cookies.get(_FORM_COOKIE))
    return sent


async def _let_in(pool: Pool, config: Config, request: Request, person: Person, then: str) -> Response:
    hours, address = config.web.session_hours, access.address(request)
    audit.ACTOR.set(audit.Actor(person.email, address, person.firm_id))
    async with pool.connection() as conn, conn.transaction():
        secret = await credentials.issue(conn, Kind.SESSION, person.firm_id, person.id, address, hours)
        await audit.record(conn, "sign in")
    response = RedirectResponse(then, 303)
    response.set_cookie(
        access.SESSION_COOKIE,
        secret,
        round(hours * 3600),
        httponly=True,
        samesite="lax",
        secure=_is_secure(config, request),
    )
    return response


def _is_secure(config: Config, request: Request) -> bool:
    return request.url.scheme == "https" or (config.web.url or "").startswith("https:")
