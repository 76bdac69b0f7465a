"""`paperbook clerk` and `paperbook clerk-token`."""

import logging
import os
from contextlib import AsyncExitStack, closing
from importlib.metadata import version
from urllib.parse import urlsplit

from paperbook import app, config
from paperbook.accounts import credentials
from paperbook.cli import session
from paperbook.cli.worker import until_stopped
from paperbook.db.connection import Pool
from paperbook.db.tables import audit, matters
from paperbook.domain.text import one_line
from paperbook.errors import ConfigError, Exit, NotFoundError
from paperbook.telemetry.tracing import Tracing
from paperbook.worker.isolated.client import ServerClient
from paperbook.worker.isolated.leasing import IsolatedClerk
from paperbook.worker.isolated.messages import Hello, Welcome

log = logging.getLogger(__name__)

TOKEN_ENV = "PAPERBOOK_CLERK_TOKEN"
"""The environment variable that holds an isolated clerk's token."""


def clerk(server: str) -> Exit:
    """Run an isolated clerk that takes its work from `server`, until stopped."""
    parts, token = urlsplit(server), os.environ.get(TOKEN_ENV, "").strip()
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ConfigError("--server looks like https://paperbook.firm.example.")
    if not token or not token.isascii():
        raise ConfigError(f"Set {TOKEN_ENV}. On the server, `paperbook clerk-token NAME` makes one.")
    file = config.config_file()
    local_setup = app.set_up(file)
    if all(problems := [link.reader.lacks() for link in local_setup.chain]):
        raise ConfigError(f"No leg of the chain can be used: {'; '.join(map(str, problems))}.")

    async def run() -> Exit:
        if parts.scheme == "http" and parts.hostname not in ("127.0.0.1", "::1", "localhost"):
            log.warning("the server's address is plain http, so documents cross the network in the clear")
        async with AsyncExitStack() as stack:
            client = ServerClient(server, token)
            stack.push_async_callback(client.close)
            welcome = Welcome.model_validate(
                await client.ask("hello", Hello(version=version("paperbook")), retry=False)
            )
            setup = app.set_up(file, reading=welcome.reading)
            stack.push_async_callback(setup.children.close)
            for link in setup.chain:
                stack.push_async_callback(link.reader.close)
            tracing = stack.enter_context(closing(Tracing(setup.config.monitoring.traces_url)))
            await setup.chain[0].reader.open()
            await until_stopped(IsolatedClerk(client, welcome, setup.config, setup.chain, tracing))
        return Exit.OK

    return session.run_bare(run, local_setup.config)


def clerk_token(name: str | None, revoke: bool, firm: str | None) -> Exit:
    """Create or revoke the clerk token called `name`. With no name, list the firm's clerk tokens."""

    async def run(pool: Pool) -> Exit:
        async with pool.connection() as conn, conn.transaction():
            firm_id = await matters.firm(conn, firm)
            tokens = await credentials.of_clerks(conn, firm_id)
            output = "\n".join(
                f"{c.name}: last used {f'{c.used_at:%d %b %Y, %H:%M %Z}' if c.used_at else 'never'}" for c in tokens
            )
            if name and revoke:
                if not [await credentials.revoke(conn, c.id) for c in tokens if c.name == one_line(name)]:
                    raise NotFoundError(f"There is no clerk token named {name!r}.")
                output = "Revoked."
            elif name:
                output = await credentials.issue(conn, credentials.Kind.CLERK, firm_id, None, one_line(name))
            if name:
                await audit.record(
                    conn, "revoke clerk token" if revoke else "new clerk token", one_line(name), firm_id=firm_id
                )
        print(output or "There are none.")
        return Exit.OK

    return session.run(lambda services: run(services.pool))
