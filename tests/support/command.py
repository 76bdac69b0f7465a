"""Running the `paperbook` command as a user would."""

import json
import os
import re
import socket
import subprocess
import sys
import textwrap
import time

import psycopg


def wait_for(condition, within=60):
    deadline = time.monotonic() + within
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Command:
    def __init__(self, folder, **environment):
        self.folder = folder
        self.home = folder / "home"
        self.environment = os.environ | {"PAPERBOOK_HOME": str(self.home)} | environment
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            for stop in (process.terminate, process.terminate, process.kill):
                stop()
                try:
                    process.wait(3)
                except subprocess.TimeoutExpired:
                    continue
            for pipe in filter(None, (process.stdout, process.stderr)):
                pipe.close()

    def configure(self, text):
        (self.folder / "paperbook.toml").write_text(text)
        self.environment["PAPERBOOK_CONFIG"] = str(self.folder / "paperbook.toml")

    def install(self, package, plugin, source):
        """Put another package on the path, whose class `ThePlugin` is a plugin of this name."""
        site = self.folder / "site"
        (site / f"{package}-1.0.dist-info").mkdir(parents=True)
        (site / f"{package}-1.0.dist-info/METADATA").write_text(
            f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n"
        )
        (site / f"{package}-1.0.dist-info/entry_points.txt").write_text(
            f"[paperbook]\n{plugin} = {package}:ThePlugin\n"
        )
        (site / f"{package}.py").write_text("from paperbook import api\n" + textwrap.dedent(source))
        self.environment["PYTHONPATH"] = str(site)

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL} | options
        command = [sys.executable, "-m", "paperbook", *map(str, arguments)]
        process = subprocess.Popen(
            command, env=self.environment, cwd=self.folder, text=True, start_new_session=True, **options
        )
        self._started.append(process)
        return process

    def __call__(self, *arguments, exits=0):
        return self.finish(self.start(*arguments), exits)

    def finish(self, process, exits=0):
        out, err = process.communicate(timeout=120)
        assert process.returncode == exits, err
        assert "Traceback" not in err, err
        return subprocess.CompletedProcess(process.args, exits, out, err)

    def json(self, *arguments, exits=0):
        return [json.loads(line) for line in self(*arguments, "--json", exits=exits).stdout.splitlines()]

    def sql(self, query, *params):
        with psycopg.connect(self.environment["PAPERBOOK_DATABASE_URL"], autocommit=True) as conn:
            return conn.execute(query, params or None).fetchall()

    def start_worker(self, *arguments):
        before = self.sql("SELECT id FROM workers")
        worker = self.start("worker", *arguments)
        wait_for(lambda: set(self.sql("SELECT id FROM workers")) - set(before))
        return worker

    def serve(self, port=0):
        """Gives the process, its address, and what it has printed."""
        log = self.folder / f"serve-{len(self._started)}.log"
        with log.open("w") as errors:
            process = self.start("serve", "--port", port, stderr=errors)
        wait_for(lambda: "is ready" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        return process, re.search(r"serving on (\S+)", log.read_text())[1], log.read_text()
