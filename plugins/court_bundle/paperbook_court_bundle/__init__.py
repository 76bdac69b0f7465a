"""The `court_bundle` plugin: exports a received bundle, and assembles a new one for filing."""

import asyncio
import zipfile
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

import click
from pydantic import BaseModel, Field

from paperbook import api
from paperbook_court_bundle import earlier_filing, making, numbering, pack, papers, profiles
from paperbook_court_bundle.builder import drafts
from paperbook_court_bundle.builder.routes import Builder
from paperbook_court_bundle.commands import commands
from paperbook_court_bundle.plan import Plan, Report

_INDEX_WITHIN = 60  # pages, as `api.index_of` searches


class Asked(BaseModel, extra="forbid"):
    """The options for assembling a bundle for filing."""

    profile: str = "general"
    heading: str = Field("", max_length=300)
    members: str = Field("", description="Such as `main, 3-5`, or labels, in the order wanted. Default: all.")
    part_2: str = Field("", description="The papers in Part II, by their serial numbers in the new index.")
    part_2_members: str = Field("", description="The papers in Part II, written as in `members`.")
    leave_out_old_index: bool = False
    strike_old_numbers: bool = False
    keep_comments: bool = False
    start: int = Field(1, ge=1, le=999_999)
    max_mb: drafts.Megabytes = None


class CourtBundle(api.Plugin):
    """Exports a bundle as one bookmarked PDF, and assembles one for filing."""

    class Settings(api.Settings):
        profiles: api.ConfigPath | None = None
        """A folder of the firm's own court profiles."""

    settings: Settings

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        if settings.profiles and not settings.profiles.is_dir():
            raise api.ConfigError(f"plugins.court_bundle.profiles: {settings.profiles} is not a folder.")
        self._builder = Builder(self._court, self._courts)

    def _court(self, name: str) -> profiles.Profile:
        return profiles.load(profiles.find(name, self.settings.profiles))

    def _courts(self) -> dict[str, profiles.Profile]:
        """Return every court's profile by name, with "general" first."""
        known = profiles.available(self.settings.profiles)
        return {name: profiles.load(known[name]) for name in sorted(known, key=lambda name: name != "general")}

    @api.hookimpl
    def tables(self) -> list[str]:
        return drafts.TABLES

    @api.hookimpl
    def jobs(self) -> list[api.Job]:
        return [self._builder.builds.job]

    @api.hookimpl
    def commands(self) -> list[click.Command]:
        return [*commands(self.settings.profiles), pack.command]

    @api.hookimpl
    def routes(self) -> list[api.Route]:
        tables = [api.Route("index.docx", _docx), api.Route("index.csv", _csv)]
        packs = [
            api.Route("pack", pack.of_bundle, pack.Contents),
            api.Route("pack", pack.of_matter, pack.Contents, scope=api.Scope.MATTER),
        ]
        return [
            api.Route("export", _export),
            *tables,
            api.Route("assemble", self._assemble, Asked),
            *packs,
            *self._builder.routes(),
        ]

    @api.hookimpl
    def panels(self) -> list[api.Panel]:
        bundle, matter = ((files(__name__) / name).read_text("utf-8") for name in ("panel.html", "matter.html"))
        for_court = api.Panel("For court", matter, _matter_panel, scope=api.Scope.MATTER)
        return [api.Panel("Export and file", bundle, self._panel), self._builder.panel(), for_court]

    async def _assemble(self, view: api.BundleView, query: Asked) -> api.File:
        """Download a ZIP of the bundle for filing, in one or more volumes, with a report on the court's rules."""
        court = self._court(query.profile)
        selected = numbering.in_the_courts_order(await papers.of_bundle(view, query.members), court.layout)
        selected = papers.assign_part_two(selected, query.part_2, query.part_2_members)
        selected = earlier_filing.without_index(selected) if query.leave_out_old_index else selected
        max_bytes = round(query.max_mb * 1e6) if query.max_mb else None
        out = view.desk.scratch() / "Bundle.pdf"
        plan = Plan(
            selected, court, query.heading, query.start, max_bytes, out, query.strike_old_numbers, query.keep_comments
        )
        report = await making.assemble_for_filing(view.desk, plan)
        return api.File(f"{view.bundle.stem}, for filing.zip", await asyncio.to_thread(_write_zip, plan.out, report))

    async def _panel(self, view: api.BundleView, _: Mapping[str, str]) -> Mapping[str, object]:
        """Return the panel's values: the court profiles, and the pages of any old index."""
        old_index = []
        for row in (row for row in view.bundle.members if not row.label):
            front = await view.pages(row.first_page, min(row.last_page, row.first_page + _INDEX_WITHIN - 1))
            old_index += await asyncio.to_thread(earlier_filing.index_pages, front, main=row.ordinal == 0)
        return {"profiles": self._courts(), "old_index": old_index, "matter_id": view.matter_id}


async def _matter_panel(matter: api.MatterView, _: Mapping[str, str]) -> Mapping[str, object]:
    return {"has_bundles": bool(await matter.desk.sql("SELECT id FROM visible LIMIT 1", within=matter.id))}


async def _export(view: api.BundleView) -> api.File:
    """Download the bundle as one searchable, bookmarked and linked PDF. Every page keeps its position and its look."""
    return (await making.searchable_pdf(view))[0]


async def _docx(view: api.BundleView) -> api.File:
    """Download the bundle's index as a Word document."""
    return await making.index_table(view, ".docx")


async def _csv(view: api.BundleView) -> api.File:
    """Download the bundle's index as CSV."""
    return await making.index_table(view, ".csv")


def _write_zip(out: Path, report: Report) -> Path:
    """Zip the volumes and the report beside `out`, and return the ZIP's path."""
    with zipfile.ZipFile(path := out.with_suffix(".zip"), "w") as archive:
        for volume in report.volumes:
            archive.write(out.with_name(volume.file), volume.file)
        archive.writestr("Report.txt", "\r\n".join(report.lines()))
        archive.writestr("report.json", report.model_dump_json(indent=1))
    return path
