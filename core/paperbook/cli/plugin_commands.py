"""The commands that plugins add. Plugins are not loaded to run a core command."""

import copy
from functools import cache
from typing import TYPE_CHECKING, Any

import click

from paperbook.errors import ConfigError, Exit

if TYPE_CHECKING:
    from paperbook.plugins.desk import Desks


class WithPlugins(click.Group):
    """A click group that also offers the enabled plugins' commands."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        try:
            return sorted({*self.commands, *_plugin_commands()})
        except ConfigError:  # `--help` must work even when the config is invalid.
            return sorted(self.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self.commands.get(cmd_name) or _plugin_commands().get(cmd_name)


@cache
def _plugin_commands() -> dict[str, click.Command]:
    from paperbook import config
    from paperbook.plugins import loading
    from paperbook.plugins.manager import Plugins

    file = config.config_file()
    commands = Plugins(loading.start(config.load(file).plugins, file)).commands()
    return {name: _with_desk(command) for name, command in commands.items()}


def _with_desk(command: click.Command) -> click.Command:
    """Wrap a plugin's async command so that click can run it, with a `Desk` as its first argument."""

    def callback(**options: Any) -> Exit:
        from paperbook.cli import session

        async def run(desks: "Desks") -> Exit:
            async with desks.open() as desk:
                assert command.callback
                return Exit(await command.callback(desk, **options) or 0)

        return session.run(lambda services: run(services.desks))

    runnable = copy.copy(command)
    runnable.callback = callback
    return runnable
