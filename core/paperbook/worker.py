"""Which code works which job."""

from functools import partial

from paperbook.carve import job as carve
from paperbook.clerk import job as clerk
from paperbook.jobs.kinds import CARVE, CLERK, SETTLE, Handler
from paperbook.jobs.runner import Runner
from paperbook.services import Services
from paperbook.settle import job as settle
from paperbook.sweeper import Sweeper

SETTLE_SLOTS = 4
PLUGIN_SLOTS = 4


def handlers(services: Services) -> dict[str, Handler]:
    worker = services.config.worker
    every = [
        # More than there are processes: a carve may be waiting on a model, and a small bundle should not.
        Handler(CARVE, 4 * worker.pdf_processes, partial(carve.work, services), carve.give_up),
        Handler(CLERK, worker.clerks, partial(clerk.work, services), clerk.give_up),
        Handler(SETTLE, SETTLE_SLOTS, partial(settle.work, services), settle.give_up),
        *(Handler(kind, PLUGIN_SLOTS, job.work) for kind, job in services.plugins.jobs.items()),
    ]
    return {handler.kind.name: handler for handler in every}


async def runner(services: Services, *, stand_in: bool) -> Runner:
    await services.pdf.warm(2)
    if services.plugins.settle_hooks():
        await services.settle_children.warm(1)
    if not stand_in:
        await services.chain[0].reader.open()
    known = handlers(services)
    sweeper = Sweeper(services, known)
    return Runner(
        services.conninfo,
        services.pool,
        known,
        sweeper.sweep,
        sweeper.tidy,
        stalled_after=services.config.worker.stalled_after,
        stand_in=stand_in,
        setup={
            "plugins": services.plugins.names,
            "models": [f"{link.leg.alias}={link.leg.model or link.leg.kind}" for link in services.chain],
        },
    )
