"""A clerk's seat in the chain of readers."""

import asyncio
import logging

from paperbook.errors import for_log, for_status
from paperbook.metrics import MODEL_CALLS
from paperbook.model.reader import ReaderError, Request
from paperbook.model.steps import RESULT_OF, Reading
from paperbook.services import Services

log = logging.getLogger(__name__)


class Seat:
    """It stays on the leg that answered and moves only forward, but never past the last leg."""

    def __init__(self, services: Services, place: int = 0) -> None:
        self._services = services
        self._aliases = list(services.readers)
        self.place = min(place, len(self._aliases) - 1)

    @property
    def alias(self) -> str:
        return self._aliases[self.place]

    async def read(self, request: Request) -> Reading:
        """The first answer from here down the chain. Raises `ReaderError` when the chain is exhausted."""
        failures = []
        for self.place in range(self.place, len(self._aliases)):  # noqa: B020
            try:
                return await self._ask(request)
            except ReaderError as error:
                failures.append(f"{self.alias}: {error}" if len(self._aliases) > 1 else str(error))
        raise ReaderError("; ".join(failures) or "the reader gave no answer")

    async def _ask(self, request: Request) -> Reading:
        reader = self._services.readers[self.alias]
        if lack := reader.lacks():
            raise ReaderError(lack)
        deadline = self._services.config.models.leg_timeout
        try:
            async with asyncio.timeout(deadline):
                result = await reader.read(request)
            if not isinstance(result, RESULT_OF[request.step]):
                raise ReaderError(f"the answer is not a {request.step}")
        except TimeoutError:
            self._count(request, "timeout")
            raise ReaderError(f"no answer within {deadline:g} s") from None
        except ReaderError:
            self._count(request, "failed")
            raise
        except Exception as error:
            log.error("leg %s raised on run %s: %s", self.alias, request.envelope.run_id, for_log(error))
            self._count(request, "failed")
            raise ReaderError(for_status(error)) from error
        self._count(request, "answered")
        return result

    def _count(self, request: Request, outcome: str) -> None:
        self._services.metrics.count(MODEL_CALLS, leg=self.alias, step=request.step, outcome=outcome)
