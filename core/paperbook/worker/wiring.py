"""Building a worker: the handler for each kind of job, and the periodic tasks."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from uuid import UUID

from paperbook.app import Services
from paperbook.bundles.erasure import finish_erasures
from paperbook.carve import job as carve
from paperbook.clerk import job as clerk
from paperbook.db.tables import audit
from paperbook.jobs import attempts
from paperbook.jobs.kinds import CARVE, CLERK, SCAN, SETTLE, Handler, Ids
from paperbook.jobs.runner import PeriodicTask, Runner
from paperbook.plugins.desk import Desks
from paperbook.settle import job as settle
from paperbook.telemetry.metrics import JOB_SPAN
from paperbook.telemetry.tracing import PARENT, Tracing
from paperbook.worker.sweeper import Sweeper, gauges

SETTLE_SLOTS = 4
PLUGIN_SLOTS = 4
ERASE_EVERY = 10.0
FIRST_TIDY_AFTER, TIDY_EVERY = 60.0, 3600.0


def handlers(services: Services) -> dict[str, Handler]:
    """Return the handler for each kind of job, including plugins' jobs, keyed by the kind's name."""
    worker = services.config.worker
    all_handlers = [
        # More slots than PDF processes: a carve may be waiting for a model, and must not block a small bundle.
        Handler(CARVE, 4 * worker.pdf_processes, services.carve_job.work, carve.on_failure),
        Handler(SCAN, worker.pdf_processes, services.carve_job.scan_jobs.work, carve.on_failure),
        Handler(
            CLERK,
            0 if services.config.clerks.isolated else worker.clerks,
            services.clerk_job.work,
            clerk.on_failure,
        ),
        Handler(SETTLE, SETTLE_SLOTS, partial(settle.work, services.settler), settle.on_failure),
        *(
            Handler(
                kind, PLUGIN_SLOTS, partial(_with_desk, services.desks, kind.queue.removeprefix("plugin."), job.work)
            )
            for kind, job in services.plugins.jobs.items()
        ),
    ]
    return {
        handler.kind.name: replace(handler, work=partial(_traced, services.tracing, handler))
        for handler in all_handlers
    }


async def _traced(tracing: Tracing, handler: Handler, ids: Ids) -> None:
    """Run a job in a span that continues the trace of the code that queued it."""
    attempt = attempts.current.get()
    PARENT.set(ids.get("traceparent"))
    attributes = {
        "job_kind": handler.kind.name,
        "job_id": attempt and attempt.id,
        "attempt": attempt and attempt.spent + 1,
    }
    with tracing.span(JOB_SPAN, UUID(ids["bundle_id"]), **attributes):
        await handler.work({name: value for name, value in ids.items() if name != "traceparent"})


async def _with_desk(desks: Desks, plugin: str, work: Callable[..., Awaitable[None]], *arguments: object) -> None:
    before = audit.ACTOR.set(audit.Actor(f"plugin {plugin}"))
    try:
        async with desks.open() as desk:
            await work(desk, *arguments)
    finally:
        audit.ACTOR.reset(before)


async def runner(services: Services, *, stand_in: bool) -> Runner:
    """Build a job runner, and start its child processes.

    A `stand_in` works jobs inside a command while no worker is alive. It skips plugins' chores, gauges and erasures.
    """
    services.children.warm(2)
    if services.plugins.settle_hooks():
        services.settle_children.warm(1)
    if not stand_in:
        await services.chain[0].reader.open()
    job_handlers = handlers(services)
    pool, stalled_after = services.pool, services.config.worker.stalled_after
    sweeper = Sweeper(pool, services.store, job_handlers, stalled_after)
    chores = [
        PeriodicTask(
            f"chore of plugin {name}", partial(_with_desk, services.desks, name, chore.work), chore.every, chore.every
        )
        for name, chore in services.plugins.chores
    ]
    queues = {handler.kind.queue for handler in job_handlers.values()}
    read_gauges = partial(gauges.read, pool, services.metrics, stalled_after, queues)
    chores.append(PeriodicTask("reading of the gauges", read_gauges, gauges.EVERY, 0.2))
    chores.append(PeriodicTask("erasing", partial(finish_erasures, pool, services.store), ERASE_EVERY, 1))
    return Runner(
        services.conninfo,
        pool,
        job_handlers,
        sweeper.sweep,
        [PeriodicTask("tidying", sweeper.tidy, TIDY_EVERY, FIRST_TIDY_AFTER), *([] if stand_in else chores)],
        stalled_after=stalled_after,
        stand_in=stand_in,
        setup={
            "plugins": services.plugins.names,
            "models": [f"{link.leg.alias}={link.leg.model or link.leg.kind}" for link in services.chain],
        },
    )
