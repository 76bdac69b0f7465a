"""What every command that needs the database does first and last."""

import asyncio
import logging
import signal
import sys
from collections.abc import Awaitable, Callable

import psycopg

from paperbook import app, config
from paperbook.errors import Exit, PaperbookError, for_status
from paperbook.services import Services
from paperbook.text import one_line


def say(message: str) -> None:
    print(f"paperbook: {one_line(message)}", file=sys.stderr, flush=True)


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)  # Looked up now: a live table replaces it.


def run(command: Callable[[Services], Awaitable[Exit]], *, lasting: bool = False) -> Exit:
    """A `lasting` command is a service, and keeps a log."""
    level = logging.INFO if lasting else logging.ERROR
    logging.basicConfig(level=level, format="%(asctime)s %(levelname)s %(message)s", handlers=[_ToStderr()])
    # Their messages hold statements and arguments. What matters in them is logged by our own code.
    for library in ("alembic", "httpx2", "procrastinate", "psycopg", "python_multipart", "uvicorn"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    # Being told to stop, or losing the terminal, ends a command as Ctrl-C does.
    stops = [s for s in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(s) is not signal.SIG_IGN]
    for stop in stops:
        signal.signal(stop, signal.default_int_handler)

    setup, home = app.set_up(config.config_file()), config.home()

    async def serve(conninfo: str) -> Exit:
        if task := asyncio.current_task():
            for stop in stops:
                asyncio.get_running_loop().add_signal_handler(stop, task.cancel)
        async with app.open_services(setup, conninfo, app.store_in(home)) as services:
            return await command(services)

    try:
        with app.database(home) as conninfo:
            return asyncio.run(serve(conninfo))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    except psycopg.Error as error:
        raise PaperbookError(f"The database failed: {for_status(error)}") from error
