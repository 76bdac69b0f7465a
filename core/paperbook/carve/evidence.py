"""What a bundle shows of where its members start. It keeps no page, so it stays small."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from paperbook.carve import sightings
from paperbook.carve.sightings import Sighting
from paperbook.model.pages import Bookmark, Page


@dataclass
class Evidence:
    pages: int
    on_pages: list[Sighting] = field(default_factory=list)
    in_bookmarks: list[Sighting] = field(default_factory=list)
    joined_files: list[Bookmark] = field(default_factory=list)
    """Top-level bookmarks that are file names, which a tool that joins PDFs leaves behind."""
    unreadable: set[int] = field(default_factory=set)

    def note_pages(self, pages: Iterable[Page]) -> None:
        for page in pages:
            if page.unreadable:
                self.unreadable.add(page.number)
            if sighting := sightings.on_page(page):
                self.on_pages.append(sighting)

    def note_bookmarks(self, bookmarks: Iterable[Bookmark]) -> None:
        for bookmark in bookmarks:
            if sighting := sightings.in_bookmark(bookmark):
                self.in_bookmarks.append(sighting)
            elif bookmark.level == 0 and bookmark.title.lower().endswith(".pdf"):
                self.joined_files.append(bookmark)
