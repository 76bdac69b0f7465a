"""Running the `paperbook` command as a user would."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

T = TypeVar("T")


def wait_for(condition: Callable[[], T], within: float = 60) -> T:
    deadline = time.monotonic() + within
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


class Command:
    """It runs in a folder of its own, with a state folder inside. What it started is stopped when its block ends."""

    def __init__(self, folder: Path, **environment: str) -> None:
        self.folder = folder
        self.home = folder / "home"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PAPERBOOK_")}
        self.environment = inherited | {"PAPERBOOK_HOME": str(self.home)} | environment
        self._started: list[subprocess.Popen[str]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self._started):
            for stop in (process.terminate, process.terminate, process.kill):
                stop()
                try:
                    process.wait(3)
                except subprocess.TimeoutExpired:
                    continue
            for pipe in filter(None, (process.stdout, process.stderr)):
                pipe.close()

    def __call__(self, *arguments: object, exits: int = 0) -> subprocess.CompletedProcess[str]:
        return self.finish(self.start(*arguments), exits)

    def configure(self, text: str) -> None:
        (self.folder / "paperbook.toml").write_text(text)
        self.environment["PAPERBOOK_CONFIG"] = str(self.folder / "paperbook.toml")

    def json(self, *arguments: object, exits: int = 0) -> list[Any]:
        return [json.loads(line) for line in self(*arguments, "--json", exits=exits).stdout.splitlines()]

    def start(self, *arguments: object, **options: Any) -> subprocess.Popen[str]:
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL} | options
        command = [sys.executable, "-m", "paperbook", *map(str, arguments)]
        process = subprocess.Popen(
            command, env=self.environment, cwd=self.folder, text=True, start_new_session=True, **options
        )
        self._started.append(process)
        return process

    def finish(self, process: subprocess.Popen[str], exits: int = 0) -> subprocess.CompletedProcess[str]:
        out, err = process.communicate(timeout=120)
        assert process.returncode == exits, err
        assert "Traceback" not in err, err
        return subprocess.CompletedProcess(process.args, exits, out, err)

    def service(self, *arguments: object) -> tuple[subprocess.Popen[str], Path]:
        """Start `worker`, `serve` or `clerk`, and wait until it is ready. Gives its process and its log."""
        log = self.folder / f"{arguments[0]}-{len(self._started)}.log"
        with log.open("w") as errors:
            process = self.start(*arguments, stderr=errors)
        wait_for(lambda: "is ready" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        return process, log
