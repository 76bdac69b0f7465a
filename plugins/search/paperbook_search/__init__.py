"""The `search` plugin: searching the bundles' pages and asking questions of them, as commands, routes and panels."""

from collections.abc import Mapping
from importlib.resources import files
from typing import Literal
from uuid import UUID

import click
from pydantic import BaseModel, Field

from paperbook import api
from paperbook_search import catalogue
from paperbook_search.asking import Answer, ask
from paperbook_search.finding import Found, search

DEFAULT_LIMIT = 25
_SYNTAX_HELP = 'Words, "a phrase", -excluded, this OR that, and terminat* for any ending.'


class Asked(api.DocumentFilter, extra="forbid"):
    """The parameters of a search."""

    q: str = Field(description=_SYNTAX_HELP)
    matter: UUID | None = None
    bundle: UUID | None = None
    order: Literal["page", "relevance"] = Field(
        "page", description="`relevance` groups hits by member, and allows for OCR's errors."
    )
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=200)
    offset: int = Field(0, ge=0, le=10**9)


class Question(BaseModel, extra="forbid"):
    """A question about a matter, in plain words."""

    question: str


class Search(api.Plugin):
    """Finds words and phrases in a bundle, a matter, or all that a person may see, and answers questions from them."""

    @api.hookimpl
    def tables(self) -> list[str]:
        return catalogue.TABLES

    @api.hookimpl
    def jobs(self) -> list[api.Chore]:
        return [api.Chore(catalogue.catch_up, every=20)]

    @api.hookimpl
    def commands(self) -> list[click.Command]:
        return [_command, _ask_command]

    @api.hookimpl
    def routes(self) -> list[api.Route]:
        return [
            api.Route("search", _route, Asked, of_bundle=False),
            api.Route("ask", _ask, scope=api.Scope.MATTER, method="POST", body=Question, only_reads=True),
        ]

    @api.hookimpl
    def panels(self) -> list[api.Panel]:
        searching, asking = ((files(__name__) / name).read_text("utf-8") for name in ("panel.html", "ask.html"))
        return [
            api.Panel("Search", searching, _panel),
            api.Panel("Search", searching, _matter_panel, scope=api.Scope.MATTER, own_tab=True),
            api.Panel("Ask the papers", asking, _ask_panel, scope=api.Scope.MATTER, own_tab=True),
        ]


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
@click.option(
    "--order",
    type=click.Choice(["page", "relevance"]),
    default="page",
    show_default=True,
    help="Relevance groups hits by member, and allows for OCR's errors.",
)
@click.option("--kind", default="", metavar="KIND", help="Only in members of this kind.")
@click.option("--party", default="", metavar="NAME", help="Only in members that have this party.")
@click.option("--since", default="", metavar="DATE", help="Only in members of this date or later.")
@click.option("--until", default="", metavar="DATE", help="Only in members of this date or earlier.")
@click.option("--replaced", is_flag=True, help="Also in bundles that new versions have replaced.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
async def _command(
    desk: api.Desk,
    words: tuple[str, ...],
    bundle: str | None,
    matter: str | None,
    limit: int,
    order: str,
    as_json: bool,
    replaced: bool,
    **only: str,
) -> None:
    if mistyped := [word for word in words if word.startswith("--")]:
        raise click.NoSuchOption(mistyped[0])
    within = (await desk.open(bundle)).bundle.id if bundle else matter
    chosen = _filter(only | {"replaced": "true" if replaced else ""})
    found = await search(desk, " ".join(words), within, limit, by_relevance=order == "relevance", only=chosen)
    if as_json:
        click.echo(found.model_dump_json())
        return
    for hit in found.hits:
        remarks = (" (a near match)" if hit.near else "") + (" (a replaced version)" if hit.replaced else "")
        click.secho(f"{hit.bundle} ({str(hit.bundle_id)[:8]}): {hit.citation}{remarks}", bold=True)
        pieces = (click.style(f"[{text}]", "yellow") if index % 2 else text for index, text in enumerate(hit.pieces))
        click.echo(f"  {''.join(pieces)}\n")
    truncated = f" These are the first {limit}: see --limit." if found.total > limit else ""
    click.echo(found.reach + truncated)


async def _route(desk: api.Desk, query: Asked) -> Found:
    """Search one bundle, one matter, or by default everything that you may see."""
    within = query.bundle or query.matter
    return await search(
        desk, query.q, within, query.limit, query.offset, by_relevance=query.order == "relevance", only=query
    )


def _filter(fields: Mapping[str, str]) -> api.DocumentFilter:
    typed = {name: fields.get(name, "")[:100] for name in ("kind", "party", "since", "until")}
    return api.DocumentFilter(**typed, replaced=bool(fields.get("replaced")))


async def _panel(view: api.BundleView, fields: Mapping[str, str]) -> Mapping[str, object]:
    scopes = {"bundle": view.bundle.id, "matter": view.matter_id, "all": None}
    return await _searched(view.desk, scopes, fields) | {"here": view.bundle.id}


async def _matter_panel(matter: api.MatterView, fields: Mapping[str, str]) -> Mapping[str, object]:
    return await _searched(matter.desk, {"matter": matter.id, "all": None}, fields) | {"here": None}


async def _searched(desk: api.Desk, scopes: Mapping[str, UUID | None], fields: Mapping[str, str]) -> dict[str, object]:
    """Run the search in a panel's form, if any. An invalid query is shown in the panel as `fault`."""
    within = scopes.get(fields.get("within", ""), next(iter(scopes.values())))
    offset = int(fields["offset"][:9]) if fields.get("offset", "").isdecimal() else 0
    values: dict[str, object] = {
        "found": None,
        "fault": None,
        "offset": offset,
        "step": DEFAULT_LIMIT,
        "grammar": _SYNTAX_HELP,
    }
    kinds = sorted({document.kind for document in await desk.documents(scopes["matter"]) if document.kind})
    values |= {"scopes": scopes, "kinds": kinds, "only": (only := _filter(fields))}
    try:
        if fields.get("q"):
            by_relevance = fields.get("order") != "page"
            values["found"] = await search(
                desk, fields["q"], within, DEFAULT_LIMIT, offset, by_relevance=by_relevance, only=only
            )
    except api.InputError as error:
        values["fault"] = str(error)
    return values


@click.command("ask")
@click.argument("question")
@click.option("--matter", metavar="NAME", required=True, help="The matter whose papers are asked.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
async def _ask_command(desk: api.Desk, question: str, matter: str, as_json: bool) -> None:
    """Find the passages that bear on a question and, with a model, answer from them."""
    found = await ask(await desk.matter(matter), question)
    if as_json:
        click.echo(found.model_dump_json())
        return
    for passage in found.passages:
        source = f"{passage.bundle_name}: {passage.citation}"
        click.secho(passage.supports or source, bold=True)
        click.echo(f"  “{api.one_line(passage.quote)}”{f' ({source})' if passage.supports else ''}\n")
    click.echo(found.note)


async def _ask(matter: api.MatterView, body: Question) -> Answer:
    """Find the passages that bear on a question and, with a model, answer from them. It changes nothing."""
    return await ask(matter, body.question)


async def _ask_panel(matter: api.MatterView, fields: Mapping[str, str]) -> Mapping[str, object]:
    return {"found": await ask(matter, fields["question"]) if fields.get("question") else None}
