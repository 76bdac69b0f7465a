"""Deleting a bundle or a matter for good, and the legal hold that forbids it."""

import asyncio
from collections.abc import Sequence
from uuid import UUID

from paperbook.db.connection import Connection, Pool, fetch_all, fetch_one
from paperbook.db.tables import audit, bundles, files, matters
from paperbook.errors import ConflictError, StoreError
from paperbook.jobs.sql import DELETE_JOBS_OF_BUNDLE
from paperbook.storage.store import Store

_JOBS_STOP = 4.0
"""Seconds within which a worker's heartbeat shows it that its job is gone."""


async def set_hold(conn: Connection, on: bool, *, bundle_id: UUID | None = None, matter_id: UUID | None = None) -> None:
    async with conn.transaction():
        table = "bundles" if bundle_id else "matters"
        await conn.execute(f"UPDATE {table} SET legal_hold = %s WHERE id = %s", [on, bundle_id or matter_id])
        await audit.record(conn, "legal hold" if on else "release legal hold", bundle_id=bundle_id, matter_id=matter_id)


async def holds(conn: Connection) -> list[tuple[str, UUID, str]]:
    query = """SELECT 'matter' AS kind, id, name FROM matters WHERE legal_hold
               UNION ALL SELECT 'bundle', id, name FROM bundles WHERE legal_hold"""
    return [tuple(row) for row in await fetch_all(conn, query)]


async def delete_bundle(pool: Pool, store: Store, bundle_id: UUID) -> None:
    async with pool.connection() as conn, conn.transaction():
        await bundles.require(conn, bundle_id)
        busy = await _delete_rows(conn, [bundle_id])
    await _erase(pool, store, [bundle_id], busy)


async def delete_matter(pool: Pool, store: Store, matter_id: UUID) -> int:
    """All of it or none. The first matter is only emptied: an `ingest` that names none must not land in another."""
    async with pool.connection() as conn, conn.transaction():
        # This lock keeps a new upload out, since its row would refer to the matter's.
        matter = await fetch_one(conn, "SELECT legal_hold FROM matters WHERE id = %s FOR UPDATE", [matter_id])
        if matter and matter.legal_hold:
            raise ConflictError("The matter is under a legal hold. Nothing was deleted.")
        rows = await fetch_all(conn, "SELECT id FROM bundles WHERE matter_id = %s ORDER BY id", [matter_id])
        busy = await _delete_rows(conn, inside := [row.id for row in rows])
        await audit.record(conn, "delete matter", matter_id=matter_id)
        if matter_id != await matters.find(conn, None):
            await conn.execute("DELETE FROM matters WHERE id = %s", [matter_id])
    await _erase(pool, store, inside, busy)
    return len(inside)


async def _delete_rows(conn: Connection, bundle_ids: Sequence[UUID]) -> bool:
    """Whether a job was running on one of them."""
    if not await files.may_remove(conn):
        raise ConflictError("A backup is running. Nothing was deleted: try again when it has ended.")
    busy = False
    for bundle_id in bundle_ids:
        await bundles.lock(conn, bundle_id)
        row = await fetch_one(
            conn,
            """SELECT b.legal_hold OR m.legal_hold AS held FROM bundles b JOIN matters m ON m.id = b.matter_id
               WHERE b.id = %s FOR UPDATE OF b FOR SHARE OF m""",
            [bundle_id],
        )
        if row is None:
            continue
        if row.held:
            raise ConflictError(
                f"Bundle {str(bundle_id)[:8]} or its matter is under a legal hold. Nothing was deleted."
            )
        await audit.record(conn, "delete", bundle_id=bundle_id)
        # A job's note may quote the document.
        busy |= any(job.running for job in await fetch_all(conn, DELETE_JOBS_OF_BUNDLE, [str(bundle_id)]))
        await conn.execute(
            """WITH gone AS (DELETE FROM bundles WHERE id = %s RETURNING firm_id, id)
               INSERT INTO erasures SELECT * FROM gone ON CONFLICT DO NOTHING""",
            [bundle_id],
        )
        await conn.execute("SELECT pg_notify(%s, %s)", [bundles.PROGRESS_CHANNEL, str(bundle_id)])
    return busy


async def _erase(pool: Pool, store: Store, bundle_ids: Sequence[UUID], busy: bool) -> None:
    if busy:
        await asyncio.sleep(_JOBS_STOP)
    try:
        for bundle_id in bundle_ids:
            await _erase_files(pool, store, bundle_id)
        await store.clear_scratch()
    except StoreError as error:
        raise StoreError(
            f"The rows are deleted, but {error}. A worker erases the files once that is mended."
        ) from error


async def finish_erasures(pool: Pool, store: Store) -> None:
    """The sweeper's part: after a delete that was cut short, and after whatever a frozen worker writes on waking."""
    async with pool.connection() as conn:
        due = await fetch_all(conn, "SELECT bundle_id FROM erasures WHERE due_at < now()")
    for row in due:
        await _erase_files(pool, store, row.bundle_id)


async def _erase_files(pool: Pool, store: Store, bundle_id: UUID) -> None:
    async with pool.connection() as conn, conn.transaction():
        await conn.execute("SET LOCAL idle_in_transaction_session_timeout = '10min'")
        # An upload of the same bytes has the same id. It deletes this row before it stores a file, so it waits here.
        again = "UPDATE erasures SET due_at = greatest(due_at, now() + (now() - deleted_at)) WHERE bundle_id = %s"
        if (await conn.execute(again, [bundle_id])).rowcount and await bundles.get(conn, bundle_id) is None:
            await store.erase(bundle_id)
        await conn.execute(
            "DELETE FROM erasures WHERE bundle_id = %s AND deleted_at < now() - interval '1 day'", [bundle_id]
        )
