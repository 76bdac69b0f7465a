"""Taking a backup while workers run.

The rows come from one snapshot. Files never change, and are stored before a row names them, so all that is needed is
that none is removed meanwhile.
"""

import asyncio
import zipfile
from graphlib import TopologicalSorter
from importlib.metadata import version
from pathlib import Path

from psycopg import sql

from paperbook.db.connection import Connection, connect, fetch_all, fetch_one
from paperbook.db.tables import audit, files, matters
from paperbook.errors import InputError, StoreError
from paperbook.jobs.sql import BACKED_UP_AS, NOT_BACKED_UP
from paperbook.storage.store import Store
from paperbook.upkeep import archive
from paperbook.upkeep.archive import Manifest
from paperbook.upkeep.verify import damage_of

# What belongs to running processes, and what the manifest holds.
LEFT_OUT = NOT_BACKED_UP | {"workers", "leg_tickets", "password_tries", "alembic_version", "plugin_steps"}

_TABLES = """
SELECT c.relname AS name,
       ARRAY(SELECT attname::text FROM pg_attribute
             WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
             ORDER BY attnum) AS columns,
       ARRAY(SELECT other.relname::text FROM pg_constraint JOIN pg_class other ON other.oid = confrelid
             WHERE conrelid = c.oid AND confrelid <> c.oid) AS needs
FROM pg_class c WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace ORDER BY relname
"""
PLAIN_TEXT = "SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3; SET client_encoding = UTF8"
"""So that two servers with other settings read a value alike."""
NO_TIME_LIMITS = "SET lock_timeout = 0; SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0"


async def backup(conninfo: str, store: Store, file: Path) -> Manifest:
    if file.is_dir():
        raise InputError(f"{file} is a folder. Name the file to write.")
    async with await connect(conninfo) as conn:
        await conn.execute(f"{PLAIN_TEXT}; {NO_TIME_LIMITS}; SET idle_session_timeout = 0")
        await conn.execute("SELECT pg_advisory_lock(%s)", [files.BACKUP_LOCK])
        for firm_id in (await matters.firms(conn)).values():
            await audit.record(conn, "backup", firm_id=firm_id)
        try:
            with archive.writing(file) as whole:
                manifest, keys = await _copy_rows(conn, whole)
                for key in sorted(keys):
                    (manifest.files if await _copy_file(store, key, whole) else manifest.missing).append(key)
                if manifest.missing:
                    await conn.execute("SELECT")  # If the lock has gone with its connection, the store is not at fault.
                if manifest.missing and file.exists():
                    raise StoreError(
                        f"The store at {store} lacks {len(manifest.missing)} of {len(keys)} files, so {file} was not "
                        "replaced. Run `paperbook verify`, or name a new file."
                    )
                archive.add_manifest(whole, manifest)
        except OSError as error:
            raise InputError(f"Cannot write {file}: {error.strerror}.") from error
    return manifest


async def _copy_rows(conn: Connection, whole: zipfile.ZipFile) -> tuple[Manifest, set[str]]:
    async with conn.transaction():
        await conn.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        found = {table.name: table for table in await fetch_all(conn, _TABLES)}
        order = TopologicalSorter({name: table.needs for name, table in found.items()}).static_order()
        steps = "SELECT plugin, array_agg(statement ORDER BY step) FROM plugin_steps GROUP BY plugin"
        head = await fetch_one(conn, "SELECT version_num, now() FROM alembic_version")
        manifest = Manifest(
            paperbook=version("paperbook"),
            revision=head.version_num,
            taken_at=head.now,
            plugin_steps=dict(await fetch_all(conn, steps)),
            tables={name: found[name].columns for name in order if name not in LEFT_OUT},
        )
        for name, columns in manifest.tables.items():
            changed = BACKED_UP_AS.get(name, {})
            values = [sql.SQL(changed[column]) if column in changed else sql.Identifier(column) for column in columns]
            query = sql.SQL("COPY (SELECT {} FROM {}) TO STDOUT").format(
                sql.SQL(", ").join(values), sql.Identifier(name)
            )
            with whole.open(f"tables/{name}", "w", force_zip64=True) as entry:
                async with conn.cursor().copy(query) as rows:
                    async for row in rows:
                        entry.write(row)
        return manifest, await files.named(conn)


async def _copy_file(store: Store, key: str, whole: zipfile.ZipFile) -> bool:
    """One lost file must not cost the firm its backup of all the others."""
    try:
        async with store.local(key) as path:
            if await damage_of(key, path):
                return False
            await asyncio.to_thread(whole.write, path, f"files/{key}", zipfile.ZIP_STORED)
    except StoreError:
        if await store.has(key):
            raise
        return False
    return True
