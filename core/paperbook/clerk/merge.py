"""One result for a step, from the answers for its windows."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from paperbook.chain.seat import Answer
from paperbook.clerk.check import check
from paperbook.domain.reader import Request
from paperbook.domain.steps import Card, Proposal, Reading, Section, Segments
from paperbook.domain.text import page_range, ranges
from paperbook.layout.quotes import MemberText

T = TypeVar("T")

_SUMMARIES = 4
_HEAD_LINES = 4


def merge(request: Request, answers: Sequence[Answer], own: MemberText) -> Reading:
    results = [
        check(answer.result, request, own) if answer.link.reader.checked else answer.result
        for answer in answers
        if not isinstance(answer.result, Proposal)
    ]
    merged = results[0]
    if isinstance(merged, Card) and len(results) > 1:
        merged = _card([result for result in results if isinstance(result, Card)], answers)
    elif isinstance(merged, Segments) and any(answer.link.reader.checked for answer in answers):
        sections = [section for result in results if isinstance(result, Segments) for section in result.sections]
        merged = Segments(sections=_closed(sections, request.envelope.last_page, own))
    given = {page.number for answer in answers for page in answer.window.pages if not page.unreadable}
    return merged.model_copy(update={"pages_read": ranges(given), "dropped": sum(r.dropped for r in results)})


def _card(cards: list[Card], answers: Sequence[Answer]) -> Card:
    """The title is the first window's alone: a heading further in may be that of an enclosure."""
    summaries = [
        f"Pages {page_range(answer.window.pages[0].number, answer.window.pages[-1].number)}: {card.summary}"
        for card, answer in zip(cards, answers, strict=True)
        if card.summary
    ]
    return Card(
        title=cards[0].title,
        date=cards[0].date,
        parties=_once((p for card in cards for p in card.parties), lambda party: party.name.casefold()),
        amounts=_once((a for card in cards for a in card.amounts), lambda amount: (amount.value, amount.page)),
        events=_once((e for card in cards for e in card.events), lambda event: (event.date, event.page, event.quote)),
        summary=" ".join(summaries[:_SUMMARIES]) or None,
        significance=cards[0].significance,
    )


def _closed(sections: list[Section], last_page: int, own: MemberText) -> list[Section]:
    """In the order of the pages, each ending where the next begins."""
    placed = {(p.page, p.lines_above): section for section in sections if (p := own.find(section.quote, section.page))}
    starts = sorted(placed)
    ends = [page - (line < _HEAD_LINES) for page, line in starts[1:]] + [last_page]
    return [
        placed[start].model_copy(update={"last_page": max(start[0], end)})
        for start, end in zip(starts, ends, strict=False)
    ]


def _once(items: Iterable[T], key: Callable[[T], Hashable]) -> list[T]:
    first: dict[Hashable, T] = {}
    for item in items:
        first.setdefault(key(item), item)
    return list(first.values())
