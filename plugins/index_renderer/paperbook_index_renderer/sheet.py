"""What the index says. It is all that is hashed, so what it does not show cannot cause a redraw."""

from dataclasses import dataclass
from typing import Self

from paperbook import api

_LONGEST_NOTE = 400
_LONGEST_TITLE = 1200


@dataclass(frozen=True)
class Entry:
    ordinal: int
    label: str
    title: str
    approved: bool
    date: str
    pages: str
    printed: str | None
    state: api.MemberState
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Sheet:
    """The state and the counts are not fields, because the entries imply them."""

    name: str
    generation: int | None
    entries: tuple[Entry, ...]
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, bundle: api.Bundle) -> Self:
        return cls(bundle.name, bundle.generation, tuple(map(_entry, bundle.members)), bundle.warnings)

    @property
    def final(self) -> bool:
        return all(entry.state is not api.MemberState.PENDING for entry in self.entries)

    @property
    def counts(self) -> str:
        return api.counts(entry.state for entry in self.entries)


def _entry(row: api.Row) -> Entry:
    return Entry(
        ordinal=row.ordinal,
        label=api.shorten(row.label or ("Main document" if row.ordinal == 0 else "—"), 80),
        title=api.shorten(row.title, _LONGEST_TITLE),
        approved=row.approved,
        date=api.date_in_words(row.date) if row.date else "—",
        pages=api.page_range(row.first_page, row.last_page),
        printed=row.printed_pages,
        state=row.state,
        notes=tuple(api.shorten(note, _LONGEST_NOTE) for note in row.notes),
    )
