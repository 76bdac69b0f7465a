"""Each plugin's turn inside the settle transaction."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import psycopg

from paperbook.db.connection import Connection, catch_in_savepoint
from paperbook.db.tables import derived
from paperbook.domain.bundle import Bundle
from paperbook.domain.text import one_line
from paperbook.errors import StoreError, for_log, for_status
from paperbook.jobs.queue import enqueue
from paperbook.services import Services
from paperbook.storage.store import Area, Stored, name_for
from paperbook.telemetry.metrics import HOOK_FAILURES, Counter, Tally

log = logging.getLogger(__name__)

T = TypeVar("T")

HOOK_DEADLINE = 20.0
"""Shorter than the time after which Postgres ends an idle transaction."""
REST = 300.0


async def run_settle_hooks(conn: Connection, services: Services, bundle: Bundle, tally: Tally) -> list[str]:
    """Returns the reasons for which plugins want another pass."""
    owed = []
    await derived.retire_unkept(conn, bundle.id, services.plugins.names)
    for plugin, hook in services.plugins.settle_hooks().items():
        began = time.monotonic()
        if began < services.plugins.suspended_until.get(plugin, 0):
            owed.append(f"plugin {plugin} blocked its worker, and is left out for {REST:g} s")
            continue
        turn = Turn(conn, services, plugin, bundle)
        try:
            async with catch_in_savepoint(conn) as savepoint, asyncio.timeout(HOOK_DEADLINE):
                await hook(turn)
        except psycopg.Error:
            # No time-out can interrupt a hook that never awaits, and Postgres has ended the idle transaction.
            # The next pass goes without the plugin, or the drops would never be applied.
            if time.monotonic() - began > HOOK_DEADLINE:
                log.error("plugin %s blocked the worker on bundle %s", plugin, bundle.id)
                services.plugins.suspended_until[plugin] = time.monotonic() + REST
            raise
        if savepoint.error:
            log.error("plugin %s failed on bundle %s: %s", plugin, bundle.id, for_log(savepoint.error))
            tally.append((HOOK_FAILURES, {"plugin": plugin}))
            owed.append(f"plugin {plugin} failed: {for_status(savepoint.error)}")
        else:
            tally += turn.tally
            owed += turn.owed
    return owed


class Turn:
    """Implements `Settle`, where each method is described."""

    def __init__(self, conn: Connection, services: Services, plugin: str, bundle: Bundle) -> None:
        self._conn = conn
        self._services = services
        self._plugin = plugin
        self.bundle = bundle
        self.tally: Tally = []
        self.owed: list[str] = []

    async def fingerprint(self, kind: str) -> str | None:
        if self.bundle.generation is None:
            return None
        document = derived.document_id(self.bundle.id, self.bundle.generation, self._plugin, kind)
        return await derived.fingerprint(self._conn, document)

    async def in_child(self, function: Callable[..., T], *args: Any, deadline: float) -> T:
        return await self._services.settle_children.call(function, *args, deadline=deadline)

    async def store(self, content: bytes) -> Stored:
        stored = name_for(Area.DERIVED, self.bundle.id, hashlib.sha256(content).hexdigest())
        with self._services.store.scratch() as folder:
            try:
                (folder / "derived").write_bytes(content)
            except OSError as error:
                raise StoreError(f"cannot write to the store: {error.strerror}") from error
            await self._services.store.put(stored.key, folder / "derived")
        return stored

    async def file(self, kind: str, stored: Stored, *, fingerprint: str, rebuildable: bool) -> None:
        if self.bundle.generation is None:
            raise ValueError("a bundle with no members has no generation to file a document in")
        await derived.file(
            self._conn,
            self.bundle.id,
            self.bundle.generation,
            self._plugin,
            kind,
            stored,
            fingerprint,
            rebuildable,
        )

    async def retire(self, kind: str) -> None:
        await derived.retire(self._conn, self.bundle.id, self._plugin, kind)

    async def sql(self, query: str, params: Mapping[str, Any] | None = None) -> list[Any]:
        cursor = await self._conn.execute(query, params)
        return await cursor.fetchall() if cursor.description else []

    async def queue(self, job: str, **ids: str) -> None:
        await enqueue(
            self._conn, self._services.plugins.job_kind(self._plugin, job), [ids | {"bundle_id": str(self.bundle.id)}]
        )

    def count(self, counter: Counter, **labels: str) -> None:
        self._services.metrics.check(counter, labels)  # Here it fails this plugin alone, and not after the commit.
        self.tally.append((counter, labels))

    def try_again(self, reason: str) -> None:
        self.owed.append(one_line(reason) or f"plugin {self._plugin} asked for another pass")
