"""Finding the installed plugins, and starting those that the config does not disable."""

from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from paperbook.config import PluginsConfig, validate
from paperbook.domain.steps import Record
from paperbook.errors import ConfigError, for_status, suggest
from paperbook.plugins.manager import Plugins
from paperbook.plugins.specs import Plugin

# A queue is named "plugin.<name>", its notification channel is named after it, and Postgres limits that name's length.
_MAX_NAME_LENGTH = 32


class Described(Record):
    """An installed plugin: whether it is enabled, its package, the hooks that it implements and its summary."""

    name: str
    enabled: bool
    package: str
    hooks: list[str]
    about: str


def describe_plugins(enabled: Plugins) -> list[Described]:
    """Describe every installed plugin. A disabled one is not imported, so it has no hooks or summary."""
    return [
        Described(
            name=name,
            enabled=name in enabled.names,
            package=package_of(entry),
            hooks=enabled.hooks_of(name),
            about=(entry.load().__doc__ or "").strip().partition("\n")[0] if name in enabled.names else "",
        )
        for name, entry in installed().items()
    ]


def package_of(entry: EntryPoint) -> str:
    """Return the name of the distribution that declares an entry point."""
    return entry.dist.name if entry.dist else "unknown"


def installed() -> dict[str, EntryPoint]:
    """Return each plugin's entry point, by name. Another package's plugin replaces a bundled one of the same name."""
    found: dict[str, EntryPoint] = {}
    for entry in sorted(entry_points(group="paperbook"), key=lambda entry: package_of(entry) != "paperbook"):
        if (existing := found.get(entry.name)) and package_of(existing) != "paperbook":
            raise ConfigError(
                f"Both {package_of(existing)} and {package_of(entry)} have a plugin named '{entry.name}'. "
                "Uninstall one of them."
            )
        found[entry.name] = entry
    return dict(sorted(found.items()))


def start(config: PluginsConfig, file: Path | None) -> dict[str, Plugin]:
    """Import each enabled plugin, and construct it with its validated settings. Raises `ConfigError`."""
    entries = installed()
    tables = config.model_extra or {}
    for name in config.disabled:
        if name not in entries:
            raise ConfigError(f"{file}: plugins.disabled: unknown plugin '{name}'. {suggest(name, list(entries))}")
    for name in tables:
        if name not in entries:
            raise ConfigError(f"{file}: unknown key 'plugins.{name}'. {suggest(name, [*entries, 'disabled'])}")
    # A disabled plugin is never imported, so that a broken one can be turned off.
    return {
        name: _start(entry, tables.get(name, {}), file)
        for name, entry in entries.items()
        if name not in config.disabled
    }


def _start(entry: EntryPoint, table: object, file: Path | None) -> Plugin:
    try:
        plugin = entry.load()
        if not (isinstance(plugin, type) and issubclass(plugin, Plugin)):
            raise TypeError(f"{entry.value} is not a subclass of paperbook.api.Plugin")
        if len(entry.name.encode()) > _MAX_NAME_LENGTH:
            raise ValueError(f"its name is longer than {_MAX_NAME_LENGTH} characters")
        return plugin(validate(plugin.Settings, table, file, within=("plugins", entry.name)))
    except ConfigError:
        raise
    except Exception as error:
        raise ConfigError(
            f"Plugin {entry.name} from {package_of(entry)} cannot start: {for_status(error)}. "
            "Mend it, or list it under [plugins] disabled."
        ) from error
