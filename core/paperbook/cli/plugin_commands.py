"""The commands that plugins add. Plugins are loaded only where a command is not one of core's."""

import copy
from functools import cache
from typing import TYPE_CHECKING, Any

import click

from paperbook.errors import ConfigError, Exit

if TYPE_CHECKING:
    from paperbook.plugins.desk import Desks


class WithPlugins(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        try:
            return sorted({*self.commands, *_added()})
        except ConfigError:  # Help must work while the config is being mended.
            return sorted(self.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self.commands.get(cmd_name) or _added().get(cmd_name)


@cache
def _added() -> dict[str, click.Command]:
    from paperbook import config
    from paperbook.plugins import loading
    from paperbook.plugins.manager import Plugins

    file = config.config_file()
    commands = Plugins(loading.start(config.load(file).plugins, file)).commands()
    return {name: _with_desk(command) for name, command in commands.items()}


def _with_desk(command: click.Command) -> click.Command:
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
