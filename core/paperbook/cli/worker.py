"""`paperbook worker`."""

import asyncio
import logging
import signal
from collections.abc import Callable
from typing import Protocol

from paperbook.app import Services
from paperbook.cli import session
from paperbook.errors import Exit, InputError
from paperbook.worker.wiring import runner

log = logging.getLogger(__name__)


def worker(metrics_host: str, metrics_port: int | None) -> Exit:
    """Work jobs until stopped, serving metrics if a port is given."""

    async def work(services: Services) -> Exit:
        if metrics_port:
            try:
                services.metrics.serve(metrics_host, metrics_port)
            except OSError as error:
                raise InputError(f"Cannot serve metrics on {metrics_host}:{metrics_port}: {error.strerror}.") from error
        await until_stopped(await runner(services, stand_in=False))
        return Exit.OK

    return session.run(work, service=True)


class Drainable(Protocol):
    """A job runner that can be stopped gracefully."""

    async def run(self) -> None:
        """Work jobs until drained. If cancelled, hand the running jobs back."""

    def drain(self) -> None:
        """Take no more jobs, so that `run` returns once the running ones finish."""


async def until_stopped(jobs: Drainable) -> None:
    """Run `jobs`. A first SIGINT or SIGTERM lets the running jobs finish, and a second cancels them."""
    running = asyncio.create_task(jobs.run())

    def drain() -> None:
        log.info("finishing the jobs in hand; stop it again to hand them back at once")
        jobs.drain()
        on_stop(running.cancel)

    def on_stop(action: Callable[[], object]) -> None:
        for stop in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(stop, action)

    on_stop(drain)
    try:
        await running
    except asyncio.CancelledError:
        log.info("stopped without finishing the jobs in hand")
