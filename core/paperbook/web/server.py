"""The HTTP server, which runs in the caller's event loop and leaves signal handling to the caller."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from fastapi import FastAPI

from paperbook.app import Services
from paperbook.errors import InputError
from paperbook.web.app import open_app

SHUTDOWN_TIMEOUT = 5
"""Seconds that requests in flight are given to finish at shutdown."""


class _Server(uvicorn.Server):
    """A uvicorn server that installs no signal handlers."""

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


def bind(host: str, port: int) -> socket.socket:
    """Return a listening socket. Raises `InputError` if the address cannot be used."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise InputError(f"Cannot serve on {host}:{port}: {cause}. Choose another with --host or --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Accepted sockets inherit it.
    return listener


@asynccontextmanager
async def serving(services: Services, listener: socket.socket) -> AsyncIterator[FastAPI]:
    """Serve the web app on `listener` until the block ends."""
    async with open_app(services) as app:
        server = _Server(
            uvicorn.Config(
                app,
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,  # A URL may contain a one-time link's secret or a search query.
                server_header=False,
                forwarded_allow_ips=services.config.web.trusted_proxies,
                timeout_graceful_shutdown=SHUTDOWN_TIMEOUT,
            )
        )
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield app
        finally:
            app.state.paperbook.live_updates.close()
            server.should_exit = True
            await running
