"""What a plugin is, and the hooks that it may implement."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import click
import pluggy
from pydantic import BaseModel

from paperbook import config
from paperbook.domain.envelope import Family
from paperbook.domain.reader import PromptBlock, Reader
from paperbook.domain.steps import Step
from paperbook.plugins.interfaces import BundleView, Desk, Settle
from paperbook.telemetry.metrics import Counter

hookspec = pluggy.HookspecMarker("paperbook")
hookimpl = pluggy.HookimplMarker("paperbook")

ReaderFactory = Callable[[config.Leg, config.Config], Reader]


class Plugin:
    """The class that an entry point names. The first line of its docstring is shown by `paperbook plugins`."""

    Settings: ClassVar[type[config.Settings]] = config.Settings
    """The model of `[plugins.<name>]`."""

    def __init__(self, settings: Any) -> None:
        """Runs once, at start-up. Raise `ConfigError` to stop it."""
        self.settings = settings


@dataclass(frozen=True)
class Job:
    """A plugin's background job. It can run more than once, so `work` must be safe to repeat."""

    name: str
    work: Callable[[Desk, dict[str, str]], Awaitable[None]]
    attempts: int = 5


@dataclass(frozen=True)
class Chore:
    """Upkeep that every worker does now and then. Nothing may depend on its having been done."""

    work: Callable[[Desk], Awaitable[None]]
    every: float


@dataclass(frozen=True)
class Route:
    """A GET under `/api/v1/bundles/{id}/`, or under `/api/v1/` if it is not `of_bundle`."""

    name: str
    work: Callable[..., Awaitable[Any]]
    """Takes the `BundleView` (or else the `Desk`) and the `query`. Its annotation says whether it gives a `File` or
    which model, and its docstring describes the route."""
    query: type[BaseModel] | None = None
    of_bundle: bool = True


@dataclass(frozen=True)
class Panel:
    """A section of a bundle's web page, or of a member's."""

    title: str
    template: str
    """Jinja source. Every value is escaped."""
    fill: Callable[[BundleView, Mapping[str, str]], Awaitable[Mapping[str, object]]]
    """Gives the template's values, from the bundle and the fields of the panel's own form."""
    of_member: bool = False
    """Then the field `member` is the member's ordinal."""


class Hooks(Protocol):
    @hookspec
    def family_context(self, family: Family) -> str:
        """What annexures' clerks are told about their filing, in at most `FAMILY_CONTEXT_LIMIT` characters.

        Runs once per fan-out, in a thread, with 5 seconds, while the settle transaction is open.
        At most one enabled plugin may implement it. If it raises or gives nothing, the annexures are held.
        """

    @hookspec
    def prompt_block(self, step: Step) -> PromptBlock | None:
        """A block for this step's prompt. Runs in the clerk, with no transaction open. All are used."""

    @hookspec
    async def on_settle(self, settle: Settle) -> None:
        """Runs in every pass, after the fan-out, inside the transaction and under the bundle's lock.

        Plugins take turns in the order of their names, each under its own savepoint and with 20 seconds.
        One that raises is undone alone, and is called again in a few seconds. It must not block the event loop.
        """

    @hookspec
    def jobs(self) -> Sequence[Job | Chore]:
        """This plugin's jobs, which get a queue of their own, and its chores. Runs at start-up."""

    @hookspec
    def readers(self) -> Mapping[str, ReaderFactory]:
        """Kinds of reader, by the name that a leg gives as its `kind`. Runs at start-up. Names must differ."""

    @hookspec
    def panels(self) -> Sequence[Panel]:
        """At most one for a bundle and one for a member. Runs at start-up. A panel is filled later, and fails alone."""

    @hookspec
    def routes(self) -> Sequence[Route]:
        """Runs at start-up. Who may call them is decided as for every other route. Names must differ."""

    @hookspec
    def commands(self) -> Sequence[click.Command]:
        """Each callback is async, takes a `Desk` first, and may return an exit status. Names must differ."""

    @hookspec
    def counters(self) -> Sequence[Counter]:
        """Those that this plugin counts, so that each exists at zero. Runs at start-up. Names must differ."""

    @hookspec
    def tables(self) -> Sequence[str]:
        """The SQL that makes this plugin's tables, in steps. Each is run once, at start-up, so only ever add to it.

        A row about a bundle needs `REFERENCES bundles (id) ON DELETE CASCADE`, so that it is erased with the bundle.
        """
