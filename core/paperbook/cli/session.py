"""What every command does first and last."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import closing

import psycopg

from paperbook import app, config
from paperbook.app import Services
from paperbook.cli import logs
from paperbook.config import Config
from paperbook.domain.text import one_line
from paperbook.errors import Exit, PaperbookError, for_status


def say(message: str) -> None:
    print(f"paperbook: {one_line(message)}", file=sys.stderr, flush=True)


def run(command: Callable[[Services], Awaitable[Exit]], *, lasting: bool = False) -> Exit:
    """With the database and the store. A `lasting` command is a service, and keeps a log."""
    _stops()
    setup, home = app.set_up(config.config_file()), config.home()
    with app.database(home) as conninfo, closing(app.store_in(home, setup.config.store)) as store:

        async def with_services() -> Exit:
            async with app.open_services(setup, conninfo, store) as services:
                return await command(services)

        return run_bare(with_services, setup.config if lasting else None)


def run_bare(command: Callable[[], Awaitable[Exit]], lasting: Config | None = None) -> Exit:
    logs.start(logging.INFO if lasting else logging.ERROR, bool(lasting and lasting.monitoring.logs == "json"))

    # While a thread computes, the event loop waits this long for the interpreter after every call to the system.
    sys.setswitchinterval(0.0005)
    gc.set_threshold(20_000)  # A burst of clerks makes many objects, and few cycles.

    async def stoppable() -> Exit:
        if task := asyncio.current_task():
            for stop in _stops():
                asyncio.get_running_loop().add_signal_handler(stop, task.cancel)
        return await command()

    try:
        return asyncio.run(stoppable())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    except psycopg.Error as error:
        raise PaperbookError(f"The database failed: {for_status(error)}") from error
    finally:  # All that is left is to stop the private Postgres, which one more signal would leave running.
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(stop, signal.SIG_IGN)


def _stops() -> list[signal.Signals]:
    """Being told to stop, or losing the terminal, ends a command as Ctrl-C does."""
    stops = [stop for stop in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(stop) is not signal.SIG_IGN]
    for stop in stops:
        signal.signal(stop, signal.default_int_handler)
    return stops
