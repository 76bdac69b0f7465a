"""What a person can change. Each takes the bundle's lock, and ends in the same pass as a drop does."""

from collections.abc import Collection, Mapping, Sequence
from uuid import UUID

from pydantic import TypeAdapter, ValidationError

from paperbook.carve.cutting import Cutter
from paperbook.db.connection import Connection
from paperbook.db.tables import audit, bundles, derived, drops, members, pages, projection, runs
from paperbook.db.tables.bundles import BundleRow
from paperbook.domain.bundle import UNTITLED, MemberState, Row
from paperbook.domain.drops import Drop
from paperbook.domain.limits import MOST_MEMBERS
from paperbook.domain.steps import BY_A_PERSON, PartialDate, Record, Start, Step
from paperbook.domain.text import one_line, page_list, plural
from paperbook.errors import ConflictError, InputError, NotFoundError, PaperbookError
from paperbook.layout import label_sightings
from paperbook.settle.bundle import Settler

STALE = "The bundle was recut or reverted meanwhile. Look at it again first."
NO_DATE = "none"
LONGEST_NAME, LONGEST_LABEL = 1000, 80


class Saw(Record):
    """A row as a person saw it."""

    title: str
    date: str | None


async def recut(
    settler: Settler,
    cutter: Cutter,
    bundle_id: UUID,
    firsts: Sequence[int],
    labels: Mapping[int, str] | None = None,
    *,
    seen: int | None = None,
    checked: Collection[int] = (),
) -> None:
    """Start the members on these pages. `labels` is by first page, and an empty one means none.

    `seen` is the generation that the person was looking at. A start that is `checked` is no longer in doubt.
    """
    labels = {page: one_line(label) for page, label in (labels or {}).items()}
    if stray := labels.keys() - set(firsts[1:]):
        raise InputError(f"No annexure starts on page {min(stray)}, so it cannot have a label.")
    if any(len(label) > LONGEST_LABEL for label in labels.values()):
        raise InputError(f"A label is at most {LONGEST_LABEL} characters.")
    starts = []
    async with settler.pool.connection() as conn:
        bundle = await bundles.require(conn, bundle_id)
        await _check(conn, bundle, firsts)
        before = await members.starts(conn, bundle_id, bundle.last_generation)
        for first, after in zip(firsts, [*firsts[1:], bundle.pages + 1], strict=True):
            start, last = before.get(first) or (await _new_start(conn, bundle_id, first), None)
            if last is None and start.label is None:
                start = start.model_copy(update={"label": _moved_label(before, firsts, first, after - 1)})
            elif last not in (None, after - 1):  # What the carve said of other pages is not said of this member.
                start = start.model_copy(update={"title": None, "doubt": None})
            if first in checked:
                start = start.model_copy(update={"doubt": None})
            starts.append(start.model_copy(update={"label": labels[first] or None}) if first in labels else start)
    if seen is not None and seen != bundle.generation:
        raise ConflictError(STALE)
    await new_generation(settler, cutter, bundle_id, starts, seen=bundle.last_generation)


def _moved_label(before: Mapping[int, tuple[Start, int]], firsts: Sequence[int], first: int, last: int) -> str | None:
    """Where a boundary was moved, the member is the one that lost its start and still ends on the same page.

    One that has also taken in another's start is more than that member, and its label would mislead.
    """
    page = next((page for page, (_, ends) in before.items() if page not in firsts and ends == last), None)
    return None if page is None or any(first < other < page for other in before) else before[page][0].label


async def _new_start(conn: Connection, bundle_id: UUID, first: int) -> Start:
    (page,) = await pages.between(conn, bundle_id, first, first)
    sighting = next((found for found in label_sightings.on_page(page) if found.sure and first > 1), None)
    label = str(next(iter(sighting.readings))) if sighting else None
    return Start(first_page=first, label=label, title=sighting.title if sighting else None, why="a person's recut")


async def new_generation(
    settler: Settler, cutter: Cutter, bundle_id: UUID, starts: Sequence[Start], *, seen: int | None = None
) -> None:
    """Make a person's carve the next generation. It arrives as a drop, as the rules' carve does."""
    async with settler.pool.connection() as conn:
        before = await bundles.require(conn, bundle_id)
        await _check(conn, before, [start.first_page for start in starts])
    carve = await cutter.cut(before, starts, BY_A_PERSON)
    async with settler.settling(bundle_id) as conn:
        now = await bundles.require(conn, bundle_id)
        expected = before.last_generation if seen is None else seen
        if (now.generation, now.last_generation) != (before.generation, expected):
            raise ConflictError(STALE)
        await audit.record(conn, "recut", plural(len(starts), "member"), bundle_id=bundle_id)
        run_id = await runs.start_carve(conn, before.firm_id, bundle_id)
        await bundles.await_carve(conn, bundle_id, run_id)
        drop = Drop(run_id=run_id, step=Step.CARVE, ordinal=None, result=carve.model_dump(mode="json"))
        await drops.insert(conn, drop)
    async with settler.pool.connection() as conn:
        if reason := await drops.refusal(conn, run_id, Step.CARVE):
            raise PaperbookError(f"The recut was not made: {reason}.")


async def _check(conn: Connection, bundle: BundleRow, firsts: Sequence[int]) -> None:
    if list(firsts[:1]) != [1] or list(firsts) != sorted(set(firsts)) or firsts[-1] > bundle.pages:
        raise InputError(f"Members must start at page 1 and then at rising pages, up to {bundle.pages}.")
    if len(firsts) > MOST_MEMBERS:
        raise InputError(f"A bundle can have at most {MOST_MEMBERS:,} members.")
    if len(await pages.extracted(conn, bundle.id)) < bundle.pages:
        raise InputError("The bundle's text has not been extracted yet. Ingest it first.")


async def revert(settler: Settler, bundle_id: UUID, *, seen: int | None = None) -> None:
    """Retire the members and all that was derived from them. The upload and its text are kept."""
    async with settler.settling(bundle_id) as conn:
        if seen not in (None, (await bundles.require(conn, bundle_id)).generation):
            raise ConflictError(STALE)
        await bundles.revert(conn, bundle_id)
        await audit.record(conn, "revert", bundle_id=bundle_id)
        await derived.retire_all(conn, bundle_id)


async def rename(
    settler: Settler,
    bundle_id: UUID,
    ordinal: int,
    name: str | None,
    date: str | None = None,
    *,
    seen: int | None = None,
    saw: Saw | None = None,
) -> None:
    """Set a member's name, its date, or both."""
    if name is None and date is None:
        raise InputError("Give a name, a date or both.")
    if name is not None and not 0 < len(name := one_line(name)) <= LONGEST_NAME:
        raise InputError(f"A name cannot be empty, or longer than {LONGEST_NAME:,} characters.")
    try:
        date = "" if date == NO_DATE else TypeAdapter[str | None](PartialDate | None).validate_python(date)
    except ValidationError:
        raise InputError(f"{date!r} is not a date. Write YYYY-MM-DD, YYYY-MM, YYYY or {NO_DATE}.") from None
    async with settler.settling(bundle_id) as conn:
        generation, (row,) = await _chosen(conn, bundle_id, [ordinal], seen)
        if row.approved:  # A person's words may replace a clerk's that they did not see, but not a colleague's.
            _unchanged(row, saw)
        await members.approve(conn, bundle_id, generation, ordinal, name, date)
        await audit.record(conn, "rename", _which(generation, [ordinal]), bundle_id=bundle_id)


async def approve(
    settler: Settler,
    bundle_id: UUID,
    ordinals: Sequence[int] = (),
    *,
    seen: int | None = None,
    saw: Mapping[int, Saw] | None = None,
) -> None:
    """Approve titles and dates as they stand: of these members, or else of all that have been read.

    A card may have landed since the person looked, and they did not approve that.
    """
    async with settler.settling(bundle_id) as conn:
        generation, rows = await _chosen(conn, bundle_id, ordinals, seen)
        rows = [row for row in rows if ordinals or (row.state is MemberState.READ and row.title != UNTITLED)]
        for row in rows:
            if row.title == UNTITLED:
                raise InputError(f"Member {row.ordinal} has no title to approve. Rename it.")
            _unchanged(row, (saw or {}).get(row.ordinal))
            date = row.date or "" if row.state is MemberState.READ else row.date
            await members.approve(conn, bundle_id, generation, row.ordinal, row.title, date)
        await audit.record(conn, "approve", _which(generation, [row.ordinal for row in rows]), bundle_id=bundle_id)


async def retry(settler: Settler, bundle_id: UUID, *ordinals: int, seen: int | None = None) -> list[int]:
    """Have these members read again as new runs, or else those that are unread. Gives their numbers."""
    async with settler.settling(bundle_id) as conn:
        generation, rows = await _chosen(conn, bundle_id, ordinals, seen)
        again = [row.ordinal for row in rows if ordinals or row.state is MemberState.UNREAD]
        await runs.release(conn, bundle_id, generation, again)
        await audit.record(conn, "retry", _which(generation, again), bundle_id=bundle_id)
    return again


def _unchanged(row: Row, saw: Saw | None) -> None:
    if saw and (saw.title, saw.date) != (row.title, row.date):
        raise ConflictError(f"The title or the date of {row.short_name} changed meanwhile. Look at it again first.")


def _which(generation: int, ordinals: Sequence[int]) -> str:
    return f"generation {generation}, member {page_list(ordinals) or 'none'}"


async def _chosen(
    conn: Connection, bundle_id: UUID, ordinals: Sequence[int], seen: int | None
) -> tuple[int, list[Row]]:
    bundle = (await projection.status(conn, bundle_id)).bundle
    if bundle.generation is None:
        raise ConflictError(f"The bundle is {bundle.state}, and has no members.")
    if seen not in (None, bundle.generation):  # The same number may be another document by now.
        raise ConflictError(STALE)
    if unknown := set(ordinals) - {row.ordinal for row in bundle.members}:
        raise NotFoundError(f"The bundle has no member {min(unknown)}.")
    return bundle.generation, [row for row in bundle.members if not ordinals or row.ordinal in ordinals]
