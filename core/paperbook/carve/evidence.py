"""What a bundle shows of where its members start. It keeps little of a page's text, so it stays small."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from paperbook.carve.excerpts import excerpt
from paperbook.domain.pages import Bookmark, Page, Printed, TextSource
from paperbook.layout import captions, citations, contents, label_sightings, page_counts, page_numbers


@dataclass(frozen=True)
class PageFeatures:
    """One page's."""

    number: int
    source: TextSource
    blank: bool
    size: tuple[int, int]
    labels: list[label_sightings.Sighting]
    citations: list[citations.Citation]
    counts: list[page_counts.Count]
    numbers: list[page_numbers.Number]
    opening: captions.Opening
    true_copy: bool
    heads_index: bool
    entries: list[contents.Entry]
    excerpt: str
    """What a model is shown of it."""


def features_of(pages: Iterable[Page], excerpts: bool = False) -> list[PageFeatures]:
    return [
        PageFeatures(
            number=page.number,
            source=page.source,
            blank=not page.lines and not page.unreadable,
            size=(page.width, page.height),
            labels=label_sightings.on_page(page),
            citations=list(citations.citations(page)),
            counts=page_counts.counts(page),
            numbers=page_numbers.candidates(page),
            opening=captions.opening_of(page),
            true_copy=captions.closes_as_true_copy(page),
            heads_index=page.number <= contents.FRONT_PAGES and contents.has_heading(page),
            entries=contents.entries(page) if page.number <= contents.FRONT_PAGES else [],
            excerpt=excerpt(page) if excerpts else "",
        )
        for page in pages
    ]


@dataclass
class Evidence:
    pages: list[PageFeatures]
    bookmarks: list[Bookmark]
    parts: dict[int, str] = field(default_factory=dict)
    """The first page and the name of each file in a portfolio."""

    def __getitem__(self, number: int) -> PageFeatures:
        return self.pages[number - 1]

    @cached_property
    def printed(self) -> dict[int, Printed]:
        return page_numbers.resolve({page.number: page.numbers for page in self.pages})
