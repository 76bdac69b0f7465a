"""The `paperbook` command, with what only these tests need of it."""

import re
import socket
import textwrap

import psycopg

from paperbook.testing import command
from paperbook.testing.command import wait_for
from support.forking import ForkedCommand


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Command(command.Command):
    fork = True
    """Turn it off where a new interpreter is part of what is tested: its imports, or how it starts its children."""

    def start(self, *arguments, **options):
        if not self.fork:
            return super().start(*arguments, **options)
        self._started.append(ForkedCommand(list(map(str, arguments)), self.environment, self.folder, **options))
        return self._started[-1]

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

    def sql(self, query, *params):
        with psycopg.connect(self.environment["PAPERBOOK_DATABASE_URL"], autocommit=True) as conn:
            cursor = conn.execute(query, params or None)
            return cursor.fetchall() if cursor.description else None

    def start_worker(self, *arguments):
        before = self.sql("SELECT id FROM workers")
        worker = self.start("worker", *arguments)
        wait_for(lambda: set(self.sql("SELECT id FROM workers")) - set(before))
        return worker

    def serve(self, port=0):
        """Gives the process, its address, and what it has printed."""
        process, log = self.service("serve", "--port", port)
        return process, re.search(r'serving on ([^\s"]+)', log.read_text())[1], log.read_text()
