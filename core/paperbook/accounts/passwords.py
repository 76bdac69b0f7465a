"""Setting a password, and checking one under a throttle."""

import asyncio
import math
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import argon2

from paperbook.accounts import credentials, people
from paperbook.accounts.people import Person
from paperbook.db.connection import Connection, Pool, fetch_one
from paperbook.db.tables import audit
from paperbook.errors import InputError

SHORTEST, LONGEST = 12, 1000
WINDOW = 900
"""Seconds for which a failed try counts."""
# The first is low. It is per address so that a stranger cannot so easily lock counsel out before a hearing.
MOST_PER_ACCOUNT_AND_ADDRESS, MOST_PER_ACCOUNT, MOST_PER_ADDRESS = 5, 25, 50

_HASHER = argon2.PasswordHasher()
_HASHING = ThreadPoolExecutor(2)  # Each hash takes 64 MB.
_THROTTLE_LOCK = 0x7061_7065_7262_6B05


class ThrottledError(InputError):
    def __init__(self, seconds: float) -> None:
        self.seconds = math.ceil(seconds)
        super().__init__(f"Too many wrong passwords. Try again in {math.ceil(seconds / 60)} min.")


async def hashed(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise InputError(f"A password is {SHORTEST} to {LONGEST:,} characters.")
    return await asyncio.get_running_loop().run_in_executor(_HASHING, _HASHER.hash, _bytes(password))


async def store(conn: Connection, person: Person, password_hash: str, keep_session: UUID | None = None) -> None:
    """Ends their other sessions, and any link that they were sent."""
    async with conn.transaction():
        await conn.execute("UPDATE people SET password_hash = %s WHERE id = %s", [password_hash, person.id])
        await conn.execute("DELETE FROM password_tries WHERE account = %s", [credentials.digest(person.email)])
        await credentials.end_sessions(conn, person.id, but=keep_session)
        await audit.record(conn, "set password", person.email, firm_id=person.firm_id)


async def check(pool: Pool, email: str, password: str, address: str) -> Person | None:
    """None for a wrong password, a disabled account and an unknown one alike, and in the same time."""
    email = people.tidy_email(email)
    tried: dict[str, object] = {"account": credentials.digest(email), "address": address}
    async with pool.connection() as conn:
        await _count_a_try(conn, tried)
        known = await fetch_one(
            conn, "SELECT id, firm_id, password_hash, disabled FROM people WHERE email = %s", [email]
        )
    stored = known.password_hash if known and not known.disabled else None
    right = await asyncio.get_running_loop().run_in_executor(_HASHING, _matches, stored, _bytes(password))
    async with pool.connection() as conn:
        if right:
            await conn.execute(
                "DELETE FROM password_tries WHERE account = %(account)s AND address = %(address)s", tried
            )
            return await people.get(conn, known.id)
        if known:
            await audit.record(conn, "wrong password", email, firm_id=known.firm_id)
    return None


async def _count_a_try(conn: Connection, tried: dict[str, object]) -> None:
    """Counted before the password is looked at, so that tries sent all at once get no further than tries in turn."""
    async with conn.transaction():
        await conn.execute("SELECT pg_advisory_xact_lock(%s)", [_THROTTLE_LOCK])
        await conn.execute(f"DELETE FROM password_tries WHERE at < now() - interval '{WINDOW} s'")
        past = await fetch_one(
            conn,
            f"""SELECT count(*) FILTER (WHERE account = %(account)s AND address = %(address)s) >= %(both)s
                    OR count(*) FILTER (WHERE account = %(account)s) >= {MOST_PER_ACCOUNT}
                    OR count(*) FILTER (WHERE address = %(address)s) >= {MOST_PER_ADDRESS} AS too_many,
                    extract(epoch FROM now() - min(at))::float AS age
                FROM password_tries WHERE account = %(account)s OR address = %(address)s""",
            tried | {"both": MOST_PER_ACCOUNT_AND_ADDRESS},
        )
        if past.too_many:
            raise ThrottledError(max(1, WINDOW - past.age))
        await conn.execute("INSERT INTO password_tries VALUES (%(account)s, %(address)s)", tried)


def _bytes(password: str) -> bytes:
    """Two keyboards may compose the same letter differently."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


def _matches(stored: str | None, password: bytes) -> bool:
    if stored is None:
        _HASHER.hash(password)
        return False
    try:
        return _HASHER.verify(stored, password)
    except argon2.exceptions.VerificationError:
        return False
