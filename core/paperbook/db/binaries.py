"""Finding a Postgres server's programs. `./run` asks this module whether it needs to install one."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

MIN_POSTGRES_VERSION = 14
"""The oldest supported major version of Postgres."""
_VERSIONED_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
)


def conda_prefix() -> Path:
    """Return where `./run` installs conda-forge's Postgres. For root, it is a folder that other users can read."""
    name = "paperbook-postgres"
    return Path("/opt", name) if os.geteuid() == 0 else platformdirs.user_data_path(name)


def installed() -> dict[int, Path]:
    """Return the `bin` folder of each usable Postgres on this machine, by major version."""
    folders = [Path(found).resolve().parent] if (found := shutil.which("pg_ctl")) else []
    folders += [folder for pattern in _VERSIONED_FOLDERS for folder in Path("/").glob(pattern)]
    folders.append(conda_prefix() / "bin")
    versions: dict[int, Path] = {}
    for folder in folders:
        if all(os.access(folder / name, os.X_OK) for name in ("postgres", "initdb", "pg_ctl")):
            if os.geteuid() == 0 and not is_world_traversable(folder):
                continue  # Under root, Postgres runs as another user, who could not run these programs.
            result = subprocess.run([folder / "pg_ctl", "--version"], capture_output=True, text=True)
            if (major := re.search(r"\) (\d+)", result.stdout)) and int(major[1]) >= MIN_POSTGRES_VERSION:
                versions.setdefault(int(major[1]), folder)
    return versions


def is_world_traversable(folder: Path) -> bool:
    """Return whether every user may traverse this folder and all of its parents."""
    resolved = folder.resolve()
    return all(path.stat().st_mode & 0o001 for path in (resolved, *resolved.parents))


if __name__ == "__main__":
    print(conda_prefix())
    sys.exit(0 if installed() else 1)
