"""What can be said of an unfinished bundle: its provisional index, the time left, and what it is queued behind."""

from typing import NamedTuple

from paperbook.db.connection import Connection
from paperbook.db.tables import page_ranges
from paperbook.db.tables.projection import Status
from paperbook.domain.bundle import PreviewRow
from paperbook.domain.text import roughly
from paperbook.jobs import workers


class Outlook(NamedTuple):
    """Each field is None where it does not apply, or is not known yet."""

    preview: list[PreviewRow] | None = None
    seconds_left: int | None = None
    queued_behind: str | None = None
    """What the workers are busy with, if the bundle is only waiting for its turn."""

    @property
    def remark(self) -> str | None:
        """How long the scans will take, or else what the bundle waits for."""
        if self.seconds_left:
            return f"{roughly(self.seconds_left)} left for its scans"
        return self.queued_behind and f"waiting for {self.queued_behind}"


async def outlook_of(conn: Connection, status: Status) -> Outlook:
    """Return a bundle's outlook. One that is held has no time left, and is not waiting for its turn."""
    if status.finished:
        return Outlook()
    bundle = status.bundle
    preview, seconds_left = (None, None) if bundle.members else await page_ranges.outlook(conn, bundle.id)
    if status.waiting_on:
        return Outlook(preview)
    return Outlook(preview, seconds_left, await workers.queued_behind(conn, bundle.id))
