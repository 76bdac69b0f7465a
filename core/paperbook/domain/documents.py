"""A member as a list of a whole matter's documents shows it, and choosing among them."""

import re
from dataclasses import dataclass
from uuid import UUID

from paperbook.domain.bundle import Row


@dataclass(frozen=True)
class Document:
    """A member of a bundle, with its kind and its parties."""

    bundle_id: UUID
    bundle_name: str
    row: Row
    kind: str | None
    parties: tuple[str, ...]
    replaced: bool = False
    """Whether a new version has replaced its bundle."""

    def is_of(self, kind: str | None, party: str | None, since: str | None, until: str | None) -> bool:
        """Return whether it is of a kind, has a party with some words in its name, and is dated within a period.

        None allows any. A partial date is within the period if any of its days is.
        """
        date, wanted = self.row.date or "", _words(party or "")
        return (
            (not kind or (self.kind or "").casefold() == kind.strip().casefold())
            and (not wanted or any(wanted <= _words(name) for name in self.parties))
            and (not since or (bool(date) and date >= since[: len(date)]))
            and (not until or (bool(date) and date[: len(until)] <= until))
        )


def _words(name: str) -> set[str]:
    return set(re.findall(r"[\w\u0900-\u0963]+", name.casefold()))
