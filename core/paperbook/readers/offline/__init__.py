"""The offline reader: rules, and no model. It gives only what it can quote, and leaves the rest empty."""

from paperbook.config import Config, Leg
from paperbook.model.reader import Reader, Request
from paperbook.model.steps import Card, Classification, Reading, Segments, Step
from paperbook.readers.offline import facts, nature
from paperbook.readers.offline.own_date import own_date
from paperbook.readers.offline.parties import parties
from paperbook.readers.offline.sections import sections
from paperbook.readers.offline.title import Front
from paperbook.together import aside


class OfflineReader(Reader):
    checked = False

    def __init__(self, leg: Leg, config: Config) -> None:
        self._dates = config.reading.dates

    async def read(self, request: Request) -> Reading:
        return await aside(len(request.pages), self._read, request)

    def _read(self, request: Request) -> Reading:
        pages = request.pages
        if request.step is Step.SEGMENT:
            return Segments(sections=sections(pages))
        front = Front(pages, request.kinds, labelled=request.envelope.label is not None)
        title = front.title()
        if request.step is Step.CLASSIFY:
            return Classification(
                kind=front.kind(title),
                suggested_name=title.value if title else None,
                language=nature.language(pages),
                possibly_privileged=nature.privilege_mark(pages),
            )
        return Card(
            # "Letter" or "Order" alone says less than the bundle's index does.
            title=None if title and request.envelope.title and len(title.value.split()) < 2 else title,
            date=own_date(front.page, pages, self._dates, main=request.envelope.ordinal == 0),
            parties=parties(front.page) if front.page else [],
            amounts=facts.amounts(pages),
            events=facts.events(pages, self._dates),
            summary=facts.opening_words(pages) if front.page else None,
        )
