"""What a person can change. Each takes the bundle's lock, and ends in the same pass as a drop does."""

from collections.abc import Sequence
from uuid import UUID

from paperbook.carve.cutting import cut
from paperbook.db.connection import Connection
from paperbook.errors import InputError
from paperbook.limits import MOST_MEMBERS
from paperbook.model.drops import Drop
from paperbook.model.steps import Start, Step
from paperbook.services import Services
from paperbook.settle.bundle import settling
from paperbook.tables import bundles, derived, drops, members, pages, runs
from paperbook.text import one_line


async def new_generation(services: Services, bundle_id: UUID, starts: Sequence[Start]) -> None:
    """Make a person's carve the next generation. It arrives as a drop, as the rules' carve does."""
    async with services.pool.connection() as conn:
        before = await bundles.require(conn, bundle_id)
        if len(await pages.extracted(conn, bundle_id)) < before.pages:
            raise InputError("The bundle's text has not been extracted yet. Ingest it first.")
    firsts = [start.first_page for start in starts]
    if firsts[:1] != [1] or firsts != sorted(set(firsts)) or firsts[-1] > before.pages:
        raise InputError(f"Members must start at page 1 and then at rising pages, up to {before.pages}.")
    if len(starts) > MOST_MEMBERS:
        raise InputError(f"A bundle can have at most {MOST_MEMBERS:,} members.")
    carve = await cut(services, before, starts, "person")
    async with settling(services, bundle_id) as conn:
        if (await bundles.require(conn, bundle_id)).generation != before.generation:
            raise InputError("The bundle was recut or reverted meanwhile. Look at it again first.")
        run_id = await runs.start_carve(conn, before.firm_id, bundle_id)
        await bundles.await_carve(conn, bundle_id, run_id)
        drop = Drop(run_id=run_id, step=Step.CARVE, ordinal=None, result=carve.model_dump(mode="json"))
        await drops.insert(conn, drop.key, drop.model_dump(mode="json"), wake=False)


async def revert(services: Services, bundle_id: UUID) -> None:
    """Retire the members and all that was derived from them. The upload and its text are kept."""
    async with settling(services, bundle_id) as conn:
        await bundles.revert(conn, bundle_id)
        await derived.retire_all(conn, bundle_id)


async def approve_name(services: Services, bundle_id: UUID, ordinal: int, name: str) -> None:
    if not (name := one_line(name)):
        raise InputError("A name cannot be empty.")
    async with settling(services, bundle_id) as conn:
        await members.approve_name(conn, bundle_id, await _generation_of(conn, bundle_id, ordinal), ordinal, name)


async def retry(services: Services, bundle_id: UUID, ordinal: int) -> None:
    """Have a member read again, as a new run."""
    async with settling(services, bundle_id) as conn:
        await runs.release(conn, bundle_id, await _generation_of(conn, bundle_id, ordinal), [ordinal])


async def _generation_of(conn: Connection, bundle_id: UUID, ordinal: int) -> int:
    generation = (await bundles.require(conn, bundle_id)).generation
    if generation is None or ordinal not in await members.files(conn, bundle_id, generation):
        raise InputError(f"The bundle has no member {ordinal}.")
    return generation
