"""Start-up: from the environment and the config to a process's services."""

import os
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from paperbook import config as configuration
from paperbook.chain.concurrency import SharedLimiter
from paperbook.config import Config, ReadingConfig, StoreConfig
from paperbook.db.batches import Batches
from paperbook.db.connection import open_pool
from paperbook.db.migrate import migrate_plugins, prepare
from paperbook.db.private import private_postgres
from paperbook.errors import ConfigError, suggest
from paperbook.pdf.children import PRELOAD, Children
from paperbook.plugins import loading
from paperbook.plugins.manager import Plugins
from paperbook.readers.offline import OfflineReader
from paperbook.readers.openai_protocol import OpenAIReader
from paperbook.services import Services
from paperbook.settle.preflight import Link, Preflight
from paperbook.storage.folder import FolderStore
from paperbook.storage.store import Store
from paperbook.telemetry.metrics import Metrics
from paperbook.telemetry.tracing import Tracing


@dataclass(frozen=True)
class Setup:
    """All that can be checked before a database is touched."""

    config: Config
    plugins: Plugins
    chain: tuple[Link, ...]
    plugin_modules: tuple[str, ...]


def set_up(file: Path | None, extra: Mapping[str, object] | None = None, reading: ReadingConfig | None = None) -> Setup:
    """`extra` is plugins that no package declares. `reading` takes the place of the config's."""
    config = configuration.load(file)
    config = config.model_copy(update={"reading": reading or config.reading})
    started = loading.start(config.plugins, file)
    plugins = Plugins({**started, **(extra or {})})
    kinds = plugins.readers({"offline": OfflineReader, "openai": OpenAIReader})
    for leg in config.models.legs:
        if leg.kind not in kinds:
            raise ConfigError(
                f"{file}: leg '{leg.alias}': there is no reader of kind '{leg.kind}'. {suggest(leg.kind, list(kinds))}"
            )
    chain = tuple(Link(leg, kinds[leg.kind](leg, config)) for leg in config.models.legs)
    modules = tuple(type(started[name]).__module__ for name in plugins.settle_hooks() if name in started)
    return Setup(config, plugins, chain, modules)


@contextmanager
def server(home: Path) -> Iterator[tuple[str, bool]]:
    """The firm's Postgres or else the private one, as it is. Gives its connection string, and whether it is private."""
    with ExitStack() as stack:
        try:
            # Root's Postgres runs as another user, who must pass through. The folders inside are closed.
            home.mkdir(mode=0o711 if os.geteuid() == 0 else 0o700, parents=True, exist_ok=True)
            theirs = os.environ.get("PAPERBOOK_DATABASE_URL")
            conninfo = theirs or stack.enter_context(private_postgres(home))
        except OSError as error:
            raise ConfigError(
                f"Cannot use the state folder {home}: {error.strerror}. Set PAPERBOOK_HOME to another."
            ) from error
        yield conninfo, not theirs


@contextmanager
def database(home: Path) -> Iterator[str]:
    """The same, with this version's schema."""
    with server(home) as (conninfo, private):
        prepare(conninfo, upgrade=private)
        yield conninfo


def store_in(home: Path, config: StoreConfig | None = None) -> Store:
    folder = config.path if config and config.path else home / "files"
    if config and config.kind == "s3":
        from paperbook.storage.s3 import S3Store  # boto3 takes a third of a second to import.

        return S3Store(config, folder)
    return FolderStore(folder)


@asynccontextmanager
async def open_services(setup: Setup, conninfo: str, store: Store) -> AsyncIterator[Services]:
    async with AsyncExitStack() as stack:
        pdf = Children(setup.config.worker.pdf_processes, PRELOAD)
        settle_children = Children(2, setup.plugin_modules)
        stack.push_async_callback(pdf.close)
        stack.push_async_callback(settle_children.close)
        pool = await stack.enter_async_context(open_pool(conninfo))
        async with pool.connection() as conn:
            await migrate_plugins(conn, setup.plugins.tables())
        slots = SharedLimiter(conninfo, pool, lease=setup.config.worker.stalled_after)
        stack.push_async_callback(slots.close)
        for link in setup.chain:
            stack.push_async_callback(link.reader.close)
            if isinstance(link.reader, OfflineReader):
                link.reader.children = pdf
        yield Services(
            config=setup.config,
            conninfo=conninfo,
            pool=pool,
            batches=Batches(pool),
            store=store,
            plugins=setup.plugins,
            metrics=Metrics(
                {"leg": [link.leg.alias for link in setup.chain], "plugin": setup.plugins.settle_hooks()},
                setup.plugins.counters(),
            ),
            tracing=stack.enter_context(closing(Tracing(setup.config.monitoring.traces_url))),
            chain=setup.chain,
            slots=slots,
            proof=Preflight(store, setup.chain, pool if setup.config.clerks.isolated else None),
            pdf=pdf,
            settle_children=settle_children,
        )
