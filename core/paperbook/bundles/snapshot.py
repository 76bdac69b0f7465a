"""A consistent view of a bundle's rows and files, and the JSON form that the commands and the API share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from pydantic import Field

from paperbook.bundles.outlook import Outlook, outlook_of
from paperbook.db.connection import Connection, Pool
from paperbook.db.tables import calls, derived, drops, members, pages, projection
from paperbook.db.tables.projection import Status
from paperbook.domain.bundle import BundleState, Doubt, FailedStep, MemberState, PreviewRow, Row
from paperbook.domain.pages import Printed
from paperbook.domain.steps import Readings, Record
from paperbook.jobs import workers
from paperbook.storage.store import Stored


class PrintedJson(Record):
    """The page number printed on a page. `inferred` means that it was deduced from the neighbouring pages."""

    text: str
    inferred: bool


class MemberJson(Record):
    """One document of a bundle. Page numbers are 1-based positions in the bundle's PDF."""

    ordinal: int = Field(description="0 is the main document.")
    label: str | None
    title: str
    approved: bool = Field(description="Whether a person set or approved the title.")
    date_approved: bool = Field(description="Whether a person set or approved the date, or that there is none.")
    approved_by: list[str]
    first_page: int
    last_page: int
    first_printed: PrintedJson | None
    last_printed: PrintedJson | None
    unreadable_pages: list[int]
    why: str
    state: MemberState
    date: str | None
    doubts: list[Doubt] = Field(description="What a person should check. It is empty when all is sure.")
    other_titles: list[str] = Field(description="The runners-up, likeliest first, until a person approves the title.")
    other_dates: list[str] = Field(description="The runners-up, likeliest first, until a person approves the date.")
    needs_review: bool
    review_reason: str | None
    read_by: str | None
    unread_reason: str | None
    failed_steps: list[FailedStep] = Field(description="The steps of its latest reading that failed.")
    context: str | None
    file: str | None


class BundleJson(Record):
    """A bundle, with its state and its members."""

    id: UUID
    name: str
    matter: str
    state: BundleState
    generation: int | None
    pages: int
    pages_extracted: int = Field(description="How many pages' text has been extracted so far.")
    seconds_left: int | None = Field(description="Roughly how long the text of its scans will still take.")
    preview: list[PreviewRow] | None = Field(description="A scan's provisional index, while the state is `queued`.")
    finished: bool = Field(description="Every step has settled, and nothing is held.")
    legal_hold: bool = Field(description="Whether the bundle or its matter is under one.")
    waiting_on: str | None
    failure: str | None
    carved_by: str | None
    model_calls: list[calls.Total]
    warnings: list[str]
    originals: list[str] = Field(description="The name of the uploaded file, or of each volume.")
    replaces: UUID | None = Field(description="The earlier version that it has replaced.")
    replaced_by: UUID | None
    not_carried_over: list[str] = Field(description="The earlier version's approvals and boundaries that it lacks.")
    index: str | None
    members: list[MemberJson]


@dataclass(frozen=True)
class Snapshot:
    """A bundle as read in one transaction. `files` and `readings` are keyed by ordinal."""

    status: Status
    model_calls: list[calls.Total]
    progress: pages.Progress
    files: Mapping[int, Stored]
    index: Stored | None
    readings: Mapping[int, Readings]
    outlook: Outlook

    def as_json(self, index: str | None, files: Mapping[int, str]) -> BundleJson:
        """Return the bundle's JSON. `index` and `files` are locations: paths for a command, URLs for the API."""
        status, bundle = self.status, self.status.bundle
        return BundleJson(
            id=bundle.id,
            name=bundle.name,
            matter=status.matter,
            state=bundle.state,
            generation=bundle.generation,
            pages=bundle.pages,
            pages_extracted=self.progress.extracted,
            seconds_left=self.outlook.seconds_left,
            preview=self.outlook.preview,
            finished=status.finished,
            legal_hold=status.legal_hold,
            waiting_on=status.waiting_on or self.outlook.queued_behind,
            failure=status.failure,
            carved_by=status.carved_by,
            model_calls=self.model_calls,
            warnings=list(bundle.warnings),
            originals=status.originals,
            replaces=bundle.replaces.id if bundle.replaces else None,
            replaced_by=bundle.replaced_by.id if bundle.replaced_by else None,
            not_carried_over=status.not_carried_over,
            index=index,
            members=[_member(row, files.get(row.ordinal)) for row in bundle.members],
        )


@dataclass(frozen=True)
class Snapshots:
    """Takes snapshots of bundles."""

    pool: Pool
    stalled_after: float
    enabled_plugins: Sequence[str]

    async def status(self, conn: Connection, bundle_id: UUID) -> Status:
        """Return a bundle's status, which also says if it is waiting because no process is alive to work on it."""
        return await self._with_missing_process(conn, await projection.status(conn, bundle_id))

    async def statuses(self, conn: Connection, bundle_ids: list[UUID]) -> dict[UUID, Status]:
        """Return what `status` does for each of these bundles that exists, by id."""
        found = await projection.statuses(conn, bundle_ids)
        return {bundle_id: await self._with_missing_process(conn, status) for bundle_id, status in found.items()}

    async def _with_missing_process(self, conn: Connection, status: Status) -> Status:
        if status.finished or status.waiting_on:
            return status
        return replace(status, waiting_on=await workers.missing_process(conn, self.stalled_after, status.bundle.id))

    async def take(self, bundle_id: UUID, *, readings: bool = False) -> Snapshot:
        """Return a snapshot of a bundle. With `readings`, it includes each member's step results."""
        async with self.pool.connection() as conn, conn.transaction():
            await conn.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")  # The index must match the rows.
            status = await self.status(conn, bundle_id)
            bundle, generation = status.bundle, status.bundle.generation or 0
            if bundle.members:
                progress = pages.Progress(bundle.pages)
            else:
                progress = await pages.progress(
                    conn, bundle_id, job_running=await workers.is_working_on(conn, bundle_id)
                )
            return Snapshot(
                status=status,
                model_calls=await calls.totals(conn, bundle_id),
                progress=progress,
                files=await members.files(conn, bundle_id, generation),
                index=await derived.live(conn, bundle_id, "index", self.enabled_plugins),
                readings=await drops.readings(conn, bundle_id, generation) if readings else {},
                outlook=await outlook_of(conn, status),
            )


def _member(row: Row, file: str | None) -> MemberJson:
    fields = {name: getattr(row, name) for name in MemberJson.model_fields if name != "file"}
    printed_numbers = {name: value._asdict() for name, value in fields.items() if isinstance(value, Printed)}
    return MemberJson.model_validate(fields | printed_numbers | {"file": file})
