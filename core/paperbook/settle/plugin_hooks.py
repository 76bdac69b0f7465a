"""Running each plugin's `on_settle` hook inside the settle transaction."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, nullcontext
from typing import Any, NamedTuple
from uuid import UUID

from paperbook.db.connection import Connection, catch_in_savepoint
from paperbook.db.tables import derived
from paperbook.domain.bundle import Bundle
from paperbook.domain.text import one_line
from paperbook.errors import StoreError, for_log, for_status
from paperbook.jobs.queue import enqueue
from paperbook.plugins.desk import Desks, PluginDesk
from paperbook.plugins.manager import Plugins
from paperbook.settle.hook_thread import HookCall
from paperbook.storage.store import Area, Stored, key_for
from paperbook.telemetry.metrics import HOOK_FAILURES, Counter, Tally

log = logging.getLogger(__name__)


HOOK_DEADLINE = 20.0
"""Seconds that one hook may take. This is shorter than the time after which Postgres ends an idle transaction."""
SUSPENSION_SECONDS = 300.0
"""Seconds for which a hook that ran out of time is skipped for that bundle. It is also skipped while it is blocked."""
MAX_BLOCKED = 50
"""With this many calls of its hook blocked, each holding a thread, a plugin is skipped for every bundle."""


class Overdue(NamedTuple):
    """A hook's call that ran out of time, and when it did."""

    call: HookCall
    at: float


async def run_settle_hooks(
    conn: Connection,
    plugins: Plugins,
    desks: Desks,
    bundle: Bundle,
    tally: Tally,
    overdue: dict[tuple[str, UUID], Overdue],
) -> list[str]:
    """Run each plugin's hook under its own savepoint, and return the reasons why another pass is needed, if any.

    `overdue` is this process's record of the calls that ran out of time, by plugin and bundle.
    """
    retries = []
    await derived.retire_for_disabled_plugins(conn, bundle.id, plugins.names)
    for key in [
        key for key, (call, at) in overdue.items() if not call.running and time.monotonic() > at + SUSPENSION_SECONDS
    ]:
        del overdue[key]
    for plugin, hook in plugins.settle_hooks(replacing=bundle.replaces is not None).items():
        too_slow = f"plugin {plugin} did not finish within {HOOK_DEADLINE:g} s, and is left out for now"
        blocked = sum(name == plugin and call.running for (name, _), (call, _) in overdue.items())
        if (plugin, bundle.id) in overdue or blocked >= MAX_BLOCKED:
            retries.append(too_slow)
            continue
        async with (
            catch_in_savepoint(conn) as savepoint,
            asyncio.timeout(HOOK_DEADLINE) as deadline,
            AsyncExitStack() as stack,
        ):
            call = HookCall(hook, desk := SettleDesk(desks, stack, conn, plugins, plugin, bundle))
            await call.run()
        if deadline.expired():
            overdue[plugin, bundle.id] = Overdue(call, time.monotonic())
        if savepoint.error:
            log.error("plugin %s failed on bundle %s: %s", plugin, bundle.id, for_log(savepoint.error))
            tally.append((HOOK_FAILURES, {"plugin": plugin}))
            retries.append(too_slow if deadline.expired() else f"plugin {plugin} failed: {for_status(savepoint.error)}")
        else:
            tally += desk.tally
            retries += desk.retries
    return retries


class SettleDesk(PluginDesk):
    """Implements `Settle` for one plugin in one pass."""

    def __init__(
        self, desks: Desks, stack: AsyncExitStack, conn: Connection, plugins: Plugins, plugin: str, bundle: Bundle
    ) -> None:
        super().__init__(desks, None, stack)
        self._conn = conn
        self._plugins = plugins
        self._plugin = plugin
        self.bundle = bundle
        self.tally: Tally = []
        self.retries: list[str] = []

    def connection(self) -> AbstractAsyncContextManager[Connection]:
        return nullcontext(self._conn)

    async def sql(
        self, query: str, params: Mapping[str, Any] | None = None, *, within: UUID | str | None = None
    ) -> list[Any]:
        return await self._execute(query, params, within)  # `params` may stay None, so a literal % needs no escaping.

    async def fingerprint(self, kind: str) -> str | None:
        if self.bundle.generation is None:
            return None
        document = derived.document_id(self.bundle.id, self.bundle.generation, self._plugin, kind)
        return await derived.fingerprint(self._conn, document)

    async def store(self, content: bytes) -> Stored:
        stored = key_for(Area.DERIVED, self.bundle.id, hashlib.sha256(content).hexdigest())
        with self._desks.store.scratch() as folder:
            try:
                (folder / "derived").write_bytes(content)
            except OSError as error:
                raise StoreError(f"cannot write to the store: {error.strerror}") from error
            await self._desks.store.put(stored.key, folder / "derived")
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

    async def queue(self, job: str, **ids: str) -> None:
        await enqueue(self._conn, self._plugins.job_kind(self._plugin, job), [ids | {"bundle_id": str(self.bundle.id)}])

    def count(self, counter: Counter, **labels: str) -> None:
        self._desks.metrics.check(counter, labels)  # Check now, so that a mistake fails only this hook.
        self.tally.append((counter, labels))

    def try_again(self, reason: str) -> None:
        self.retries.append(one_line(reason) or f"plugin {self._plugin} asked for another pass")
