"""The files that a bundle was put together from, such as those in a ZIP, an e-mail or a PDF portfolio."""

from typing import NamedTuple

FRONT_PAGES = "front pages"
"""The key, among a member's descriptions, of how many pages of front matter come before its own first page."""
OWN = OWN_TITLE, OWN_DATE, OWN_DATE_DOUBT, FRONT_PAGES = "own title", "own date", "own date's doubt"
"""The keys of a member's `descriptions` that hold what its file states, such as an e-mail's subject and date."""


class Origin(NamedTuple):
    """The file that a run of the working PDF's pages came from."""

    name: str
    title: str | None = None
    """The title that the file states for itself. A file that has one is a single document."""
    date: str | None = None
    date_doubt: str | None = None
