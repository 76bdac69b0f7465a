"""The `chronology` plugin: `paperbook chronology`, with its routes and panel."""

import asyncio
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

import click

from paperbook import api
from paperbook_chronology import edits, matter_routes
from paperbook_chronology.listing import Dates, as_table, of_bundle
from paperbook_chronology.whole_matter import MatterDates


class Chronology(api.Plugin):
    """Lists a bundle's or a matter's dates, with what is pleaded kept apart from what is in the record."""

    @api.hookimpl
    def commands(self) -> list[click.Command]:
        return [_command]

    @api.hookimpl
    def routes(self) -> list[api.Route]:
        return [
            api.Route("chronology", of_bundle),
            api.Route("chronology.docx", _docx),
            api.Route("chronology.csv", _csv),
            *matter_routes.ROUTES,
        ]

    @api.hookimpl
    def tables(self) -> list[str]:
        return edits.TABLES

    @api.hookimpl
    async def on_replace(self, settle: api.Settle) -> None:
        await edits.carry_over(await settle.open(settle.bundle.id))

    @api.hookimpl
    def panels(self) -> list[api.Panel]:
        bundle, member, matter = (
            (files(__name__) / f"{name}.html").read_text("utf-8") for name in ("panel", "member", "matter")
        )
        return [
            api.Panel("List of dates", bundle, _panel),
            api.Panel("List of dates", member, _member_panel, scope=api.Scope.MEMBER),
            api.Panel("List of dates", matter, matter_routes.panel, scope=api.Scope.MATTER, own_tab=True),
        ]


@click.command("chronology")
@click.argument("bundle", metavar="[ID]", required=False)
@click.option(
    "--matter", metavar="NAME", help="One list for a whole matter, with counsel's edits, in place of a bundle."
)
@click.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="Write it as a .docx or a .csv.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
async def _command(desk: api.Desk, bundle: str | None, matter: str | None, out: Path | None, as_json: bool) -> None:
    """List a bundle's or a matter's dates, each with its member and page."""
    if (bundle is None) == (matter is None):
        raise click.UsageError("Give a bundle's ID, or --matter NAME.")
    if out and out.suffix.lower() not in (".docx", ".csv"):
        raise api.InputError("--out must end in .docx or .csv.")
    dates: Dates | MatterDates
    if bundle is not None:
        dates = await of_bundle(view := await desk.open(bundle))
        file = out and await _write_table(view, dates, out.suffix.lower())
    else:
        dates = await matter_routes.listed(whole := await desk.matter(matter or ""), matter_routes.Chosen())
        file = out and await matter_routes.write(whole, dates, out.suffix.lower())
    if out and file:
        await desk.save(file, out)
    if as_json:
        click.echo(dates.model_dump_json())
    elif out:
        click.echo(f"Wrote {api.plural(len(dates.entries), 'date')} to {out}")
    else:
        for entry in dates.entries:
            click.echo(f"{api.date_in_words(entry.date):>11}  {entry.basis or 'counsel':7}  {entry.what}")
            click.secho(f"{'':22}{'; '.join(source.citation for source in entry.sources)}", dim=True)
    for note in dates.notes:
        click.echo(note, err=True)


async def _docx(view: api.BundleView) -> api.File:
    """Download the list of dates as a Word document."""
    return await _write_table(view, await of_bundle(view), ".docx")


async def _csv(view: api.BundleView) -> api.File:
    """Download the list of dates as CSV."""
    return await _write_table(view, await of_bundle(view), ".csv")


async def _write_table(view: api.BundleView, dates: Dates, suffix: str) -> api.File:
    """Write the list of dates to a scratch file, in the format that `suffix` names."""
    table = as_table(view.bundle.stem, dates, dates_in_words=suffix == ".docx")
    await asyncio.to_thread(table.write, path := view.desk.scratch() / f"dates{suffix}")
    return api.File(f"List of dates, {view.bundle.stem}{suffix}", path)


async def _panel(view: api.BundleView, _: Mapping[str, str]) -> Mapping[str, object]:
    return {"dates": await of_bundle(view) if view.bundle.members else None, "matter_id": view.matter_id}


async def _member_panel(view: api.MemberView, _: Mapping[str, str]) -> Mapping[str, object]:
    return {"matter_id": view.matter_id}
