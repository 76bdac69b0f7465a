"""The carve job: extract, carve, cut, and deliver the drop."""

from collections.abc import Iterator
from pathlib import Path
from uuid import UUID

from paperbook.carve.cutting import cut
from paperbook.carve.evidence import Evidence
from paperbook.carve.opinion import second_opinion
from paperbook.carve.weigh import weigh
from paperbook.db.connection import Connection
from paperbook.jobs.kinds import Ids
from paperbook.model.drops import Drop
from paperbook.model.steps import Step
from paperbook.pdf import calls
from paperbook.services import Services
from paperbook.settle.deliver import deliver_drop, refuse_the_rest
from paperbook.tables import bundles, drops, pages
from paperbook.tables.bundles import BundleRow
from paperbook.together import all_or_none

PAGES_AT_ONCE = 64
"""Text is extracted, stored and looked at in ranges of this many pages, so memory does not grow with a file."""
EXTRACT_DEADLINE = 300


async def work(services: Services, ids: Ids) -> None:
    bundle_id, run_id = UUID(ids["bundle_id"]), UUID(ids["run_id"])
    async with services.pool.connection() as conn:
        bundle = await bundles.get(conn, bundle_id)
        if bundle is None or bundle.carve_run_id != run_id or await drops.delivered(conn, run_id):
            return
    async with services.store.local(bundle.working_key) as working:
        evidence = await _gather(services, bundle, working)
    carve = await cut(services, bundle, *await second_opinion(services, bundle, run_id, weigh(evidence)))
    drop = Drop(run_id=run_id, step=Step.CARVE, ordinal=None, result=carve.model_dump(mode="json"))
    await deliver_drop(services, drop)


async def give_up(conn: Connection, ids: Ids, reason: str) -> None:
    why = f"it could not be cut: {reason}"
    await refuse_the_rest(conn, UUID(ids["bundle_id"]), UUID(ids["run_id"]), None, [Step.CARVE], why)


async def _gather(services: Services, bundle: BundleRow, working: Path) -> Evidence:
    """Extract the pages that are not stored yet, and note what each page shows."""
    evidence = Evidence(bundle.pages)
    async with services.pool.connection() as conn:
        stored = await pages.extracted(conn, bundle.id)
    stop = bundle.pages + 1
    ranges = (range(first, min(first + PAGES_AT_ONCE, stop)) for first in range(1, stop, PAGES_AT_ONCE))

    async def take(ranges: Iterator[range]) -> None:
        for numbers in ranges:
            if stored.issuperset(numbers):
                async with services.pool.connection() as conn:
                    found = await pages.between(conn, bundle.id, numbers[0], numbers[-1])
            else:
                found = await services.pdf.call(calls.extract, working, numbers, deadline=EXTRACT_DEADLINE)
                async with services.pool.connection() as conn:
                    await pages.insert(conn, bundle.firm_id, bundle.id, found)
            evidence.note_pages(found)

    # One more than there are children, so that none is idle while a range is being stored.
    await all_or_none(take(ranges) for _ in range(services.pdf.size + 1))
    evidence.note_bookmarks(await services.pdf.call(calls.bookmarks, working, deadline=EXTRACT_DEADLINE))
    return evidence
