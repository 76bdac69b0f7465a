"""Start-up and wiring: building a process's objects from the environment and the config."""

import os
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from uuid import UUID

from paperbook import config as configuration
from paperbook.bundles.snapshot import Snapshots
from paperbook.carve.ask_model import ModelCarver
from paperbook.carve.carry_over import CarryOver
from paperbook.carve.cutting import Cutter
from paperbook.carve.job import CarveJob
from paperbook.carve.scan_jobs import ScanJobs
from paperbook.chain import questions
from paperbook.chain.concurrency import SharedLimiter
from paperbook.chain.database_backend import DatabaseBackend
from paperbook.chain.link import Link
from paperbook.chain.pictures import Pictures
from paperbook.clerk.job import ClerkJob, DatabaseOutput
from paperbook.config import Config, ReadingConfig, StoreConfig
from paperbook.db.batches import Batches
from paperbook.db.connection import Pool, open_pool
from paperbook.db.migrate import migrate_plugins, prepare, revision_of
from paperbook.db.private import private_postgres
from paperbook.domain.ocr import OcrEngine
from paperbook.errors import ConfigError, suggest
from paperbook.extract.bundle_text import Extractor
from paperbook.extract.engines import Tesseract, permitted
from paperbook.intake.conversion import Formats
from paperbook.intake.loose_files import read_loose_pdf
from paperbook.intake.receive import Intake
from paperbook.pdf.children import PRELOAD, Children
from paperbook.plugins import loading
from paperbook.plugins.desk import Desks
from paperbook.plugins.manager import Plugins
from paperbook.plugins.specs import ReaderFactory, hookimpl
from paperbook.readers.offline import OfflineReader
from paperbook.readers.openai_protocol import OpenAIReader
from paperbook.settle.bundle import Settler
from paperbook.settle.deliver import Delivery
from paperbook.settle.preflight import Preflight
from paperbook.storage.folder import FolderStore
from paperbook.storage.store import Store
from paperbook.telemetry.metrics import Metrics
from paperbook.telemetry.tracing import Tracing


@dataclass(frozen=True)
class BuiltIn:
    """Supplies the readers and the OCR engine that every install needs, through the hooks that a firm's own use."""

    children: Children

    @hookimpl
    def readers(self) -> Mapping[str, ReaderFactory]:
        return {"offline": partial(OfflineReader, children=self.children), "openai": OpenAIReader}

    @hookimpl
    def ocr_engines(self) -> Mapping[str, OcrEngine]:
        return {"tesseract": Tesseract()}


@dataclass(frozen=True)
class Setup:
    """The config, plugins and readers: everything that can be loaded and checked without a database."""

    config: Config
    plugins: Plugins
    chain: tuple[Link, ...]
    children: Children
    """Child processes for PDF work. None is started until it is needed."""
    settle_children: Children
    """Separate child processes for settle hooks, so that a pass holding a bundle's lock never waits for extraction."""
    ocr_children: Children
    """Separate ones for OCR, which yield the processor to all else, so that other work never waits for a scan."""


@dataclass(frozen=True)
class Services:
    """A process's shared resources, and the parts of the product that are built from them.

    Only commands, the web app and the worker see this object. They pass each function just the parts that it uses.
    """

    config: Config
    conninfo: str
    pool: Pool
    batches: Batches
    store: Store
    plugins: Plugins
    metrics: Metrics
    tracing: Tracing
    chain: Sequence[Link]
    limiter: SharedLimiter
    preflight: Preflight
    children: Children
    settle_children: Children
    ocr_children: Children

    @cached_property
    def intake(self) -> Intake:
        formats = Formats(self.plugins.converters(), self.config.reading.dates.day_first)
        return Intake(self.pool, self.store, self.children, self.tracing, formats, self.plugins.can_match_pages)

    @cached_property
    def ocr(self) -> OcrEngine:
        return self.plugins.ocr_engines()[self.config.reading.ocr]

    @cached_property
    def cutter(self) -> Cutter:
        return Cutter(self.pool, self.store, self.children)

    @cached_property
    def carve_job(self) -> CarveJob:
        by_model = self.config.models.carve and any(link.reader.carves for link in self.chain)
        extractor = Extractor(self.pool, self.store, self.children, self.ocr_children, self.ocr)
        return CarveJob(
            self.pool,
            self.store,
            extractor,
            ScanJobs(self.pool, self.store, extractor, self.config.reading.models),
            ModelCarver(by_model, self.pool, self.plugins, self._backend_for, self.config.reading.dates),
            self.cutter,
            CarryOver(self.pool, self.plugins, self.desks, self.config.reading.dates),
            self.delivery,
            self.tracing,
            self.metrics,
            self.config.reading.models,
        )

    @cached_property
    def clerk_job(self) -> ClerkJob:
        output = DatabaseOutput(self.delivery, self.metrics)
        return ClerkJob(
            self.batches,
            self.plugins,
            self._backend_for,
            output,
            self.settler.release_claim,
            self.config.reading,
            self.tracing,
            self.children,
        )

    @cached_property
    def delivery(self) -> Delivery:
        return Delivery(self.batches, self.metrics)

    @cached_property
    def settler(self) -> Settler:
        desks = replace(self.desks, children=self.settle_children, ingest=None, ask=None)
        return Settler(self.pool, self.preflight, self.plugins, desks, self.tracing, self.metrics)

    @cached_property
    def desks(self) -> Desks:
        # A file that is in no matter might be from any, so it is kept within the firm.
        formats = self.intake.formats.inside_the_firm()
        return Desks(
            self.pool,
            self.store,
            self.children,
            self.metrics,
            self.config.reading.dates,
            partial(read_loose_pdf, self.store, self.children, formats, permitted(self.ocr, local_only=True)),
            self.config.citations.writer,
            self.conninfo,
            self.plugins,
            self.config.worker.stalled_after,
            self.intake.submit,
            partial(questions.ask, self.chain, self.config.models, self.limiter, self.metrics),
        )

    @cached_property
    def snapshots(self) -> Snapshots:
        return Snapshots(self.pool, self.config.worker.stalled_after, self.plugins.names)

    def _backend_for(self, run_id: UUID) -> DatabaseBackend:
        pictures = Pictures(self.pool, self.store, self.children)
        return DatabaseBackend(
            self.chain, self.config.models, self.limiter, self.batches, self.metrics, pictures, run_id
        )


def set_up(file: Path | None, extra: Mapping[str, object] | None = None, reading: ReadingConfig | None = None) -> Setup:
    """Load and check the config, start the plugins and build the chain. Raises `ConfigError`.

    `extra` adds plugins that have no entry point, by name. `reading` overrides the config's `[reading]` table.
    """
    config = configuration.load(file)
    config = config.model_copy(update={"reading": reading or config.reading})
    started = loading.start(config.plugins, file)
    children = Children(config.worker.pdf_processes, PRELOAD)
    plugins = Plugins({**started, **(extra or {})}, built_in=BuiltIn(children))
    kinds = plugins.readers()
    for leg in config.models.legs:
        if leg.kind not in kinds:
            raise ConfigError(
                f"{file}: leg '{leg.alias}': there is no reader of kind '{leg.kind}'. {suggest(leg.kind, list(kinds))}"
            )
    if (ocr := config.reading.ocr) not in (engines := plugins.ocr_engines()):
        raise ConfigError(f"{file}: reading.ocr: there is no OCR engine '{ocr}'. {suggest(ocr, list(engines))}")
    chain = tuple(Link(leg, kinds[leg.kind](leg, config)) for leg in config.models.legs)
    modules = tuple(type(started[name]).__module__ for name in plugins.settle_hooks() if name in started)
    return Setup(config, plugins, chain, children, Children(2, modules), Children(children.size, niceness=17))


@contextmanager
def server(home: Path) -> Iterator[tuple[str, bool]]:
    """Yield the Postgres server's connection string and whether it is the private server. The schema is not checked.

    The server is the one that `PAPERBOOK_DATABASE_URL` names or, if that is unset, the private one in `home`.
    """
    with ExitStack() as stack:
        try:
            # Under root, Postgres runs as another user, who must be able to traverse this folder.
            # The folders inside it are private.
            home.mkdir(mode=0o711 if os.geteuid() == 0 else 0o700, parents=True, exist_ok=True)
            configured_url = os.environ.get("PAPERBOOK_DATABASE_URL")
            conninfo = configured_url or stack.enter_context(private_postgres(home))
        except OSError as error:
            raise ConfigError(
                f"Cannot use the state folder {home}: {error.strerror}. Set PAPERBOOK_HOME to another."
            ) from error
        yield conninfo, not configured_url


def is_installed(home: Path) -> bool:
    """Return whether the database has ever been set up. Nothing is created."""
    if url := os.environ.get("PAPERBOOK_DATABASE_URL"):
        return revision_of(url) is not None
    try:
        return (home / "postgres").exists()
    except OSError:  # Opening the state folder will say what is wrong with it.
        return True


@contextmanager
def database(home: Path) -> Iterator[str]:
    """Yield the connection string of a database that has this version's schema.

    An empty database is set up. An older schema is upgraded automatically only on the private server.
    """
    with server(home) as (conninfo, private):
        prepare(conninfo, upgrade=private)
        yield conninfo


def store_in(home: Path, config: StoreConfig | None = None) -> Store:
    """Return the configured file store. The default is the folder `files` in the state folder."""
    folder = config.path if config and config.path else home / "files"
    if config and config.kind == "s3":
        from paperbook.storage.s3 import S3Store  # boto3 takes a third of a second to import.

        return S3Store(config, folder)
    return FolderStore(folder)


@asynccontextmanager
async def open_services(setup: Setup, conninfo: str, store: Store) -> AsyncIterator[Services]:
    """Open the connection pool, create the plugins' tables and yield the `Services`. They are closed on exit."""
    async with AsyncExitStack() as stack:
        stack.push_async_callback(setup.children.close)
        stack.push_async_callback(setup.settle_children.close)
        stack.push_async_callback(setup.ocr_children.close)
        pool = await stack.enter_async_context(open_pool(conninfo))
        async with pool.connection() as conn:
            await migrate_plugins(conn, setup.plugins.tables())
        limiter = SharedLimiter(conninfo, pool, lease=setup.config.worker.stalled_after)
        stack.push_async_callback(limiter.close)
        for link in setup.chain:
            stack.push_async_callback(link.reader.close)
        yield Services(
            config=setup.config,
            conninfo=conninfo,
            pool=pool,
            batches=Batches(pool),
            store=store,
            plugins=setup.plugins,
            metrics=Metrics(
                {"leg": [link.leg.alias for link in setup.chain], "plugin": setup.plugins.settle_hooks(replacing=True)},
                setup.plugins.counters(),
            ),
            tracing=stack.enter_context(closing(Tracing(setup.config.monitoring.traces_url))),
            chain=setup.chain,
            limiter=limiter,
            preflight=Preflight(store, setup.chain, pool if setup.config.clerks.isolated else None),
            children=setup.children,
            settle_children=setup.settle_children,
            ocr_children=setup.ocr_children,
        )
