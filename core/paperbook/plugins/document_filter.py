"""The filter that a matter's table of documents and its search share."""

from collections.abc import Iterable

from pydantic import BaseModel, Field

from paperbook.domain.documents import Document
from paperbook.errors import InputError
from paperbook.layout.dates import Dates


class DocumentFilter(BaseModel):
    """Query parameters that choose documents. One that is empty allows any."""

    kind: str = Field(default="", max_length=200)
    party: str = Field(default="", max_length=200, description="Words of a party's name.")
    since: str = Field(default="", max_length=100, description="A day, a month or a year, such as `March 2025`.")
    until: str = Field(default="", max_length=100, description="The last day, month or year.")
    replaced: bool = Field(default=False, description="Include the bundles that new versions have replaced.")

    @property
    def is_set(self) -> bool:
        """Whether it chooses by kind, party or date."""
        return any(text.strip() for text in (self.kind, self.party, self.since, self.until))

    def apply(self, documents: Iterable[Document], dates: Dates) -> list[Document]:
        """Return the documents that it allows. Raises `InputError` if a date cannot be read."""
        since, until = (_typed(text, dates) for text in (self.since, self.until))
        return [
            one
            for one in documents
            if one.is_of(self.kind, self.party, since, until) and (self.replaced or not one.replaced)
        ]


def _typed(text: str, dates: Dates) -> str | None:
    date = dates.parse(text)
    if text.strip() and date is None:
        raise InputError(f"“{text}” is not a date. Write it as 31 March 2025, March 2025 or 2025.")
    return date
