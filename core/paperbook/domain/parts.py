"""The files that a bundle was put together from, such as those in a ZIP, an e-mail or a PDF portfolio."""

from typing import NamedTuple

OWN = OWN_TITLE, OWN_DATE, OWN_DATE_DOUBT, FRONT_PAGES = "own title", "own date", "own date's doubt", "front pages"
"""The keys of a member's `descriptions` that hold what its file states, such as an e-mail's subject and date, or how
many pages of front matter a paper book's bookmarks put before its main document."""


class Origin(NamedTuple):
    """The file that a run of the working PDF's pages came from."""

    name: str
    title: str | None = None
    """The title that the file states for itself. A file that has one is a single document."""
    date: str | None = None
    date_doubt: str | None = None
