"""`paperbook plugins`. It needs no database."""

import json

from paperbook import app, config
from paperbook.cli import table
from paperbook.errors import Exit
from paperbook.plugins import loading


def plugins(as_json: bool) -> Exit:
    """Check the config, and list the installed plugins."""
    found = loading.describe_plugins(app.set_up(config.config_file()).plugins)
    if as_json:
        for plugin in found:
            print(json.dumps(plugin.model_dump()))
    else:
        rows = [(p.name, "enabled" if p.enabled else "disabled", p.package, p.about) for p in found]
        table.print_rows(("Plugin", "State", "Package", "Does"), rows)
    return Exit.OK
