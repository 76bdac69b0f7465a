"""The implementations of the views that a desk opens. `interfaces.py` describes their methods."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self
from uuid import UUID

from pydantic import BaseModel

from paperbook.db.tables import bundles, drops, pages, replacements
from paperbook.db.tables.projection import Status, row_of
from paperbook.domain.bundle import Row
from paperbook.domain.pages import Page, Printed
from paperbook.domain.steps import Readings
from paperbook.domain.text import ranges
from paperbook.domain.versions import Followed, PageMatch
from paperbook.errors import NotFoundError
from paperbook.jobs.queue import enqueue
from paperbook.layout import following
from paperbook.plugins import remembering
from paperbook.plugins.interfaces import BundleView, Model, Source
from paperbook.plugins.specs import Job, Scope

if TYPE_CHECKING:
    from paperbook.plugins.desk import PluginDesk

_RUNS_ON_BY = 3
"""How many pages away, at most, the words of a changed or removed page are looked for."""


class View:
    """Something that a desk has opened."""

    scope: Scope

    def __init__(self, desk: "PluginDesk") -> None:
        self.desk = desk

    async def get(self, route: str, **query: object) -> Any:
        for _, own in self.desk.plugins.routes():
            if (own.name, own.scope, own.method) == (route, self.scope, "GET"):
                result = await own.work(self, *([own.query.model_validate(query)] if own.query else []))
                return result.model_dump(mode="json") if isinstance(result, BaseModel) else result
        return None


class OpenMatter(View):
    """Implements `MatterView`."""

    scope = Scope.MATTER

    def __init__(self, desk: "PluginDesk", matter_id: UUID, name: str) -> None:
        super().__init__(desk)
        self.id, self.name = matter_id, name

    async def bundles(self) -> list[BundleView]:
        async with self.desk.connection() as conn:
            listed = await bundles.of_matters(conn, [self.id])
        opened: list[BundleView] = []
        for bundle in reversed(listed):
            with suppress(NotFoundError):  # It has just been deleted.
                opened.append(await self.desk.open(bundle.id))
        return opened


class OpenBundle(View):
    """Implements `BundleView` and, once `at` has been called, `MemberView`."""

    scope = Scope.BUNDLE
    row: Row

    def __init__(self, desk: "PluginDesk", status: Status, printed: Mapping[int, Printed]) -> None:
        super().__init__(desk)
        self.status = status
        self.bundle = status.bundle
        self.matter_id = status.matter_id
        self.printed = printed
        self._matches: dict[int, PageMatch] | None = None

    def at(self, ordinal: int) -> Self:
        """Open the view at a member. Raises `NotFoundError` if the bundle has no such ordinal."""
        self.row = row_of(self.bundle, ordinal)
        return self

    async def readings(self, ordinal: int | None = None) -> Mapping[int, Readings]:
        async with self.desk.connection() as conn:
            return await drops.readings(conn, self.bundle.id, self.bundle.generation or 0, ordinal)

    async def pages(self, first: int, last: int) -> list[Page]:
        async with self.desk.connection() as conn:
            return await pages.between(conn, self.bundle.id, first, last)

    async def source(self) -> Source:
        async with self.desk.connection() as conn:
            key = (await bundles.require(conn, self.bundle.id)).working_key
        path = await self.desk.local_file(key)
        return Source(path, await self.pages(1, self.bundle.pages), list(self.bundle.warnings))

    async def follow(self, page: int, quote: str = "", start: int = 0) -> Followed | None:
        if self.bundle.replaces is None:
            return None
        async with self.desk.connection() as conn:
            if self._matches is None:
                self._matches = {match.old: match for match in await replacements.matches(conn, self.bundle.id)}
            own, old = self._matches.get(page), await pages.between(conn, self.bundle.replaces.id, page, page)
        if not quote:
            return Followed(own.new, "", 0) if own else None
        near = [self._matches[at] for at in range(page - _RUNS_ON_BY, page + _RUNS_ON_BY + 1) if at in self._matches]
        if own and own.words_before_change is None:
            numbers = {own.new}
        else:  # The words cannot have moved to a page that is unchanged.
            numbers = {
                match.new + page - match.old + step for match in near for step in range(-_RUNS_ON_BY, _RUNS_ON_BY + 1)
            }
            numbers -= {match.new for match in self._matches.values() if match.words_before_change is None}
        found = [one for first, last in ranges(numbers) for one in await self.pages(first, last)]
        return following.follow(old[0], quote, start, found, own.new if own else None) if old else None

    async def queue(self, job: Job, **ids: str) -> None:
        async with self.desk.connection() as conn:
            await enqueue(conn, self.desk.plugins.kind_of(job), [ids | {"bundle_id": str(self.bundle.id)}])

    async def remember(self, name: str, kind: type[Model], work: Callable[[BundleView], Awaitable[Model]]) -> Model:
        return await remembering.remember(self, name, kind, work)
