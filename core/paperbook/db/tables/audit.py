"""The `audit_log` table. An entry holds ids and numbers, and never a title, a file's name or a search query."""

import getpass
import os
from contextvars import ContextVar
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from paperbook.db.connection import Connection, fetch_all

REPEAT_INTERVAL = "10 minutes"
"""The interval within which `record(repeats=False)` skips an identical entry."""


class Actor(NamedTuple):
    """Who is acting, and from which network address."""

    who: str
    address: str | None = None
    firm_id: UUID | None = None


ACTOR: ContextVar[Actor] = ContextVar("actor")
"""The current request's actor, so that any code can record a change in the transaction that makes it."""


class Entry(NamedTuple):
    """One row of the audit log."""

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
    """Add an entry for the current `ACTOR` or, if none is set, for the command line's user.

    With `repeats=False`, an entry identical to a recent one is skipped: one web page requests hundreds of images.
    """
    actor = ACTOR.get(None) or _command_line_actor()
    await conn.execute(
        f"""INSERT INTO audit_log (firm_id, who, address, action, matter_id, bundle_id, detail)
            SELECT coalesce(%(firm)s, m.firm_id), %(who)s, %(address)s, %(action)s, coalesce(%(matter)s, m.id),
                   %(bundle)s, %(detail)s
            FROM (SELECT) one LEFT JOIN matters m
                ON m.id = coalesce(%(matter)s, (SELECT matter_id FROM bundles WHERE id = %(bundle)s))
                AND m.firm_id = coalesce(%(firm)s, m.firm_id)
            WHERE %(repeats)s OR NOT EXISTS (
                SELECT FROM audit_log WHERE who = %(who)s AND at > now() - interval '{REPEAT_INTERVAL}'
                AND (action, detail, bundle_id, address)
                    IS NOT DISTINCT FROM (%(action)s::text, %(detail)s::text, %(bundle)s::uuid, %(address)s::text)
                AND (%(matter)s::uuid IS NULL OR matter_id = %(matter)s))""",
        {"firm": firm_id or actor.firm_id, "who": actor.who, "address": actor.address, "action": action}
        | {"matter": matter_id, "bundle": bundle_id, "detail": detail, "repeats": repeats},
    )


async def latest(conn: Connection, firm_id: UUID, before: int | None, limit: int) -> list[Entry]:
    """Return a firm's entries, newest first. To page back, pass the last id seen as `before`."""
    rows = await fetch_all(
        conn,
        """SELECT id, at, who, address, action, matter_id, bundle_id, detail FROM audit_log
           WHERE firm_id = %s AND id < %s ORDER BY id DESC LIMIT %s""",
        [firm_id, before or 2**63 - 1, limit],
    )
    return [Entry(*row) for row in rows]


def _command_line_actor() -> Actor:
    """Return the operating system's user as an actor."""
    try:
        return Actor(f"command line ({getpass.getuser()})")
    except (KeyError, OSError):  # A container may run under a uid that has no user name.
        return Actor(f"command line ({os.getuid()})")
