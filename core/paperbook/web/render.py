"""Rendering Jinja templates. Every value is escaped, including those in a plugin's panel."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode
from uuid import UUID

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse
from markdown_it import MarkdownIt
from pydantic import BaseModel

from paperbook.domain import text
from paperbook.domain.bundle import UNTITLED, counts
from paperbook.domain.pages import cite
from paperbook.errors import ConfigError
from paperbook.layout import dates
from paperbook.plugins.manager import Plugins
from paperbook.plugins.specs import Panel, Scope

STATIC = Path(__file__).with_name("static")


def page_url(bundle_id: UUID, page: int, *quotes: str) -> str:
    """Return the URL that shows a PDF page with `quotes` highlighted.

    The quotes go in the fragment, which a browser never sends, so they reach no server's or proxy's log.
    """
    return f"/bundles/{bundle_id}/pages/{page}#" + urlencode({"page": page, "quote": quotes}, True, quote_via=quote)


def _script_name(panel: Panel) -> str:
    return f"panel-{hashlib.sha256((panel.script or '').encode()).hexdigest()[:12]}.js"


class Renderer:
    """Renders the pages' and the plugin panels' templates, and holds the static files.

    Creating one raises `ConfigError` if a panel's template has a syntax error.
    """

    def __init__(self, plugins: Plugins, *, passwords: bool = True) -> None:
        self.panels = {scope: plugins.panels(scope) for scope in Scope}
        panels = {f"{name} {scope} panel": panel for scope in Scope for name, panel in self.panels[scope].items()}
        self.sign_in_methods = plugins.sign_in_methods()
        self.assets = {file.name: file.read_bytes() for file in sorted(STATIC.iterdir()) if file.is_file()}
        self.assets |= {_script_name(panel): panel.script.encode() for panel in panels.values() if panel.script}
        self.pdfjs = {file.name: file for file in (STATIC / "pdfjs").iterdir()}
        self.pdfjs_version = hashlib.sha256(self.pdfjs["pdf.min.mjs"].read_bytes()).hexdigest()[:12]
        self.version = hashlib.sha256(b"".join(self.assets.values())).hexdigest()[:12]
        self.guide = MarkdownIt().enable("table").render(self.assets["guide.md"].decode().replace("](", "](/static/"))
        self._jinja = jinja2.Environment(
            loader=jinja2.ChoiceLoader(
                [
                    jinja2.PackageLoader("paperbook.web"),
                    jinja2.DictLoader({name: panel.template for name, panel in panels.items()}),
                ]
            ),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._jinja.globals |= {"cite": cite, "page_url": page_url, "page_range": text.page_range}
        self._jinja.globals |= {
            "counts": counts,
            "UNTITLED": UNTITLED,
            "version": self.version,
            "script_of": self._script_of,
        }
        self._jinja.globals |= {"passwords": passwords, "sign_in_methods": self.sign_in_methods}
        self._jinja.filters |= {"in_words": dates.in_words, "plural": text.plural, "sentence": text.sentence}
        self._jinja.filters |= {"dump": BaseModel.model_dump, "roughly": text.roughly}
        for name in panels:
            try:
                self._jinja.get_template(name)
            except jinja2.TemplateSyntaxError as error:
                raise ConfigError(f"Line {error.lineno} of the {name}: {error.message}") from error

    def _script_of(self, panel: Panel) -> dict[str, str | None]:
        """Return the attribute that has a panel's script loaded, for Jinja's `xmlattr`."""
        return {"data-script": panel.script and f"/static/{_script_name(panel)}"}

    def text(self, template: str, values: Mapping[str, Any]) -> str:
        """Render a template, given by its full name, to a string."""
        return self._jinja.get_template(template).render(values)

    def page(self, request: Request, template: str, code: int = 200, /, **values: Any) -> HTMLResponse:
        """Render `<template>.html` as a response, adding `caller`, `path`, `read_only` and `watched` to its values.

        `watched` is the query with which the open page asks whether it may still be shown.
        """
        watched = {name: request.path_params.get(f"{name}_id") for name in ("matter", "bundle")}
        watched["admin"] = request.url.path.startswith("/admin/")
        shared = {"caller": getattr(request.state, "caller", None), "path": request.url.path}
        shared["read_only"] = getattr(request.state, "read_only", False)
        shared["watched"] = urlencode(
            {name: value for name, value in watched.items() if value and template != "failure"}
        )
        return HTMLResponse(self.text(f"{template}.html", shared | values), code)
