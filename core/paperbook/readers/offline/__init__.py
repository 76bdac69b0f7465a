"""The offline reader, which asks no language model. It reports only what it can quote, and leaves the rest empty."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from uuid import UUID

from paperbook.domain.reader import Reader, Request
from paperbook.domain.steps import Card, Classification, Reading, Segments, Step
from paperbook.errors import ChildError
from paperbook.jobs.tasks import MAX_INLINE_PAGES, in_thread_if_long
from paperbook.layout import fitted
from paperbook.layout.dates import Dates
from paperbook.layout.identity import Identity
from paperbook.readers.offline import classification, facts
from paperbook.readers.offline.parties import parties
from paperbook.readers.offline.sections import sections

if TYPE_CHECKING:  # A child process does not need these, and they are slow to import.
    from paperbook.config import Config, Leg
    from paperbook.pdf.children import Children

DEADLINE = 600
_MAX_KEPT = 1000


class Identified(NamedTuple):
    """What the fitted models say of a member."""

    classification: Classification
    card: Card


class OfflineReader(Reader):
    """Answers a clerk's steps by rules and small fitted models. It copies its facts, so they are not checked again."""

    checked = False

    def __init__(self, leg: "Leg", config: "Config", children: "Children | None" = None) -> None:
        """With `children`, long members are read in child processes, to use every core and free the event loop."""
        self._children = children
        self._settings = config.reading.dates, config.reading.models
        self._identified: dict[UUID, Identified] = {}
        """What was found for a run's `classify`, kept for its `card`."""

    async def read(self, request: Request) -> Reading:
        known = self._identified.pop(request.envelope.run_id, None)
        reading, identified = await self._read(replace(request, blocks=()), known)
        if identified and request.step is Step.CLASSIFY:
            self._identified[request.envelope.run_id] = identified
            if len(self._identified) > _MAX_KEPT:  # Another leg answered that run's card, or the run was abandoned.
                del self._identified[next(iter(self._identified))]
        return reading

    async def _read(self, request: Request, known: Identified | None) -> tuple[Reading, Identified | None]:
        children = self._children
        if children is None or len(request.pages) <= MAX_INLINE_PAGES:
            return await in_thread_if_long(len(request.pages), _read, request, known, *self._settings)
        in_child = partial(children.call, _read, request, known, *self._settings, deadline=DEADLINE)
        try:
            return await in_child()
        except ChildError:  # Retry once: a killed child is no reason to leave a member unread.
            return await in_child()


def _read(
    request: Request, known: Identified | None, dates: Dates, models_file: Path | None
) -> tuple[Reading, Identified | None]:
    pages = request.pages
    if request.step is Step.SEGMENT:
        return Segments(sections=sections(pages)), None
    if request.day_first is not None:
        dates = Dates(day_first=request.day_first)
    known = known or _identify(request, dates, models_file)
    if request.step is Step.CLASSIFY:
        return known.classification, known
    more = {"amounts": facts.amounts(pages), "events": facts.events(pages, dates)}
    return known.card.model_copy(update=more), None


def _identify(request: Request, dates: Dates, models_file: Path | None) -> Identified:
    pages, envelope = request.pages, request.envelope
    identity = Identity.of(pages, envelope, fitted.load(models_file))
    card = identity.card(dates, main=envelope.ordinal == 0)
    if first := identity.front.page:
        card = Card.model_validate(dict(card) | {"parties": parties(first), "summary": facts.opening_words(pages)})
    nature = Classification(
        kind=identity.kind(request.kinds),
        suggested_name=(card.title.value if card.title else card.listed_title),
        language=classification.language(pages),
        possibly_privileged=classification.privilege_mark(pages),
    )
    return Identified(nature, card)
