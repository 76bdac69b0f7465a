"""Permanently deleting a bundle or a matter, and the legal holds that forbid it."""

import asyncio
from collections.abc import Sequence
from uuid import UUID

from paperbook.db.connection import Connection, Pool, fetch_all, fetch_one
from paperbook.db.tables import audit, bundles, files, kept_files, matters, plugin_rows, replacements
from paperbook.errors import ConflictError, StoreError
from paperbook.jobs.sql import DELETE_JOBS_OF_BUNDLE
from paperbook.settle.deliver import wake
from paperbook.storage.store import Store

_JOB_STOP_SECONDS = 4.0
"""Seconds to wait for workers to learn, at their next heartbeat, that their jobs were deleted."""
_CLOCK_SKEW = 900
_POSTPONE = "UPDATE erasures SET due_at = now() + least(now() - deleted_at, interval '1 hour') WHERE bundle_id = %s"


async def set_hold(conn: Connection, on: bool, *, bundle_id: UUID | None = None, matter_id: UUID | None = None) -> None:
    """Place or release a legal hold on a bundle or a matter. Pass exactly one of the two ids."""
    async with conn.transaction():
        table = "bundles" if bundle_id else "matters"
        await conn.execute(f"UPDATE {table} SET legal_hold = %s WHERE id = %s", [on, bundle_id or matter_id])
        await bundles.announce(conn, bundle_id or matter_id)
        await audit.record(conn, "legal hold" if on else "release legal hold", bundle_id=bundle_id, matter_id=matter_id)


async def holds(conn: Connection) -> list[tuple[str, UUID, str]]:
    """Return the kind ("matter" or "bundle"), id and name of everything that is under a legal hold."""
    query = """SELECT 'matter' AS kind, id, name FROM matters WHERE legal_hold
               UNION ALL SELECT 'bundle', id, name FROM bundles WHERE legal_hold"""
    return [tuple(row) for row in await fetch_all(conn, query)]


async def delete_bundle(pool: Pool, store: Store, bundle_id: UUID) -> None:
    """Delete a bundle's rows, then its files. Raises `ConflictError` under a legal hold or during a backup."""
    async with pool.connection() as conn, conn.transaction():
        await bundles.require(conn, bundle_id)
        made_from_it = await kept_files.delete_made_from(conn, bundle_id)
        if earlier := await replacements.pass_over(conn, bundle_id):
            await wake(conn, earlier)
        jobs_running = await _delete_rows(conn, [bundle_id])
    await _erase(pool, store, [bundle_id], jobs_running)
    for key in made_from_it:  # It may be stored under another bundle. If this fails, the sweeper collects it.
        await store.discard(key, older_than=-_CLOCK_SKEW)


async def delete_matter(pool: Pool, store: Store, matter_id: UUID) -> int:
    """Delete a matter with all of its bundles, or nothing at all. Returns the number of bundles deleted.

    The default matter is only emptied, so that an `ingest` that names no matter never goes to a different one.
    """
    async with pool.connection() as conn, conn.transaction():
        # This lock blocks new uploads, whose rows have a foreign key to the matter.
        matter = await fetch_one(conn, "SELECT legal_hold FROM matters WHERE id = %s FOR UPDATE", [matter_id])
        if matter and matter.legal_hold:
            raise ConflictError("The matter is under a legal hold. Nothing was deleted.")
        rows = await fetch_all(conn, "SELECT id FROM bundles WHERE matter_id = %s ORDER BY id", [matter_id])
        jobs_running = await _delete_rows(conn, bundle_ids := [row.id for row in rows])
        await audit.record(conn, "delete matter", matter_id=matter_id)
        await plugin_rows.delete(conn, "matter_id", matter_id)
        if matter_id != await matters.find(conn, None):
            await conn.execute("DELETE FROM matters WHERE id = %s", [matter_id])
    await _erase(pool, store, bundle_ids, jobs_running)
    return len(bundle_ids)


async def _delete_rows(conn: Connection, bundle_ids: Sequence[UUID]) -> bool:
    """Delete bundles' rows and jobs, and schedule their files for erasure. Returns whether any job was running."""
    if not await files.may_remove(conn):
        raise ConflictError("A backup is running. Nothing was deleted: try again when it has ended.")
    jobs_running = False
    for bundle_id in bundle_ids:
        await bundles.lock(conn, bundle_id)
        if (held := await bundles.is_held(conn, bundle_id)) is None:
            continue
        if held:
            raise ConflictError(
                f"Bundle {str(bundle_id)[:8]} or its matter is under a legal hold. Nothing was deleted."
            )
        await audit.record(conn, "delete", bundle_id=bundle_id)
        # The jobs are deleted too, because a job's note may quote the document.
        jobs_running |= any(job.running for job in await fetch_all(conn, DELETE_JOBS_OF_BUNDLE, [str(bundle_id)]))
        await plugin_rows.delete(conn, "bundle_id", bundle_id)
        await conn.execute(
            """WITH gone AS (DELETE FROM bundles WHERE id = %s RETURNING firm_id, id)
               INSERT INTO erasures SELECT * FROM gone ON CONFLICT DO NOTHING""",
            [bundle_id],
        )
        await conn.execute("SELECT pg_notify(%s, %s)", [bundles.PROGRESS_CHANNEL, str(bundle_id)])
    return jobs_running


async def _erase(pool: Pool, store: Store, bundle_ids: Sequence[UUID], jobs_running: bool) -> None:
    """Erase deleted bundles' files, after giving any running jobs time to stop."""
    if jobs_running:
        await asyncio.sleep(_JOB_STOP_SECONDS)
    try:
        for bundle_id in bundle_ids:
            await _erase_files(pool, store, bundle_id)
        await store.clear_scratch()
    except StoreError as error:
        raise StoreError(
            f"The rows are deleted, but {error}. A worker erases the files once that is mended."
        ) from error


async def finish_erasures(pool: Pool, store: Store) -> None:
    """Erase the files of recently deleted bundles again, where that is due. Workers call this periodically.

    It completes an interrupted delete, and removes anything that a frozen worker wrote when it resumed.
    """
    async with pool.connection() as conn:
        due = await fetch_all(conn, "SELECT bundle_id FROM erasures WHERE due_at < now()")
    for row in due:
        try:
            await _erase_files(pool, store, row.bundle_id)
        except StoreError:  # Object Lock may keep these files for years, so let the other bundles go first.
            async with pool.connection() as conn:
                await conn.execute(_POSTPONE, [row.bundle_id])
            raise


async def _erase_files(pool: Pool, store: Store, bundle_id: UUID) -> None:
    """Erase a deleted bundle's files, and schedule another erasure, at doubling intervals for a day."""
    async with pool.connection() as conn, conn.transaction():
        await conn.execute("SET LOCAL idle_in_transaction_session_timeout = '10min'")
        # A new upload of the same bytes has the same id. It deletes this row before it stores a file, so this row's
        # lock makes it wait.
        reschedule = "UPDATE erasures SET due_at = greatest(due_at, now() + (now() - deleted_at)) WHERE bundle_id = %s"
        if (await conn.execute(reschedule, [bundle_id])).rowcount and await bundles.get(conn, bundle_id) is None:
            await store.erase(bundle_id)
        await conn.execute(
            "DELETE FROM erasures WHERE bundle_id = %s AND deleted_at < now() - interval '1 day'", [bundle_id]
        )
