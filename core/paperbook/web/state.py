"""What the routes work with."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from paperbook.pdf.children import Children
from paperbook.services import Services
from paperbook.web.live_updates import Hub
from paperbook.web.render import Renderer


@dataclass(frozen=True)
class Site:
    services: Services
    hub: Hub
    renderer: Renderer
    viewers: Children
    """Apart from the worker's children, so that a page shows at once while a scan is being read."""


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


async def _site(request: Request) -> Site:
    return site_of(request)


Here = Annotated[Site, Depends(_site)]
