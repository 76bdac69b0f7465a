"""The types that relate a bundle to the earlier version that it replaces."""

from typing import NamedTuple
from uuid import UUID


class PageMatch(NamedTuple):
    """One page in two versions of a bundle, by its position in each PDF."""

    old: int
    new: int
    words_before_change: int | None
    """How many words come before the first that differs, or may differ. None if the page is surely unchanged."""


class Followed(NamedTuple):
    """Where some words of the earlier version are in the new one. `start` is their offset in the page's text."""

    page: int
    quote: str
    start: int


class Version(NamedTuple):
    """Another version of a bundle."""

    id: UUID
    name: str
