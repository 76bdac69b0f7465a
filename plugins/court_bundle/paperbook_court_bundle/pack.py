"""The pack for court: a ZIP of linked PDFs, with an index, a list of dates and notes that link to their pages."""

import asyncio
import re
import zipfile
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click
import jinja2
from pydantic import BaseModel, Field

from paperbook import api
from paperbook_court_bundle import making


class Contents(BaseModel, extra="forbid"):
    """What to put in the pack."""

    notes: bool = Field(default=False, description="Your own notes, and the shared ones.")


async def of_bundle(view: api.BundleView, contents: Contents) -> api.File:
    """Download a ZIP for court: the linked PDF, its index and its dates. Its links work from a folder, offline."""
    return await _pack(await view.desk.matter(view.matter_id), [view], view.bundle.stem, contents)


async def of_matter(matter: api.MatterView, contents: Contents) -> api.File:
    """Download a ZIP for court, with each of the matter's bundles that has not been replaced."""
    views = [view for view in await matter.bundles() if not view.bundle.replaced_by]
    if not any(view.bundle.members for view in views):
        raise api.InputError("The matter has no bundle that is split into documents.")
    return await _pack(matter, [view for view in views if view.bundle.members], matter.name, contents, views)


@click.command("pack")
@click.argument("bundle", metavar="[ID]", required=False)
@click.option("--matter", metavar="NAME", help="All of a matter's bundles, in place of one.")
@click.option("--out", type=click.Path(path_type=Path), required=True, metavar="FILE", help="The .zip to write.")
@click.option("--notes", is_flag=True, help="Add the shared notes.")
async def command(desk: api.Desk, bundle: str | None, matter: str | None, out: Path, notes: bool) -> None:
    """Make a ZIP for court, whose links work with no network."""
    if (bundle is None) == (matter is None):
        raise click.UsageError("Give a bundle's ID, or --matter NAME.")
    if out.suffix.lower() != ".zip":
        raise api.InputError("--out must end in .zip.")
    if bundle is None:
        file = await of_matter(await desk.matter(matter or ""), Contents(notes=notes))
    else:
        file = await of_bundle(await desk.open(bundle), Contents(notes=notes))
    await desk.save(file, out)
    click.echo(f"Wrote {out}. Unpack it, and open Index.html.")


async def _pack(
    matter: api.MatterView,
    views: Sequence[api.BundleView],
    name: str,
    contents: Contents,
    wanted: Sequence[api.BundleView] = (),
) -> api.File:
    """Write the ZIP. `wanted` also has the bundles that are left out because they are not split."""
    pdfs = {str(view.bundle.id): _file_name(at, view.bundle) for at, view in enumerate(views, 1)}
    sections: dict[str, Any] = {"Index": [view.bundle for view in views]}
    if dates := await matter.get("chronology", replaced=any(view.bundle.replaced_by for view in views)):
        sections["List of dates"] = dates | {
            "entries": [one for one in dates["entries"] if _belongs(one, pdfs, bool(wanted))]
        }
    if contents.notes:
        if (listed := await (matter if wanted else views[0]).get("notes")) is None:
            raise api.InputError("There are no notes, since the `notes` plugin is not enabled.")
        sections["Notes"] = listed["notes"] + listed["unplaced"]
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["in_words"] = api.date_in_words
    template = environment.from_string((files(__package__) / "pack.html").read_text("utf-8"))

    def link(bundle_id: object, page: int) -> str | None:
        return f"{quote(pdfs[str(bundle_id)])}#page={page}" if str(bundle_id) in pdfs else None

    values = {"name": name, "sections": sections, "link": link, "made": datetime.now(UTC).date().isoformat()}
    values |= {"left_out": [view.bundle for view in wanted if not view.bundle.members], "page_range": api.page_range}
    with zipfile.ZipFile(path := matter.desk.scratch() / "pack.zip", "w") as archive:
        for heading in sections:
            archive.writestr(f"{heading}.html", template.render(values | {"heading": heading}))
        for view in views:
            pdf = (await making.searchable_pdf(view))[0].path
            await asyncio.to_thread(archive.write, pdf, pdfs[str(view.bundle.id)])
            pdf.unlink()
    return api.File(f"{name}, for court{', with notes' if contents.notes else ''}.zip", path)


def _file_name(number: int, bundle: api.Bundle) -> str:
    """Return a name that any file system and any link can hold."""
    plain = " ".join(re.sub(r"[^\w\u0900-\u0963-]", " ", bundle.stem).split())
    return f"{number} {plain[:50].strip() or 'Bundle'}.pdf"


def _belongs(entry: Mapping[str, Any], pdfs: Mapping[str, str], whole_matter: bool) -> bool:
    """Return whether a dated entry is told in the pack's bundles, or is counsel's own with no source there now."""
    sources = entry["sources"]
    return whole_matter or any(one["bundle"] in pdfs for one in sources) or all(one["replaced"] for one in sources)
