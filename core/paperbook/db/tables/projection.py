"""The one query that builds a bundle's rows from its members, their claims and their drops' outcomes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any
from uuid import UUID

from paperbook.db.connection import Connection, fetch_all
from paperbook.domain.bundle import UNTITLED, Bundle, BundleState, Doubt, FailedStep, MemberState, Row
from paperbook.domain.drops import Outcome
from paperbook.domain.pages import Printed, hidden_text_warnings
from paperbook.domain.steps import CLERK_STEPS
from paperbook.domain.versions import Version
from paperbook.errors import NotFoundError

_STATE_BY_CARD = {Outcome.APPLIED: MemberState.READ, Outcome.REFUSED: MemberState.UNREAD}

# One statement, so one snapshot. A card is reached only through the live member's claim: that is what
# keeps a card from an older generation or a superseded run off the index. Steps settle in order, so a
# settled `segment` means that the member is done.
_ROWS = """
SELECT b.id, b.name, b.pages, b.state, b.generation, b.sha256, b.failure,
       coalesce(b.waiting_on, (
           SELECT reason FROM job_notes WHERE held AND bundle_id = b.id::text AND noted_at > now() - interval '15 s'
           LIMIT 1)) AS waiting_on,
       b.finished, b.carved_by,
       CASE WHEN coalesce(m.ordinal, 0) = 0 THEN b.original_names END AS original_names,
       CASE WHEN coalesce(m.ordinal, 0) = 0 THEN array_remove(b.warnings || b.carve_warning, NULL) END AS warnings,
       ARRAY(SELECT number FROM pages WHERE bundle_id = b.id AND hidden_text AND coalesce(m.ordinal, 0) = 0
             ORDER BY number) AS hidden_text_on,
       CASE WHEN coalesce(m.ordinal, 0) = 0 THEN (
           SELECT jsonb_build_array(old_id, (SELECT name FROM bundles WHERE id = old_id), not_carried_over)
           FROM replacements WHERE bundle_id = b.id AND in_force) END AS replaces,
       CASE WHEN coalesce(m.ordinal, 0) = 0 THEN (
           SELECT jsonb_build_array(bundle_id, (SELECT name FROM bundles WHERE id = bundle_id))
           FROM replacements WHERE old_id = b.id AND in_force) END AS replaced_by,
       matter.name AS matter, b.matter_id, b.legal_hold OR matter.legal_hold AS legal_hold,
       b.carve_run_id IS NOT NULL AS carving,
       m.ordinal, m.label, m.first_page, m.last_page, m.approved_name, m.carve_title, m.review_reason,
       m.approved_date, m.name_approved_by, m.date_approved_by, m.date_seen,
       m.why, m.unreadable_pages, p1.text AS first_printed, p1.inferred AS first_inferred,
       p2.text AS last_printed, p2.inferred AS last_inferred,
       r.context, card.outcome, card.reason, card.title, card.date, card.doubts, card.read_by,
       card.other_titles, card.other_dates, m.label_doubt, (m.possible_starts #>> '{0,page}')::int AS possible_start,
       segment.settled AS done, ARRAY[classify.reason, card.reason, segment.reason] AS refusals,
       ARRAY[classify.failure, card.failure, segment.failure] AS failures
FROM bundles b
JOIN matters matter ON matter.id = b.matter_id
LEFT JOIN members m ON m.bundle_id = b.id AND m.generation = b.generation
LEFT JOIN printed_numbers p1 ON p1.bundle_id = b.id AND p1.page = m.first_page
LEFT JOIN printed_numbers p2 ON p2.bundle_id = b.id AND p2.page = m.last_page
LEFT JOIN claims c ON (c.bundle_id, c.generation, c.ordinal) = (m.bundle_id, m.generation, m.ordinal)
LEFT JOIN runs r ON r.id = c.run_id
LEFT JOIN drops classify ON classify.run_id = c.run_id AND classify.step = 'classify'
LEFT JOIN drops card ON card.run_id = c.run_id AND card.step = 'card'
LEFT JOIN drops segment ON segment.run_id = c.run_id AND segment.step = 'segment'
"""


@dataclass(frozen=True)
class Status:
    """A bundle's rows, with its matter and the progress of its work."""

    bundle: Bundle
    matter: str
    matter_id: UUID
    sha256: str
    carved_by: str | None
    failure: str | None
    waiting_on: str | None
    """Why the bundle's work is held. None if it is not."""
    all_settled: bool
    """True if no carve is in progress, and every step of every live member has settled."""
    finished: bool
    """True if, when the last pass ended, everything had settled and nothing was held."""
    legal_hold: bool
    """True if the bundle or its matter is under a legal hold."""
    originals: list[str]
    """The name of each file that was uploaded."""
    not_carried_over: list[str]
    """A sentence on each approval or boundary of the version that it replaces that has no place in it."""


async def status(conn: Connection, bundle_id: UUID) -> Status:
    """Return a bundle's current status, from one snapshot. Raises `NotFoundError`."""
    rows = await fetch_all(conn, f"{_ROWS} WHERE b.id = %s ORDER BY m.ordinal", [bundle_id])
    if not rows:
        raise NotFoundError(f"There is no bundle {bundle_id}.")
    return _status(rows)


async def statuses(conn: Connection, bundle_ids: list[UUID]) -> dict[UUID, Status]:
    """Return the statuses of those of these bundles that exist, by id, from one snapshot."""
    rows = await fetch_all(conn, f"{_ROWS} WHERE b.id = ANY(%s) ORDER BY b.id, m.ordinal", [bundle_ids])
    return {bundle_id: _status(list(own)) for bundle_id, own in groupby(rows, lambda row: row.id)}


def _status(rows: list[Any]) -> Status:
    bundle_row = rows[0]
    live = [row for row in rows if row.ordinal is not None]
    members = tuple(_row(row) for row in live)
    if members:
        pending = any(member.state is MemberState.PENDING for member in members)
        state = BundleState.DRAFT if pending else BundleState.FINAL
    else:
        state = BundleState(bundle_row.state)
    replaces, replaced_by = (
        Version(UUID(other[0]), other[1]) if other else None for other in (bundle_row.replaces, bundle_row.replaced_by)
    )
    outdated = [f"This version has been replaced by “{replaced_by.name}”. Cite from that."] if replaced_by else []
    return Status(
        bundle=Bundle(
            bundle_row.id,
            bundle_row.name,
            bundle_row.pages,
            state,
            bundle_row.generation,
            members,
            (*outdated, *bundle_row.warnings, *hidden_text_warnings(bundle_row.hidden_text_on)),
            replaces,
            replaced_by,
        ),
        matter=bundle_row.matter,
        matter_id=bundle_row.matter_id,
        sha256=bundle_row.sha256,
        carved_by=bundle_row.carved_by,
        failure=bundle_row.failure,
        waiting_on=bundle_row.waiting_on,
        all_settled=not bundle_row.carving and all(row.done for row in live),
        finished=bundle_row.finished,
        legal_hold=bundle_row.legal_hold,
        originals=bundle_row.original_names,
        not_carried_over=bundle_row.replaces[2] if replaces else [],
    )


async def rows_of(conn: Connection, bundle_ids: list[UUID]) -> list[tuple[UUID, str, Row]]:
    """Return the rows of several bundles, oldest first, each with its bundle's id and name."""
    query = f"{_ROWS} WHERE b.id = ANY(%s) AND m.ordinal IS NOT NULL ORDER BY b.created_at, b.id, m.ordinal"
    return [(row.id, row.name, _row(row)) for row in await fetch_all(conn, query, [bundle_ids])]


def row_of(bundle: Bundle, ordinal: int) -> Row:
    """Return a member's row. Raises `NotFoundError` if the bundle has no such ordinal."""
    if not 0 <= ordinal < len(bundle.members):
        raise NotFoundError(f"The bundle has no document {ordinal}.")
    return bundle.members[ordinal]


def _row(row: Any) -> Row:
    return Row(
        ordinal=row.ordinal,
        label=row.label,
        title=row.approved_name or row.title or row.carve_title or UNTITLED,
        approved=row.approved_name is not None,
        first_page=row.first_page,
        last_page=row.last_page,
        state=_STATE_BY_CARD.get(row.outcome, MemberState.PENDING),
        date=row.date if row.approved_date is None else row.approved_date or None,
        read_by=row.read_by,
        unread_reason=row.reason,
        review_reason=row.review_reason,
        context=row.context,
        why=row.why,
        first_printed=Printed(row.first_printed, row.first_inferred) if row.first_printed else None,
        last_printed=Printed(row.last_printed, row.last_inferred) if row.last_printed else None,
        unreadable_pages=tuple(row.unreadable_pages),
        doubts=tuple(_doubts(row)),
        other_titles=tuple(row.other_titles or ()) if row.approved_name is None else (),
        other_dates=tuple(row.other_dates or ()) if row.approved_date is None else _later_dates(row),
        date_approved=row.approved_date is not None,
        approved_by=tuple(dict.fromkeys(filter(None, (row.name_approved_by, row.date_approved_by)))),
        failed_steps=tuple(
            FailedStep(step=step, reason=refusal or failure, earlier_kept=failure is not None)
            for step, refusal, failure in zip(CLERK_STEPS, row.refusals, row.failures, strict=True)
            if refusal or failure
        ),
    )


def _later_dates(row: Any) -> tuple[str, ...]:
    """Return the card's date if it is new since a person approved another, so that they never saw it."""
    is_new = row.date and row.date_seen is not None and row.date not in (row.date_seen, row.approved_date)
    return (row.date,) if is_new else ()


def _doubts(row: Any) -> Iterator[Doubt]:
    """Yield the carve's doubts, and then those of the card that no person has answered."""
    if row.review_reason:
        yield Doubt(about="cut", reason=row.review_reason, page=row.possible_start or row.first_page)
    if row.label_doubt and row.approved_name is None:
        yield Doubt(about="label", reason=row.label_doubt, page=row.first_page)
    approved = {"title": row.approved_name, "date": row.approved_date}
    yield from (Doubt(**doubt) for doubt in row.doubts or () if approved[doubt["about"]] is None)
    if _later_dates(row):
        yield Doubt(about="date", reason="Paperbook found another after this was approved", page=row.first_page)
