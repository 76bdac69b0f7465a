"""Implements `hooks.views`, where each method is described."""

from collections.abc import Mapping
from uuid import UUID

from paperbook import snapshot
from paperbook.model.pages import Page, Printed
from paperbook.services import Services
from paperbook.snapshot import Snapshot
from paperbook.tables import pages


class View:
    def __init__(self, services: Services, now: Snapshot, printed: Mapping[int, Printed]) -> None:
        self._services = services
        self.status = now.status
        self.bundle = now.status.bundle
        self.readings = now.readings
        self.printed = printed

    async def pages(self, first: int, last: int) -> list[Page]:
        async with self._services.pool.connection() as conn:
            return await pages.between(conn, self.bundle.id, first, last)


async def open_view(services: Services, bundle_id: UUID) -> View:
    now = await snapshot.take(services, bundle_id, readings=True)
    async with services.pool.connection() as conn:
        return View(services, now, await pages.printed(conn, bundle_id))
