"""The `bundles` table, and the advisory lock that guards a bundle and all of its dependent rows."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from psycopg.types.json import Jsonb

from paperbook.db.connection import Connection, fetch_all, fetch_one
from paperbook.domain.bundle import BundleState
from paperbook.domain.parts import Origin
from paperbook.domain.steps import Carve
from paperbook.domain.text import printable
from paperbook.errors import InputError, NotFoundError
from paperbook.storage.store import Stored

PROGRESS_CHANNEL = "paperbook_progress"
"""The channel that is notified, with a bundle's id, when that bundle makes progress."""
_SET_UNFINISHED_SINCE = "unfinished_since = CASE WHEN finished THEN now() ELSE unfinished_since END"


@dataclass(frozen=True)
class BundleRow:
    """The columns of a bundle that jobs and settle passes need, with its matter's `local_only` flag."""

    id: UUID
    firm_id: UUID
    pages: int
    working_key: str
    working_sha256: str
    state: str
    generation: int | None
    carve_run_id: UUID | None
    """The run whose carve the bundle is waiting for. None if no carve is in progress."""
    last_generation: int
    urgent: bool
    carved_by: str | None
    sha256: str
    note: str | None
    parts: dict[int, Origin]
    """The files that it was put together from, by first page, in order. It is empty for a plain upload."""
    local_only: bool
    replaces: UUID | None
    """The earlier version that it replaces, or will once it is carved."""


@dataclass(frozen=True)
class Upload:
    """An upload that has been checked and stored, and is ready to be inserted as a bundle."""

    pages: int
    sha256: str
    originals: list[Stored]
    original_names: list[str]
    parts: dict[int, Origin]
    working: Stored
    warnings: list[str]


class Listed(NamedTuple):
    """A bundle's summary in a list."""

    id: UUID
    matter_id: UUID
    name: str
    pages: int
    state: str
    created_at: datetime
    legal_hold: bool
    """The bundle's own hold. Its matter may have one too."""
    replaced_by: UUID | None


async def lock(conn: Connection, bundle_id: UUID) -> None:
    """Take the bundle's advisory lock until the transaction ends. One lock covers all of its generations."""
    await conn.execute("SELECT pg_advisory_xact_lock(%s)", [int.from_bytes(bundle_id.bytes[:8], signed=True)])


async def get(conn: Connection, bundle_id: UUID) -> BundleRow | None:
    """Return a bundle, or None if it does not exist."""
    row = await fetch_one(
        conn,
        """SELECT id, firm_id, pages, working_key, working_sha256, state, generation, carve_run_id, last_generation,
                  urgent, carved_by, sha256, note, parts, (SELECT local_only FROM matters WHERE id = matter_id),
                  (SELECT old_id FROM replacements WHERE bundle_id = id)
           FROM bundles WHERE id = %s""",
        [bundle_id],
    )
    if row is None:
        return None
    parts = {int(page): Origin(**row.parts[page]) for page in sorted(row.parts, key=int)}
    return BundleRow(*row._replace(parts=parts))


async def require(conn: Connection, bundle_id: UUID) -> BundleRow:
    """Return a bundle. Raises `NotFoundError` if it does not exist."""
    if bundle := await get(conn, bundle_id):
        return bundle
    raise NotFoundError(f"There is no bundle {bundle_id}.")


async def find(conn: Connection, typed: str, matter_ids: list[UUID] | None = None) -> UUID:
    """Return the id of the bundle whose id is, or begins with, `typed`. Unless None, `matter_ids` limits the search.

    Raises `NotFoundError` if no bundle matches, and `InputError` if several do.
    """
    digits = typed.strip().lower().replace("-", "")
    rows = []
    if re.fullmatch("[0-9a-f]{1,32}", digits):
        bounds = [UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))]
        query = "SELECT id FROM bundles WHERE id BETWEEN %s AND %s AND coalesce(matter_id = ANY(%s), true) LIMIT 2"
        rows = await fetch_all(conn, query, [*bounds, matter_ids])
    if len(rows) > 1:
        raise InputError(f"More than one bundle's id begins with {typed!r}. Give more of it.")
    if not rows:
        raise NotFoundError(f"There is no bundle {typed!r}. `paperbook status` lists them.")
    found: UUID = rows[0].id
    return found


async def matter_of(conn: Connection, bundle_id: UUID) -> UUID:
    """Return the id of a bundle's matter."""
    found: UUID = (await fetch_one(conn, "SELECT matter_id FROM bundles WHERE id = %s", [bundle_id])).matter_id
    return found


async def all_ids(conn: Connection) -> list[UUID]:
    """Return the id of every bundle, in all firms, oldest first."""
    return [row.id for row in await fetch_all(conn, "SELECT id FROM bundles ORDER BY created_at, id")]


async def of_matters(conn: Connection, matter_ids: list[UUID], each: int | None = None, skip: int = 0) -> list[Listed]:
    """Return these matters' bundles, newest first. Of each matter's, `skip` are skipped and at most `each` returned."""
    rows = await fetch_all(
        conn,
        """SELECT b.id, b.matter_id, b.name, b.pages, b.state, b.created_at, b.legal_hold,
                  (SELECT bundle_id FROM replacements WHERE old_id = b.id AND in_force)
           FROM unnest(%s::uuid[]) AS matter,
           LATERAL (SELECT * FROM bundles WHERE matter_id = matter ORDER BY created_at DESC LIMIT %s OFFSET %s) b
           ORDER BY b.created_at DESC""",
        [matter_ids, each, skip],
    )
    return [Listed(*row) for row in rows]


async def matters_of(conn: Connection, firm_id: UUID, bundle_ids: list[UUID]) -> dict[UUID, UUID]:
    """Return the matter id of each of these bundles, by bundle id. Other firms' bundles are left out."""
    query = "SELECT id, matter_id FROM bundles WHERE firm_id = %s AND id = ANY(%s)"
    return dict(await fetch_all(conn, query, [firm_id, bundle_ids]))


async def names(conn: Connection, matter_ids: list[UUID], bundle_ids: list[UUID]) -> dict[UUID, str]:
    """Return the name of each of these bundles, by id. Bundles outside these matters are left out."""
    query = "SELECT id, name FROM bundles WHERE matter_id = ANY(%s) AND id = ANY(%s)"
    return dict(await fetch_all(conn, query, [matter_ids, bundle_ids]))


async def named(conn: Connection, matter_ids: list[UUID], name: str) -> list[UUID]:
    """Return the ids of the bundles in these matters that have a name, in any letter case, with or without ".pdf"."""
    query = """SELECT id FROM bundles WHERE matter_id = ANY(%(in)s)
               AND lower(name) IN (lower(%(as)s), lower(%(as)s || '.pdf'))"""
    return [row.id for row in await fetch_all(conn, query, {"in": matter_ids, "as": name})]


async def insert(conn: Connection, bundle_id: UUID, matter_id: UUID, name: str, upload: Upload) -> None:
    """Insert a bundle. If it already exists, only its working PDF is updated, to the newly stored one."""
    await conn.execute(
        """INSERT INTO bundles
               (id, firm_id, matter_id, name, pages, sha256, original_keys, working_key, working_sha256,
                warnings, original_names, parts)
           SELECT %s, firm_id, id, %s, %s, %s, %s, %s, %s, %s, %s, %s FROM matters WHERE id = %s
           ON CONFLICT (id) DO UPDATE
           SET working_key = excluded.working_key, working_sha256 = excluded.working_sha256""",
        [
            *(bundle_id, name, upload.pages, upload.sha256, [original.key for original in upload.originals]),
            *(*upload.working, upload.warnings, upload.original_names),
            *(Jsonb({page: origin._asdict() for page, origin in upload.parts.items()}), matter_id),
        ],
    )


async def originals(conn: Connection, bundle_id: UUID) -> list[tuple[str, str]]:
    """Return the name and the store's key of each file that was uploaded as a bundle, in order."""
    query = "SELECT unnest(original_names) AS name, unnest(original_keys) AS key FROM bundles WHERE id = %s"
    return [(row.name, row.key) for row in await fetch_all(conn, query, [bundle_id])]


async def set_name(conn: Connection, bundle_id: UUID, name: str) -> bool:
    """Set a bundle's name, and return whether that changed it."""
    query = "UPDATE bundles SET name = %(name)s WHERE id = %(id)s AND name <> %(name)s"
    return (await conn.execute(query, {"name": name, "id": bundle_id})).rowcount > 0


async def set_note(conn: Connection, bundle_id: UUID, note: str) -> bool:
    """Set a bundle's note, and return whether that changed it. A blank one means none."""
    query = "UPDATE bundles SET note = %(note)s WHERE id = %(id)s AND note IS DISTINCT FROM %(note)s"
    return (await conn.execute(query, {"note": printable(note).strip() or None, "id": bundle_id})).rowcount > 0


async def is_held(conn: Connection, bundle_id: UUID) -> bool | None:
    """Return whether a bundle or its matter is under a legal hold, or None if there is no such bundle.

    No hold can be placed on either until the transaction ends.
    """
    query = """SELECT b.legal_hold OR m.legal_hold AS held FROM bundles b JOIN matters m ON m.id = b.matter_id
               WHERE b.id = %s FOR SHARE"""
    return row.held if (row := await fetch_one(conn, query, [bundle_id])) else None


async def announce(conn: Connection, either_id: UUID | None) -> None:
    """Tell the viewers of a bundle, or of all a matter's bundles, of a change that needs no settle pass."""
    query = "SELECT pg_notify(%(channel)s, id::text) FROM bundles WHERE id = %(id)s OR matter_id = %(id)s"
    await conn.execute(query, {"channel": PROGRESS_CHANNEL, "id": either_id})


async def make_urgent(conn: Connection, bundle_id: UUID) -> None:
    await conn.execute("UPDATE bundles SET urgent = true WHERE id = %s", [bundle_id])


async def set_carve_run(conn: Connection, bundle_id: UUID, run_id: UUID) -> None:
    """Record that the bundle is waiting for this run's carve. Any earlier carve in progress is superseded."""
    await conn.execute(
        f"""UPDATE bundles SET carve_run_id = %s, failure = NULL, finished = false, {_SET_UNFINISHED_SINCE},
                  state = CASE WHEN generation IS NULL THEN 'queued' ELSE state END
           WHERE id = %s""",
        [run_id, bundle_id],
    )


async def next_generation(conn: Connection, bundle_id: UUID, carve: Carve) -> int:
    """Make a new generation the live one, mark the bundle `draft`, and return the generation's number."""
    row = await fetch_one(
        conn,
        """UPDATE bundles SET last_generation = last_generation + 1, generation = last_generation + 1,
                  state = 'draft', carve_run_id = NULL, failure = NULL, carved_by = %s, carve_warning = %s
           WHERE id = %s RETURNING generation""",
        [carve.carved_by, carve.warning, bundle_id],
    )
    return int(row.generation)


async def fail_carve(conn: Connection, bundle_id: UUID, reason: str) -> None:
    """Record that the carve failed. A bundle with no members becomes `failed`; one that has members keeps them."""
    await conn.execute(
        """UPDATE bundles SET carve_run_id = NULL,
                  state = CASE WHEN generation IS NULL THEN 'failed' ELSE state END,
                  failure = CASE WHEN generation IS NULL THEN %s END
           WHERE id = %s""",
        [reason, bundle_id],
    )


async def revert(conn: Connection, bundle_id: UUID) -> None:
    """Mark the bundle `reverted`, with no live generation and no carve in progress."""
    await conn.execute(
        """UPDATE bundles SET state = 'reverted', generation = NULL, carve_run_id = NULL, failure = NULL,
                  carved_by = NULL, carve_warning = NULL
           WHERE id = %s""",
        [bundle_id],
    )


async def mark_unfinished(conn: Connection, bundle_id: UUID, waiting_on: str | None = None) -> None:
    """Mark the bundle unfinished until another settle pass ends. A `waiting_on` of None keeps the current reason."""
    await conn.execute(
        f"""UPDATE bundles SET finished = false, {_SET_UNFINISHED_SINCE}, waiting_on = coalesce(%s, waiting_on)
            WHERE id = %s""",
        [waiting_on, bundle_id],
    )


async def end_pass(
    conn: Connection, bundle_id: UUID, state: BundleState, waiting_on: str | None, all_settled: bool, *, failing: bool
) -> None:
    """Store a settle pass's result, and notify `PROGRESS_CHANNEL` when the transaction commits.

    While passes are `failing`, the pause before the next doubles: it is about as long as they have failed, up to five
    minutes.
    """
    await conn.execute(
        f"""WITH changed AS (
               UPDATE bundles SET state = %(state)s, waiting_on = %(waiting_on)s, finished = %(finished)s,
                   {_SET_UNFINISHED_SINCE},
                   failing_since = CASE WHEN %(failing)s THEN coalesce(failing_since, now()) END,
                   next_pass_at = CASE WHEN %(failing)s THEN
                       now() + least(now() - coalesce(failing_since, now()) - interval '3 s', interval '5 min') END
               WHERE id = %(id)s AND (%(failing)s OR (state, waiting_on, finished)
                   IS DISTINCT FROM (%(state)s::text, %(waiting_on)s::text, %(finished)s))
           )
           SELECT pg_notify(%(channel)s, %(id)s::text)""",
        {
            "id": bundle_id,
            "state": state.value,
            "waiting_on": waiting_on,
            "finished": all_settled and waiting_on is None,
            "failing": failing,
            "channel": PROGRESS_CHANNEL,
        },
    )
