"""The routes that plugins add."""

import inspect
import re
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Annotated, Any, get_type_hints
from uuid import UUID

from fastapi import APIRouter, FastAPI, Query
from fastapi.routing import iter_route_contexts

from paperbook.domain.file_names import safe_stem
from paperbook.errors import ConfigError
from paperbook.plugins.desk import PluginDesk
from paperbook.plugins.interfaces import File
from paperbook.plugins.manager import Plugins
from paperbook.plugins.specs import Route
from paperbook.web import access
from paperbook.web.downloads import Download


class AnyFile(Download):
    """A download of any media type."""

    media_type = "application/octet-stream"


def routes(plugins: Plugins, app: FastAPI) -> APIRouter:
    """Return a router with the plugins' routes. Raises `ConfigError` if a route's name is taken or invalid."""
    router, taken = access.router(), {route.path for route in iter_route_contexts(app.routes)}
    for plugin, route in plugins.routes():
        path = f"/api/v1/bundles/{{bundle_id}}/{route.name}" if route.of_bundle else f"/api/v1/{route.name}"
        if path in taken or not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", route.name):
            raise ConfigError(f"Plugin {plugin} supplies the route {path}, but that name is taken or not a plain one.")
        taken.add(path)
        return_type = get_type_hints(route.work).get("return")
        response_options: dict[str, Any] = (
            {"response_class": AnyFile} if return_type is File else {"response_model": return_type}
        )
        name = re.sub(r"\W", "_", route.name)
        router.get(path, name=name, description=inspect.getdoc(route.work), tags=[plugin], **response_options)(
            _endpoint(route)
        )
    return router


def _endpoint(route: Route) -> Callable[..., Awaitable[Any]]:
    """Wrap a plugin's route as a FastAPI endpoint."""

    async def endpoint(desk: PluginDesk, bundle_id: UUID | None = None, query: object = None) -> Any:
        target = await desk.open(bundle_id) if bundle_id else desk
        result = await (route.work(target, query) if route.query else route.work(target))
        if isinstance(result, File):
            return AnyFile(
                nullcontext(result.path), safe_stem(result.name.removesuffix(result.path.suffix)) + result.path.suffix
            )
        return result

    # FastAPI derives the route's parameters and their documentation from the signature.
    annotations: dict[str, Any] = {"desk": access.CallerDesk}
    annotations |= {"bundle_id": UUID} if route.of_bundle else {}
    annotations |= {"query": Annotated[route.query, Query()]} if route.query else {}
    parameters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind) for name, kind in annotations.items()
    ]
    endpoint.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return endpoint
