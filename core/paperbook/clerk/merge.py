"""Merging the answers for a member's windows into one result for the step."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from paperbook.chain.seat import Answer
from paperbook.clerk.check import check
from paperbook.clerk.second_opinion import with_second_opinion
from paperbook.domain.parts import OWN_DATE, OWN_DATE_DOUBT, OWN_TITLE
from paperbook.domain.reader import Request
from paperbook.domain.steps import Card, DateFact, Fact, Proposal, Reading, Section, Segments
from paperbook.domain.text import one_line, page_range, ranges
from paperbook.layout.dates import Dates, in_words
from paperbook.layout.quotes import MemberText

T = TypeVar("T")

_MAX_SUMMARIES = 4
_TOP_OF_PAGE_LINES = 4
"""A section with fewer lines than this above it starts its page, so the previous one ends on the page before."""


def merge(request: Request, answers: Sequence[Answer], member_text: MemberText, second: Card | None) -> Reading:
    """Combine the windows' answers. A `checked` reader's are checked against the pages and the `second` card."""
    results = [
        check(answer.result, request, member_text, answer.pictured) if answer.link.reader.checked else answer.result
        for answer in answers
        if not isinstance(answer.result, Proposal)
    ]
    merged = results[0]
    if isinstance(merged, Card) and len(results) > 1:
        merged = _merge_cards([result for result in results if isinstance(result, Card)], answers)
    elif isinstance(merged, Segments) and any(answer.link.reader.checked for answer in answers):
        sections = [section for result in results if isinstance(result, Segments) for section in result.sections]
        merged = Segments(sections=_with_last_pages(sections, request.envelope.last_page, member_text))
    if isinstance(merged, Card):
        if second:
            merged = with_second_opinion(merged, second, request.envelope.title, member_text.dates)
        merged = _as_its_file_states(_with_date_doubts(merged, member_text.dates), request, member_text.dates)
    pages_read = {page.number for answer in answers for page in answer.window.pages if not page.unreadable}
    pages_read.update(*(answer.pictured for answer in answers))
    return merged.model_copy(update={"pages_read": ranges(pages_read), "dropped": sum(r.dropped for r in results)})


def _with_date_doubts(card: Card, dates: Dates) -> Card:
    """Mark each date whose day and month may be the other way round."""
    date, others = card.date, card.other_dates
    if date and (doubt := dates.doubt_about(date.value, date.quote)):
        year, month, day = date.value.split("-")
        date, others = date.model_copy(update={"doubt": doubt}), list(dict.fromkeys([f"{year}-{day}-{month}", *others]))
    events = [
        event.model_copy(update={"doubt": dates.doubt_about(event.date, event.quote) or event.doubt})
        for event in card.events
    ]
    return card.model_copy(update={"date": date, "other_dates": others, "events": events})


def _as_its_file_states(card: Card, request: Request, dates: Dates) -> Card:
    """Give a card the title and date that the member's file states, such as an e-mail's subject and date."""
    stated, page = request.envelope.descriptions or {}, request.pages[0]
    changes: dict[str, object] = {}
    if title := stated.get(OWN_TITLE):
        changes |= {"title": None, "listed_title": title, "title_doubt": None, "other_titles": []}
        if title in one_line(page.text):
            changes |= {"title": Fact(value=title, page=page.number, quote=title), "listed_title": None}
    if date := stated.get(OWN_DATE):
        lines = (line for line in page.text.split("\n") if any(found.date == date for found in dates.find(line)))
        fact = DateFact(
            value=date, page=page.number, quote=next(lines, in_words(date)), doubt=stated.get(OWN_DATE_DOUBT)
        )
        changes |= {"date": fact, "undated_doubt": None, "other_dates": []}
    return card.model_copy(update=changes)


def _merge_cards(cards: list[Card], answers: Sequence[Answer]) -> Card:
    """Combine the windows' cards. The title and date are the first window's: a later heading may be an enclosure's."""
    summaries = [
        f"Pages {page_range(answer.window.pages[0].number, answer.window.pages[-1].number)}: {card.summary}"
        for card, answer in zip(cards, answers, strict=True)
        if card.summary
    ]
    return Card(
        title=cards[0].title,
        date=cards[0].date,
        parties=_unique((p for card in cards for p in card.parties), lambda party: party.name.casefold()),
        amounts=_unique((a for card in cards for a in card.amounts), lambda amount: (amount.value, amount.page)),
        events=_unique((e for card in cards for e in card.events), lambda event: (event.date, event.page, event.quote)),
        summary=" ".join(summaries[:_MAX_SUMMARIES]) or None,
        **cards[0].model_dump(include={"significance", "listed_title", "title_doubt", "other_titles", "other_dates"}),
    )


def _with_last_pages(sections: list[Section], last_page: int, member_text: MemberText) -> list[Section]:
    """Sort sections into page order, and end each one where the next begins."""
    placed = {
        (p.page, p.lines_above): section for section in sections if (p := member_text.find(section.quote, section.page))
    }
    starts = sorted(placed)
    ends = [page - 1 if line < _TOP_OF_PAGE_LINES else page for page, line in starts[1:]] + [last_page]
    return [
        placed[start].model_copy(update={"last_page": max(start[0], end)})
        for start, end in zip(starts, ends, strict=False)
    ]


def _unique(items: Iterable[T], key: Callable[[T], Hashable]) -> list[T]:
    """Keep the first item for each key, in order."""
    first: dict[Hashable, T] = {}
    for item in items:
        first.setdefault(key(item), item)
    return list(first.values())
