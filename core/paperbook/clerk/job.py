"""The clerk's job: read one member, and deliver each step's drop as that step ends."""

import asyncio
from collections.abc import Sequence
from uuid import UUID

from paperbook.clerk.chain import Seat
from paperbook.clerk.kinds import catalogue
from paperbook.clerk.merge import merge
from paperbook.clerk.own_pages import OwnPages
from paperbook.db.connection import Connection, through_outages
from paperbook.jobs.kinds import Ids
from paperbook.metrics import FACTS_DROPPED
from paperbook.model.drops import Drop
from paperbook.model.pages import Page
from paperbook.model.reader import ReaderError, Request
from paperbook.model.steps import CLERK_STEPS
from paperbook.services import Services
from paperbook.settle.bundle import settling
from paperbook.settle.deliver import deliver_drop, refuse_the_rest
from paperbook.tables import drops, pages, runs

_SLIP = 20  # words


async def work(services: Services, ids: Ids) -> None:
    run_id = UUID(ids["run_id"])
    async with services.pool.connection() as conn:
        envelope = await runs.current_envelope(conn, run_id)
        if envelope is None:
            return
        delivered = await drops.delivered(conn, run_id)
        text = await pages.between(conn, envelope.bundle_id, envelope.first_page, envelope.last_page)

    async def still_wanted() -> bool:
        """A recut, a retry or a revert may have superseded the run, and its next step would be paid for in vain."""
        async with services.pool.connection() as conn:
            return await runs.current_envelope(conn, run_id) is not None

    kinds = catalogue(services.config.reading.kinds)
    requests = [Request(step, envelope, text, kinds, services.plugins.prompt_blocks(step)) for step in CLERK_STEPS]
    seat = Seat(services, requests, max(delivered.values(), default=0))
    own = OwnPages(text, services.config.reading.dates)
    for request in requests:
        if services.chain[0].reader.checked and not await through_outages(still_wanted):
            return
        if request.step not in delivered and not await _take_step(services, seat, request, own):
            # The member is not at fault. Unclaimed, it is held with the reason until a leg can be used.
            async with settling(services, envelope.bundle_id) as conn:
                await runs.release_run(conn, run_id)
            return


async def _take_step(services: Services, seat: Seat, request: Request, own: OwnPages) -> bool:
    """False, with nothing delivered, where no leg may be asked any longer."""
    envelope, dropped = request.envelope, 0
    answer: dict[str, object]
    try:
        if not _has_text(request.pages):
            raise ReaderError("no text could be read on its pages")
        answers = await seat.read(request)
        result = await asyncio.to_thread(merge, request, answers, own)
        answer, dropped = {"result": result.model_dump(mode="json"), "read_by": seat.alias}, result.dropped
    except ReaderError as error:
        if await seat.has_no_leg():
            return False
        answer = {"refusal": str(error)}
    about = {"run_id": envelope.run_id, "step": request.step, "ordinal": envelope.ordinal, "seat": seat.place}
    if await deliver_drop(services, Drop.model_validate(about | answer)):
        services.metrics.count(FACTS_DROPPED, dropped, step=request.step)
    return True


def _has_text(text: Sequence[Page]) -> bool:
    """A slip sheet in front of pages that cannot be read does not count."""
    readable = [page for page in text if page.text and not page.unreadable]
    only_a_slip = len(readable) == 1 and len(readable[0].text.split()) < _SLIP and any(page.unreadable for page in text)
    return bool(readable) and not only_a_slip


async def give_up(conn: Connection, ids: Ids, reason: str) -> None:
    if envelope := await runs.current_envelope(conn, UUID(ids["run_id"])):
        why = f"its clerk stopped, because {reason}"
        await refuse_the_rest(conn, envelope.bundle_id, envelope.run_id, envelope.ordinal, CLERK_STEPS, why)
