"""The offline reader, which uses rules and no model. It reports only what it can quote, and leaves the rest empty."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from paperbook.domain.reader import Reader, Request
from paperbook.domain.steps import Card, Classification, Reading, Segments, Step
from paperbook.errors import ChildError
from paperbook.jobs.tasks import MAX_INLINE_PAGES, in_thread_if_long
from paperbook.layout.dates import Dates
from paperbook.layout.document_date import document_date
from paperbook.layout.titles import FrontPages
from paperbook.readers.offline import classification, facts
from paperbook.readers.offline.parties import parties
from paperbook.readers.offline.sections import sections

if TYPE_CHECKING:  # A child process does not need these, and they are slow to import.
    from paperbook.config import Config, Leg
    from paperbook.pdf.children import Children

DEADLINE = 600


class OfflineReader(Reader):
    """Answers a clerk's steps by rules. Its facts are copied from the pages, so they are not checked again."""

    checked = False

    def __init__(self, leg: "Leg", config: "Config", children: "Children | None" = None) -> None:
        """With `children`, long members are read in child processes, to use every core and free the event loop."""
        self._children = children
        self._dates = config.reading.dates
        self._calls_in_children = 0

    async def read(self, request: Request) -> Reading:
        children = self._children
        # Avoid the children while they have other work, or each step would queue behind pages of OCR.
        if children is None or children.callers > self._calls_in_children or len(request.pages) <= MAX_INLINE_PAGES:
            return await in_thread_if_long(len(request.pages), _read, request, self._dates)
        in_child = partial(children.call, _read, replace(request, blocks=()), self._dates, deadline=DEADLINE)
        self._calls_in_children += 1
        try:
            return await in_child()
        except ChildError:  # Retry once: a killed child is no reason to leave a member unread.
            return await in_child()
        finally:
            self._calls_in_children -= 1


def _read(request: Request, dates: Dates) -> Reading:
    pages = request.pages
    if request.step is Step.SEGMENT:
        return Segments(sections=sections(pages))
    front = FrontPages(pages, request.kinds, labelled=request.envelope.label is not None)
    title = front.title()
    if request.step is Step.CLASSIFY:
        return Classification(
            kind=front.kind(title),
            suggested_name=title.value if title else None,
            language=classification.language(pages),
            possibly_privileged=classification.privilege_mark(pages),
        )
    if request.day_first is not None:
        dates = Dates(day_first=request.day_first)
    return Card(
        # "Letter" or "Order" alone says less than the bundle's index does.
        title=None if title and request.envelope.title and len(title.value.split()) < 2 else title,
        date=document_date(front.page, pages, dates, main=request.envelope.ordinal == 0),
        parties=parties(front.page) if front.page else [],
        amounts=facts.amounts(pages),
        events=facts.events(pages, dates),
        summary=facts.opening_words(pages) if front.page else None,
    )
