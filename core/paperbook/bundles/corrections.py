"""A person's corrections to a bundle: recut, revert, rename, approve and retry.

Each takes the bundle's lock and ends with a settle pass, as a drop does. Their `seen` argument is the generation that
the person was looking at: if it is no longer live, they raise `ConflictError`.
"""

import datetime
from collections.abc import Collection, Mapping, Sequence
from uuid import UUID

from paperbook.bundles import new_starts
from paperbook.carve.cutting import Cutter
from paperbook.db.connection import Connection
from paperbook.db.tables import audit, bundles, derived, drops, members, pages, projection, replacements, runs
from paperbook.db.tables.bundles import BundleRow
from paperbook.domain.bundle import UNTITLED, MemberState, Row
from paperbook.domain.drops import Drop
from paperbook.domain.limits import MAX_BUNDLE_NAME_LENGTH, MAX_MEMBERS, MAX_NOTE_LENGTH
from paperbook.domain.steps import CARVED_BY_PERSON, Record, Start, Step
from paperbook.domain.text import one_line, page_list, plural
from paperbook.errors import ConflictError, InputError, NotFoundError, PaperbookError, UnconfirmedError
from paperbook.layout.dates import Dates
from paperbook.settle.bundle import Settler
from paperbook.settle.deliver import wake

STALE_MESSAGE = "The split was changed or undone meanwhile. Look at it again first."
"""The error message for a request that refers to a generation that is no longer live."""
NO_DATE = "none"
"""What a person types to say that a member has no date."""
MAX_NAME_LENGTH, MAX_LABEL_LENGTH = 1000, 80
_MAX_DATE_LENGTH = 200
_EARLIEST_YEAR, _YEARS_AHEAD = 1600, 10
_DAY_FIRST = Dates(day_first=True)


class Saw(Record):
    """A member's title and date as they were displayed, sent back so that a change since then is detected."""

    title: str
    date: str | None


async def recut(
    settler: Settler,
    cutter: Cutter,
    bundle_id: UUID,
    first_pages: Sequence[int],
    labels: Mapping[int, str] | None = None,
    *,
    seen: int | None = None,
    checked: Collection[int] = (),
    warned_of: Collection[str] | None = None,
) -> list[str]:
    """Create the next generation, with members that start on `first_pages`. Returns warnings of what that has done.

    `labels` is keyed by first page, and an empty label means none. Starts on the pages in `checked` lose their doubt.
    Unless `warned_of` is None, it raises `UnconfirmedError`, and changes nothing, if there is any other warning.
    """
    labels = {page: one_line(label) for page, label in (labels or {}).items()}
    if stray := labels.keys() - set(first_pages[1:]):
        raise InputError(f"No annexure starts on page {min(stray)}, so it cannot have a label.")
    if any(len(label) > MAX_LABEL_LENGTH for label in labels.values()):
        raise InputError(f"A label is at most {MAX_LABEL_LENGTH} characters.")
    async with settler.pool.connection() as conn:
        bundle = await bundles.require(conn, bundle_id)
        await _check_starts(conn, bundle, first_pages)
        starts = await new_starts.plan(conn, bundle, first_pages, labels, checked)
    if seen is not None and seen != bundle.generation:
        raise ConflictError(STALE_MESSAGE)
    return await new_generation(settler, cutter, bundle_id, starts, seen=bundle.last_generation, warned_of=warned_of)


async def new_generation(
    settler: Settler,
    cutter: Cutter,
    bundle_id: UUID,
    starts: Sequence[Start],
    *,
    seen: int | None = None,
    warned_of: Collection[str] | None = None,
) -> list[str]:
    """Cut a person's carve, and make it the next generation. It is delivered as a drop, like any other carve."""

    async def confirmed_warnings(conn: Connection) -> list[str]:
        warnings = new_starts.warnings((await projection.status(conn, bundle_id)).bundle, starts)
        if warned_of is not None and set(warnings) - set(warned_of):
            raise UnconfirmedError(warnings)
        return warnings

    async with settler.pool.connection() as conn:
        before = await bundles.require(conn, bundle_id)
        await _check_starts(conn, before, [start.first_page for start in starts])
        await confirmed_warnings(conn)
    carve = await cutter.cut(before, starts, CARVED_BY_PERSON)
    async with settler.settling(bundle_id) as conn:
        now = await bundles.require(conn, bundle_id)
        expected = before.last_generation if seen is None else seen
        if (now.generation, now.last_generation) != (before.generation, expected):
            raise ConflictError(STALE_MESSAGE)
        warnings = await confirmed_warnings(conn)  # A colleague may have approved a title during the cut.
        await audit.record(conn, "recut", plural(len(starts), "member"), bundle_id=bundle_id)
        run_id = await runs.start_carve(conn, before.firm_id, bundle_id)
        await bundles.set_carve_run(conn, bundle_id, run_id)
        drop = Drop(run_id=run_id, step=Step.CARVE, ordinal=None, result=carve.model_dump(mode="json"))
        await drops.insert(conn, drop)
    async with settler.pool.connection() as conn:
        if reason := await drops.refusal(conn, run_id, Step.CARVE):
            raise PaperbookError(f"The split was not changed: {reason}.")
    return warnings


async def _check_starts(conn: Connection, bundle: BundleRow, first_pages: Sequence[int]) -> None:
    """Raise `InputError` unless the bundle can be cut at these pages."""
    if list(first_pages[:1]) != [1] or list(first_pages) != sorted(set(first_pages)) or first_pages[-1] > bundle.pages:
        raise InputError(f"Documents must start at page 1 and then at rising pages, up to {bundle.pages}.")
    if len(first_pages) > MAX_MEMBERS:
        raise InputError(f"A bundle can have at most {MAX_MEMBERS:,} documents.")
    if len(await pages.extracted(conn, bundle.id)) < bundle.pages:
        then = "Try again once the bundle is split." if bundle.state == "queued" else "Ingest it first."
        raise InputError(f"The text of some pages has not been extracted yet. {then}")


async def revert(settler: Settler, bundle_id: UUID, *, seen: int | None = None) -> None:
    """Retire the members and everything derived from them. The upload and its text are kept."""
    async with settler.settling(bundle_id) as conn:
        if seen not in (None, (await bundles.require(conn, bundle_id)).generation):
            raise ConflictError(STALE_MESSAGE)
        await bundles.revert(conn, bundle_id)
        await audit.record(conn, "revert", bundle_id=bundle_id)
        await derived.retire_all(conn, bundle_id)
        if current_again := await replacements.set_in_force(conn, bundle_id, False):
            await wake(conn, current_again)


async def describe(settler: Settler, bundle_id: UUID, name: str | None, note: str | None) -> None:
    """Set a bundle's name, its note for a language model, or both. An empty note means none."""
    if name is not None and not 0 < len(name := one_line(name)) <= MAX_BUNDLE_NAME_LENGTH:
        raise InputError(f"A bundle's name is 1 to {MAX_BUNDLE_NAME_LENGTH} characters.")
    if note and len(note) > MAX_NOTE_LENGTH:
        raise InputError(f"A note is at most {MAX_NOTE_LENGTH:,} characters.")
    async with settler.settling(bundle_id) as conn:
        if name is not None and await bundles.set_name(conn, bundle_id, name):
            await audit.record(conn, "rename bundle", bundle_id=bundle_id)
            if old_id := (await bundles.require(conn, bundle_id)).replaces:
                await wake(conn, old_id)  # Its index names this bundle.
        if note is not None and await bundles.set_note(conn, bundle_id, note):
            await audit.record(conn, "set note", bundle_id=bundle_id)


async def confirm_cut(settler: Settler, bundle_id: UUID, ordinal: int, *, seen: int | None = None) -> None:
    """Record that a member's first and last pages are right. Unlike a recut, this has nothing read again."""
    async with settler.settling(bundle_id) as conn:
        generation, _ = await _select_members(conn, bundle_id, [ordinal], seen)
        await members.clear_cut_doubt(conn, bundle_id, generation, ordinal)
        await audit.record(conn, "confirm cut", _audit_detail(generation, [ordinal]), bundle_id=bundle_id)


async def rename(
    settler: Settler,
    bundle_id: UUID,
    ordinal: int,
    name: str | None,
    date: str | None = None,
    *,
    dates: Dates = _DAY_FIRST,
    seen: int | None = None,
    saw: Saw | None = None,
) -> None:
    """Set a member's name, its date or both. `dates` reads the date as it was typed.

    Raises `ConflictError` if the member is approved and its title or date differs from `saw`.
    """
    if name is None and date is None:
        raise InputError("Give a name, a date or both.")
    if name is not None and not 0 < len(name := one_line(name)) <= MAX_NAME_LENGTH:
        raise InputError(f"A name cannot be empty, or longer than {MAX_NAME_LENGTH:,} characters.")
    if date is not None:
        date = _typed_date(date, dates)
    async with settler.settling(bundle_id) as conn:
        generation, (row,) = await _select_members(conn, bundle_id, [ordinal], seen)
        # An edit may overwrite a clerk's result that the person has not seen, but not a colleague's edit.
        if row.approved or row.date_approved:
            _check_unchanged(row, saw)
        await members.approve(
            conn, bundle_id, generation, ordinal, name, date, saw_card=not saw or saw.date == row.date
        )
        await audit.record(conn, "rename", _audit_detail(generation, [ordinal]), bundle_id=bundle_id)


def _typed_date(typed: str, dates: Dates) -> str:
    """Return a typed date in ISO form, or "" for `NO_DATE`. Raises `InputError` if it is neither."""
    if typed.strip().lower() in (NO_DATE, "undated", "no date", "nil"):
        return ""
    if len(typed) > _MAX_DATE_LENGTH or not (date := dates.parse(typed)):
        forms = f"31 March 2025, 2025-03-31, March 2025, 2025 or {NO_DATE}"
        raise InputError(f"{typed!r} is not a date. Write it as {forms}.")
    if not _EARLIEST_YEAR <= int(date[:4]) <= datetime.datetime.now(datetime.UTC).year + _YEARS_AHEAD:
        raise InputError(f"{date[:4]} is not a likely year for a document. Check what you typed.")
    return date


async def approve(
    settler: Settler,
    bundle_id: UUID,
    ordinals: Sequence[int] = (),
    *,
    seen: int | None = None,
    saw: Mapping[int, Saw] | None = None,
) -> None:
    """Approve the current titles and dates of these members, or by default of all that are read and have a title.

    Raises `ConflictError` if one differs from `saw`: a card may have arrived since the person looked.
    """
    async with settler.settling(bundle_id) as conn:
        generation, rows = await _select_members(conn, bundle_id, ordinals, seen)
        rows = [row for row in rows if ordinals or (row.state is MemberState.READ and row.title != UNTITLED)]
        for row in rows:
            if row.title == UNTITLED:
                raise InputError(f"{row.short_name} has no title to approve. Give it one.")
            _check_unchanged(row, (saw or {}).get(row.ordinal))
            await members.approve(conn, bundle_id, generation, row.ordinal, row.title, row.date or "")
        await audit.record(
            conn, "approve", _audit_detail(generation, [row.ordinal for row in rows]), bundle_id=bundle_id
        )


async def retry(settler: Settler, bundle_id: UUID, *ordinals: int, seen: int | None = None) -> list[int]:
    """Have these members, or by default those with a failed step, read again as new runs. Returns their ordinals."""
    async with settler.settling(bundle_id) as conn:
        generation, rows = await _select_members(conn, bundle_id, ordinals, seen)
        retried = [row.ordinal for row in rows if ordinals or row.may_retry]
        await runs.release(conn, bundle_id, generation, retried)
        await audit.record(conn, "retry", _audit_detail(generation, retried), bundle_id=bundle_id)
    return retried


def _check_unchanged(row: Row, saw: Saw | None) -> None:
    """Raise `ConflictError` if the row's title or date is not what the person saw."""
    if saw and (saw.title, saw.date) != (row.title, row.date):
        raise ConflictError(f"The title or the date of {row.short_name} changed meanwhile. Look at it again first.")


def _audit_detail(generation: int, ordinals: Sequence[int]) -> str:
    return f"generation {generation}, member {page_list(ordinals) or 'none'}"


async def _select_members(
    conn: Connection, bundle_id: UUID, ordinals: Sequence[int], seen: int | None
) -> tuple[int, list[Row]]:
    """Return the live generation and these members' rows, or all rows if `ordinals` is empty."""
    bundle = (await projection.status(conn, bundle_id)).bundle
    if bundle.generation is None:
        raise ConflictError(f"The bundle has {bundle.tally}.")
    if seen not in (None, bundle.generation):  # After a recut, an ordinal may refer to a different document.
        raise ConflictError(STALE_MESSAGE)
    if unknown := set(ordinals) - {row.ordinal for row in bundle.members}:
        raise NotFoundError(f"The bundle has no document {min(unknown)}.")
    return bundle.generation, [row for row in bundle.members if not ordinals or row.ordinal in ordinals]
