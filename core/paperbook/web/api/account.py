"""One's own account: password, sessions and API tokens."""

from datetime import datetime
from uuid import UUID

from fastapi import HTTPException, Request

from paperbook.accounts import credentials, passwords, people
from paperbook.accounts.credentials import Kind
from paperbook.db.tables import audit
from paperbook.web import access
from paperbook.web.access import CurrentCaller
from paperbook.web.api import Json
from paperbook.web.state import PoolDep

routes = access.router("/api/v1/account", tags=["account"])


class PersonJson(Json):
    id: UUID
    email: str
    name: str
    admin: bool
    disabled: bool
    has_password: bool


class CredentialJson(Json):
    id: UUID
    kind: Kind
    name: str
    created_at: datetime
    used_at: datetime | None


class Account(PersonJson):
    credentials: list[CredentialJson]


class NewPassword(Json):
    current: str
    new: str


class NewToken(Json):
    name: str


class Token(Json):
    token: str


@routes.get("")
async def account(pool: PoolDep, who: CurrentCaller) -> Account:
    async with pool.connection() as conn:
        held = await credentials.of_person(conn, who.person.id)
    listed = [CredentialJson.model_validate(credential, from_attributes=True) for credential in held]
    return Account(**dict(PersonJson.model_validate(who.person, from_attributes=True)), credentials=listed)


@routes.post("/password", status_code=204)
async def change_password(pool: PoolDep, who: CurrentCaller, request: Request, asked: NewPassword) -> None:
    """Ends your other sessions."""
    if not await passwords.check(pool, who.person.email, asked.current, access.address(request)):
        raise HTTPException(403, "The current password is wrong.")
    password_hash = await passwords.hashed(asked.new)
    async with pool.connection() as conn:
        await passwords.store(conn, who.person, password_hash, keep_session=who.credential.id)


@routes.post("/tokens", status_code=201)
async def make_token(pool: PoolDep, who: CurrentCaller, asked: NewToken) -> Token:
    """It is shown once, and can do all that you can."""
    async with pool.connection() as conn:
        return Token(token=await people.new_token(conn, who.person, asked.name))


@routes.delete("/credentials/{credential_id}", status_code=204)
async def revoke(pool: PoolDep, who: CurrentCaller, credential_id: UUID) -> None:
    """End a session, or revoke a token."""
    async with pool.connection() as conn, conn.transaction():
        await credentials.revoke(conn, credential_id)
        await audit.record(conn, "sign out" if credential_id == who.credential.id else "revoke")
