"""A member's title, kind and date, as the fitted models choose them, with what is doubtful about each."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Self

from paperbook.domain.envelope import Envelope
from paperbook.domain.pages import Page
from paperbook.domain.parts import FRONT_PAGES
from paperbook.domain.steps import Card, DateFact, Fact
from paperbook.layout.dates import Dates, in_words
from paperbook.layout.document_date import OwnDates
from paperbook.layout.fitted import Models
from paperbook.layout.fitted.choosing import Pick
from paperbook.layout.titles import Titles
from paperbook.layout.titles.candidates import SUBJECT
from paperbook.layout.titles.front import Front
from paperbook.layout.word_classes import classes_of, words_of

MAY_BE_HANDWRITTEN = "the day may be handwritten or stamped, and the scan of it is unclear"
_DATED = re.compile(r"(?i)[\s,(]*\b(?:dated|dtd?\.?)[\s:]*$")
DESCRIBED_AS_OF = "but the bundle describes it as of"
_WHY_DOUBTED = {
    "correspondence": "the paper has no heading or subject, so this is put together from its names",
    "decision": "the paper has no heading, so this is put together from its caption",
    "index": "this is what the bundle's index calls it, and the paper may not bear it out",
    "citation": "this is what the main document calls it, and the paper may not bear it out",
    "bookmark": "this is the name of its bookmark or file, and the paper may not bear it out",
}


class Identity:
    """What a member is. `descriptions` is what the rest of the bundle calls it, by source."""

    def __init__(
        self, pages: Sequence[Page], descriptions: Mapping[str, str], models: Models, *, labelled: bool
    ) -> None:
        self.front = Front(pages, labelled=labelled)
        self._descriptions, self._models = descriptions, models
        self._titles = Titles(self.front, descriptions)

    @classmethod
    def of(cls, pages: Sequence[Page], envelope: Envelope, models: Models) -> Self:
        """Return the identity of a run's member."""
        front = int((envelope.descriptions or {}).get(FRONT_PAGES, 0))
        return cls(
            [page for page in pages if page.number > front] or pages,
            envelope.claims,
            models,
            labelled=envelope.label is not None,
        )

    @cached_property
    def _choice(self) -> tuple[Pick, bool]:
        return self._models.title.choose(self._titles)

    @property
    def title(self) -> str | None:
        """The title, from the member's pages or from a description of it."""
        return self._titles.answer(self._choice[0].best) or None

    def card(self, dates: Dates, *, main: bool) -> Card:
        """Return a card with the title and the date, their doubts and their runners-up."""
        pick = self._choice[0]
        date, other_dates = self._date(dates, main=main)
        on_page = self._fact(pick.best)
        listed = None if on_page else self.title
        if date:
            listed = listed and _without_own_date(listed, date.value, dates)[0]
            given = {_without_own_date(text, date.value, dates)[1] for text in self._descriptions.values()}
            if other := min((other for other in given if other and not other.startswith(date.value)), default=None):
                doubt = f"the paper reads {in_words(date.value)}, {DESCRIBED_AS_OF} {in_words(other)}"
                date = date.model_copy(update={"doubt": doubt})
        others = [self._titles.answer(index) for index in pick.others]
        others = [_without_own_date(other, date.value, dates)[0] if date else other for other in others]
        return Card(
            title=on_page,
            listed_title=listed,
            title_doubt=self._title_doubt(),
            other_titles=[other for other in dict.fromkeys(others) if other and other != (listed or self.title)],
            date=date,
            other_dates=other_dates,
        )

    def kind(self, kinds: Mapping[str, Sequence[str]]) -> Fact | None:
        """Return the kind of document that the title names, or else "letter" or "email" if the layout shows that.

        `kinds` maps each kind to the phrases that name it.
        """
        by_phrase = {phrase.lower(): kind for kind in reversed(list(kinds)) for phrase in kinds[kind]}
        pick = self._choice[0]
        on_pages = filter(None, map(self._fact, [pick.best, *pick.others] if self.title else []))
        if (title := next(on_pages, None)) and (named := list(_any_of(tuple(by_phrase)).finditer(title.value))):
            # "Affidavit in support of the petition" is an affidavit, and a "Lease renewal notice" is a notice.
            head = re.split(r"(?i):| (?:of|for|from|to|in|on|under|by|re) ", title.value)[0]
            phrase = ([match for match in named if match.start() < len(head)] or named[:1])[-1]["phrase"]
            return title.model_copy(update={"value": by_phrase[phrase.lower()]})
        if form := self._titles.composer.form:
            return Fact(value=form[0].lower(), page=form[1].page.number, quote=form[1].line.text)
        return None

    def _fact(self, index: int) -> Fact | None:
        """Return a candidate title with its quote. None if it is not from the member's own pages."""
        lines, value = self._titles.candidates[index].lines, self._titles.answer(index)
        if not lines or not value:
            return None
        page, quote = lines[0].page, " ".join(line.line.text for line in lines)
        if quote not in page.text.replace("\n", " "):  # The lines are not adjacent in the PDF, as with columns.
            quote = SUBJECT.sub("", lines[0].line.text, 1) or lines[0].line.text
        return Fact(value=value, page=page.number, quote=quote)

    def _title_doubt(self) -> str | None:
        pick, sure = self._choice
        chosen = self._titles.candidates[pick.best]
        if not self.title:
            return "no heading was found on its opening pages"
        if chosen.lines and chosen.lines[0].depth > 0 and self.front.page is None:
            return "its first page could not be read, and this is from a later one"
        if sure:
            return None
        if not all(line.line.sure for line in chosen.lines):
            return "the scan is unclear where this is printed"
        return _WHY_DOUBTED.get(chosen.source, "these words may not be the paper's own title")

    def _date(self, dates: Dates, *, main: bool) -> tuple[DateFact | None, list[str]]:
        own = OwnDates(self.front, dates, self._descriptions.values(), main=main)
        pick, sure = self._models.date.choose(own)
        chosen, others = own.candidates[pick.best], [own.answer(index) for index in pick.others]
        if not chosen.value:
            return None, others
        doubt = None
        if own.may_be_handwritten(pick.best):
            doubt = MAY_BE_HANDWRITTEN
        elif not sure and others:
            doubt = f"the paper also bears {in_words(others[0])}, which may be its own date"
        elif not sure:
            doubt = "it may be the date of something that the paper mentions, and not its own"
        return DateFact(value=chosen.value, page=chosen.page, quote=chosen.quote, doubt=doubt), others


def _without_own_date(title: str, own: str, dates: Dates) -> tuple[str, str | None]:
    """Take "dated 3 March 2020" out of a description. Returns the rest, and the date that was taken out.

    In "Reply to the notice dated 3 March 2020" the date is another paper's, so it stays unless it is the member's own.
    """
    for found in dates.find(title):
        if cue := _DATED.search(title, 0, found.start):
            words = words_of(title[: cue.start()])
            after_to = words[next((i for i, word in enumerate(words) if word in ("to", "against")), len(words)) :]
            if found.date == own or "document" not in classes_of(after_to):
                rest = f"{title[: cue.start()]} {title[found.end :].lstrip(' )')}".replace(" ,", ",").strip(" ,")
                return rest or title, found.date
    return title, None


@lru_cache(maxsize=8)
def _any_of(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """Compile a pattern that matches any of the phrases or its plural, preferring the longest."""
    longest_first = sorted(filter(None, phrases), key=len, reverse=True)
    return re.compile(rf"(?<!\w)(?P<phrase>{'|'.join(map(re.escape, longest_first))})s?(?!\w)", re.IGNORECASE)
