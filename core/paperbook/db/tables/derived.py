"""The `derived_documents` table: documents that plugins make from a bundle, such as its index."""

from collections.abc import Sequence
from uuid import UUID, uuid5

from paperbook.db.connection import Connection, fetch_all, fetch_one
from paperbook.storage.store import Stored


def document_id(bundle_id: UUID, generation: int, plugin: str, kind: str) -> UUID:
    """Return the deterministic id of a plugin's document of one kind in one generation."""
    return uuid5(bundle_id, f"{generation}/{plugin}/{kind}")


async def fingerprint(conn: Connection, document: UUID) -> str | None:
    """Return a document's fingerprint, or None if it was never filed or has been retired."""
    row = await fetch_one(
        conn, "SELECT fingerprint FROM derived_documents WHERE id = %s AND retired_at IS NULL", [document]
    )
    return row.fingerprint if row else None


async def file(
    conn: Connection,
    bundle_id: UUID,
    generation: int,
    plugin: str,
    kind: str,
    stored: Stored,
    fingerprint: str,
    rebuildable: bool,
) -> None:
    """Record a stored file as the plugin's live document of this kind, and retire the previous one."""
    await retire(conn, bundle_id, plugin, kind)
    await conn.execute(
        """INSERT INTO derived_documents
               (id, firm_id, bundle_id, generation, plugin, kind, file_key, sha256, fingerprint, rebuildable)
           SELECT %s, firm_id, id, %s, %s, %s, %s, %s, %s, %s FROM bundles WHERE id = %s
           ON CONFLICT (id) DO UPDATE SET file_key = excluded.file_key, sha256 = excluded.sha256,
               fingerprint = excluded.fingerprint, rebuildable = excluded.rebuildable,
               filed_at = now(), retired_at = NULL""",
        [
            document_id(bundle_id, generation, plugin, kind),
            *(generation, plugin, kind, *stored, fingerprint, rebuildable, bundle_id),
        ],
    )


async def retire(conn: Connection, bundle_id: UUID, plugin: str, kind: str) -> None:
    """Retire a plugin's live document of one kind, if it has one."""
    await conn.execute(
        """UPDATE derived_documents SET retired_at = now()
           WHERE bundle_id = %s AND plugin = %s AND kind = %s AND retired_at IS NULL""",
        [bundle_id, plugin, kind],
    )


async def retire_for_disabled_plugins(conn: Connection, bundle_id: UUID, enabled: Sequence[str]) -> None:
    """Retire the rebuildable documents of plugins that are not enabled, since this pass may make them stale."""
    await conn.execute(
        """UPDATE derived_documents SET retired_at = now()
           WHERE bundle_id = %s AND retired_at IS NULL AND rebuildable AND plugin <> ALL(%s)""",
        [bundle_id, list(enabled)],
    )


async def rebuildable(conn: Connection, bundle_id: UUID) -> dict[tuple[str, str], str]:
    """Return the file key of each live document that its plugin can make again, by plugin and kind."""
    query = """SELECT plugin, kind, file_key FROM derived_documents
               WHERE bundle_id = %s AND retired_at IS NULL AND rebuildable"""
    return {(row.plugin, row.kind): row.file_key for row in await fetch_all(conn, query, [bundle_id])}


async def retire_all(conn: Connection, bundle_id: UUID) -> None:
    """Retire every derived document of a bundle."""
    await conn.execute(
        "UPDATE derived_documents SET retired_at = now() WHERE bundle_id = %s AND retired_at IS NULL",
        [bundle_id],
    )


async def live(conn: Connection, bundle_id: UUID, kind: str, plugins: Sequence[str]) -> Stored | None:
    """Return the live generation's document of a kind, from one of `plugins`, or None.

    Pass the enabled plugins: nothing keeps a disabled plugin's document up to date.
    """
    row = await fetch_one(
        conn,
        """SELECT d.file_key, d.sha256 FROM derived_documents d
           JOIN bundles b ON b.id = d.bundle_id AND b.generation = d.generation
           WHERE d.bundle_id = %s AND d.kind = %s AND d.plugin = ANY(%s) AND d.retired_at IS NULL
           ORDER BY d.plugin LIMIT 1""",
        [bundle_id, kind, list(plugins)],
    )
    return Stored(*row) if row else None
