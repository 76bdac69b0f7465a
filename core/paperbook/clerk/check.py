"""Keeping of a reader's answer only what the member's own pages bear out.

A quote must stand on the pages, and the fact must stand in the quote: a true quote beside a false value is
the easiest way to be fooled.
"""

import re
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import TypeVar

from paperbook.domain.reader import Request
from paperbook.domain.steps import Card, Cited, Classification, Event, Fact, Party, Reading, Section, Segments
from paperbook.domain.text import shorten
from paperbook.layout.quotes import MemberText, QuoteMatch, tokens
from paperbook.layout.sums import sums

C = TypeVar("C", bound=Cited)

_LONGEST_TITLE = 300
_SIDES = "petitioner respondent appellant applicant plaintiff defendant complainant claimant lessor lessee"
_ROLES = frozenset(_SIDES.split())
_SENTENCE_END = re.compile(r"(?<=[a-z0-9)]{3}[.?])(?<!Mrs\.)(?<!Smt\.)\s+(?=[A-Z])")
# Roles that a paper shows by its form, without the word.
_FORMAL_ROLES = frozenset({"sender", "recipient", "author", "addressee", "signatory", "issuer"})


def check(result: Reading, request: Request, own: MemberText) -> Reading:
    checker = _Checker(request, own)
    if isinstance(result, Classification):
        kept = checker.classification(result)
    else:
        kept = checker.card(result) if isinstance(result, Card) else checker.segments(result)
    return result.model_copy(update=kept | {"dropped": result.dropped + checker.dropped})


class _Checker:
    def __init__(self, request: Request, own: MemberText) -> None:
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
            "title": self._one(card.title, self._heads),
            "date": self._one(card.date, lambda date, place: self._own.shows_date(place.quote, date.value)),
            "parties": [self._with_own_role(party) for party in self._each(card.parties, _names_party)],
            "amounts": self._each(card.amounts, _gives_amount),
            "events": [self._in_own_words(event) for event in self._each(card.events, self._dates_event)],
            "summary": self._sentences(card.summary),
            "significance": self._sentences(card.significance),
        }

    def segments(self, found: Segments) -> dict[str, object]:
        sections = self._each(found.sections, lambda *_: True)
        return {"sections": [self._with_own_heading(section) for section in sections]}

    def _one(self, fact: C | None, stands: Callable[[C, QuoteMatch], bool]) -> C | None:
        return next(iter(self._each([fact], stands)), None) if fact else None

    def _each(self, facts: Iterable[C], stands: Callable[[C, QuoteMatch], bool]) -> list[C]:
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

    def _heads(self, title: Fact, place: QuoteMatch) -> bool:
        return self._is_title(title.value) and ("not" in tokens(title.value)) == ("not" in tokens(place.quote))

    def _sentences(self, text: str | None) -> str | None:
        besides = f"{self._label} {_SIDES} Court"
        kept = [
            self._words(s, lambda s: self._own.has_particulars(s, besides)) for s in _SENTENCE_END.split(text or "")
        ]
        return " ".join(filter(None, kept)) or None

    def _dates_event(self, event: Event, place: QuoteMatch) -> bool:
        return self._own.shows_date(place.quote, event.date)

    def _in_own_words(self, event: Event) -> Event:
        """What happened is told in the reader's words only where they are the pages' too."""
        return event if self._own.has_words(event.what) else event.model_copy(update={"what": event.quote})

    def _with_own_role(self, party: Party) -> Party:
        """A letter does not say who is the petitioner, and in a caption a side's role is the first after its name."""
        place = self._own.find(party.quote, party.page)
        if party.role is None or party.role.lower() in _FORMAL_ROLES or place is None:
            return party
        said = {word.removesuffix("s") for word in tokens(party.role)}
        words = [word.removesuffix("s") for word in tokens(place.quote + place.after)]
        name = tokens(party.name)[0].removesuffix("s")
        start = words.index(name) if name in words else 0
        nearest = next((word for word in words[max(0, start - 1) :] if word in _ROLES), None)
        own = nearest in said if said & _ROLES else said <= {*words, *tokens(place.before)}
        return party if own else party.model_copy(update={"role": None})

    def _with_own_heading(self, section: Section) -> Section:
        heading = section.heading if self._is_title(section.heading) else shorten(section.quote, 100)
        return section.model_copy(update={"heading": heading})


def _names_party(party: Party, place: QuoteMatch) -> bool:
    """The name must stand in the quote unbroken, from the start of a word to the end of one."""
    name, words = "".join(w for w in tokens(party.name) if w != "and"), [w for w in tokens(place.quote) if w != "and"]
    return any(name in accumulate(words[start : start + len(name)]) for start in range(len(words)))


def _gives_amount(amount: Fact, place: QuoteMatch) -> bool:
    """It is compared with the whole of the page's sum, in case the quote stops short of a "crore"."""
    start, end = len(place.before), len(place.before) + len(place.quote)
    written = [w for w in sums(place.before + place.quote + place.after) if w.start < end and w.end > start]
    said = list(sums(amount.value))
    return bool(said) and all(any(one.stands_for(other) for other in written) for one in said)
