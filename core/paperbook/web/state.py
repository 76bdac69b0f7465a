"""The web app's shared objects, and the FastAPI dependencies through which a route asks for those that it uses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from fastapi import Depends, Request

from paperbook.app import Services
from paperbook.bundles.snapshot import Snapshots
from paperbook.carve.cutting import Cutter
from paperbook.clerk.job import ClerkJob
from paperbook.config import Config
from paperbook.db.connection import Pool
from paperbook.intake.receive import Intake
from paperbook.jobs.kinds import Handler
from paperbook.pdf.children import Children
from paperbook.plugins.desk import Desks
from paperbook.plugins.manager import Plugins
from paperbook.settle.bundle import Settler
from paperbook.settle.deliver import Delivery
from paperbook.storage.store import Store
from paperbook.telemetry.metrics import Metrics
from paperbook.web.live_updates import LiveUpdates
from paperbook.web.render import Renderer
from paperbook.worker.wiring import handlers


@dataclass(frozen=True)
class AppState:
    """The objects that are built once for the web app, and shared by all requests."""

    services: Services
    live_updates: LiveUpdates
    renderer: Renderer
    children: Children
    """Separate from the worker's, so that an upload or a page's picture does not wait behind a scan's OCR."""


def state_of(request: Request) -> AppState:
    """Return the app's state, for code that cannot use a route's dependencies, such as the access check."""
    state: AppState = request.app.state.paperbook
    return state


def _provide(pick: Callable[[AppState], object]) -> Any:
    """Return a FastAPI dependency whose value is `pick(state)`."""

    async def dependency(request: Request) -> object:  # FastAPI would run a plain function in a thread.
        return pick(state_of(request))

    return Depends(dependency)


ChildrenDep = Annotated[Children, _provide(lambda state: state.children)]
ClerkJobDep = Annotated[ClerkJob, _provide(lambda state: state.services.clerk_job)]
ConfigDep = Annotated[Config, _provide(lambda state: state.services.config)]
CutterDep = Annotated[Cutter, _provide(lambda state: state.services.cutter)]
DeliveryDep = Annotated[Delivery, _provide(lambda state: state.services.delivery)]
DesksDep = Annotated[Desks, _provide(lambda state: state.services.desks)]
HandlersDep = Annotated[Mapping[str, Handler], _provide(lambda state: handlers(state.services))]
IntakeDep = Annotated[Intake, _provide(lambda state: replace(state.services.intake, children=state.children))]
LiveUpdatesDep = Annotated[LiveUpdates, _provide(lambda state: state.live_updates)]
MetricsDep = Annotated[Metrics, _provide(lambda state: state.services.metrics)]
PluginsDep = Annotated[Plugins, _provide(lambda state: state.services.plugins)]
PoolDep = Annotated[Pool, _provide(lambda state: state.services.pool)]
RendererDep = Annotated[Renderer, _provide(lambda state: state.renderer)]
SettlerDep = Annotated[Settler, _provide(lambda state: state.services.settler)]
SnapshotsDep = Annotated[Snapshots, _provide(lambda state: state.services.snapshots)]
StoreDep = Annotated[Store, _provide(lambda state: state.services.store)]
