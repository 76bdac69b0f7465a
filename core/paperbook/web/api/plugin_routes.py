"""The routes that plugins add."""

import inspect
import re
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Annotated, Any, get_type_hints
from uuid import UUID

from fastapi import APIRouter, FastAPI, Query, Request
from fastapi.routing import iter_route_contexts

from paperbook.accounts import signed_urls
from paperbook.db.tables import audit
from paperbook.domain.file_names import safe_name
from paperbook.errors import ConfigError
from paperbook.plugins.desk import PluginDesk
from paperbook.plugins.interfaces import File
from paperbook.plugins.manager import Plugins
from paperbook.plugins.specs import Route, Scope
from paperbook.web import access
from paperbook.web.downloads import AnyFile

_PREFIXES = {
    Scope.MEMBER: "/api/v1/bundles/{bundle_id}/members/{ordinal}",
    Scope.BUNDLE: "/api/v1/bundles/{bundle_id}",
    Scope.MATTER: "/api/v1/matters/{matter_id}",
    Scope.FIRM: "/api/v1",
}
_PATH_TYPES = {"bundle_id": UUID, "matter_id": UUID, "ordinal": int}


def routes(plugins: Plugins, app: FastAPI) -> APIRouter:
    """Return a router with the plugins' routes. Raises `ConfigError` if a route's name is taken or invalid."""
    router = access.router()
    of_core = {route.path for route in iter_route_contexts(app.routes)}
    taken: set[tuple[str, str]] = set()
    names: set[str] = set()
    for plugin, route in plugins.routes():
        path = f"{_PREFIXES[route.scope]}/{route.name}"
        reserved = path in of_core or path.startswith(signed_urls.ROOT) or (route.method, path) in taken
        if reserved or not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", route.name):
            raise ConfigError(f"Plugin {plugin} supplies the route {path}, but that name is taken or not a plain one.")
        taken.add((route.method, path))
        name = re.sub(r"\W", "_", route.name)
        # The OpenAPI description needs another id for each of the routes that share a name.
        plain = route.method == "GET" and name not in names
        names |= {name} if plain else set()
        router.add_api_route(
            path,
            _endpoint(plugin, route),
            methods=[route.method],
            name=name,
            operation_id=name if plain else f"{route.method.lower()}_{route.scope}_{name}",
            description=inspect.getdoc(route.work),
            tags=[plugin],
            **_options(route),
        )
    return router


async def view_for(desk: PluginDesk, scope: Scope, **ids: Any) -> Any:
    """Open what a route or a panel of this scope is given, from the ids in its URL."""
    if scope is Scope.FIRM:
        return desk
    if scope is Scope.MATTER:
        return await desk.matter(ids["matter_id"])
    view = await desk.open(ids["bundle_id"])
    return view.at(ids["ordinal"]) if scope is Scope.MEMBER else view


def _changes(route: Route) -> bool:
    return route.method != "GET" and not route.only_reads


def _options(route: Route) -> dict[str, Any]:
    returns = get_type_hints(route.work).get("return")
    options: dict[str, Any] = {"response_class": AnyFile} if returns is File else {"response_model": returns}
    if route.method == "GET":
        return options
    if returns is type(None):
        options = {"response_model": None, "status_code": 204}
    marks = access.ONLY_READS if route.only_reads else access.FIRM_CHANGE if route.scope is Scope.FIRM else None
    return options | {"openapi_extra": marks}


def _endpoint(plugin: str, route: Route) -> Callable[..., Awaitable[Any]]:
    """Wrap a plugin's route as a FastAPI endpoint."""

    async def endpoint(
        desk: PluginDesk, request: Request, query: object = None, body: object = None, **ids: Any
    ) -> Any:
        view = await view_for(desk, route.scope, **ids)
        if _changes(route):  # It is recorded first, so that nothing is changed that cannot be audited.
            async with desk.connection() as conn:
                detail = f"{plugin} {route.method} {route.name}"
                await audit.record(conn, "plugin change", detail, **access.audit_ids(request))
        result = await route.work(view, *(given for given in (query, body) if given is not None))
        return AnyFile(nullcontext(result.path), safe_name(_named(result))) if isinstance(result, File) else result

    # FastAPI derives the route's parameters and their documentation from the signature.
    annotations: dict[str, Any] = {"desk": access.CallerDesk, "request": Request}
    annotations |= {name: kind for name, kind in _PATH_TYPES.items() if f"{{{name}}}" in _PREFIXES[route.scope]}
    annotations |= {"query": Annotated[route.query, Query()]} if route.query else {}
    annotations |= {"body": route.body} if route.body else {}
    parameters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind) for name, kind in annotations.items()
    ]
    endpoint.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return endpoint


def _named(file: File) -> str:
    suffix = file.path.suffix if re.fullmatch(r"\.\w{1,10}", file.path.suffix) else ""  # A kept file's path has none.
    return file.name.removesuffix(suffix) + suffix
