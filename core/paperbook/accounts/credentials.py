"""The `credentials` table: sessions, API tokens and one-time links."""

import hashlib
import secrets
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple
from uuid import UUID

from paperbook.db.connection import Connection, fetch_all, fetch_one

LINK_HOURS = 72
_LIVE = "(expires_at IS NULL OR expires_at > now())"


class Kind(StrEnum):
    SESSION = "session"
    TOKEN = "token"
    LINK = "link"
    CLERK = "clerk"


class Credential(NamedTuple):
    id: UUID
    firm_id: UUID
    person_id: UUID | None
    """None for the link that makes the first administrator, and for a clerk's token."""
    kind: str
    name: str
    created_at: datetime
    used_at: datetime | None


_COLUMNS = ", ".join(Credential._fields)


def digest(secret: str) -> bytes:
    """A secret has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


async def issue(
    conn: Connection, kind: Kind, firm_id: UUID, person_id: UUID | None, name: str = "", hours: float | None = None
) -> str:
    secret = ("pb_" if kind in (Kind.TOKEN, Kind.CLERK) else "") + secrets.token_urlsafe(32)
    await conn.execute(f"DELETE FROM credentials WHERE NOT {_LIVE}")
    await conn.execute(
        """INSERT INTO credentials (firm_id, person_id, kind, digest, name, expires_at)
           VALUES (%s, %s, %s, %s, %s, now() + %s * interval '1 hour')""",
        [firm_id, person_id, kind.value, digest(secret), name, hours],
    )
    return secret


async def look_up(conn: Connection, kind: Kind, secret: str) -> Credential | None:
    row = await fetch_one(
        conn,
        f"""WITH found AS (SELECT {_COLUMNS} FROM credentials WHERE digest = %s AND kind = %s AND {_LIVE}),
            noted AS (UPDATE credentials SET used_at = now() WHERE id IN (
                SELECT id FROM found WHERE used_at IS NULL OR used_at < now() - interval '1 minute'))
            SELECT * FROM found""",
        [digest(secret), kind.value],
    )
    return Credential(*row) if row else None


async def of_person(conn: Connection, person_id: UUID) -> list[Credential]:
    query = f"SELECT {_COLUMNS} FROM credentials WHERE person_id = %s AND kind <> 'link' AND {_LIVE}"
    return [Credential(*row) for row in await fetch_all(conn, f"{query} ORDER BY created_at", [person_id])]


async def of_clerks(conn: Connection, firm_id: UUID) -> list[Credential]:
    query = f"SELECT {_COLUMNS} FROM credentials WHERE firm_id = %s AND kind = 'clerk' ORDER BY created_at"
    return [Credential(*row) for row in await fetch_all(conn, query, [firm_id])]


async def revoke(conn: Connection, credential_id: UUID) -> bool:
    return (await conn.execute("DELETE FROM credentials WHERE id = %s", [credential_id])).rowcount > 0


async def revoke_all(conn: Connection, person_id: UUID) -> None:
    await conn.execute("DELETE FROM credentials WHERE person_id = %s", [person_id])


async def end_sessions(conn: Connection, person_id: UUID, but: UUID | None) -> None:
    query = "DELETE FROM credentials WHERE person_id = %s AND kind <> 'token' AND id IS DISTINCT FROM %s"
    await conn.execute(query, [person_id, but])
