"""A saved paper book. Each document is a row of its own, so that it is erased with its bundle."""

import json
from typing import Annotated, Literal
from uuid import UUID, uuid4

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from paperbook import api

TABLES = [
    """CREATE TABLE filings (
           id uuid PRIMARY KEY,
           matter_id uuid NOT NULL REFERENCES matters (id) ON DELETE CASCADE,
           firm_id uuid NOT NULL,
           version integer NOT NULL DEFAULT 0,
           draft jsonb NOT NULL,
           document_ids uuid[] NOT NULL DEFAULT '{}',  -- in order
           saved_at timestamptz NOT NULL DEFAULT now(),
           build_id uuid,  -- of the latest build that was asked for
           build jsonb
       );
       CREATE INDEX filings_of_matter ON filings (matter_id);
       CREATE TABLE filing_documents (
           id uuid PRIMARY KEY,
           filing_id uuid NOT NULL REFERENCES filings ON DELETE CASCADE,
           bundle_id uuid NOT NULL REFERENCES bundles (id) ON DELETE CASCADE,
           firm_id uuid NOT NULL,
           entry jsonb NOT NULL
       );
       CREATE INDEX filing_documents_of_filing ON filing_documents (filing_id);
       CREATE INDEX filing_documents_of_bundle ON filing_documents (bundle_id)"""
]
MAX_DOCUMENTS, MAX_REDACTIONS = 1000, 200
NO_SUCH = "There is no such paper book in this matter."
OneLine = Annotated[str, AfterValidator(api.one_line)]
# An HTML form sends a blank field as "", which means no limit.
Megabytes = Annotated[Annotated[float, Field(ge=0.01, le=1e6)] | None, BeforeValidator(lambda sent: sent or None)]
Percent = Annotated[float, Field(ge=0, le=100)]


class Options(BaseModel, extra="forbid"):
    """A paper book's name, and how it is laid out. In a change, a field that is left out stays as it is."""

    name: OneLine = Field(default="Paper book", max_length=150)
    profile: str = Field(default="general", max_length=200)
    heading: OneLine = Field(default="", max_length=300)
    start: int = Field(default=1, ge=1, le=999_999)
    max_mb: Megabytes = None
    leave_out_old_index: bool = False
    strike_old_numbers: bool = True
    keep_comments: bool = False


class Area(BaseModel, extra="forbid"):
    """A part of a page to black out. `page` is in its bundle's PDF, and the edges are percentages of it."""

    page: int
    left: Percent
    top: Percent
    right: Percent
    bottom: Percent


class Entry(BaseModel):
    """Some pages of a bundle, with what the index says of them."""

    id: UUID = Field(default_factory=uuid4)
    bundle: UUID
    first_page: int
    last_page: int
    label: str | None
    label_at_first: str | None = Field(description="While `label` is this, it follows that in the bundle's index.")
    title: str
    own_title: bool = Field(description="False while the title follows that in the bundle's index.")
    whole_file: bool = False
    part: Literal[1, 2] = 1
    remarks: str = ""
    areas: list[Area] = []
    fixed_serial: str | None = None
    fixed_pages: list[str] = []


class Draft(BaseModel):
    """A paper book as it was last saved."""

    id: UUID = Field(default_factory=uuid4, exclude=True)
    version: int = Field(default=0, exclude=True)
    entries: list[Entry] = Field(default=[], exclude=True)
    options: Options
    redact: list[str] = []
    fixed_index_pages: int | None = None
    """How long the index was when the numbers were fixed. None while they are not."""
    lost: int = 0
    """How many documents have been erased with their bundles since it was last built."""

    def entry(self, entry_id: UUID) -> Entry:
        """Return one of its documents. Raises `NotFoundError`."""
        for entry in (entry for entry in self.entries if entry.id == entry_id):
            return entry
        raise api.NotFoundError("That document is no longer in the paper book. Reload the page.")


async def create(matter: api.MatterView, options: Options) -> Draft:
    """Save a new, empty paper book."""
    draft = Draft(options=options)
    await matter.desk.sql(
        """INSERT INTO filings (id, matter_id, firm_id, draft)
           SELECT %(id)s, id, firm_id, %(draft)s FROM matters WHERE id = %(matter)s""",
        {"id": draft.id, "matter": matter.id, "draft": draft.model_dump_json()},
    )
    return draft


async def load(matter: api.MatterView, filing_id: UUID) -> Draft:
    """Return one of a matter's paper books. Raises `NotFoundError`."""
    query = """SELECT version, draft, cardinality(document_ids) AS listed, ARRAY(
                   SELECT entry FROM filing_documents WHERE filing_id = f.id ORDER BY array_position(document_ids, id)
               ) AS entries FROM filings f WHERE id = %(id)s AND matter_id = %(matter)s"""
    for row in await matter.desk.sql(query, {"id": filing_id, "matter": matter.id}):
        lost = row.draft["lost"] + row.listed - len(row.entries)
        return Draft(**row.draft | {"lost": lost}, id=filing_id, version=row.version, entries=row.entries)
    raise api.NotFoundError(NO_SUCH)


async def save(matter: api.MatterView, draft: Draft) -> bool:
    """Save a paper book, unless someone else has since it was loaded. Returns whether it was saved."""
    rows = await matter.desk.sql(
        """WITH saved AS (
               UPDATE filings SET version = version + 1, draft = %(draft)s, document_ids = %(ids)s, saved_at = now()
               WHERE id = %(id)s AND version = %(version)s RETURNING id, firm_id
           ), removed AS (
               DELETE FROM filing_documents WHERE filing_id IN (SELECT id FROM saved) AND id <> ALL(%(ids)s)
           ), written AS (
               INSERT INTO filing_documents
               SELECT (entry ->> 'id')::uuid, saved.id, v.id, saved.firm_id, entry
               FROM saved, jsonb_array_elements(%(entries)s) entry JOIN visible v ON v.id = (entry ->> 'bundle')::uuid
               ON CONFLICT (id) DO UPDATE SET entry = excluded.entry WHERE filing_documents.entry <> excluded.entry
           ) SELECT id FROM saved""",
        {"id": draft.id, "version": draft.version, "draft": draft.model_dump_json()}
        | {"ids": [entry.id for entry in draft.entries]}
        | {"entries": json.dumps([entry.model_dump(mode="json") for entry in draft.entries])},
        within=matter.id,
    )
    return bool(rows)
