"""What a plugin is shown of a bundle, outside a settle. Whoever is handed one has been found entitled to see it."""

from collections.abc import Mapping
from typing import Protocol

from paperbook.model.bundle import Bundle
from paperbook.model.pages import Page, Printed
from paperbook.model.steps import Readings


class BundleView(Protocol):
    @property
    def bundle(self) -> Bundle:
        """The rows, at the moment when the view was opened."""

    @property
    def readings(self) -> Mapping[int, Readings]:
        """What was read in each member, at that same moment, by ordinal."""

    @property
    def printed(self) -> Mapping[int, Printed]:
        """The numbers that pages bear, by PDF page."""

    async def pages(self, first: int, last: int) -> list[Page]:
        """The text of those of these pages that have been extracted."""
