"""Keeping of a reader's answer only what the member's own pages bear out.

A quote must stand on the pages, and the fact must stand in the quote: a true quote beside a false value is
the easiest way to be fooled.
"""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from paperbook.clerk.own_pages import OwnPages, Place, holds, tokens
from paperbook.model.reader import Request
from paperbook.model.steps import Card, Cited, Classification, Event, Fact, Party, Reading, Section, Segments
from paperbook.text import shorten

C = TypeVar("C", bound=Cited)

_LONGEST_TITLE = 300
_SCALE = re.compile(r"(?i)\W{0,2}(?:lakhs?|lacs?|crores?|cr|millions?|billions?|thousand|mn|bn)\b")
# Roles that a paper shows by its form, without the word.
_FORMAL_ROLES = frozenset({"sender", "recipient", "author", "addressee", "signatory", "issuer"})


def check(result: Reading, request: Request, own: OwnPages) -> Reading:
    checker = _Checker(request, own)
    if isinstance(result, Classification):
        kept = checker.classification(result)
    else:
        kept = checker.card(result) if isinstance(result, Card) else checker.segments(result)
    return result.model_copy(update=kept | {"dropped": result.dropped + checker.dropped})


class _Checker:
    def __init__(self, request: Request, own: OwnPages) -> None:
        self._request = request
        self._own = own
        self._label = request.envelope.label or ""
        self.dropped = 0

    def classification(self, found: Classification) -> dict[str, object]:
        return {
            "kind": self._one(found.kind, lambda kind, _: kind.value in self._request.kinds),
            "suggested_name": self._words(found.suggested_name, self._is_title),
            "language": self._words(found.language, lambda code: bool(re.fullmatch("[a-z]{2,3}", code))),
            "possibly_privileged": self._one(found.possibly_privileged, lambda *_: True),
        }

    def card(self, card: Card) -> dict[str, object]:
        return {
            "title": self._one(card.title, lambda title, _: self._is_title(title.value)),
            "date": self._one(card.date, lambda date, place: self._own.shows_date(place.quote, date.value)),
            "parties": [self._with_own_role(party) for party in self._each(card.parties, _names_party)],
            "amounts": self._each(card.amounts, _gives_amount),
            "events": self._each(card.events, self._gives_event),
            "summary": self._words(card.summary, self._has_figures),
            "significance": self._words(card.significance, self._has_figures),
        }

    def segments(self, found: Segments) -> dict[str, object]:
        sections = self._each(found.sections, lambda *_: True)
        return {"sections": [self._with_own_heading(section) for section in sections]}

    def _one(self, fact: C | None, stands: Callable[[C, Place], bool]) -> C | None:
        return next(iter(self._each([fact], stands)), None) if fact else None

    def _each(self, facts: Iterable[C], stands: Callable[[C, Place], bool]) -> list[C]:
        kept = []
        for fact in facts:
            place = self._own.find(fact.quote, fact.page)
            if place and stands(fact, place):
                kept.append(fact.model_copy(update={"page": place.page, "quote": " ".join(place.quote.split())}))
            else:
                self.dropped += 1
        return kept

    def _words(self, text: str | None, stands: Callable[[str], bool]) -> str | None:
        if text is None or stands(text):
            return text
        self.dropped += 1
        return None

    def _is_title(self, title: str) -> bool:
        return len(title) <= _LONGEST_TITLE and bool(tokens(title)) and self._own.has_words(title)

    def _has_figures(self, text: str) -> bool:
        return self._own.has_figures(text, besides=self._label)

    def _gives_event(self, event: Event, place: Place) -> bool:
        return self._own.shows_date(place.quote, event.date) and self._has_figures(event.what)

    def _with_own_role(self, party: Party) -> Party:
        """A letter does not say who is the petitioner. Only the family context could have."""
        own = party.role is None or party.role.lower() in _FORMAL_ROLES or self._own.has_words(party.role)
        return party if own else party.model_copy(update={"role": None})

    def _with_own_heading(self, section: Section) -> Section:
        heading = section.heading if self._is_title(section.heading) else shorten(section.quote, 100)
        return section.model_copy(update={"heading": heading})


def _names_party(party: Party, place: Place) -> bool:
    return bool(tokens(party.name)) and set(tokens(party.name)) <= set(tokens(place.quote))


def _gives_amount(amount: Fact, place: Place) -> bool:
    """The figure, its currency and its scale must all be the page's: "Rs. 6.4" is not "Rs. 6.4 crore"."""
    text = place.quote + place.after
    if not tokens(amount.value) or not holds(place.quote, amount.value):
        return False
    if any(sign in amount.value and sign not in text for sign in "₹$£€"):
        return False
    figure = re.search(r"\d[\d,.]*(?=\W*$)", amount.value)
    return not (figure and (at := text.find(figure[0])) >= 0 and _SCALE.match(text, at + len(figure[0])))
