"""Listening for Postgres notifications, on a connection that reconnects after an outage."""

import asyncio
from collections.abc import Callable, Iterable
from typing import NoReturn

import psycopg
from psycopg import sql

from paperbook.db.connection import connect


async def listen(
    conninfo: str,
    channels: Iterable[str],
    on_notify: Callable[[psycopg.Notify], None],
    on_connect: Callable[[], None],
) -> NoReturn:
    """Call `on_notify` for each notification on these channels, until cancelled.

    Notifications sent while disconnected are lost, so `on_connect`, which is called after each connection, must check
    for anything that was missed.
    """
    command = sql.SQL(";").join(sql.SQL("LISTEN {}").format(sql.Identifier(name)) for name in channels)
    while True:
        try:
            conn = await connect(conninfo)
            try:
                await conn.execute(command)
                on_connect()
                while True:
                    async for notify in conn.notifies(timeout=15):
                        on_notify(notify)
                    await conn.execute("SELECT 1")  # A dead peer is noticed only by writing to it.
            finally:
                await conn.close()
        except psycopg.OperationalError:
            await asyncio.sleep(0.25)
