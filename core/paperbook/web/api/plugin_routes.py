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
    media_type = "application/octet-stream"


def routes(plugins: Plugins, app: FastAPI) -> APIRouter:
    added, taken = access.router(), {route.path for route in iter_route_contexts(app.routes)}
    for plugin, route in plugins.routes():
        path = f"/api/v1/bundles/{{bundle_id}}/{route.name}" if route.of_bundle else f"/api/v1/{route.name}"
        if path in taken or not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", route.name):
            raise ConfigError(f"Plugin {plugin} supplies the route {path}, but that name is taken or not a plain one.")
        taken.add(path)
        gives = get_type_hints(route.work).get("return")
        answer: dict[str, Any] = {"response_class": AnyFile} if gives is File else {"response_model": gives}
        name = re.sub(r"\W", "_", route.name)
        added.get(path, name=name, description=inspect.getdoc(route.work), tags=[plugin], **answer)(_endpoint(route))
    return added


def _endpoint(route: Route) -> Callable[..., Awaitable[Any]]:
    async def endpoint(desk: PluginDesk, bundle_id: UUID | None = None, query: object = None) -> Any:
        target = await desk.open(bundle_id) if bundle_id else desk
        result = await (route.work(target, query) if route.query else route.work(target))
        if isinstance(result, File):
            return AnyFile(
                nullcontext(result.path), safe_stem(result.name.removesuffix(result.path.suffix)) + result.path.suffix
            )
        return result

    # FastAPI reads the parameters, and so the description of the route, from the signature.
    wanted: dict[str, Any] = {"desk": access.CallerDesk}
    wanted |= {"bundle_id": UUID} if route.of_bundle else {}
    wanted |= {"query": Annotated[route.query, Query()]} if route.query else {}
    parameters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind) for name, kind in wanted.items()
    ]
    endpoint.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return endpoint
