"""The clerk: it reads one member, and delivers each step's drop as that step ends."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from paperbook.chain.backend import Backend
from paperbook.chain.seat import Seat
from paperbook.clerk.merge import merge
from paperbook.domain.drops import Drop
from paperbook.domain.envelope import Envelope
from paperbook.domain.kinds import catalogue
from paperbook.domain.pages import Page
from paperbook.domain.reader import PromptBlock, ReaderError, Request
from paperbook.domain.steps import CLERK_STEPS, Step
from paperbook.jobs.tasks import in_thread_if_long
from paperbook.layout.quotes import MemberText
from paperbook.telemetry.metrics import STEP_SPAN

_SLIP = 20  # words


class NoLegError(Exception):
    """No leg may be asked any longer. The member is not at fault, so nothing is delivered for it."""


@dataclass(frozen=True)
class Assignment:
    envelope: Envelope
    pages: Sequence[Page]
    blocks: Mapping[Step, Sequence[PromptBlock]]
    delivered: Mapping[Step, int]
    """What an earlier attempt delivered, each with the seat that it ended on."""


async def read_member(backend: Backend, given: Assignment) -> None:
    envelope, kinds = given.envelope, catalogue(backend.config.reading.kinds)
    requests = [Request(step, envelope, given.pages, kinds, given.blocks[step]) for step in CLERK_STEPS]
    seat = Seat(backend, requests, max(given.delivered.values(), default=0))
    own = MemberText(given.pages, backend.config.reading.dates)
    for request in (request for request in requests if request.step not in given.delivered):
        if backend.chain[0].reader.checked and not (await backend.run_state()).wanted:
            return  # The step would be paid for in vain.
        with backend.tracing.span(STEP_SPAN, envelope.bundle_id, step=request.step, run_id=envelope.run_id):
            await _take_step(backend, seat, request, own)


async def _take_step(backend: Backend, seat: Seat, request: Request, own: MemberText) -> None:
    envelope, dropped, began = request.envelope, 0, time.monotonic()
    answer: dict[str, object]
    try:
        if not _has_text(request.pages):
            raise ReaderError("no text could be read on its pages")
        answers = await seat.read(request)
        result = await in_thread_if_long(len(request.pages), merge, request, answers, own)
        answer, dropped = {"result": result.model_dump(mode="json"), "read_by": seat.alias}, result.dropped
    except ReaderError as error:
        if await seat.has_no_leg():
            raise NoLegError(f"no leg of the chain can be used ({error})") from None
        answer = {"refusal": str(error)}
    about = {"run_id": envelope.run_id, "step": request.step, "ordinal": envelope.ordinal, "seat": seat.place}
    await backend.deliver(Drop.model_validate(about | answer))
    await backend.step_ended(request.step, time.monotonic() - began, dropped)


def _has_text(text: Sequence[Page]) -> bool:
    """A slip sheet in front of pages that cannot be read does not count."""
    readable = [page for page in text if page.text and not page.unreadable]
    only_a_slip = len(readable) == 1 and len(readable[0].text.split()) < _SLIP and any(page.unreadable for page in text)
    return bool(readable) and not only_a_slip
