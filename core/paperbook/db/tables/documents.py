"""The members of several bundles, with the kind and the parties that were read in each."""

from uuid import UUID

from paperbook.db.connection import Connection, fetch_all
from paperbook.db.tables import projection, replacements
from paperbook.domain.documents import Document

_READ = """
SELECT c.bundle_id, m.first_page, m.last_page, classify.body #>> '{result,kind,value}' AS kind,
       jsonb_path_query_array(card.body, '$.result.parties[*].name') AS parties
FROM bundles b JOIN claims c ON (c.bundle_id, c.generation) = (b.id, b.generation)
JOIN members m ON (m.bundle_id, m.generation, m.ordinal) = (c.bundle_id, c.generation, c.ordinal)
LEFT JOIN drops classify ON (classify.run_id, classify.step, classify.outcome) = (c.run_id, 'classify', 'applied')
LEFT JOIN drops card ON (card.run_id, card.step, card.outcome) = (c.run_id, 'card', 'applied')
WHERE b.id = ANY(%s)
"""


async def of_bundles(conn: Connection, bundle_ids: list[UUID]) -> list[Document]:
    """Return these bundles' members, oldest bundle first."""
    # Matched by their pages, since a recut between the two queries would change the ordinals.
    read = {tuple(row[:3]): (row.kind, tuple(row.parties or ())) for row in await fetch_all(conn, _READ, [bundle_ids])}
    query = f"SELECT id FROM unnest(%s::uuid[]) id WHERE {replacements.IS_REPLACED.format('id')}"
    replaced = {row.id for row in await fetch_all(conn, query, [bundle_ids])}
    return [
        Document(
            bundle_id,
            name,
            row,
            *read.get((bundle_id, row.first_page, row.last_page), (None, ())),
            bundle_id in replaced,
        )
        for bundle_id, name, row in await projection.rows_of(conn, bundle_ids)
    ]
