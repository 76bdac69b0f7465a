"""The `audit_log` table. An entry holds ids and numbers, and never a title, a file's name or a search."""

import getpass
import os
from contextvars import ContextVar
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from paperbook.db.connection import Connection, fetch_all

SAME_VIEW = "10 minutes"


class Actor(NamedTuple):
    who: str
    address: str | None = None
    firm_id: UUID | None = None


ACTOR: ContextVar[Actor] = ContextVar("actor")
"""Set for the length of a request, so that a change is recorded in its own transaction, wherever that is."""


class Entry(NamedTuple):
    id: int
    at: datetime
    who: str
    address: str | None
    action: str
    matter_id: UUID | None
    bundle_id: UUID | None
    detail: str


async def record(
    conn: Connection,
    action: str,
    detail: str = "",
    *,
    bundle_id: UUID | None = None,
    matter_id: UUID | None = None,
    firm_id: UUID | None = None,
    repeats: bool = True,
) -> None:
    """With `repeats` off, the same entry is not made twice in a short while: a page asks for hundreds of pictures."""
    actor = ACTOR.get(None) or _operator()
    await conn.execute(
        f"""INSERT INTO audit_log (firm_id, who, address, action, matter_id, bundle_id, detail)
            SELECT coalesce(%(firm)s, m.firm_id), %(who)s, %(address)s, %(action)s, coalesce(%(matter)s, m.id),
                   %(bundle)s, %(detail)s
            FROM (SELECT) one LEFT JOIN matters m
                ON m.id = coalesce(%(matter)s, (SELECT matter_id FROM bundles WHERE id = %(bundle)s))
                AND m.firm_id = coalesce(%(firm)s, m.firm_id)
            WHERE %(repeats)s OR NOT EXISTS (
                SELECT FROM audit_log WHERE who = %(who)s AND at > now() - interval '{SAME_VIEW}'
                AND (action, detail, bundle_id, address)
                    IS NOT DISTINCT FROM (%(action)s::text, %(detail)s::text, %(bundle)s::uuid, %(address)s::text)
                AND (%(matter)s::uuid IS NULL OR matter_id = %(matter)s))""",
        {"firm": firm_id or actor.firm_id, "who": actor.who, "address": actor.address, "action": action}
        | {"matter": matter_id, "bundle": bundle_id, "detail": detail, "repeats": repeats},
    )


async def latest(conn: Connection, firm_id: UUID, before: int | None, limit: int) -> list[Entry]:
    rows = await fetch_all(
        conn,
        """SELECT id, at, who, address, action, matter_id, bundle_id, detail FROM audit_log
           WHERE firm_id = %s AND id < %s ORDER BY id DESC LIMIT %s""",
        [firm_id, before or 2**63 - 1, limit],
    )
    return [Entry(*row) for row in rows]


def _operator() -> Actor:
    try:
        return Actor(f"command line ({getpass.getuser()})")
    except (KeyError, OSError):  # A container may run as a number with no name.
        return Actor(f"command line ({os.getuid()})")
