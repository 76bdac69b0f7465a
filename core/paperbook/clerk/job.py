"""The clerk's job: read one member, and deliver each step's drop as that step ends."""

from uuid import UUID

from paperbook.clerk.chain import Seat
from paperbook.clerk.kinds import catalogue
from paperbook.db.connection import Connection
from paperbook.jobs.kinds import Ids
from paperbook.model.drops import Drop
from paperbook.model.reader import ReaderError, Request
from paperbook.model.steps import CLERK_STEPS
from paperbook.services import Services
from paperbook.settle.deliver import deliver_drop, refuse_the_rest
from paperbook.tables import drops, pages, runs


async def work(services: Services, ids: Ids) -> None:
    run_id = UUID(ids["run_id"])
    async with services.pool.connection() as conn:
        envelope = await runs.current_envelope(conn, run_id)
        if envelope is None:
            return
        delivered = await drops.delivered(conn, run_id)
        text = await pages.between(conn, envelope.bundle_id, envelope.first_page, envelope.last_page)

    seat = Seat(services, max(delivered.values(), default=0))
    kinds = catalogue(services.config.reading.kinds)
    for step in CLERK_STEPS:
        if step in delivered:
            continue
        about = {"run_id": run_id, "step": step, "ordinal": envelope.ordinal}
        try:
            result = await seat.read(Request(step, envelope, text, kinds, services.plugins.prompt_blocks(step)))
            answer = {"result": result.model_dump(mode="json"), "read_by": seat.alias}
        except ReaderError as error:
            answer = {"refusal": str(error)}
        await deliver_drop(services, Drop.model_validate(about | answer | {"seat": seat.place}))


async def give_up(conn: Connection, ids: Ids, reason: str) -> None:
    if envelope := await runs.current_envelope(conn, UUID(ids["run_id"])):
        why = f"its clerk is out of attempts: {reason}"
        await refuse_the_rest(conn, envelope.bundle_id, envelope.run_id, envelope.ordinal, CLERK_STEPS, why)
