"""Asking one leg about one window: its slot, its deadline, its retries and its line in the account.

Only work is on the clock. Waiting for a slot or for the database happens outside every deadline.
"""

import asyncio
import logging
import time
from dataclasses import replace

from paperbook.chain.backend import Backend
from paperbook.chain.link import Link
from paperbook.domain.reader import ModelCall, ReaderError, Request, TransientError, Usage
from paperbook.domain.steps import RESULT_OF, Proposal, Reading, covers_pages_once
from paperbook.errors import for_log, for_status

log = logging.getLogger(__name__)

PAUSES = (0.5, 2.0, 5.0)
"""Seconds before each retry on the last leg, where the server names no time of its own."""


class _OverdueError(ReaderError):
    pass


class Call:
    def __init__(self, backend: Backend, link: Link, rank: float, *, last: bool) -> None:
        self._backend = backend
        self._rank = rank
        self._pauses = PAUSES if last else ()
        self.link = link
        self.longest_failure = 0.0
        """What the slowest window that failed took of its step."""

    async def answer(self, request: Request, time_left: float) -> Reading | Proposal:
        await self.link.reader.open()
        pauses, spent = iter(self._pauses), 0.0
        # The slot is kept through a pause, so a server that asks for a rest gets one from the other clerks too.
        async with self._backend.slot(self.link.leg, self._rank):
            while True:
                # Asked afresh each time, so that marking a matter local-only stops what is already under way.
                paid = self.link.reader.checked or self.link.leg.is_external
                if paid and (lack := self.link.lacks((await self._backend.run_state()).local_only)):
                    raise ReaderError(lack)
                result, seconds = await self._try(replace(request, usage=Usage()), time_left - spent)
                if not isinstance(result, ReaderError):
                    return result
                await self._backend.run_state()  # A time-out in a frozen worker is not the leg's failure.
                spent += seconds
                pause = next(pauses, None) if isinstance(result, TransientError) else None
                if pause is not None and isinstance(result, TransientError) and result.retry_after is not None:
                    pause = result.retry_after
                if pause is None or spent + pause >= time_left:
                    self.longest_failure = max(self.longest_failure, spent)
                    raise result
                await asyncio.sleep(pause)
                spent += pause

    async def _try(self, request: Request, time_left: float) -> tuple[Reading | Proposal | ReaderError, float]:
        leg = self.link.leg
        deadline = min(self._backend.models.timeout_for(request.step), time_left)
        if deadline <= 0 and leg.kind != "offline":
            return ReaderError("the step had no time left for it"), 0
        began = time.monotonic()
        result = await self._read(request, None if leg.kind == "offline" else deadline)
        seconds = time.monotonic() - began
        failed = "timeout" if isinstance(result, _OverdueError) else "failed"
        outcome = failed if isinstance(result, ReaderError) else "answered"
        await self._backend.record_call(ModelCall(leg.alias, request.step, outcome, seconds, request.usage))
        return result, seconds

    async def _read(self, request: Request, deadline: float | None) -> Reading | Proposal | ReaderError:
        try:
            async with asyncio.timeout(deadline):
                result = await self.link.reader.read(request)
        except TimeoutError:
            return _OverdueError(f"no answer within {deadline or 0:.3g} s")
        except ReaderError as error:
            return error
        except Exception as error:
            log.error("leg %s raised on run %s: %s", self.link.leg.alias, request.envelope.run_id, for_log(error))
            return ReaderError(for_status(error))
        if not isinstance(result, RESULT_OF.get(request.step, Proposal)):
            return ReaderError(f"the answer is not a {request.step}")
        if isinstance(result, Proposal) and not covers_pages_once(
            result.members, request.pages[0].number, request.pages[-1].number
        ):
            return ReaderError("the answer does not cover each page once")
        return result
