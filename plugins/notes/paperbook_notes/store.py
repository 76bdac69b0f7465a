"""The notes' and issues' tables. A note is anchored to a page and its words, so a change of the split leaves it be."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from pydantic import BaseModel, BeforeValidator, Field

from paperbook import api

MAX_ISSUE_LENGTH, _MAX_LENGTH = 100, 10_000
TABLES = [
    """CREATE TABLE notes (
           id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
           bundle_id uuid NOT NULL REFERENCES bundles (id) ON DELETE CASCADE,
           firm_id uuid NOT NULL,
           page integer NOT NULL,
           quote text NOT NULL,  -- empty for a note on the whole page
           start integer NOT NULL,  -- the quote's offset in the page's text, since the same words may stand twice
           text text NOT NULL,
           issue text,
           shared boolean NOT NULL,
           author_id uuid NOT NULL,
           author text NOT NULL,
           created_at timestamptz NOT NULL DEFAULT now()
       );
       CREATE INDEX notes_of_bundle ON notes (bundle_id);
       CREATE TABLE note_issues (
           matter_id uuid NOT NULL REFERENCES matters (id) ON DELETE CASCADE,
           firm_id uuid NOT NULL,
           name text NOT NULL,
           created_at timestamptz NOT NULL DEFAULT now(),
           PRIMARY KEY (matter_id, name)
       )""",
    # A note is copied to the version that replaces its bundle, so that deleting either version leaves the other whole.
    """ALTER TABLE notes
           ADD origin uuid NOT NULL DEFAULT gen_random_uuid(),  -- copies share it, and are changed together
           ADD followed_to uuid REFERENCES bundles (id) ON DELETE SET NULL,  -- where its words were looked for
           ADD placed boolean NOT NULL DEFAULT false;  -- they were found there
       CREATE INDEX notes_by_origin ON notes (origin);
       CREATE INDEX notes_followed ON notes (followed_to) WHERE followed_to IS NOT NULL""",
]
_VISIBLE = "FROM notes n JOIN visible v ON v.id = n.bundle_id WHERE (n.shared OR n.author_id = %(me)s)"
_OWN = "origin = (SELECT origin FROM notes WHERE id = %(id)s AND bundle_id = %(bundle)s AND author_id = %(me)s)"
_NOT_YOURS = "There is no such note of yours. Only its author can change a note."


class Change(BaseModel, extra="forbid"):
    """What to change in a note. A field that is left out stays as it is."""

    text: str = Field(default="", max_length=_MAX_LENGTH)
    issue: str | None = Field(
        default=None, max_length=MAX_ISSUE_LENGTH, description="One of the matter's, or a new one."
    )
    shared: bool = Field(default=False, description="Whether everyone on the matter sees it, read-only people too.")


class NewNote(Change):
    """A note to add."""

    page: int = Field(description="A position in the bundle's PDF, from 1.")
    quote: str = Field(default="", max_length=_MAX_LENGTH, description="Words of that page. Empty for the whole page.")
    start: Annotated[int | None, BeforeValidator(lambda given: None if given == "" else given)] = Field(
        default=None, description="If the words stand twice: roughly their offset in the page's text."
    )


class Note(api.Place):
    """A note, with its place under the bundle's present split."""

    id: UUID
    bundle: UUID
    bundle_name: str
    quote: str
    start: int
    cited: str = Field(description="The words with their source, in the firm's form.")
    text: str
    issue: str | None
    shared: bool
    author: str
    mine: bool
    created_at: datetime
    unplaced: bool = Field(description="True if its bundle has been replaced by a version that lacks its words.")


async def visible(desk: api.Desk, within: UUID) -> list[Note]:
    """Return the caller's own notes and the shared ones, in a matter or a bundle, in page order.

    Of a replaced bundle's notes, a matter's list has only those that could not be placed on the new version.
    """
    query = f"""SELECT n.* {_VISIBLE} AND (v.id = %(within)s OR NOT (v.replaced AND n.placed))
                ORDER BY n.page, n.start, n.created_at"""
    rows = await desk.sql(query, _me(desk) | {"within": within}, within=within)
    views = {bundle_id: await desk.open(bundle_id) for bundle_id in {row.bundle_id for row in rows}}
    notes = (_note(views[row.bundle_id], row) for row in rows)
    return sorted(notes, key=lambda note: (note.bundle_name, note.bundle))


async def add(view: api.BundleView, new: NewNote) -> Note:
    """Add the caller's note. Raises `InputError` if its page or its words are not there."""
    if not 1 <= new.page <= view.bundle.pages:
        raise api.InputError(f"The bundle has no PDF page {new.page}. It has {view.bundle.pages}.")
    quote, start = api.one_line(new.quote), 0
    if quote:
        text = "".join(page.text for page in await view.pages(new.page, new.page))
        if not (spans := api.occurrences(text, quote)):
            raise api.InputError(f"Those words are not on PDF page {new.page}.")
        start, end = min(spans, key=lambda span: abs(span[0] - (new.start or 0)))
        quote = quote if quote in api.one_line(text) else api.one_line(text[start:end])
    elif not new.text.strip():
        raise api.InputError("Give some words of the page, a note, or both.")
    caller = view.desk.caller
    own = {"bundle": view.bundle.id, "page": new.page, "quote": quote, "start": start, "author": caller and caller.name}
    (row,) = await view.desk.sql(
        """INSERT INTO notes (bundle_id, firm_id, page, quote, start, text, issue, shared, author_id, author)
           SELECT id, firm_id, %(page)s, %(quote)s, %(start)s, %(text)s, %(issue)s, %(shared)s, %(me)s, %(author)s
           FROM visible WHERE id = %(bundle)s RETURNING *""",
        own | _me(view.desk) | await _tidied(view, new),
    )
    later = view
    while later.bundle.replaced_by:
        await carry_over(later := await view.desk.open(later.bundle.replaced_by.id))
    return _note(view, (await view.desk.sql("SELECT * FROM notes WHERE id = %(id)s", {"id": row.id}))[0])


async def carry_over(view: api.BundleView) -> None:
    """Copy to a bundle the notes on the version that it replaces, each to where its words now are."""
    ids = {"new": view.bundle.id, "old": view.bundle.replaces and view.bundle.replaces.id}
    waiting = "bundle_id = %(old)s AND followed_to IS DISTINCT FROM %(new)s"
    for note in await view.desk.sql(f"SELECT id, page, quote, start FROM notes WHERE {waiting}", ids):
        page, quote, start = await view.follow(note.page, note.quote, note.start) or (None, None, None)
        await view.desk.sql(
            f"""WITH old AS (UPDATE notes SET followed_to = %(new)s, placed = %(page)s::int IS NOT NULL
                             WHERE id = %(id)s AND {waiting} RETURNING *)
                INSERT INTO notes (bundle_id, firm_id, page, quote, start, text, issue, shared, author_id, author,
                                   created_at, origin)
                SELECT %(new)s, firm_id, %(page)s, %(quote)s, %(start)s, text, issue, shared, author_id, author,
                       created_at, origin FROM old
                WHERE placed AND NOT EXISTS (SELECT FROM notes WHERE origin = old.origin AND bundle_id = %(new)s)""",
            ids | {"id": note.id, "page": page, "quote": quote, "start": start},
        )


async def unplaced(view: api.BundleView) -> list[Note]:
    """Return the notes on a bundle's earlier versions that have no place in it."""
    found = []
    while view.bundle.replaces:
        view = await view.desk.open(view.bundle.replaces.id)
        found += [note for note in await visible(view.desk, view.bundle.id) if note.unplaced]
    return found


async def change(view: api.BundleView, note_id: UUID, wanted: Change) -> Note:
    """Change one of the caller's notes, on every version of its bundle."""
    settings = ", ".join(
        ["id = id", *(f"{name} = %({name})s" for name in Change.model_fields if name in wanted.model_fields_set)]
    )
    params = {"id": note_id, "bundle": view.bundle.id} | _me(view.desk) | await _tidied(view, wanted)
    if not (rows := await view.desk.sql(f"UPDATE notes SET {settings} WHERE {_OWN} RETURNING *", params)):
        raise api.NotFoundError(_NOT_YOURS)
    return _note(view, next(row for row in rows if row.id == note_id))


async def delete(view: api.BundleView, note_id: UUID) -> None:
    """Delete one of the caller's notes, from every version of its bundle."""
    params = {"id": note_id, "bundle": view.bundle.id} | _me(view.desk)
    if not await view.desk.sql(f"DELETE FROM notes WHERE {_OWN} RETURNING id", params):
        raise api.NotFoundError(_NOT_YOURS)


async def issues(desk: api.Desk, matter_id: UUID) -> list[str]:
    """Return a matter's listed issues, and then any others that the caller can see a note on."""
    rows = await desk.sql(
        f"""SELECT name FROM (SELECT name, 0 AS kind, created_at FROM note_issues WHERE matter_id = %(matter)s
                              UNION ALL SELECT issue, 1, n.created_at {_VISIBLE} AND issue IS NOT NULL) named
            ORDER BY kind, created_at""",
        {"matter": matter_id} | _me(desk),
        within=matter_id,
    )
    return list(dict.fromkeys(row.name for row in rows))


async def add_issue(matter: api.MatterView, name: str) -> None:
    if not (spelt := await _as_spelt(matter.desk, matter.id, name)):
        raise api.InputError("An issue needs a name.")
    query = (
        "INSERT INTO note_issues SELECT id, firm_id, %(name)s FROM matters WHERE id = %(matter)s ON CONFLICT DO NOTHING"
    )
    await matter.desk.sql(query, {"matter": matter.id, "name": spelt})


async def remove_issue(matter: api.MatterView, name: str) -> None:
    query = "DELETE FROM note_issues WHERE matter_id = %(matter)s AND name = %(name)s"
    await matter.desk.sql(query, {"matter": matter.id, "name": await _as_spelt(matter.desk, matter.id, name)})


async def _as_spelt(desk: api.Desk, matter_id: UUID, typed: str | None) -> str | None:
    """Return an issue as the matter already spells it, so that "limitation" is not a second "Limitation"."""
    name = api.one_line(typed or "")
    return next((known for known in await issues(desk, matter_id) if known.casefold() == name.casefold()), name or None)


async def _tidied(view: api.BundleView, note: Change) -> dict[str, object]:
    text = "\n".join(map(api.one_line, note.text.splitlines())).strip()
    return {"text": text, "issue": await _as_spelt(view.desk, view.matter_id, note.issue), "shared": note.shared}


def _me(desk: api.Desk) -> dict[str, object]:
    return {"me": desk.caller and desk.caller.id}


def _note(view: api.BundleView, row: Any) -> Note:
    bundle, desk = view.bundle, view.desk
    place = bundle.place(row.page, view.printed)
    return Note(
        **dict(place),
        **{
            name: getattr(row, name)
            for name in ("id", "quote", "start", "text", "issue", "shared", "author", "created_at")
        },
        bundle=bundle.id,
        bundle_name=bundle.name,
        cited=desk.citations.cite(row.quote, bundle, row.page, view.printed) if row.quote else place.citation,
        mine=bool(desk.caller and desk.caller.id == row.author_id),
        unplaced=bundle.replaced_by is not None and not row.placed,
    )
