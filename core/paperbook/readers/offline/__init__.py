"""The offline reader: rules, and no model. It gives only what it can quote, and leaves the rest empty."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from paperbook.domain.reader import Reader, Request
from paperbook.domain.steps import Card, Classification, Reading, Segments, Step
from paperbook.errors import ChildError
from paperbook.jobs.tasks import FEW_PAGES, in_thread_if_long
from paperbook.layout.dates import Dates
from paperbook.layout.document_date import document_date
from paperbook.layout.titles import FrontPages
from paperbook.readers.offline import classification, facts
from paperbook.readers.offline.parties import parties
from paperbook.readers.offline.sections import sections

if TYPE_CHECKING:  # A child has no use for them, and they are slow to import.
    from paperbook.config import Config, Leg
    from paperbook.pdf.children import Children

DEADLINE = 600


class OfflineReader(Reader):
    checked = False

    def __init__(self, leg: "Leg", config: "Config", children: "Children | None" = None) -> None:
        """With `children`, long members are read in them: that uses every core, and keeps the event loop free."""
        self._children = children
        self._dates = config.reading.dates
        self._in_children = 0

    async def read(self, request: Request) -> Reading:
        children = self._children
        # While the children have other work, each step would wait its turn behind pages of OCR.
        if children is None or children.callers > self._in_children or len(request.pages) <= FEW_PAGES:
            return await in_thread_if_long(len(request.pages), _read, request, self._dates)
        in_child = partial(children.call, _read, replace(request, blocks=()), self._dates, deadline=DEADLINE)
        self._in_children += 1
        try:
            return await in_child()
        except ChildError:  # A child that was killed is no reason to leave a member unread.
            return await in_child()
        finally:
            self._in_children -= 1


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
    return Card(
        # "Letter" or "Order" alone says less than the bundle's index does.
        title=None if title and request.envelope.title and len(title.value.split()) < 2 else title,
        date=document_date(front.page, pages, dates, main=request.envelope.ordinal == 0),
        parties=parties(front.page) if front.page else [],
        amounts=facts.amounts(pages),
        events=facts.events(pages, dates),
        summary=facts.opening_words(pages) if front.page else None,
    )
