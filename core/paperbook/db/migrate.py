"""Migrating a database to this version's schema, and creating plugins' tables."""

from collections.abc import Mapping, Sequence

import psycopg

from paperbook.db.binaries import MIN_POSTGRES_VERSION
from paperbook.db.connection import CONNECT_TIMEOUT, Connection, fetch_all
from paperbook.errors import ConfigError, PaperbookError, for_status
from paperbook.jobs.sql import ANY_LIVE_WORKER
from paperbook_migrations import HEAD

_MIGRATION_LOCK = 0x7061_7065_7262_6B01


def prepare(conninfo: str, *, upgrade: bool) -> None:
    """Ensure that the database has this version's schema.

    An empty database is set up. An older schema is migrated if `upgrade` is true, and is an error otherwise.
    """
    with _connect(conninfo) as conn:
        # The process ids differ only behind a pooler. A pooler in session mode works, so test it before refusing it.
        if conn.execute("SELECT pg_backend_pid()").fetchone() != (conn.info.backend_pid,):
            check_notifications(conninfo)
        if (revision := _revision(conn)) == HEAD:
            return
        if revision and revision < HEAD and not upgrade:
            conn.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])  # Wait for any migration in progress.
            if (revision := _revision(conn)) == HEAD:
                return
            raise PaperbookError(
                f"The database has schema {revision}, and this Paperbook needs {HEAD}. Stop the workers, take a backup "
                "with the version that they run, and then run `paperbook migrate`."
            )
    migrate(conninfo)


def migrate(conninfo: str, to: str = HEAD) -> None:
    """Upgrade the schema to revision `to`. Safe to run twice, or from several hosts at once."""
    with _connect(conninfo) as conn:
        if conn.info.parameter_status("server_encoding") != "UTF8":
            raise ConfigError("The database must use the UTF8 encoding. Create it with ENCODING 'UTF8'.")
        if conn.info.server_version < MIN_POSTGRES_VERSION * 10_000:
            raise ConfigError(
                f"The server is Postgres {conn.info.server_version // 10_000}. "
                f"It must be {MIN_POSTGRES_VERSION} or later."
            )
        conn.execute("SET lock_timeout = 0; SET statement_timeout = 0")
        conn.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        if (revision := _revision(conn)) == to:
            return
        if revision and revision < to and conn.execute(ANY_LIVE_WORKER, {"stalled_after": 10}).rowcount:
            raise PaperbookError("A worker of the older version is still running. Stop every worker first.")
        _upgrade(conninfo, revision, to)


def revision_of(conninfo: str) -> str | None:
    """Return the database's schema revision, or None if it has never been migrated."""
    with _connect(conninfo) as conn:
        return _revision(conn)


async def migrate_plugins(conn: Connection, steps: Mapping[str, Sequence[str]]) -> None:
    """Run each SQL step from the plugins' `tables` hooks that has not yet been run on this database."""

    async def pending_steps() -> list[tuple[str, int, str]]:
        done = dict(await fetch_all(conn, "SELECT plugin, count(*) FROM plugin_steps GROUP BY plugin"))
        if ahead := [plugin for plugin in steps if done.get(plugin, 0) > len(steps[plugin])]:
            raise ConfigError(f"The tables of plugin {ahead[0]} are newer than the plugin. Upgrade it, or disable it.")
        return [(p, n, sql) for p in steps for n, sql in enumerate(steps[p]) if n >= done.get(p, 0)]

    if steps and await pending_steps():
        async with conn.transaction():
            await conn.execute("SET LOCAL lock_timeout = 0")
            await conn.execute("SELECT pg_advisory_xact_lock(%s)", [_MIGRATION_LOCK])
            for plugin, number, statement in await pending_steps():
                try:
                    await conn.execute(statement)
                except psycopg.ProgrammingError as error:
                    raise ConfigError(f"Plugin {plugin} cannot make its tables: {for_status(error)}") from error
                await conn.execute("INSERT INTO plugin_steps VALUES (%s, %s, %s)", [plugin, number, statement])


def _connect(conninfo: str) -> psycopg.Connection:
    try:
        return psycopg.connect(conninfo, autocommit=True, connect_timeout=CONNECT_TIMEOUT, prepare_threshold=None)
    except psycopg.ProgrammingError as error:
        # libpq's own message would repeat the string, password and all.
        raise ConfigError(
            "PAPERBOOK_DATABASE_URL is not a Postgres URL. It looks like postgresql://user@host/database."
        ) from error
    except psycopg.OperationalError as error:
        raise PaperbookError(f"Cannot reach the database: {str(error).splitlines()[0]}") from error


def check_notifications(conninfo: str) -> None:
    """Raise `ConfigError` unless LISTEN/NOTIFY works through this connection string.

    This detects a pooler in transaction mode, behind which notifications never arrive and prepared statements fail.
    """
    with _connect(conninfo) as conn, _connect(conninfo) as other:
        conn.execute("LISTEN paperbook_probe")
        other.execute("NOTIFY paperbook_probe")
        received = list(conn.notifies(timeout=2, stop_after=1))
        conn.execute("UNLISTEN paperbook_probe")
    if not received:
        raise ConfigError(
            "Notifications do not come through PAPERBOOK_DATABASE_URL. It looks like a pooler in transaction mode, "
            "such as PgBouncer. Connect to Postgres directly."
        )


def _revision(conn: psycopg.Connection) -> str | None:
    if conn.execute("SELECT to_regclass('alembic_version')").fetchone() == (None,):
        return None
    row = conn.execute("SELECT version_num FROM alembic_version").fetchone()
    return row[0] if row else None


def _upgrade(conninfo: str, revision: str | None, to: str) -> None:
    # alembic takes longer to import than most commands take to run.
    import alembic.command
    import alembic.config
    import alembic.script
    import sqlalchemy

    config = alembic.config.Config()
    config.set_main_option("script_location", "paperbook_migrations:.")
    known = {script.revision for script in alembic.script.ScriptDirectory.from_config(config).walk_revisions()}
    if revision is not None and revision not in known:
        raise PaperbookError(
            f"The database has schema '{revision}', which is newer than this Paperbook's. Upgrade Paperbook, "
            "or give it a database of its own."
        )
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://", creator=lambda: psycopg.connect(conninfo), poolclass=sqlalchemy.NullPool
    )
    try:
        with engine.connect() as connection:
            config.attributes["connection"] = connection
            alembic.command.upgrade(config, to)
    except sqlalchemy.exc.DBAPIError as error:
        not_owner = isinstance(error.orig, psycopg.errors.InsufficientPrivilege | psycopg.errors.InvalidSchemaName)
        remedy = " Make the role the owner of the database." if not_owner else ""
        raise PaperbookError(f"Cannot set up the database: {str(error.orig).splitlines()[0]}.{remedy}") from error
