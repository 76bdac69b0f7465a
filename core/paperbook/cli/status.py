"""`paperbook status`."""

from pathlib import Path
from uuid import UUID

from paperbook.app import Services
from paperbook.cli import out as out_folder
from paperbook.cli import report, session
from paperbook.cli.follow import follow
from paperbook.db.tables import bundles
from paperbook.errors import Exit


def status(typed: str | None, out: Path | None, as_json: bool, *, wait: bool, cards: bool) -> Exit:
    async def show(services: Services) -> Exit:
        async with services.pool.connection() as conn:
            bundle_ids = await bundles.all_ids(conn) if typed is None else [await bundles.find(conn, typed)]
        stuck: dict[UUID, str] = {}
        if wait:
            stuck = await follow(services, bundle_ids, work=False)
        if typed is None:
            ended = await report.report_all(services.snapshots, bundle_ids, as_json)
            return Exit.FAILED if stuck else ended if wait else Exit.OK
        (bundle_id,) = bundle_ids
        return await report.report(
            services.snapshots, services.store, bundle_id, as_json, out=out, cards=cards, stuck=stuck.get(bundle_id)
        )

    if out:
        out_folder.check(out)
    return session.run(show)
