"""`paperbook status`."""

from pathlib import Path
from uuid import UUID

from paperbook.app import Services
from paperbook.cli import out as out_folder
from paperbook.cli import report, session
from paperbook.cli.follow import follow
from paperbook.db.tables import bundles
from paperbook.errors import Exit


def status(id_prefix: str | None, out: Path | None, as_json: bool, *, wait: bool, cards: bool) -> Exit:
    """Print one bundle, or list them all if `id_prefix` is None. With `wait`, wait for them to finish first."""

    async def show(services: Services) -> Exit:
        async with services.pool.connection() as conn:
            bundle_ids = await bundles.all_ids(conn) if id_prefix is None else [await bundles.find(conn, id_prefix)]
        stuck: dict[UUID, str] = {}
        if wait:
            stuck = await follow(services, bundle_ids, work=False)
        if id_prefix is None:
            exit_status = await report.report_all(services.snapshots, bundle_ids, as_json)
            if stuck:
                return Exit.FAILED
            return exit_status if wait else Exit.OK
        (bundle_id,) = bundle_ids
        return await report.report(
            services.snapshots, services.store, bundle_id, as_json, out=out, cards=cards, stuck=stuck.get(bundle_id)
        )

    if out:
        out_folder.check(out)
    return session.run(show)
