"""The `versions` plugin: comparing a bundle with the one that was served again."""

import asyncio
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from uuid import UUID

import click
from pydantic import BaseModel

from paperbook import api
from paperbook_versions import page_table
from paperbook_versions.comparing import Comparison, Passage, compare

_NOT_COMPARED = "Only words are compared: not pictures, signatures, punctuation or letter case."


class Asked(BaseModel, extra="forbid"):
    """The bundle to compare this one with."""

    old: UUID


class Versions(api.Plugin):
    """Says which pages were added, removed, moved or changed between two versions of a bundle."""

    @api.hookimpl
    def commands(self) -> list[click.Command]:
        return [_command]

    @api.hookimpl
    def routes(self) -> list[api.Route]:
        return [
            api.Route("compare", _route, Asked),
            api.Route("compare.docx", _docx, Asked),
            api.Route("compare.csv", _csv, Asked),
        ]

    @api.hookimpl
    async def match_pages(self, old: api.BundleView, new: api.BundleView) -> list[api.PageMatch]:
        return (await compare(old, new)).matches()

    @api.hookimpl
    def panels(self) -> list[api.Panel]:
        return [
            api.Panel("Compare with an earlier version", (files(__name__) / "panel.html").read_text("utf-8"), _panel)
        ]


async def _route(view: api.BundleView, asked: Asked) -> Comparison:
    """Compare the bundle with an older version of it, page by page, whatever their numbers and stamps."""
    return await _compared(await view.desk.open(asked.old), view)


async def _docx(view: api.BundleView, asked: Asked) -> api.File:
    """Download the table of old and new page numbers as a Word document."""
    return await _table(old := await view.desk.open(asked.old), view, await _compared(old, view), ".docx")


async def _csv(view: api.BundleView, asked: Asked) -> api.File:
    """Download the table of old and new page numbers as CSV, with a row for each page."""
    return await _table(old := await view.desk.open(asked.old), view, await _compared(old, view), ".csv")


async def _compared(old: api.BundleView, new: api.BundleView) -> Comparison:
    for bundle in (view.bundle for view in (old, new) if not view.bundle.members):
        raise api.InputError(f"{bundle.name} has {bundle.tally}. Compare it once it is split.")
    return await compare(old, new)


async def _table(old: api.BundleView, new: api.BundleView, found: Comparison, suffix: str) -> api.File:
    table = page_table.as_table(old, new, found, page_by_page=suffix == ".csv")
    await asyncio.to_thread(table.write, path := new.desk.scratch() / f"pages{suffix}")
    return api.File(f"Old and new page numbers, {new.bundle.stem}{suffix}", path)


async def _panel(view: api.BundleView, fields: Mapping[str, str]) -> Mapping[str, object]:
    documents = await view.desk.documents(view.matter_id)
    others = {str(one.bundle_id): one.bundle_name for one in documents if one.bundle_id != view.bundle.id}
    chosen = fields.get("old") or (str(view.bundle.replaces.id) if view.bundle.replaces else "")
    values = {"others": others, "chosen": chosen, "found": None, "not_compared": _NOT_COMPARED}
    if chosen not in others or not view.bundle.members or not fields.get("old"):
        return values
    found = await _compared(old := await view.desk.open(chosen), view)
    return values | {"old": old, "found": found, "table": list(page_table.runs(old, view, found))}


@click.command("compare")
@click.argument("old", metavar="OLD")
@click.argument("new", metavar="NEW")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Write the table of old and new page numbers, as a .docx or a .csv.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
async def _command(desk: api.Desk, old: str, new: str, out: Path | None, as_json: bool) -> None:
    """Say how two versions of a bundle differ. Give their ids."""
    if out and out.suffix.lower() not in (".docx", ".csv"):
        raise api.InputError("--out must end in .docx or .csv.")
    before, after = await desk.open(old), await desk.open(new)
    found = await _compared(before, after)
    if out:
        await desk.save(await _table(before, after, found, out.suffix.lower()), out)
    click.echo(found.model_dump_json() if as_json else "\n".join(_lines(found)))


def _lines(found: Comparison) -> Iterator[str]:
    def shown(passage: Passage) -> str:
        return f"  {passage.before} [{passage.old} → {passage.new}]{'' if passage.certain else '?'} {passage.after}"

    for change in found.changes:
        sides = (("old", change.old_pages), ("new", change.new_pages))
        where = ", ".join(f"{side} PDF {api.page_list(pages)}" for side, pages in sides if pages)
        yield f"{change.kind.capitalize()}: {where}"
        yield from map(shown, change.passages)
    for one in found.unsure:
        yield f"Cannot tell: old PDF {one.old_page}, new PDF {one.new_page}: {one.reason}"
        yield from map(shown, one.passages)
    yield f"{'' if found.changes else 'No change was found. '}{_NOT_COMPARED}"
