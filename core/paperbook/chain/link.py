"""A leg of the chain, together with the reader that serves it."""

from typing import NamedTuple

from paperbook.config import Leg
from paperbook.domain.reader import Reader


class Link(NamedTuple):
    """A configured leg and its reader."""

    leg: Leg
    reader: Reader

    def lacks(self, local_only: bool) -> str | None:
        """Return why this leg cannot be used for a matter with this `local_only` flag, or None if it can."""
        if local_only and self.leg.is_external:
            return "it is external, and the matter is local-only"
        return self.reader.lacks()
