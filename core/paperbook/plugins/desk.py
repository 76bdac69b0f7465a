"""The implementation of `Desk`. `interfaces.py` describes its methods."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from uuid import UUID

from psycopg import sql

from paperbook.db.connection import Connection, Pool
from paperbook.db.locks import try_lock
from paperbook.db.tables import audit, bundles, documents, kept_files, matters, pages, projection, replacements
from paperbook.domain.citing import Citations
from paperbook.domain.documents import Document
from paperbook.domain.reader import Question
from paperbook.domain.text import one_line, shorten
from paperbook.errors import InputError, NotFoundError
from paperbook.jobs import workers
from paperbook.jobs.kinds import JobState
from paperbook.layout.dates import Dates
from paperbook.pdf.children import Children
from paperbook.plugins.interfaces import Answered, BundleView, Caller, File, MatterView, Model, Source
from paperbook.plugins.manager import Plugins
from paperbook.plugins.specs import Job
from paperbook.plugins.views import OpenBundle, OpenMatter
from paperbook.storage.scratch import copy_atomically
from paperbook.storage.store import Area, Store, key_for, sha256_of
from paperbook.telemetry.metrics import Counter, Metrics

T = TypeVar("T")

_VISIBLE = f"""visible AS NOT MATERIALIZED (
    SELECT id, firm_id, pages, finished,
           CASE WHEN carve_run_id IS NULL AND state <> 'failed' THEN last_generation END AS edition,
           {replacements.IS_REPLACED.format("bundles.id")} AS replaced
    FROM bundles WHERE {{}})"""
_LEADING_WITH = re.compile(r"\s*WITH(\s+RECURSIVE)?\s", re.IGNORECASE)


@dataclass(frozen=True)
class Desks:
    """Opens desks, and holds the resources that they share."""

    pool: Pool
    store: Store
    children: Children
    metrics: Metrics
    dates: Dates
    read_pdf: Callable[[Path, Path, str | None], Awaitable[Source]]
    """Reads a PDF that is not stored. Its arguments are a scratch folder, the file and its password."""
    citations: Citations
    conninfo: str
    plugins: Plugins
    stalled_after: float
    ingest: Callable[..., Awaitable[UUID]] | None
    """`Intake.submit`, or None where nothing may be ingested."""
    ask: Callable[..., Awaitable[Answered[Any]]] | None
    """`questions.ask` from its `question` argument on, or None in a settle pass."""

    @asynccontextmanager
    async def open(
        self, matter_ids: list[UUID] | None = None, caller: Caller | None = None
    ) -> AsyncIterator["PluginDesk"]:
        """Yield a desk that can access only these matters. With None, as for a command or a job, it can access all."""
        async with AsyncExitStack() as stack:
            yield PluginDesk(self, matter_ids, stack, caller)


class PluginDesk:
    """Implements `Desk`. Closing `stack` releases the folders and files that it has handed out."""

    def __init__(
        self, desks: Desks, matter_ids: list[UUID] | None, stack: AsyncExitStack, caller: Caller | None = None
    ) -> None:
        self.caller = caller
        self.dates, self.citations = desks.dates, desks.citations
        self.plugins = desks.plugins
        self._desks = desks
        self._matter_ids = matter_ids
        self._stack = stack
        self._opened: list[UUID] = []
        self._read: set[UUID | None] = set()
        """The matters and bundles whose text the plugin may have. None stands for all that this desk can access."""

    def connection(self) -> AbstractAsyncContextManager[Connection]:
        """Return the connection to use for one statement of this desk or of its views."""
        return self._desks.pool.connection()

    async def open(self, bundle: UUID | str) -> "OpenBundle":
        async with self.connection() as conn:
            bundle_id = await bundles.find(conn, str(bundle), self._matter_ids)
            self._opened.append(bundle_id)
            self._read.add(bundle_id)
            return OpenBundle(self, await projection.status(conn, bundle_id), await pages.printed(conn, bundle_id))

    async def matter(self, matter: UUID | str) -> "OpenMatter":
        async with self.connection() as conn:
            found = await matters.by_ids(conn, [await self._find_matter(conn, str(matter))])
        if not found:
            raise NotFoundError("There is no such matter, or it is not yours to see.")
        self._read.add(found[0].id)
        return OpenMatter(self, found[0].id, found[0].name)

    async def documents(
        self, within: UUID | str | None = None, among: Collection[UUID] | None = None
    ) -> list[Document]:
        wanted = {"among": None if among is None else list(among)}
        found = await self.sql(
            "SELECT id FROM visible WHERE coalesce(id = ANY(%(among)s::uuid[]), true)", wanted, within=within
        )
        async with self.connection() as conn:
            return await documents.of_bundles(conn, [row.id for row in found])

    async def ingest(self, file: Path, matter: UUID | str, *, note: str | None = None) -> UUID:
        if self._desks.ingest is None:
            raise RuntimeError("a settle hook, or a request that only reads, cannot ingest")
        return await self._desks.ingest(file, matter=str((await self.matter(matter)).id), note=note)

    async def ask(self, instruction: str, material: Mapping[str, str], answer: type[Model]) -> Answered[Model]:
        if self._desks.ask is None:
            raise RuntimeError("a settle hook cannot ask a model. Queue a job")
        question = Question(instruction, material, answer)
        return await self._desks.ask(question, self._is_local_only, self._audit_question)

    async def _audit_question(self, detail: str) -> None:
        """Log a question against the bundles that were opened, or else the matters, or else the firm."""
        await self.audit_opened("question", detail)
        if not self._opened:
            async with self.connection() as conn:
                for matter in (read := await matters.by_ids(conn, list(filter(None, self._read)))):
                    await audit.record(conn, "question", detail, matter_id=matter.id)
                if not read:
                    await audit.record(conn, "question", detail, firm_id=await matters.firm(conn))

    async def _is_local_only(self) -> bool:
        ids = self._matter_ids if None in self._read or not self._read else list(filter(None, self._read))
        async with self.connection() as conn:
            return await matters.any_local_only(conn, ids)

    async def audit(self, did: str, of: BundleView | MatterView | None = None) -> None:
        ids = {"bundle_id": of.bundle.id} if isinstance(of, OpenBundle) else {"matter_id": getattr(of, "id", None)}
        async with self.connection() as conn:
            firm_id = None if of or self.caller else await matters.firm(conn)
            detail = shorten(one_line(did), 100)
            await audit.record(
                conn, "plugin", detail, bundle_id=ids.get("bundle_id"), matter_id=ids.get("matter_id"), firm_id=firm_id
            )

    def lock(self, name: str) -> AbstractAsyncContextManager[bool]:
        return try_lock(self._desks.conninfo, name)

    async def sql(
        self, query: str, params: Mapping[str, Any] | None = None, *, within: UUID | str | None = None
    ) -> list[Any]:
        return await self._execute(query, params or {}, within)

    async def _execute(self, query: str, params: Mapping[str, Any] | None, within: UUID | str | None) -> list[Any]:
        async with self.connection() as conn:
            if isinstance(within, str):
                within = await self._find_matter(conn, within)
            if re.search(r"\bvisible\b", query, re.IGNORECASE):
                self._read.add(within)
                query = _with_visible(query, self._matter_ids, within)
            # Not prepared: a plan that suits one search or one matter may be a scan of everything for another.
            cursor = await conn.execute(query, params, prepare=False)
            return await cursor.fetchall() if cursor.description else []

    async def _find_matter(self, conn: Connection, name: str) -> UUID:
        """Return a matter's id. For a web caller, a name that is not one of their matters' matches no bundle.

        The usual error would suggest the names of matters that the caller may not see.
        """
        if self._matter_ids is None:
            return await matters.find(conn, name)
        own = await matters.by_ids(conn, self._matter_ids)
        return next((matter.id for matter in own if one_line(name) in (matter.name, str(matter.id))), UUID(int=0))

    async def read_pdf(self, file: Path, password: str | None = None) -> Source:
        return await self._desks.read_pdf(self.scratch(), file, password)

    async def in_child(self, function: Callable[..., T], *args: Any, deadline: float) -> T:
        return await self._desks.children.call(function, *args, deadline=deadline)

    def count(self, counter: Counter, **labels: str) -> None:
        self._desks.metrics.check(counter, labels)
        self._desks.metrics.count(counter, **labels)

    def scratch(self) -> Path:
        return self._stack.enter_context(self._desks.store.scratch())

    async def job_state(self, job: Job, **ids: str) -> JobState | None:
        async with self.connection() as conn:
            return await workers.job_state(conn, self.plugins.kind_of(job), ids, self._desks.stalled_after)

    async def keep(self, file: Path, made_from: Sequence[BundleView]) -> UUID:
        sources = [view.bundle.id for view in made_from]
        stored = key_for(Area.DERIVED, sources[0], await asyncio.to_thread(sha256_of, file))
        await self._desks.store.put(stored.key, file)
        async with self.connection() as conn:
            return await kept_files.insert(conn, sources, stored.key)

    async def kept(self, file_id: UUID) -> Path | None:
        async with self.connection() as conn:
            key = await kept_files.key_of(conn, file_id, self._matter_ids)
        return await self.local_file(key) if key else None

    async def discard(self, *file_ids: UUID) -> None:
        async with self.connection() as conn:
            await kept_files.delete(conn, file_ids)

    async def local_file(self, key: str) -> Path:
        """Return the path of a stored file, which stays valid until this desk is closed."""
        return await self._stack.enter_async_context(self._desks.store.local(key))

    async def save(self, file: File, to: Path) -> None:
        detail = f"a {file.path.suffix[1:]} file"
        try:
            await asyncio.to_thread(copy_atomically, file.path, to)
        except InputError:
            await self.audit_opened("failed download", detail)
            raise
        await self.audit_opened("download", detail)

    async def audit_opened(self, action: str, detail: str) -> None:
        """Add an entry to the audit log for each bundle that this desk has opened."""
        async with self.connection() as conn:
            for bundle_id in dict.fromkeys(self._opened):
                await audit.record(conn, action, detail, bundle_id=bundle_id, repeats=action != "view")


def _with_visible(query: str, matter_ids: list[UUID] | None, within: UUID | None) -> str:
    """Define `visible` in front of a plugin's query. The ids are literals, so its own parameters are untouched."""
    conditions = ["true"]
    if matter_ids is not None:  # An empty list is a person who is in no matter, and sees nothing.
        conditions.append(f"matter_id = ANY({sql.quote(matter_ids)}::uuid[])")
    if within is not None:
        conditions.append(f"{sql.quote(within)} IN (id, matter_id)")
    visible = _VISIBLE.format(" AND ".join(conditions))
    if opening := _LEADING_WITH.match(query):
        return f"{opening[0]}{visible}, {query[opening.end() :]}"
    return f"WITH {visible} {query}"
