"""The `search` plugin: full-text search of the bundles' pages, as a command, a route and a panel."""

from collections.abc import Mapping
from importlib.resources import files
from uuid import UUID

import click
from pydantic import BaseModel, Field

from paperbook import api
from paperbook_search import catalogue
from paperbook_search.finding import Found, search

DEFAULT_LIMIT = 25
_SYNTAX_HELP = 'Words, "a phrase", -excluded, this OR that, and terminat* for any ending.'


class Asked(BaseModel, extra="forbid"):
    """The parameters of a search."""

    q: str = Field(description=_SYNTAX_HELP)
    matter: UUID | None = None
    bundle: UUID | None = None
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=200)
    offset: int = Field(0, ge=0, le=10**9)


class Search(api.Plugin):
    """Finds words and phrases in a bundle, a matter, or all that a person may see."""

    @api.hookimpl
    def tables(self) -> list[str]:
        return catalogue.TABLES

    @api.hookimpl
    def jobs(self) -> list[api.Chore]:
        return [api.Chore(catalogue.catch_up, every=20)]

    @api.hookimpl
    def commands(self) -> list[click.Command]:
        return [_command]

    @api.hookimpl
    def routes(self) -> list[api.Route]:
        return [api.Route("search", _route, Asked, of_bundle=False)]

    @api.hookimpl
    def panels(self) -> list[api.Panel]:
        return [api.Panel("Search", (files(__name__) / "panel.html").read_text("utf-8"), _panel)]


@click.command(
    "search",
    help=f"Find words in the bundles' pages. {_SYNTAX_HELP}",
    # Pass -word through as an exclusion. -h is not a help option here, or it would match inside such a word.
    context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]},
)
@click.argument("words", nargs=-1, required=True)
@click.option("--bundle", metavar="ID", help="Only in this bundle.")
@click.option("--matter", metavar="NAME", help="Only in this matter.")
@click.option(
    "--limit", type=click.IntRange(1, 10_000), default=DEFAULT_LIMIT, show_default=True, help="The most hits to show."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
async def _command(
    desk: api.Desk, words: tuple[str, ...], bundle: str | None, matter: str | None, limit: int, as_json: bool
) -> None:
    if mistyped := [word for word in words if word.startswith("--")]:
        raise click.NoSuchOption(mistyped[0])
    found = await search(desk, " ".join(words), (await desk.open(bundle)).bundle.id if bundle else matter, limit)
    if as_json:
        click.echo(found.model_dump_json())
        return
    for hit in found.hits:
        click.secho(f"{hit.bundle} ({str(hit.bundle_id)[:8]}): {hit.citation}", bold=True)
        pieces = (click.style(f"[{text}]", "yellow") if index % 2 else text for index, text in enumerate(hit.pieces))
        click.echo(f"  {''.join(pieces)}\n")
    truncated = f" These are the first {limit}: see --limit." if found.total > limit else ""
    click.echo(found.reach + truncated)


async def _route(desk: api.Desk, query: Asked) -> Found:
    """Search one bundle, one matter, or by default everything that you may see. Hits are in page order."""
    return await search(desk, query.q, query.bundle or query.matter, query.limit, query.offset)


async def _panel(view: api.BundleView, fields: Mapping[str, str]) -> Mapping[str, object]:
    """Run the search in the panel's form, if any. An invalid query is shown in the panel as `fault`."""
    within = {"matter": view.matter_id, "all": None}.get(fields.get("within", ""), view.bundle.id)
    offset = int(fields["offset"][:9]) if fields.get("offset", "").isdecimal() else 0
    values: dict[str, object] = {
        "found": None,
        "fault": None,
        "offset": offset,
        "step": DEFAULT_LIMIT,
        "grammar": _SYNTAX_HELP,
    }
    try:
        return values | {
            "found": fields.get("q") and await search(view.desk, fields["q"], within, DEFAULT_LIMIT, offset)
        }
    except api.InputError as error:
        return values | {"fault": str(error)}
