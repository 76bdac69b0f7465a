"""A seat in the chain of readers: which leg is asked, for how long, and when the next one is."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from paperbook.chain.backend import Backend
from paperbook.chain.call import Call
from paperbook.chain.link import Link
from paperbook.chain.windows import Window, windows
from paperbook.domain.reader import ReaderError, Request
from paperbook.domain.steps import Proposal, Reading, Step
from paperbook.jobs.tasks import gather_or_cancel

log = logging.getLogger(__name__)

WINDOWS_AT_ONCE = 16
SMALLEST_ROOM = 200


class Answer(NamedTuple):
    window: Window
    result: Reading | Proposal
    link: Link


class Seat:
    """It stays on the leg that answered and moves only forward, but never past the last leg."""

    def __init__(self, backend: Backend, requests: Sequence[Request], place: int = 0) -> None:
        """`requests` is all that it will be asked, so that the steps can share their windows."""
        self._backend = backend
        self._requests = requests
        self._carving = requests[0].step is Step.CARVE
        self._links = [link for link in backend.chain if link.reader.carves or not self._carving]
        self._windows: dict[str, list[Window]] = {}
        # A whole bundle waits on its carve, and all annexures on the main document.
        self._rank = -1 if requests[0].envelope.urgent else time.monotonic() if requests[0].envelope.ordinal else 0
        self.place = min(place, len(self._links) - 1)

    @property
    def alias(self) -> str:
        return self._links[self.place].leg.alias

    async def read(self, request: Request) -> list[Answer]:
        """An answer for each window, in order. Raises `ReaderError` when the chain is exhausted."""
        local_only = await self._local_only()
        lacks = {link.leg.alias: link.lacks(local_only) for link in self._links[self.place :]}
        usable = [place for place, link in enumerate(self._links) if lacks.get(link.leg.alias, "passed") is None]
        failures = {alias: lack for alias, lack in lacks.items() if lack}
        answers: list[Answer] = []
        # The offline reader is no reason to give up on a model that asks for a moment.
        last = [place for place in usable if self._links[place].leg.kind != "offline"][-1:]
        time_left = self._backend.models.step_timeout
        for place in usable:
            self.place = place
            call = Call(self._backend, self._links[place], self._rank, last=place in last)
            try:
                await self._ask(call, request, answers, time_left)
            except ReaderError as error:
                log.warning("leg %s gave run %s no %s", self.alias, request.envelope.run_id, request.step)
                failures[self.alias] = str(error) or "no answer"
                time_left -= call.longest_failure
            else:
                ours = [answer for answer in answers if answer.link is call.link]
                earlier = [answer for answer in answers if not _covered(answer.window, ours)]
                return sorted(ours + earlier, key=lambda answer: answer.window.start)
        named = [f"{alias}: {failures[alias]}" for alias in lacks]
        raise ReaderError("; ".join(named))

    async def has_no_leg(self) -> bool:
        local_only = await self._local_only()
        return all(link.lacks(local_only) for link in self._links)

    async def _ask(self, call: Call, request: Request, answers: list[Answer], time_left: float) -> None:
        """Have one leg read what no earlier leg has. What it does answer is kept, even if it then fails."""
        wanted = self._windows_of(call.link)
        if request.step is Step.CLASSIFY:
            wanted = [] if answers else wanted[:1]
        unread = iter([window for window in wanted if not _covered(window, answers)])
        failures: list[ReaderError] = []

        async def take() -> None:
            while not failures and (window := next(unread, None)):
                try:
                    result = await call.answer(replace(request, pages=window.pages), time_left)
                    answers.append(Answer(window, result, call.link))
                except ReaderError as error:
                    failures.append(error)

        at_once = min(len(wanted), call.link.leg.max_concurrency or WINDOWS_AT_ONCE)
        await gather_or_cancel(take() for _ in range(at_once))
        if failures:
            raise failures[0]

    def _windows_of(self, link: Link) -> list[Window]:
        if link.leg.alias not in self._windows:
            rooms = [room for request in self._requests if (room := link.reader.room(request)) is not None]
            if min(rooms, default=SMALLEST_ROOM) < SMALLEST_ROOM:
                raise ReaderError("the note, the context and the style guide leave no room in its context_tokens")
            self._windows[link.leg.alias] = windows(self._requests[0].pages, min(rooms, default=None))
        return self._windows[link.leg.alias]

    async def _local_only(self) -> bool:
        return any(link.leg.is_external for link in self._links) and (await self._backend.run_state()).local_only


def _covered(window: Window, answers: Sequence[Answer]) -> bool:
    reached = window.start
    for answer in sorted(answers, key=lambda answer: answer.window.start):
        if answer.window.start <= reached:
            reached = max(reached, answer.window.end)
    return reached >= window.end
