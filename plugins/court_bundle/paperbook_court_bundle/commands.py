"""`paperbook export`, `assemble` and `profiles`."""

import json
import re
from pathlib import Path
from typing import Any

import click

from paperbook import api
from paperbook_court_bundle import making, papers, profiles
from paperbook_court_bundle.plan import Plan

_path = click.Path(path_type=Path)


def commands(folder: Path | None) -> list[click.Command]:
    @click.command()
    @click.argument("sources", nargs=-1, metavar="[FILE | ID | ID:0,3-5]...")
    @click.option("--out", type=_path, required=True, metavar="FILE", help="The PDF to write.")
    @click.option("--list", "listed", type=_path, metavar="CSV", help="Columns: file, label, title, part, remarks.")
    @click.option("--profile", default="general", show_default=True, metavar="NAME", help="A court's, or a .toml file.")
    @click.option("--heading", default="", metavar="TEXT", help="The case's name, for the head of the index.")
    @click.option("--first-label", metavar="LABEL", help="Label all but the first paper in order, from this one.")
    @click.option("--part-2", metavar="3,5-6", help="The serial numbers of the papers that are in Part II.")
    @click.option("--start", type=click.IntRange(1, 999_999), default=1, metavar="N", help="The first page's number.")
    @click.option("--max-mb", type=click.FloatRange(0.01, 1e6), metavar="MB", help="Split it into volumes no larger.")
    @click.option("--password", metavar="P", help="The password that opens the files.")
    @click.option("--json", "as_json", is_flag=True, help="Print the report as one JSON object.")
    async def assemble(desk: api.Desk, out: Path, profile: str, as_json: bool, **asked: Any) -> None:
        """Make a bundle for filing, from PDFs or a bundle's members."""
        court = profiles.load(Path(profile) if profile.endswith(".toml") else profiles.find(profile, folder))
        if bool(asked["sources"]) == bool(asked["listed"]):
            raise click.UsageError("Give the files or bundles, or else --list.")
        if out.suffix.lower() != ".pdf":
            raise api.InputError("--out must end in .pdf.")
        earlier = _named_after(out)
        given = papers.files_in(asked["listed"]) if asked["listed"] else [Path(source) for source in asked["sources"]]
        _spare(given, [out, *earlier] if asked["max_mb"] else [out])
        found = await papers.of_list(desk, asked["listed"], asked["password"]) if asked["listed"] else []
        for source in asked["sources"]:
            found += await papers.of_source(desk, source, asked["password"])
        plain = all(map(Path.is_file, map(Path, asked["sources"]))) and not any(paper.label for paper in found)
        if asked["first_label"] or (asked["sources"] and plain):
            found = papers.labelled(found, asked["first_label"] or court.layout.first_label)
        most = round(asked["max_mb"] * 1e6) if asked["max_mb"] else None
        found = papers.in_part_two(found, asked["part_2"])
        plan = Plan(found, court, asked["heading"], asked["start"], most, desk.scratch() / out.name)
        report = await making.filing(desk, plan)
        stale = sorted({file.name for file in earlier} - {volume.file for volume in report.volumes})
        report.warnings += [f"{name} is left from before, and is no part of this bundle." for name in stale]
        for volume in report.volumes:
            await desk.save(api.File(volume.file, plan.out.with_name(volume.file)), out.with_name(volume.file))
            volume.file = str(out.with_name(volume.file))
        click.echo(report.model_dump_json() if as_json else "\n".join(report.lines()))

    @click.command("profiles")
    @click.argument("name", required=False)
    async def show(_: api.Desk, name: str | None) -> None:
        """List the court profiles, or print one to copy and edit."""
        if name:
            click.echo(profiles.find(name, folder).read_text(encoding="utf-8-sig"), nl=False)
        for known, file in () if name else profiles.available(folder).items():
            court = profiles.load(file)
            click.echo(f"{known}: {court.source} ({court.date})")

    return [export, assemble, show]


def _named_after(out: Path) -> list[Path]:
    """The files that already bear its name, or that of one of its volumes."""
    pattern = re.compile(rf"{re.escape(out.stem)}( Volume \d+)?\.pdf", re.I)
    return [file for file in out.parent.glob("*") if pattern.fullmatch(file.name)]


def _spare(given: list[Path], written: list[Path]) -> None:
    for file in filter(Path.is_file, written):
        if any(source.is_file() and source.samefile(file) for source in given):
            raise api.InputError(f"That would write over {file}, one of the files to assemble. Choose another --out.")


@click.command()
@click.argument("bundle", metavar="ID")
@click.option("--out", type=_path, required=True, metavar="FILE", help="A .pdf; or a .docx or .csv for its index.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
async def export(desk: api.Desk, bundle: str, out: Path, as_json: bool) -> None:
    """Give a bundle back as one searchable, bookmarked and linked PDF."""
    if (suffix := out.suffix.lower()) not in (".pdf", ".docx", ".csv"):
        raise api.InputError("--out must end in .pdf, .docx or .csv.")
    view = await desk.open(bundle)
    warnings: list[str] = []
    if suffix in (".docx", ".csv"):
        file = await making.index_table(view, suffix)
    else:
        file, warnings = await making.searchable_pdf(view)
    await desk.save(file, out)
    for warning in warnings:
        click.echo(f"paperbook: {warning}", err=True)
    click.echo(
        json.dumps({"id": str(view.bundle.id), "file": str(out), "warnings": warnings}) if as_json else f"Wrote {out}"
    )
