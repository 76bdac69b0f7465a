"""Implements `hooks.views`, where each method is described."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar
from uuid import UUID

from paperbook.db.tables import audit, bundles, drops, matters, pages, projection
from paperbook.db.tables.projection import Status
from paperbook.domain.pages import Page, Printed
from paperbook.domain.steps import Readings
from paperbook.errors import InputError
from paperbook.extract.bundle_text import Extraction
from paperbook.intake import receive
from paperbook.pdf import calls
from paperbook.plugins.interfaces import File, Source
from paperbook.services import Services
from paperbook.storage.scratch import replacing
from paperbook.telemetry.metrics import Counter

T = TypeVar("T")


@asynccontextmanager
async def open_desk(services: Services, matter_ids: list[UUID] | None = None) -> AsyncIterator["Desk"]:
    """`matter_ids` is all that it may reach. None, for a command or a job, is everything."""
    async with AsyncExitStack() as stack:
        yield Desk(services, matter_ids, stack)


class Desk:
    def __init__(self, services: Services, matter_ids: list[UUID] | None, stack: AsyncExitStack) -> None:
        self.services = services
        self.stack = stack
        self.dates = services.config.reading.dates
        self._matter_ids = matter_ids
        self._opened: list[UUID] = []

    async def open(self, bundle: UUID | str) -> "View":
        async with self.services.pool.connection() as conn:
            bundle_id = await bundles.find(conn, str(bundle), self._matter_ids)
            self._opened.append(bundle_id)
            return View(self, await projection.status(conn, bundle_id), await pages.printed(conn, bundle_id))

    async def sql(
        self, query: str, params: Mapping[str, Any] | None = None, *, within: UUID | str | None = None
    ) -> list[Any]:
        async with self.services.pool.connection() as conn:
            if isinstance(within, str):
                within = await matters.find(conn, within)
            scope = ["true"]
            scope += ["matter_id = ANY(%(_matters)s)"] * (self._matter_ids is not None)
            scope += ["(id = %(_within)s OR matter_id = %(_within)s)"] * (within is not None)
            visible = f"""WITH visible AS NOT MATERIALIZED (
                SELECT id, firm_id, pages, finished,
                       CASE WHEN carve_run_id IS NULL AND state <> 'failed' THEN last_generation END AS edition
                FROM bundles WHERE {" AND ".join(scope)})"""
            joined = f", {query.lstrip()[4:]}" if query.lstrip()[:4].upper() == "WITH" else f" {query}"
            known = {**(params or {}), "_matters": self._matter_ids, "_within": within}
            # Not prepared: a plan that suits one search or one matter may be a scan of everything for another.
            cursor = await conn.execute(visible + joined, known, prepare=False)
            return await cursor.fetchall() if cursor.description else []

    async def read_pdf(self, file: Path, password: str | None = None) -> Source:
        copy, found = self.scratch() / "file.pdf", []
        mended = copy.with_suffix(".mended")

        async def keep(some: list[Page]) -> None:
            found.extend(some)

        await asyncio.to_thread(receive.copy_in, file, copy)
        admitted = await self.in_child(calls.admit, copy, mended, password, deadline=receive.ADMIT_DEADLINE)
        path = mended if mended.exists() else copy
        await Extraction(self.services, path, keep).run(range(1, admitted.pages + 1))
        return Source(path, sorted(found, key=lambda page: page.number), admitted.warnings)

    async def in_child(self, function: Callable[..., T], *args: Any, deadline: float) -> T:
        return await self.services.pdf.call(function, *args, deadline=deadline)

    def count(self, counter: Counter, **labels: str) -> None:
        self.services.metrics.check(counter, labels)
        self.services.metrics.count(counter, **labels)

    def scratch(self) -> Path:
        return self.stack.enter_context(self.services.store.scratch())

    async def save(self, file: File, to: Path) -> None:
        await self.record("download", f"a {file.path.suffix[1:]} file")
        try:
            to.parent.mkdir(parents=True, exist_ok=True)
            with replacing(to) as partial:
                await asyncio.to_thread(shutil.copyfile, file.path, partial)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot write {to}: {getattr(error, 'strerror', 'it is a folder')}.") from error

    async def record(self, action: str, detail: str) -> None:
        """For each bundle that was opened here."""
        async with self.services.pool.connection() as conn:
            for bundle_id in dict.fromkeys(self._opened):
                await audit.record(conn, action, detail, bundle_id=bundle_id, repeats=action != "view")


class View:
    def __init__(self, desk: Desk, status: Status, printed: Mapping[int, Printed]) -> None:
        self._services = desk.services
        self.desk = desk
        self.status = status
        self.bundle = status.bundle
        self.matter_id = status.matter_id
        self.printed = printed

    async def readings(self, ordinal: int | None = None) -> Mapping[int, Readings]:
        async with self._services.pool.connection() as conn:
            return await drops.readings(conn, self.bundle.id, self.bundle.generation or 0, ordinal)

    async def pages(self, first: int, last: int) -> list[Page]:
        async with self._services.pool.connection() as conn:
            return await pages.between(conn, self.bundle.id, first, last)

    async def source(self) -> Source:
        async with self._services.pool.connection() as conn:
            key = (await bundles.require(conn, self.bundle.id)).working_key
        path = await self.desk.stack.enter_async_context(self._services.store.local(key))
        return Source(path, await self.pages(1, self.bundle.pages), list(self.bundle.warnings))
