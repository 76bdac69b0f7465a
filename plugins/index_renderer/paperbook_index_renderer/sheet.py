"""The content of the index. Only this is fingerprinted, so a change that the index does not show causes no redraw."""

from dataclasses import dataclass
from typing import Self

from paperbook import api

_MAX_NOTE_LENGTH = 400
_MAX_TITLE_LENGTH = 1200


@dataclass(frozen=True)
class Entry:
    """One member's row, as it is printed."""

    ordinal: int
    label: str
    title: str
    approved: bool
    date: str
    pages: str
    """The range of PDF pages."""
    printed: str | None
    """The range of printed page numbers, if known."""
    state: api.MemberState
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Sheet:
    """Everything that the index shows. The state and the counts are not fields, because the entries imply them."""

    name: str
    generation: int | None
    entries: tuple[Entry, ...]
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, bundle: api.Bundle) -> Self:
        """Return the index's content for a bundle."""
        return cls(bundle.name, bundle.generation, tuple(map(_entry, bundle.members)), bundle.warnings)

    @property
    def final(self) -> bool:
        """Whether no member is still pending."""
        return all(entry.state is not api.MemberState.PENDING for entry in self.entries)

    @property
    def counts(self) -> str:
        """The number of members in each state, as a phrase."""
        return api.counts(entry.state for entry in self.entries)


def _entry(row: api.Row) -> Entry:
    return Entry(
        ordinal=row.ordinal,
        label=api.shorten(row.label or ("Main document" if row.ordinal == 0 else "—"), 80),
        title=api.shorten(row.title, _MAX_TITLE_LENGTH),
        approved=row.approved,
        date=api.date_in_words(row.date) if row.date else "—",
        pages=api.page_range(row.first_page, row.last_page),
        printed=row.printed_pages,
        state=row.state,
        notes=tuple(api.shorten(note, _MAX_NOTE_LENGTH) for note in row.notes),
    )
