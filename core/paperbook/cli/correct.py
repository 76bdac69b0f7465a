"""`paperbook recut`, `revert`, `retry`, `rename` and `approve`."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from uuid import UUID

from paperbook.app import Services
from paperbook.bundles import corrections
from paperbook.cli import out as out_folder
from paperbook.cli import report, session
from paperbook.cli.follow import follow
from paperbook.db.tables import bundles
from paperbook.errors import Exit, InputError


def recut(typed: str, starts: str, labels: Sequence[str], seen: int | None, out: Path | None, as_json: bool) -> Exit:
    try:
        firsts = [int(page) for page in starts.replace(",", " ").split()]
        named = {int(page): label for page, label in (entry.split("=", 1) for entry in labels)}
    except ValueError:
        raise InputError('Write PDF pages, as in --starts 1,12,17 --label "12=Annexure P-1".') from None

    def change(services: Services, bundle_id: UUID) -> Awaitable[None]:
        return corrections.recut(services.settler, services.cutter, bundle_id, firsts, named, seen=seen)

    return _correct(typed, change, out, as_json, wait=True)


def revert(typed: str, as_json: bool) -> Exit:
    return _correct(typed, lambda s, id_: corrections.revert(s.settler, id_), None, as_json, wait=False)


def retry(typed: str, ordinals: Sequence[int], out: Path | None, as_json: bool) -> Exit:
    async def again(services: Services, bundle_id: UUID) -> None:
        if not await corrections.retry(services.settler, bundle_id, *ordinals):
            session.say("no member is unread. Give a member's number to have it read again.")

    return _correct(typed, again, out, as_json, wait=True)


def rename(typed: str, ordinal: int, name: str | None, date: str | None, out: Path | None, as_json: bool) -> Exit:
    return _correct(
        typed, lambda s, id_: corrections.rename(s.settler, id_, ordinal, name, date), out, as_json, wait=False
    )


def approve(typed: str, ordinals: Sequence[int], out: Path | None, as_json: bool) -> Exit:
    return _correct(typed, lambda s, id_: corrections.approve(s.settler, id_, ordinals), out, as_json, wait=False)


def _correct(
    typed: str, change: Callable[[Services, UUID], Awaitable[None]], out: Path | None, as_json: bool, *, wait: bool
) -> Exit:
    async def run(services: Services) -> Exit:
        async with services.pool.connection() as conn:
            bundle_id = await bundles.find(conn, typed)
        await change(services, bundle_id)
        stuck: dict[UUID, str] = {}
        if wait:
            stuck = await follow(services, [bundle_id], work=True)
        ended = await report.report(
            services.snapshots, services.store, bundle_id, as_json, out=out, stuck=stuck.get(bundle_id)
        )
        return Exit.OK if ended is Exit.UNREAD and not wait else ended

    if out:
        out_folder.check(out)
    return session.run(run)
