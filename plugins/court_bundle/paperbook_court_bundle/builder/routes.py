"""The builder's routes and its panel."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from datetime import datetime
from importlib.resources import files
from typing import Any
from uuid import UUID

from pydantic import BaseModel, Field

from paperbook import api
from paperbook_court_bundle.builder import building, drafts, editing
from paperbook_court_bundle.builder.building import Build, Builds
from paperbook_court_bundle.builder.drafts import Area, Draft, OneLine, Options
from paperbook_court_bundle.builder.planning import Courts, Planned, Preview, plan_of
from paperbook_court_bundle.profiles import Profile


class Which(BaseModel, extra="forbid"):
    """One paper book."""

    id: UUID


class WhichDocument(Which):
    """One document of a paper book."""

    document: UUID


class WhichRedaction(Which):
    """Words to redact or, with `document`, one of its areas, by its place in their list."""

    document: UUID | None = None
    number: int = Field(ge=1)


class WhichFile(Which):
    """One of the files of a paper book's latest build."""

    file: UUID


class Labels(BaseModel, extra="forbid"):
    """How to label the documents after the main one."""

    first_label: str = Field(max_length=80)


class Fixing(BaseModel, extra="forbid"):
    """Whether every page is to keep the number that it has now."""

    fixed: bool


class Words(BaseModel, extra="forbid"):
    """Words to redact."""

    words: OneLine = Field(max_length=200)


class Go(BaseModel, extra="forbid"):
    """What was seen before asking for a build."""

    despite_warnings: bool = False
    fingerprint: str | None = Field(default=None, description="If the paper book has changed since, it is not built.")


class Filing(Preview):
    """A paper book, as it would be printed."""

    id: UUID
    options: Options
    fixed: bool
    build: Build | None


class Saved(BaseModel):
    """A paper book in a matter's list."""

    id: UUID
    name: str
    documents: int
    saved_at: datetime


class Builder:
    """The handlers. Each change is saved at once, and answered with the whole paper book."""

    def __init__(self, courts: Courts, every_court: Callable[[], Mapping[str, Profile]]) -> None:
        self._courts, self._every_court = courts, every_court
        self.builds = Builds(courts)

    def routes(self) -> list[api.Route]:
        """Return the routes."""
        listed: list[tuple[Any, str, Callable[..., Any], type[BaseModel] | None, type[BaseModel] | None]] = [
            ("GET", "filings", self._list, None, None),
            ("POST", "filings", self._create, None, Options),
            ("GET", "filing", self._show, Which, None),
            ("PATCH", "filing", self._set_options, Which, Options),
            ("DELETE", "filing", self._delete, Which, None),
            ("POST", "filing/documents", self._add, Which, editing.Additions),
            ("PATCH", "filing/documents", self._change, WhichDocument, editing.EntryChange),
            ("DELETE", "filing/documents", self._remove, WhichDocument, None),
            ("PUT", "filing/labels", self._relabel, Which, Labels),
            ("PUT", "filing/numbers", self._fix, Which, Fixing),
            ("POST", "filing/redactions", self._redact_words, Which, Words),
            ("POST", "filing/areas", self._redact_area, WhichDocument, Area),
            ("DELETE", "filing/redactions", self._unredact, WhichRedaction, None),
            ("POST", "filing/build", self._build, Which, Go),
            ("GET", "filing/build", self._progress, Which, None),
            ("GET", "filing/file", self._download, WhichFile, None),
        ]
        return [
            api.Route(name, work, query, scope=api.Scope.MATTER, method=method, body=body)
            for method, name, work, query, body in listed
        ]

    def panel(self) -> api.Panel:
        """Return the matter's tab."""
        template, script = ((files(__package__) / name).read_text("utf-8") for name in ("panel.html", "panel.js"))
        return api.Panel("Paper books", template, self._fill, scope=api.Scope.MATTER, own_tab=True, script=script)

    async def _list(self, matter: api.MatterView) -> list[Saved]:
        """List the matter's paper books, the last saved first."""
        query = """SELECT id, draft #>> '{options,name}' AS name, cardinality(document_ids) AS documents, saved_at
                   FROM filings WHERE matter_id = %(id)s ORDER BY saved_at DESC"""
        return [Saved(**row._asdict()) for row in await matter.desk.sql(query, {"id": matter.id})]

    async def _create(self, matter: api.MatterView, options: Options) -> Filing:
        """Begin a paper book."""
        self._courts(options.profile)
        editing.set_options(Draft(options=options), options)
        return await self._show(matter, Which(id=(await drafts.create(matter, options)).id))

    async def _show(self, matter: api.MatterView, which: Which) -> Filing:
        """Get a paper book's index, page numbers and warnings, and its latest build."""
        draft = await drafts.load(matter, which.id)
        try:
            preview = (await self._plan(matter, draft)).preview
        except api.InputError as error:  # Its court's profile has gone, or its fixed numbers no longer fit.
            preview = Preview(obstacles=[str(error)])
        return await self._shown(matter, draft, preview)

    async def _shown(self, matter: api.MatterView, draft: Draft, preview: Preview) -> Filing:
        fixed, build = draft.fixed_index_pages is not None, await self.builds.latest(matter, draft.id)
        return Filing(**dict(preview), id=draft.id, options=draft.options, fixed=fixed, build=build)

    async def _plan(self, matter: api.MatterView, draft: Draft) -> Planned:
        return await plan_of(matter.desk, draft, self._courts)

    async def _edit(
        self,
        matter: api.MatterView,
        which: Which,
        edit: Callable[[Draft], Awaitable[None] | None],
        check: Callable[[Preview], None] = lambda _: None,
    ) -> Filing:
        """Make a change, see that it can be printed, and save it. If a colleague saved first, make it again."""
        while True:
            draft = await drafts.load(matter, which.id)
            if inspect.isawaitable(pending := edit(draft)):
                await pending
            check(preview := (await self._plan(matter, draft)).preview)
            places = {row.id: at for at, row in enumerate(preview.documents)}
            draft.entries.sort(key=lambda entry: places[entry.id])
            if await drafts.save(matter, draft):
                return await self._shown(matter, draft, preview)

    async def _set_options(self, matter: api.MatterView, which: Which, options: Options) -> Filing:
        """Change a paper book's name or layout."""
        return await self._edit(matter, which, lambda draft: editing.set_options(draft, options))

    async def _delete(self, matter: api.MatterView, which: Which) -> None:
        """Delete a paper book. Its documents stay in their bundles."""
        query = "DELETE FROM filings WHERE id = %(id)s AND matter_id = %(matter)s RETURNING build"
        if not (rows := await matter.desk.sql(query, {"id": which.id, "matter": matter.id})):
            raise api.NotFoundError(drafts.NO_SUCH)
        await building.discard(matter.desk, [rows[0].build])

    async def _add(self, matter: api.MatterView, which: Which, wanted: editing.Additions) -> Filing:
        """Add documents from the matter's bundles. To add a file, upload it as a bundle first."""
        return await self._edit(matter, which, lambda draft: editing.add(matter, draft, wanted))

    async def _change(self, matter: api.MatterView, which: WhichDocument, wanted: editing.EntryChange) -> Filing:
        """Edit or move a document."""

        def has_moved(preview: Preview) -> None:
            rows = preview.documents
            if "position" in wanted.model_fields_set and rows[min(wanted.position, len(rows)) - 1].id != which.document:
                raise api.InputError("This court wants the synopsis, the list of dates and the impugned order first.")

        return await self._edit(matter, which, lambda draft: editing.change(draft, which.document, wanted), has_moved)

    async def _remove(self, matter: api.MatterView, which: WhichDocument) -> Filing:
        """Take a document out."""
        return await self._edit(matter, which, lambda draft: draft.entries.remove(draft.entry(which.document)))

    async def _relabel(self, matter: api.MatterView, which: Which, labels: Labels) -> Filing:
        """Label the documents after the main one, in order."""

        async def relabel(draft: Draft) -> None:
            editing.relabel(draft, await self._plan(matter, draft), labels.first_label)

        return await self._edit(matter, which, relabel)

    async def _fix(self, matter: api.MatterView, which: Which, wanted: Fixing) -> Filing:
        """Fix the numbers, so that a late paper gets pages such as 23A and nothing else moves; or unfix them."""

        async def fix(draft: Draft) -> None:
            editing.fix_numbers(draft, await self._plan(matter, draft) if wanted.fixed else None)

        return await self._edit(matter, which, fix)

    async def _redact_words(self, matter: api.MatterView, which: Which, wanted: Words) -> Filing:
        """Redact some words wherever they are. It is an error if they are nowhere."""

        def is_found(preview: Preview) -> None:
            for obstacle in preview.obstacles:
                if not preview.documents or obstacle.startswith(f"“{wanted.words}”"):
                    raise api.InputError(obstacle)

        return await self._edit(matter, which, lambda draft: editing.redact_words(draft, wanted.words), is_found)

    async def _redact_area(self, matter: api.MatterView, which: WhichDocument, area: Area) -> Filing:
        """Black out a part of a page."""
        return await self._edit(matter, which, lambda draft: editing.redact_area(draft, which.document, area))

    async def _unredact(self, matter: api.MatterView, which: WhichRedaction) -> Filing:
        """Undo a redaction."""

        def undo(draft: Draft) -> None:
            del (draft.entry(which.document).areas if which.document else draft.redact)[which.number - 1 : which.number]

        return await self._edit(matter, which, undo)

    async def _build(self, matter: api.MatterView, which: Which, go: Go) -> Filing:
        """Queue a build. One that has warnings needs `despite_warnings`."""
        draft = await drafts.load(matter, which.id)
        preview = (planned := await self._plan(matter, draft)).preview
        if preview.obstacles:
            raise api.InputError(" ".join(preview.obstacles))
        if go.fingerprint not in (None, preview.fingerprint):
            raise api.InputError("The paper book has changed since you looked. Look at it again, and then build it.")
        if preview.warnings and not go.despite_warnings:
            raise api.InputError(f"It was not built. {' '.join(preview.warnings)}")
        await self.builds.start(matter, draft.id, planned)
        if draft.lost:
            await drafts.save(matter, draft.model_copy(update={"lost": 0}))
        return await self._shown(matter, draft, preview)

    async def _progress(self, matter: api.MatterView, which: Which) -> Build | None:
        """Get the latest build's progress, and its files once it is built."""
        return await self.builds.latest(matter, which.id)

    async def _download(self, matter: api.MatterView, which: WhichFile) -> api.File:
        """Download a volume of the latest build, or its report."""
        build = await self.builds.latest(matter, which.id)
        for name, file in build.files.items() if build else ():
            if file == which.file and (path := await matter.desk.kept(file)):
                return api.File(name, path)
        raise api.NotFoundError("That file is no longer kept. Reload the page, or build the paper book again.")

    async def _fill(self, matter: api.MatterView, fields: Mapping[str, str]) -> Mapping[str, object]:
        values: dict[str, object] = {"courts": self._every_court(), "filing": None}
        with suppress(ValueError, api.NotFoundError):
            filing = await self._show(matter, Which(id=UUID(fields.get("filing", ""))))
            offered = [one for one in await matter.desk.documents(matter.id) if not one.replaced]
            return values | {
                "filing": filing,
                "offered": offered,
                "report": await building.report_of(matter.desk, filing.build),
            }
        return values | {"saved": await self._list(matter)}
