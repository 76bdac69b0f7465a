"""What counsel has done to a matter's list of dates.

An edit has a row for each page that told its event, with that page's words, so that a new reading can be matched to it.
"""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from paperbook import api

TABLES = [
    """CREATE TABLE chronology_edits (
           id uuid NOT NULL,
           matter_id uuid NOT NULL REFERENCES matters (id) ON DELETE CASCADE,
           firm_id uuid NOT NULL,
           bundle_id uuid REFERENCES bundles (id) ON DELETE CASCADE,  -- null if counsel gave the entry no source
           page integer,
           found_date text NOT NULL,
           found_what text NOT NULL,
           quote text,
           added boolean NOT NULL,
           date text,
           what text,
           starred boolean NOT NULL DEFAULT false,
           hidden boolean NOT NULL DEFAULT false,
           UNIQUE (id, bundle_id, page)
       );
       CREATE INDEX chronology_edits_of_matter ON chronology_edits (matter_id)""",
    """ALTER TABLE chronology_edits
           ADD followed_to uuid REFERENCES bundles (id) ON DELETE SET NULL,  -- the new version of its bundle
           ADD placed boolean NOT NULL DEFAULT false;  -- its words were found there
       CREATE INDEX chronology_edits_of_bundle ON chronology_edits (bundle_id);
       CREATE INDEX chronology_edits_followed ON chronology_edits (followed_to) WHERE followed_to IS NOT NULL""",
]


class Anchor(NamedTuple):
    """A page that told an edited event, and what it said."""

    bundle_id: UUID | None
    page: int | None
    found_date: str
    found_what: str
    quote: str | None


class Edit(NamedTuple):
    """Counsel's work on one entry. A `date` or a `what` of None leaves what was found."""

    id: UUID
    anchors: list[Anchor]
    added: bool
    date: str | None
    what: str | None
    starred: bool
    hidden: bool


async def of_matter(matter: api.MatterView, *, replaced: bool) -> list[Edit]:
    """Return the matter's edits. Only with `replaced` do they keep anchors that were carried over to a new version."""
    edits: dict[UUID, Edit] = {}
    query = """SELECT e.* FROM chronology_edits e LEFT JOIN visible v ON v.id = e.bundle_id
               WHERE matter_id = %(id)s AND (%(all)s OR (v.replaced AND e.placed) IS NOT TRUE)
               ORDER BY e.id, bundle_id, page"""
    for row in await matter.desk.sql(query, {"id": matter.id, "all": replaced}, within=matter.id):
        edit = edits.setdefault(row.id, Edit(row.id, [], row.added, row.date, row.what, row.starred, row.hidden))
        edit.anchors.append(Anchor(row.bundle_id, row.page, row.found_date, row.found_what, row.quote))
    return list(edits.values())


async def carry_over(view: api.BundleView) -> None:
    """Give each edit that is anchored to the version that a bundle replaces an anchor where its words now are."""
    ids = {"new": view.bundle.id, "old": view.bundle.replaces and view.bundle.replaces.id}
    waiting = "bundle_id = %(old)s AND followed_to IS DISTINCT FROM %(new)s"
    for old in await view.desk.sql(f"SELECT id, page, quote FROM chronology_edits WHERE {waiting}", ids):
        page, quote, _ = await view.follow(old.page, old.quote or "") or (None, None, None)
        await view.desk.sql(
            f"""WITH old AS (UPDATE chronology_edits SET followed_to = %(new)s, placed = %(page)s::int IS NOT NULL
                             WHERE id = %(id)s AND page = %(old_page)s AND {waiting} RETURNING *)
                INSERT INTO chronology_edits
                SELECT id, matter_id, firm_id, %(new)s, %(page)s, found_date, found_what, %(quote)s, added, date, what,
                       starred, hidden FROM old WHERE placed ON CONFLICT DO NOTHING""",
            ids | {"id": old.id, "old_page": old.page, "page": page, "quote": quote or None},
        )


async def begin(
    matter: api.MatterView,
    edit_id: UUID,
    anchors: Sequence[Anchor],
    *,
    added: bool,
    date: str | None = None,
    what: str | None = None,
) -> None:
    """Store an edit, unless it is stored already."""
    columns = {name: [getattr(anchor, name) for anchor in anchors] for name in Anchor._fields}
    await matter.desk.sql(
        """INSERT INTO chronology_edits
               (id, matter_id, firm_id, bundle_id, page, found_date, found_what, quote, added, date, what)
           SELECT %(id)s, %(matter)s, (SELECT firm_id FROM matters WHERE id = %(matter)s), anchor.*,
                  %(added)s, %(date)s, %(what)s
           FROM unnest(%(bundle_id)s::uuid[], %(page)s::int[], %(found_date)s::text[], %(found_what)s::text[],
                       %(quote)s::text[]) anchor
           WHERE NOT EXISTS (SELECT FROM chronology_edits WHERE matter_id = %(matter)s AND id = %(id)s)
           ON CONFLICT DO NOTHING""",
        columns | {"id": edit_id, "matter": matter.id, "added": added, "date": date, "what": what},
    )


async def change(matter: api.MatterView, edit_id: UUID, **changes: object) -> None:
    """Set some of an edit's `date`, `what`, `starred` and `hidden`."""
    if settings := [f"{name} = %({name})s" for name in ("date", "what", "starred", "hidden") if name in changes]:
        query = f"UPDATE chronology_edits SET {', '.join(settings)} WHERE matter_id = %(matter)s AND id = %(id)s"
        await matter.desk.sql(query, changes | {"id": edit_id, "matter": matter.id})


async def drop_anchors(matter: api.MatterView, edit_id: UUID, anchors: Sequence[Anchor]) -> None:
    """Take the tellings that have these anchors' words out of an edit."""
    await matter.desk.sql(
        "DELETE FROM chronology_edits WHERE matter_id = %(matter)s AND id = %(id)s AND found_what = ANY(%(whats)s)",
        {"id": edit_id, "matter": matter.id, "whats": [anchor.found_what for anchor in anchors]},
    )


async def undo(matter: api.MatterView, edit_id: UUID) -> bool:
    """Remove an edit, and return whether there was one."""
    query = "DELETE FROM chronology_edits WHERE matter_id = %(matter)s AND id = %(id)s RETURNING id"
    return bool(await matter.desk.sql(query, {"id": edit_id, "matter": matter.id}))
