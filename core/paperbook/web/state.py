"""What the routes work with."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from paperbook.pdf.children import Children
from paperbook.services import Services
from paperbook.web.live_updates import LiveUpdates
from paperbook.web.render import Renderer


@dataclass(frozen=True)
class AppState:
    services: Services
    live_updates: LiveUpdates
    renderer: Renderer
    viewers: Children
    """Apart from the worker's children, so that a page shows at once while a scan is being read."""


def state_of(request: Request) -> AppState:
    site: AppState = request.app.state.site
    return site


async def _site(request: Request) -> AppState:
    return state_of(request)


Here = Annotated[AppState, Depends(_site)]
