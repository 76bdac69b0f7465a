"""Database connections and the pool, with helpers for queries, outages and savepoints."""

import asyncio
import logging
import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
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
SET_DEFAULT_LOCK_TIMEOUT = "SET lock_timeout = '10s'"


async def _configure(conn: Connection) -> None:
    # The time-outs make a frozen process lose the bundle's lock, and stop others from waiting long for it.
    # A pass reads drops after it gets the lock, so it needs READ COMMITTED's fresh snapshot for each statement.
    await conn.execute(
        f"{SET_DEFAULT_LOCK_TIMEOUT}; SET idle_in_transaction_session_timeout = '30s';"
        "SET default_transaction_isolation = 'read committed';"
        # Compiling a query, or trying every order of a bundle's many joins, takes longer than running it.
        "SET jit = off; SET join_collapse_limit = 4"
    )


async def connect(conninfo: str) -> Connection:
    """Open a connection configured like the pool's, for a task that must not wait for the pool."""
    conn: Connection = await psycopg.AsyncConnection.connect(
        conninfo, autocommit=True, row_factory=namedtuple_row, connect_timeout=CONNECT_TIMEOUT
    )
    await _configure(conn)
    return conn


@asynccontextmanager
async def open_pool(conninfo: str) -> AsyncIterator[Pool]:
    """Open a pool of autocommit connections whose rows are named tuples. Transactions must be opened explicitly."""
    pool: Pool = AsyncConnectionPool(
        conninfo,
        kwargs={"autocommit": True, "row_factory": namedtuple_row, "connect_timeout": CONNECT_TIMEOUT},
        configure=_configure,
        min_size=2,
        max_size=10,
        timeout=CONNECT_TIMEOUT,
        # The pool doubles its pause between tries. Giving up early makes recovery from an outage quick.
        reconnect_timeout=4,
        open=False,
    )
    async with pool:
        yield pool


@contextmanager
def broken_after(conn: Connection, seconds: float) -> Iterator[None]:
    """Break a connection if the block takes this long, so that a query with no reply raises `OperationalError`.

    Cancelling the query would not do, since psycopg then waits for the server's reply.
    """

    def shut_down() -> None:
        with suppress(OSError, psycopg.OperationalError), socket.socket(fileno=os.dup(conn.fileno())) as duplicate:
            duplicate.shutdown(socket.SHUT_RDWR)

    timer = asyncio.get_running_loop().call_later(seconds, shut_down)
    try:
        yield
    finally:
        timer.cancel()


async def fetch_one(conn: Connection, query: str, params: Any = None) -> Any:
    """Run a query and return its first row, or None if it has no rows."""
    return await (await conn.execute(query, params)).fetchone()


async def fetch_all(conn: Connection, query: str, params: Any = None) -> list[Any]:
    return await (await conn.execute(query, params)).fetchall()


def is_outage(error: BaseException) -> bool:
    """Return whether an error means that the database or a lock was unavailable, so the work is not at fault."""
    return isinstance(error, psycopg.Error) and (
        (error.sqlstate or "").startswith(("08", "57P", "55P03", "25P03", "53300"))
        or (error.sqlstate is None and isinstance(error, psycopg.OperationalError))
    )


async def retry_through_outages(work: Callable[[], Awaitable[T]]) -> T:
    """Run idempotent work, and retry it for as long as the database is unavailable or its disk is full."""
    while True:
        try:
            return await work()
        except psycopg.Error as error:
            if not is_outage(error) and not isinstance(error, psycopg.errors.DiskFull):
                raise
            log.debug("waiting for the database: %s", type(error).__name__)
            await asyncio.sleep(0.25)


class Savepoint:
    """The outcome of a `catch_in_savepoint` block. `error` is what the block raised, or None."""

    error: Exception | None = None


@asynccontextmanager
async def catch_in_savepoint(conn: Connection) -> AsyncIterator[Savepoint]:
    """Run a block under a savepoint. If it raises, roll the block back and store the error instead of raising it.

    The error is still raised if the enclosing transaction cannot continue.
    """
    savepoint = Savepoint()
    try:
        async with conn.transaction():
            yield savepoint
            if conn.info.transaction_status is TransactionStatus.INERROR:
                # The block swallowed a database error. Releasing the savepoint would abort the transaction.
                raise psycopg.errors.InFailedSqlTransaction("a database error was caught and not raised again")
    except Exception as error:
        if conn.info.transaction_status is not TransactionStatus.INTRANS:
            raise
        savepoint.error = error
