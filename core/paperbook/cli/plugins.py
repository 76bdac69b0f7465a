"""`paperbook plugins`. It needs no database."""

import json

from paperbook import app, config
from paperbook.cli import table
from paperbook.errors import Exit
from paperbook.hooks import loading


def plugins(as_json: bool) -> Exit:
    enabled = app.set_up(config.config_file()).plugins
    rows = []
    for name, entry in loading.installed().items():
        on, package = name in enabled.names, loading.package_of(entry)
        if as_json:
            print(json.dumps({"name": name, "enabled": on, "package": package, "hooks": enabled.hooks_of(name)}))
        about = (entry.load().__doc__ or "").strip().partition("\n")[0] if on else ""
        rows.append((name, "enabled" if on else "disabled", package, about))
    if not as_json:
        table.print_rows(("Plugin", "State", "Package", "Does"), rows)
    return Exit.OK
