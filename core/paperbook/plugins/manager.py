"""The typed wrapper through which all plugin hooks are called. No other module calls hooks through pluggy."""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import Any

import click
import pluggy

from paperbook.domain.envelope import Family
from paperbook.domain.ocr import OcrEngine
from paperbook.domain.reader import PromptBlock
from paperbook.domain.steps import Step
from paperbook.domain.versions import PageMatch
from paperbook.errors import ConfigError, InputError, suggest
from paperbook.jobs.kinds import JobKind
from paperbook.plugins.converting import Converter
from paperbook.plugins.interfaces import BundleView, Settle
from paperbook.plugins.signing_in import SignInMethod
from paperbook.plugins.specs import Chore, Hooks, Job, Panel, ReaderFactory, Route, Scope
from paperbook.telemetry.metrics import Counter

HOOKS = [name for name in vars(Hooks) if not name.startswith("_")]
CANNOT_REPLACE = "to replace a bundle, enable the `versions` plugin"
_BUILT_IN = "(core)"  # It sorts before any entry point's name.


class Plugins:
    """The enabled plugins. They are always called one by one, in the order of their names."""

    def __init__(self, plugins: Mapping[str, object], built_in: object | None = None) -> None:
        """`built_in` implements hooks for the core. It is called first, is not in `names`, and cannot be disabled."""
        self.names = sorted(plugins)
        self._manager = pluggy.PluginManager("paperbook")
        self._manager.add_hookspecs(Hooks)
        if built_in:
            self._register(_BUILT_IN, built_in)
        for name, plugin in plugins.items():
            self._register(name, plugin)
        providers = list(self._implementations("family_context"))
        if len(providers) > 1:
            raise ConfigError(
                f"Only one plugin may supply the family context, but {' and '.join(providers)} do. "
                "List all but one under [plugins] disabled."
            )
        self.context_provider = providers[0] if providers else None
        work = [(name, job) for name, hook in self._implementations("jobs").items() for job in hook()]
        self.jobs: dict[JobKind, Job] = {
            JobKind(f"{name}.{job.name}", queue=f"plugin.{name}", attempts=job.attempts): job
            for name, job in work
            if isinstance(job, Job)
        }
        self.chores: list[tuple[str, Chore]] = [(name, job) for name, job in work if isinstance(job, Chore)]

    def hooks_of(self, name: str) -> list[str]:
        """Return the names of the hooks that a plugin implements."""
        return [hook for hook in HOOKS if name in self._implementations(hook)]

    def family_context(self, family: Family) -> object:
        """Call the context provider, and return its result unchecked: the fan-out validates it."""
        (provider,) = self._implementations("family_context").values()
        return provider(family=family)

    def prompt_blocks(self, step: Step) -> list[PromptBlock]:
        """Return the blocks that plugins add to a step's prompt, without empty ones."""
        blocks = [hook(step=step) for hook in self._implementations("prompt_block").values()]
        return [block for block in blocks if block and block.text.strip()]

    def settle_hooks(self, *, replacing: bool = False) -> dict[str, Callable[[Settle], Awaitable[None]]]:
        """Return each plugin's part in a pass: `on_settle` and, for a bundle `replacing` another, `on_replace`."""
        found = [self._implementations(hook) for hook in (("on_replace", "on_settle") if replacing else ("on_settle",))]
        return {
            name: partial(_call_and_await, [hooks[name] for hooks in found if name in hooks])
            for name in sorted({name for hooks in found for name in hooks})
        }

    @property
    def can_match_pages(self) -> bool:
        """Whether a plugin can compare two versions of a bundle."""
        return bool(self._implementations("match_pages"))

    async def match_pages(self, old: BundleView, new: BundleView) -> list[PageMatch]:
        """Return the pages that two versions have in common. Raises `InputError` if no plugin can tell."""
        for hook in self._implementations("match_pages").values():
            return sorted(await hook(old=old, new=new))
        raise InputError(CANNOT_REPLACE)

    def panels(self, scope: Scope) -> dict[str, Panel]:
        """Return the panels of a scope, by plugin name. A plugin's second is named `<plugin>-2`, and so on."""
        return {
            f"{name}-{number}" if number > 1 else name: panel
            for name, hook in self._implementations("panels").items()
            for number, panel in enumerate((panel for panel in hook() if panel.scope is scope), 1)
        }

    def routes(self) -> list[tuple[str, Route]]:
        """Return every route, each with its plugin's name."""
        return [(name, route) for name, hook in self._implementations("routes").items() for route in hook()]

    def commands(self) -> dict[str, click.Command]:
        """Return the plugins' commands, by name. Raises `ConfigError` if two have the same name."""
        return self._by_name("commands", "the command")

    def counters(self) -> list[Counter]:
        """Return the counters that plugins declare."""
        return [counter for hook in self._implementations("counters").values() for counter in hook()]

    def tables(self) -> dict[str, Sequence[str]]:
        """Return the SQL steps that create each plugin's tables, by plugin name."""
        return {name: hook() for name, hook in self._implementations("tables").items()}

    def kind_of(self, job: Job) -> JobKind:
        """Return the kind of a job that a `jobs` hook returned. Raises `LookupError` if none did."""
        for kind in (kind for kind, own in self.jobs.items() if own == job):
            return kind
        raise LookupError(f"no `jobs` hook has the job {job.name!r}")

    def job_kind(self, plugin: str, job: str) -> JobKind:
        """Return the kind of a plugin's job. Raises `LookupError` if the plugin declares no such job."""
        for kind in self.jobs:
            if kind.name == f"{plugin}.{job}":
                return kind
        raise LookupError(f"its `jobs` hook has no job named {job!r}")

    def readers(self) -> dict[str, ReaderFactory]:
        """Return the factory for each kind of reader. Raises `ConfigError` if two kinds have the same name."""
        return self._by_name("readers", "a reader of kind")

    def ocr_engines(self) -> dict[str, OcrEngine]:
        """Return the OCR engines, by name. Raises `ConfigError` if two have the same name."""
        return self._by_name("ocr_engines", "the OCR engine")

    def sign_in_methods(self) -> dict[str, SignInMethod]:
        """Return the ways to sign in, by name. Raises `ConfigError` if two have the same name."""
        return self._by_name("sign_in_methods", "the sign-in method")

    def converters(self) -> list[Converter]:
        """Return the converters, with those of the bundled `formats` plugin last."""
        hooks = self._implementations("converters")
        return [converter for name in sorted(hooks, key=lambda name: name == "formats") for converter in hooks[name]()]

    def _by_name(self, hook: str, noun: str) -> dict[str, Any]:
        """Gather what a hook returns: a mapping, or a sequence of things that each have a `name`."""
        found: dict[str, Any] = {}
        for plugin, call in self._implementations(hook).items():
            given = call()
            for name, value in given.items() if isinstance(given, Mapping) else ((one.name, one) for one in given):
                if name in found:
                    raise ConfigError(f"Plugin {plugin} supplies {noun} '{name}', but that name is taken.")
                found[name] = value
        return found

    def _register(self, name: str, plugin: object) -> None:
        for attribute in dir(plugin):
            if attribute not in HOOKS and self._manager.parse_hookimpl_opts(plugin, attribute) is not None:
                raise ConfigError(f"Plugin {name}: there is no hook '{attribute}'. {suggest(attribute, HOOKS)}")
        try:
            self._manager.register(plugin, name)
        except pluggy.PluginValidationError as error:
            raise ConfigError(f"Plugin {name}: {' '.join(str(error).split())}") from error

    def _implementations(self, hook: str) -> dict[str, Callable[..., Any]]:
        """Return a hook's implementations by plugin name, sorted by that name."""
        found = sorted(getattr(self._manager.hook, hook).get_hookimpls(), key=lambda impl: impl.plugin_name)
        return {impl.plugin_name: partial(_call, impl) for impl in found}


def _call(impl: pluggy.HookImpl, **arguments: Any) -> Any:
    """Call a hook's implementation with only the arguments that it declares."""
    return impl.function(*(arguments[name] for name in impl.argnames))


async def _call_and_await(hooks: Sequence[Callable[..., Any]], settle: Settle) -> None:
    for hook in hooks:
        if inspect.isawaitable(result := hook(settle=settle)):
            await result
