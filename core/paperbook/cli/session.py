"""Start-up and shut-down shared by all commands: services, logging and signals."""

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
from paperbook.upkeep.pairing import check_pairing


def say(message: str) -> None:
    """Print a one-line message to standard error."""
    print(f"paperbook: {one_line(message)}", file=sys.stderr, flush=True)


def run(
    command: Callable[[Services], Awaitable[Exit]], *, service: bool = False, files_may_be_lost: bool = False
) -> Exit:
    """Open the database, the store and the other services, and run `command` with them.

    Set `service` for a long-running command, which logs at INFO level in the configured format. Set
    `files_may_be_lost` for one that reports lost files itself.
    """
    setup, home = app.set_up(config.config_file()), config.home()
    with app.database(home) as conninfo, closing(app.store_in(home, setup.config.store)) as store:

        async def with_services() -> Exit:
            async with app.open_services(setup, conninfo, store) as services:
                async with services.pool.connection() as conn:
                    await check_pairing(conn, store, files_may_be_lost=files_may_be_lost)
                return await command(services)

        return run_bare(with_services, setup.config if service else None)


def run_bare(command: Callable[[], Awaitable[Exit]], service_config: Config | None = None) -> Exit:
    """Run `command` in an event loop, with logging and signal handling but no database or store.

    A long-running command passes `service_config`, and then logs at INFO level in the configured format.
    """
    logs.start(
        logging.INFO if service_config else logging.ERROR,
        bool(service_config and service_config.monitoring.logs == "json"),
    )

    # While another thread computes, the event loop waits this long for the GIL after every system call.
    sys.setswitchinterval(0.0005)
    gc.set_threshold(20_000)  # A burst of clerks makes many objects, and few cycles.

    async def stoppable() -> Exit:
        if task := asyncio.current_task():
            for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(stop) is not signal.SIG_IGN:
                    asyncio.get_running_loop().add_signal_handler(stop, task.cancel)
        gc.freeze()  # What was imported stays, so the collector need not look through it again.
        return await command()

    try:
        return asyncio.run(stoppable())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    except psycopg.Error as error:
        raise PaperbookError(f"The database failed: {for_status(error)}") from error
    finally:  # Only the private Postgres remains to be stopped, and another signal would leave it running.
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(stop, signal.SIG_IGN)
