"""The plugin base class, the hooks that a plugin may implement, and the types that hooks return."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar, Literal, Protocol

import click
import pluggy
from pydantic import BaseModel

from paperbook import config
from paperbook.domain.envelope import Family
from paperbook.domain.ocr import OcrEngine
from paperbook.domain.reader import PromptBlock, Reader
from paperbook.domain.steps import Step
from paperbook.domain.versions import PageMatch
from paperbook.plugins.converting import Converter
from paperbook.plugins.interfaces import BundleView, Desk, Settle
from paperbook.plugins.signing_in import SignInMethod
from paperbook.telemetry.metrics import Counter

hookspec = pluggy.HookspecMarker("paperbook")
hookimpl = pluggy.HookimplMarker("paperbook")
"""The decorator that marks a plugin's method as the implementation of the hook with the same name."""

ReaderFactory = Callable[[config.Leg, config.Config], Reader]
"""A function that builds the reader for one leg."""


class Plugin:
    """The base class of plugins. An entry point names a subclass.

    `paperbook plugins` shows the first line of the subclass's docstring.
    """

    Settings: ClassVar[type[config.Settings]] = config.Settings
    """The model that validates the plugin's `[plugins.<name>]` table."""

    def __init__(self, settings: Any) -> None:
        """Keep the validated settings. Runs once, at start-up. Raise `ConfigError` to stop start-up."""
        self.settings = settings


@dataclass(frozen=True)
class Job:
    """A plugin's background job. It can run more than once, so `work` must be safe to repeat."""

    name: str
    work: Callable[[Desk, dict[str, str]], Awaitable[None]]
    """Called with a desk and the ids that were passed to `Settle.queue` or `BundleView.queue`."""
    attempts: int = 5


@dataclass(frozen=True)
class Chore:
    """Upkeep that each worker repeats, pausing `every` seconds between runs. Nothing may depend on its having run."""

    work: Callable[[Desk], Awaitable[None]]
    every: float


class Scope(StrEnum):
    """What a route or a panel is about. It is given a `MemberView`, a `BundleView`, a `MatterView` or the `Desk`."""

    MEMBER = "member"
    BUNDLE = "bundle"
    MATTER = "matter"
    FIRM = "firm"


@dataclass(frozen=True)
class Route:
    """A route under the API's URL for a member, a bundle or a matter, or under `/api/v1/` for the firm."""

    name: str
    work: Callable[..., Awaitable[Any]]
    """The handler, which takes the scope's view, then the `query` and then the `body`, if the route has them.

    Its return annotation is `File`, the response's model or None, and its docstring describes the route in the API.
    """
    query: type[BaseModel] | None = None
    """The model of the route's query parameters, if it has any."""
    of_bundle: bool = True
    """False is another way to say `scope=Scope.FIRM`."""
    scope: Scope = Scope.BUNDLE
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    body: type[BaseModel] | None = None
    """The model of the request's JSON, if it has any."""
    only_reads: bool = False
    """True for a POST that changes nothing, such as a question. People with read-only access may then use it."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "scope", Scope(self.scope) if self.of_bundle else Scope.FIRM)
        object.__setattr__(self, "of_bundle", self.scope in (Scope.MEMBER, Scope.BUNDLE))


@dataclass(frozen=True)
class Panel:
    """A section of a member's, a bundle's or a matter's web page, or of the home page for the firm."""

    title: str
    template: str
    """The panel's Jinja source. Every value is escaped. A panel that comes out blank is not shown."""
    fill: Callable[[Any, Mapping[str, str]], Awaitable[Mapping[str, object]]]
    """Returns the template's values, given the scope's view and the fields of the panel's own form."""
    of_member: bool = False
    """True is another way to say `scope=Scope.MEMBER`. The member's ordinal is also in the field `member`."""
    scope: Scope = Scope.BUNDLE
    own_tab: bool = False
    """For a matter's panel: true to give it a tab of the matter's page, so that it is filled only when opened."""
    script: str | None = None
    """The source of a JavaScript module, whose default export is called once with the panel's element."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "scope", Scope.MEMBER if self.of_member else Scope(self.scope))
        object.__setattr__(self, "of_member", self.scope is Scope.MEMBER)


class Hooks(Protocol):
    """The hooks that a plugin may implement, each as a method marked with `@hookimpl`."""

    @hookspec
    def family_context(self, family: Family) -> str:
        """Return what annexures' clerks are told about their filing, in at most `FAMILY_CONTEXT_LIMIT` characters.

        Runs once per fan-out, in a thread, for at most 5 seconds, while the settle transaction is open. At most one
        enabled plugin may implement it. If it raises or returns nothing, the annexures are held.
        """

    @hookspec
    def prompt_block(self, step: Step) -> PromptBlock | None:
        """Return a block to add to this step's prompt, or None.

        Runs in the clerk, with no transaction open. Every plugin's block is used.
        """

    @hookspec
    async def on_settle(self, settle: Settle) -> None:
        """Act on a bundle in every settle pass: after the fan-out, in the transaction, under the bundle's lock.

        Plugins run in the order of their names, each under its own savepoint and for at most 20 seconds. If one raises,
        only its own work is rolled back, and it is called again in a few seconds. It must not block the event loop.
        """

    @hookspec
    async def on_replace(self, settle: Settle) -> None:
        """Carry this plugin's data over from the earlier version that a bundle replaces, with `BundleView.follow`.

        Runs as `on_settle` does, but only for such a bundle: first in the pass that marks the earlier one as replaced.
        """

    @hookspec
    async def match_pages(self, old: BundleView, new: BundleView) -> Sequence[PageMatch]:
        """Return the pages that two versions of a bundle have in common, each at most once.

        Runs in the carve of `new`, whose text has been extracted, with no transaction open. The first plugin's is used.
        """

    @hookspec
    def jobs(self) -> Sequence[Job | Chore]:
        """Return this plugin's jobs, which get a queue of their own, and its chores. Runs at start-up."""

    @hookspec
    def readers(self) -> Mapping[str, ReaderFactory]:
        """Return reader factories, by the name that a leg uses as `kind`. Runs at start-up. Names must be unique."""

    @hookspec
    def converters(self) -> Sequence[Converter]:
        """Return converters of file formats. Runs at start-up. Of two that fit a file, a firm's own is preferred."""

    @hookspec
    def ocr_engines(self) -> Mapping[str, OcrEngine]:
        """Return OCR engines, by the name that `[reading] ocr` uses. Runs at start-up. Names must be unique."""

    @hookspec
    def sign_in_methods(self) -> Sequence[SignInMethod]:
        """Return ways to sign in besides a password. Runs at start-up. Names must be unique."""

    @hookspec
    def panels(self) -> Sequence[Panel]:
        """Return panels for the web pages.

        Runs at start-up. Each panel is filled later, on request, and one that fails does not affect the rest of the
        page.
        """

    @hookspec
    def routes(self) -> Sequence[Route]:
        """Return API routes, which get the same access control as core's. Runs at start-up. Names must be unique."""

    @hookspec
    def commands(self) -> Sequence[click.Command]:
        """Return click commands to add to `paperbook`. Names must be unique.

        Each callback is async, takes a `Desk` as its first argument, and may return an exit status.
        """

    @hookspec
    def counters(self) -> Sequence[Counter]:
        """Return this plugin's counters, so that each is exported from zero. Runs at start-up. Names must be unique."""

    @hookspec
    def tables(self) -> Sequence[str]:
        """Return the SQL steps that create this plugin's tables. Each runs once, at start-up, so only ever append.

        A row is erased with the bundle or the matter that its uuid column `bundle_id` or `matter_id` names.
        """
