"""The `runs` and `claims` tables."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from psycopg.types.json import Jsonb

from paperbook.db.connection import Connection, fetch_all, fetch_one
from paperbook.domain.envelope import Context, Envelope
from paperbook.domain.steps import Carried, Step


class MemberClaim(NamedTuple):
    """A live member, and its current run if it has been claimed."""

    ordinal: int
    label: str | None
    title: str | None
    descriptions: dict[str, str] | None
    first_page: int
    last_page: int
    run_id: UUID | None
    context: str | None


async def start_carve(conn: Connection, firm_id: UUID, bundle_id: UUID) -> UUID:
    """Create a run for a carve of the bundle, and return its id."""
    run_id = uuid4()
    await conn.execute("INSERT INTO runs (id, firm_id, bundle_id) VALUES (%s, %s, %s)", [run_id, firm_id, bundle_id])
    return run_id


async def member_claims(conn: Connection, bundle_id: UUID, generation: int) -> list[MemberClaim]:
    """Return every member of a generation, in order, each with its current run if it has one."""
    rows = await fetch_all(
        conn,
        """SELECT m.ordinal, m.label, m.carve_title, m.descriptions, m.first_page, m.last_page, c.run_id, r.context
           FROM members m
           LEFT JOIN claims c USING (bundle_id, generation, ordinal)
           LEFT JOIN runs r ON r.id = c.run_id
           WHERE m.bundle_id = %s AND m.generation = %s ORDER BY m.ordinal""",
        [bundle_id, generation],
    )
    return [MemberClaim(*row) for row in rows]


async def claim(conn: Connection, firm_id: UUID, offers: Sequence[tuple[Envelope, Context]]) -> list[UUID]:
    """Claim members, create a run for each claim that succeeds, and return those runs' ids.

    A member that is already claimed is skipped, and no run is created for it.
    """
    offered = [{"envelope": envelope.model_dump(mode="json"), "context": context} for envelope, context in offers]
    rows = await fetch_all(
        conn,
        """WITH offer AS (
               SELECT o.envelope, o.context, e.*
               FROM jsonb_to_recordset(%(offers)s) AS o(envelope jsonb, context text),
                    jsonb_to_record(o.envelope) AS e(run_id uuid, bundle_id uuid, generation int, ordinal int)
           ), won AS (
               INSERT INTO claims (firm_id, bundle_id, generation, ordinal, run_id)
               SELECT %(firm)s, bundle_id, generation, ordinal, run_id FROM offer
               ON CONFLICT ON CONSTRAINT one_claim_per_member DO NOTHING RETURNING run_id
           )
           INSERT INTO runs (id, firm_id, bundle_id, generation, ordinal, context, envelope)
           SELECT run_id, %(firm)s, bundle_id, generation, ordinal, context, envelope
           FROM offer JOIN won USING (run_id) ORDER BY ordinal RETURNING id""",
        {"firm": firm_id, "offers": Jsonb(offered)},
    )
    return [row.id for row in rows]


async def release(conn: Connection, bundle_id: UUID, generation: int, ordinals: Sequence[int]) -> None:
    """Delete these members' claims, which supersedes their runs. The fan-out then gives each a new run."""
    await conn.execute(
        "DELETE FROM claims WHERE bundle_id = %s AND generation = %s AND ordinal = ANY(%s)",
        [bundle_id, generation, list(ordinals)],
    )


async def release_run(conn: Connection, run_id: UUID) -> None:
    """Delete one run's claim, which supersedes the run."""
    await conn.execute("DELETE FROM claims WHERE run_id = %s", [run_id])


async def assigned(conn: Connection, run_ids: Sequence[UUID]) -> list[tuple[Envelope, dict[Step, int]] | None]:
    """Return, for each run, its envelope and its delivered steps, each with the clerk's seat after that step.

    The entry is None for a run that has been superseded by a retry, a new generation or a revert.
    """
    rows = await fetch_all(
        conn,
        """SELECT r.id, r.envelope,
                  (SELECT jsonb_object_agg(step, body -> 'seat') FROM drops WHERE run_id = r.id) AS seats
           FROM claims c JOIN bundles b ON b.id = c.bundle_id AND b.generation = c.generation
           JOIN runs r ON r.id = c.run_id WHERE c.run_id = ANY(%s)""",
        [list(run_ids)],
    )
    found = {
        row.id: (
            Envelope.model_validate(row.envelope),
            {Step(step): seat if isinstance(seat, int) else 0 for step, seat in (row.seats or {}).items()},
        )
        for row in rows
    }
    return [found.get(run_id) for run_id in run_ids]


async def current_envelope(conn: Connection, run_id: UUID) -> Envelope | None:
    """Return a run's envelope, or None if the run has been superseded."""
    (found,) = await assigned(conn, [run_id])
    return found[0] if found else None


async def has_other_note(conn: Connection, bundle_id: UUID) -> bool:
    """Return whether any run of the live generation was given a note that differs from the bundle's current note."""
    query = """SELECT FROM bundles b JOIN runs r ON r.bundle_id = b.id AND r.generation = b.generation
               WHERE b.id = %s AND r.envelope ->> 'note' IS DISTINCT FROM b.note LIMIT 1"""
    return (await conn.execute(query, [bundle_id])).rowcount > 0


class Inheritable(NamedTuple):
    """A member of a new generation, with the previous run that it can reuse and that run's applied drops."""

    ordinal: int
    label: str | None
    first_page: int
    context: str
    envelope: dict[str, Any]
    bodies: list[dict[str, Any]]


async def inheritable(conn: Connection, bundle_id: UUID, generation: int) -> list[Inheritable]:
    """Return the members of a new generation that can reuse the previous generation's readings.

    Both the member's pages and the main document's must be unchanged. Readings on partial context are not reused.
    """
    rows = await fetch_all(
        conn,
        """SELECT new.ordinal, new.label, new.first_page, r.context, r.envelope, jsonb_agg(d.body) AS bodies
           FROM members new
           JOIN members old ON (old.bundle_id, old.generation, old.first_page, old.last_page)
                             = (new.bundle_id, new.generation - 1, new.first_page, new.last_page)
           JOIN claims c ON (c.bundle_id, c.generation, c.ordinal) = (old.bundle_id, old.generation, old.ordinal)
           JOIN runs r ON r.id = c.run_id AND r.context <> 'partial'
           JOIN drops d ON d.run_id = r.id AND d.outcome = 'applied'
           WHERE new.bundle_id = %(bundle)s AND new.generation = %(generation)s AND 1 = (
               SELECT count(DISTINCT last_page) FROM members
               WHERE bundle_id = %(bundle)s AND ordinal = 0 AND generation IN (%(generation)s, %(generation)s - 1))
           GROUP BY new.ordinal, new.label, new.first_page, r.id ORDER BY new.ordinal""",
        {"bundle": bundle_id, "generation": generation},
    )
    return [Inheritable(*row) for row in rows]


async def of_earlier_version(
    conn: Connection, bundle_id: UUID, generation: int, old_id: UUID, unchanged: Sequence[Carried]
) -> list[Inheritable]:
    """Return those of these unclaimed members that can reuse the readings of the bundle that theirs replaces.

    A reading is not reused if it had partial context, another label or another note from counsel.
    """
    rows = await fetch_all(
        conn,
        """SELECT new.ordinal, new.label, new.first_page, r.context, r.envelope, jsonb_agg(d.body) AS bodies
           FROM jsonb_to_recordset(%(unchanged)s) AS same(ordinal int, old_generation int, old_ordinal int)
           JOIN members new ON (new.bundle_id, new.generation, new.ordinal) = (%(bundle)s, %(generation)s, same.ordinal)
           JOIN bundles b ON b.id = new.bundle_id
           JOIN claims c ON (c.bundle_id, c.generation, c.ordinal) = (%(old)s, old_generation, old_ordinal)
           JOIN runs r ON r.id = c.run_id AND r.context <> 'partial'
                AND (r.envelope ->> 'label', r.envelope ->> 'note') IS NOT DISTINCT FROM (new.label, b.note)
           JOIN drops d ON d.run_id = r.id AND d.outcome = 'applied'
           WHERE NOT EXISTS (SELECT FROM claims own WHERE (own.bundle_id, own.generation, own.ordinal)
                                                        = (new.bundle_id, new.generation, new.ordinal))
           GROUP BY new.ordinal, new.label, new.first_page, r.id ORDER BY new.ordinal""",
        {"bundle": bundle_id, "generation": generation, "old": old_id}
        | {"unchanged": Jsonb([one.model_dump() for one in unchanged])},
    )
    return [Inheritable(*row) for row in rows]


async def save_decision(conn: Connection, run_id: UUID, decided: Any) -> None:
    """Save a carve run's decision as JSON, so that a later attempt need not ask the model again."""
    await conn.execute("UPDATE runs SET decided = %s WHERE id = %s", [Jsonb(decided), run_id])


async def decision(conn: Connection, run_id: UUID) -> Any:
    """Return what `save_decision` saved for a run, or None."""
    return (await fetch_one(conn, "SELECT decided FROM runs WHERE id = %s", [run_id])).decided
