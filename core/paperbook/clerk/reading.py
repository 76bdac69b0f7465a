"""The clerk: it reads one member, and delivers each step's drop as that step ends."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from paperbook.chain.backend import Backend
from paperbook.chain.seat import Seat
from paperbook.clerk.merge import merge
from paperbook.clerk.pictured_pages import pages_to_picture
from paperbook.clerk.second_opinion import fitted_card
from paperbook.config import ReadingConfig
from paperbook.domain.drops import Drop
from paperbook.domain.envelope import Envelope
from paperbook.domain.kinds import catalogue
from paperbook.domain.pages import Page
from paperbook.domain.reader import PromptBlock, ReaderError, Request
from paperbook.domain.steps import CLERK_STEPS, Card, Step
from paperbook.errors import ChildError
from paperbook.jobs.tasks import cancel_and_wait, in_thread_if_long
from paperbook.layout.dates import Dates
from paperbook.layout.quotes import MemberText
from paperbook.pdf.children import Children
from paperbook.telemetry.metrics import STEP_SPAN
from paperbook.telemetry.tracing import Tracing

_SLIP_SHEET_WORDS = 20
"""A page with fewer words than this may be only a slip sheet, such as one that says "Exhibit A"."""
_CHILD_DEADLINE = 600


class NoLegError(Exception):
    """No leg of the chain can be used any longer. The member is not at fault, so no drop is delivered for it."""


@dataclass(frozen=True)
class Assignment:
    """All that a clerk needs to read one member."""

    envelope: Envelope
    pages: Sequence[Page]
    blocks: Mapping[Step, Sequence[PromptBlock]]
    delivered: Mapping[Step, int]
    """The steps that an earlier attempt delivered, each with the clerk's seat after that step."""


class StepOutput(Protocol):
    """Where a clerk sends each step's result: to the database in a worker, or to the server in an isolated clerk."""

    async def deliver(self, drop: Drop) -> None:
        """Deliver one step's drop."""

    async def step_ended(self, step: Step, seconds: float, dropped: int) -> None:
        """Record how long a step took, and how many facts its check dropped."""


class _SecondOpinion:
    """The fitted reader's card, which can be worked out on another core while the clerk waits for a model."""

    def __init__(self, children: Children | None, assignment: Assignment, dates: Dates, models: Path | None) -> None:
        self._children = children
        self._arguments = assignment.pages, assignment.envelope, dates, models
        self._task: asyncio.Task[Card] | None = None

    def card(self) -> asyncio.Task[Card]:
        """Start the work if it has not been started."""
        self._task = self._task or asyncio.create_task(self._work_out())
        return self._task

    async def close(self) -> None:
        if self._task:
            await cancel_and_wait(self._task)

    async def _work_out(self) -> Card:
        if self._children:
            with suppress(ChildError):  # A killed child is no reason to leave a member unread.
                return await self._children.call(fitted_card, *self._arguments, deadline=_CHILD_DEADLINE)
        return await in_thread_if_long(len(self._arguments[0]), fitted_card, *self._arguments)


async def read_member(
    assignment: Assignment,
    backend: Backend,
    output: StepOutput,
    reading: ReadingConfig,
    tracing: Tracing,
    children: Children | None = None,
) -> None:
    """Run and deliver each step that has not been delivered yet. Raises `NoLegError` if no leg can be used."""
    envelope, kinds = assignment.envelope, catalogue(reading.kinds)
    pages = assignment.pages
    dates = await in_thread_if_long(len(pages), reading.dates.for_document, [page.text for page in pages])
    requests = [
        Request(step, envelope, pages, kinds, assignment.blocks[step], day_first=dates.day_first)
        for step in CLERK_STEPS
    ]
    to_picture = pages_to_picture(pages) if any(link.leg.vision for link in backend.chain) else []
    seat = Seat(backend, requests, max(assignment.delivered.values(), default=0), to_picture)
    text, second = MemberText(pages, dates), _SecondOpinion(children, assignment, dates, reading.models)
    try:
        for request in (request for request in requests if request.step not in assignment.delivered):
            if backend.chain[0].reader.checked:
                if not (await backend.run_state()).wanted:
                    return  # The run has been superseded, so do not pay for another model call.
                if children and Step.CARD not in assignment.delivered:
                    second.card()
            with tracing.span(STEP_SPAN, envelope.bundle_id, step=request.step, run_id=envelope.run_id):
                await _run_step(output, seat, request, text, second)
    finally:
        await second.close()


async def _run_step(output: StepOutput, seat: Seat, request: Request, text: MemberText, second: _SecondOpinion) -> None:
    """Ask the chain for one step, and deliver its result or the reason why there is none."""
    envelope, dropped, began = request.envelope, 0, time.monotonic()
    answer: dict[str, object]
    try:
        answers = await seat.read(request, has_text=_has_text(request.pages))
        fitted = await second.card() if request.step is Step.CARD and answers[0].link.reader.checked else None
        result = await in_thread_if_long(len(request.pages), merge, request, answers, text, fitted)
        answer, dropped = {"result": result.model_dump(mode="json"), "read_by": seat.alias}, result.dropped
    except ReaderError as error:
        if await seat.has_no_leg():
            raise NoLegError(f"no model can be used ({error})") from None
        answer = {"refusal": str(error)}
    identity = {"run_id": envelope.run_id, "step": request.step, "ordinal": envelope.ordinal, "seat": seat.place}
    await output.deliver(Drop.model_validate(identity | answer))
    await output.step_ended(request.step, time.monotonic() - began, dropped)


def _has_text(pages: Sequence[Page]) -> bool:
    """Return whether any page has readable text. A lone slip sheet among unreadable pages does not count."""
    readable = [page for page in pages if page.text and not page.unreadable]
    one_short_page = len(readable) == 1 and len(readable[0].text.split()) < _SLIP_SHEET_WORDS
    only_slip_sheet = one_short_page and any(page.unreadable for page in pages)
    return bool(readable) and not only_slip_sheet
