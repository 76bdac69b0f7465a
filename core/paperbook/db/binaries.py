"""Finding a Postgres server's programs. `./run` asks this module whether it needs to install one."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

OLDEST = 14
_VERSIONED_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
)


def conda_prefix() -> Path:
    """Where `./run` puts conda-forge's build. Root's must be a place that another user can run from."""
    name = "paperbook-postgres"
    return Path("/opt", name) if os.geteuid() == 0 else platformdirs.user_data_path(name)


def installed() -> dict[int, Path]:
    """The folder of each usable major version on this machine."""
    folders = [Path(found).resolve().parent] if (found := shutil.which("pg_ctl")) else []
    folders += [folder for pattern in _VERSIONED_FOLDERS for folder in Path("/").glob(pattern)]
    folders.append(conda_prefix() / "bin")
    versions: dict[int, Path] = {}
    for folder in folders:
        if all(os.access(folder / name, os.X_OK) for name in ("postgres", "initdb", "pg_ctl")):
            if os.geteuid() == 0 and not open_to_all(folder):
                continue  # Root's Postgres runs as another user, who could not start these.
            said = subprocess.run([folder / "pg_ctl", "--version"], capture_output=True, text=True)
            if (major := re.search(r"\) (\d+)", said.stdout)) and int(major[1]) >= OLDEST:
                versions.setdefault(int(major[1]), folder)
    return versions


def open_to_all(folder: Path) -> bool:
    """Whether any user may pass through this folder and those above it."""
    real = folder.resolve()
    return all(step.stat().st_mode & 0o001 for step in (real, *real.parents))


if __name__ == "__main__":
    print(conda_prefix())
    sys.exit(0 if installed() else 1)
