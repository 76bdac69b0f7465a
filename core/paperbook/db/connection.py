"""Connections, and telling an outage from a fault."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.rows import namedtuple_row
from psycopg_pool import AsyncConnectionPool

log = logging.getLogger(__name__)

Connection = psycopg.AsyncConnection[Any]
Pool = AsyncConnectionPool[Connection]
T = TypeVar("T")

CONNECT_TIMEOUT = 10
USUAL_LOCK_WAIT = "SET lock_timeout = '10s'"


async def _configure(conn: Connection) -> None:
    # A frozen process loses the bundle's lock, and nobody waits behind it for long.
    # A pass reads drops after it gets the lock, so it needs a fresh snapshot for each statement.
    await conn.execute(
        f"{USUAL_LOCK_WAIT}; SET idle_in_transaction_session_timeout = '30s';"
        "SET default_transaction_isolation = 'read committed'"
    )


async def connect(conninfo: str) -> Connection:
    """One like the pool's, for a duty that must not wait for that."""
    conn: Connection = await psycopg.AsyncConnection.connect(
        conninfo, autocommit=True, row_factory=namedtuple_row, connect_timeout=CONNECT_TIMEOUT
    )
    await _configure(conn)
    return conn


@asynccontextmanager
async def open_pool(conninfo: str) -> AsyncIterator[Pool]:
    """Autocommit connections whose rows are named tuples. A transaction is always opened by name."""
    pool: Pool = AsyncConnectionPool(
        conninfo,
        kwargs={"autocommit": True, "row_factory": namedtuple_row, "connect_timeout": CONNECT_TIMEOUT},
        configure=_configure,
        min_size=2,
        max_size=10,
        timeout=CONNECT_TIMEOUT,
        # The pool doubles its pause between tries. Giving up early keeps the return from an outage quick.
        reconnect_timeout=4,
        open=False,
    )
    async with pool:
        yield pool


async def fetch_one(conn: Connection, query: str, params: Any = None) -> Any:
    """The first row, or None."""
    return await (await conn.execute(query, params)).fetchone()


async def fetch_all(conn: Connection, query: str, params: Any = None) -> list[Any]:
    return await (await conn.execute(query, params)).fetchall()


def is_outage(error: BaseException) -> bool:
    """The database could not be reached, or a lock could not be had: the work itself is not at fault."""
    return isinstance(error, psycopg.Error) and (
        (error.sqlstate or "").startswith(("08", "57P", "55P03", "25P03", "53300"))
        or (error.sqlstate is None and isinstance(error, psycopg.OperationalError))
    )


async def retry_through_outages(work: Callable[[], Awaitable[T]]) -> T:
    """Repeat idempotent work until the database takes it."""
    while True:
        try:
            return await work()
        except psycopg.Error as error:
            if not is_outage(error) and not isinstance(error, psycopg.errors.DiskFull):
                raise
            log.debug("waiting for the database: %s", type(error).__name__)
            await asyncio.sleep(0.25)


class Savepoint:
    error: Exception | None = None


@asynccontextmanager
async def catch_in_savepoint(conn: Connection) -> AsyncIterator[Savepoint]:
    """Run a block under a savepoint. If it raises, undo it and note the error; the transaction goes on."""
    savepoint = Savepoint()
    try:
        async with conn.transaction():
            yield savepoint
            if conn.info.transaction_status is TransactionStatus.INERROR:
                # The block swallowed a database error. Releasing the savepoint would doom the transaction.
                raise psycopg.errors.InFailedSqlTransaction("a database error was caught and not raised again")
    except Exception as error:
        if conn.info.transaction_status is not TransactionStatus.INTRANS:
            raise
        savepoint.error = error
