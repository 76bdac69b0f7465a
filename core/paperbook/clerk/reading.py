"""The clerk: it reads one member, and delivers each step's drop as that step ends."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from paperbook.chain.backend import Backend
from paperbook.chain.seat import Seat
from paperbook.clerk.merge import merge
from paperbook.config import ReadingConfig
from paperbook.domain.drops import Drop
from paperbook.domain.envelope import Envelope
from paperbook.domain.kinds import catalogue
from paperbook.domain.pages import Page
from paperbook.domain.reader import PromptBlock, ReaderError, Request
from paperbook.domain.steps import CLERK_STEPS, Step
from paperbook.jobs.tasks import in_thread_if_long
from paperbook.layout.quotes import MemberText
from paperbook.telemetry.metrics import STEP_SPAN
from paperbook.telemetry.tracing import Tracing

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


class StepOutput(Protocol):
    """Where a clerk sends what each step gave: the database in a worker, or the server in an isolated clerk."""

    async def deliver(self, drop: Drop) -> None: ...

    async def step_ended(self, step: Step, seconds: float, dropped: int) -> None:
        """Record how long a step took, and how many facts its check dropped."""


async def read_member(
    given: Assignment, backend: Backend, output: StepOutput, reading: ReadingConfig, tracing: Tracing
) -> None:
    """Take each step that has not been delivered yet. Raises `NoLegError` if no leg may be used."""
    envelope, kinds = given.envelope, catalogue(reading.kinds)
    requests = [Request(step, envelope, given.pages, kinds, given.blocks[step]) for step in CLERK_STEPS]
    seat = Seat(backend, requests, max(given.delivered.values(), default=0))
    text = MemberText(given.pages, reading.dates)
    for request in (request for request in requests if request.step not in given.delivered):
        if backend.chain[0].reader.checked and not (await backend.run_state()).wanted:
            return  # The step would be paid for in vain.
        with tracing.span(STEP_SPAN, envelope.bundle_id, step=request.step, run_id=envelope.run_id):
            await _take_step(output, seat, request, text)


async def _take_step(output: StepOutput, seat: Seat, request: Request, text: MemberText) -> None:
    envelope, dropped, began = request.envelope, 0, time.monotonic()
    answer: dict[str, object]
    try:
        if not _has_text(request.pages):
            raise ReaderError("no text could be read on its pages")
        answers = await seat.read(request)
        result = await in_thread_if_long(len(request.pages), merge, request, answers, text)
        answer, dropped = {"result": result.model_dump(mode="json"), "read_by": seat.alias}, result.dropped
    except ReaderError as error:
        if await seat.has_no_leg():
            raise NoLegError(f"no leg of the chain can be used ({error})") from None
        answer = {"refusal": str(error)}
    about = {"run_id": envelope.run_id, "step": request.step, "ordinal": envelope.ordinal, "seat": seat.place}
    await output.deliver(Drop.model_validate(about | answer))
    await output.step_ended(request.step, time.monotonic() - began, dropped)


def _has_text(text: Sequence[Page]) -> bool:
    """A slip sheet in front of pages that cannot be read does not count."""
    readable = [page for page in text if page.text and not page.unreadable]
    only_a_slip = len(readable) == 1 and len(readable[0].text.split()) < _SLIP and any(page.unreadable for page in text)
    return bool(readable) and not only_a_slip
