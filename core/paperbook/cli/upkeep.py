"""What `migrate`, `doctor`, `verify`, `backup`, `restore`, `delete` and `legal-hold` do."""

import asyncio
import json
import sys
from contextlib import closing
from pathlib import Path
from uuid import UUID

import paperbook_migrations
from paperbook import app, config
from paperbook.bundles import erasure
from paperbook.cli import session, table
from paperbook.db import migrate as migrations
from paperbook.db.connection import Pool
from paperbook.db.tables import bundles, matters, projection
from paperbook.domain.text import plural
from paperbook.errors import Exit, InputError
from paperbook.storage.store import Store
from paperbook.upkeep import archive
from paperbook.upkeep.backup import backup as take_backup
from paperbook.upkeep.doctor import examine
from paperbook.upkeep.restore import restore as restore_backup
from paperbook.upkeep.verify import verify as verify_files


def migrate() -> Exit:
    async def done() -> Exit:  # Opening them has made the plugins' tables.
        print(f"The database has schema {paperbook_migrations.HEAD}, which is this version's.")
        return Exit.OK

    with app.server(config.home()) as (conninfo, _):
        migrations.migrate(conninfo)
        return session.run(lambda _: done())


def doctor(as_json: bool, clerk_only: bool) -> Exit:
    async def run() -> Exit:
        ended = Exit.OK
        async for finding in examine(clerk_only=clerk_only):
            ended = Exit.FAILED if finding.result == "failed" else ended
            remedy = f"\n{'':8}{finding.remedy}" if finding.remedy else ""
            words = f"{finding.result:8}{finding.check}: {finding.detail}{remedy}"
            print(json.dumps(finding._asdict()) if as_json else words, flush=True)
        return ended

    return session.run_bare(run)


def verify(as_json: bool) -> Exit:
    async def run(pool: Pool, store: Store) -> Exit:
        count, faults = await verify_files(pool, store)
        if as_json:
            print(json.dumps({"files": count, "faults": [fault._asdict() for fault in faults]}))
        else:
            print(*(f"{f.fault}: {f.key}\n  {f.remedy}\n" for f in faults), sep="", end="")
            print(f"Checked {plural(count, 'file')}: {len(faults) or 'none'} missing or damaged.")
        return Exit.FAILED if faults else Exit.OK

    return session.run(lambda services: run(services.pool, services.store))


def backup(file: Path) -> Exit:
    async def run(conninfo: str, store: Store) -> Exit:
        manifest = await take_backup(conninfo, store, file)
        print(
            f"Wrote {file}: the database and {plural(len(manifest.files), 'file')}, {file.stat().st_size / 1e6:.1f} MB."
        )
        return _lacking(manifest)

    return session.run(lambda services: run(services.conninfo, services.store))


def restore(file: Path) -> Exit:
    async def run() -> Exit:
        home, settings = config.home(), config.load(config.config_file())
        with (
            archive.reading(file) as (whole, manifest),
            app.server(home) as (conninfo, _),
            closing(app.store_in(home, settings.store)) as store,
        ):
            await restore_backup(conninfo, store, whole, manifest)
        print(
            f"Restored the database of {manifest.taken_at:%d %b %Y, %H:%M %Z} and {plural(len(manifest.files), 'file')}"
        )
        return _lacking(manifest)

    return session.run_bare(run)


def _lacking(manifest: archive.Manifest) -> Exit:
    if manifest.missing:
        session.say(
            f"the backup lacks {plural(len(manifest.missing), 'file')} that the store had lost. Run `paperbook verify`."
        )
    return Exit.FAILED if manifest.missing else Exit.OK


def delete(bundle: str | None, matter: str | None, sure: bool) -> Exit:
    async def run(pool: Pool, store: Store) -> Exit:
        bundle_id, matter_id = await _named(pool, bundle, matter)
        async with pool.connection() as conn:
            if bundle_id:
                what = f"bundle {bundle_id} ({(await projection.status(conn, bundle_id)).bundle.name})"
            elif matter_id:
                what = f"matter {matter} ({plural(len(await bundles.of_matters(conn, [matter_id])), 'bundle')})"
        if not sure and not sys.stdin.isatty():
            raise InputError(f"This would erase {what} for good. Add --yes to do it.")
        if not sure and not await _agrees(f"Erase {what} for good?"):
            return Exit.BAD_INPUT
        if bundle_id:
            await erasure.delete_bundle(pool, store, bundle_id)
        elif matter_id:
            await erasure.delete_matter(pool, store, matter_id)
        print(f"Erased {what}. Backups taken before now still hold it.")
        return Exit.OK

    return session.run(lambda services: run(services.pool, services.store))


async def _agrees(question: str) -> bool:
    """Not in a thread, which Ctrl-C could not end."""
    print(f"{question} [y/N]: ", end="", file=sys.stderr, flush=True)
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def legal_hold(bundle: str | None, matter: str | None, release: bool) -> Exit:
    async def run(pool: Pool) -> Exit:
        bundle_id, matter_id = await _named(pool, bundle, matter)
        async with pool.connection() as conn:
            if bundle_id or matter_id:
                await erasure.set_hold(conn, not release, bundle_id=bundle_id, matter_id=matter_id)
            held = [(kind, str(id_), name) for kind, id_, name in await erasure.holds(conn)]
        if held:
            table.print_rows(("Under a legal hold", "ID", "Name"), held)
        else:
            print("Nothing is under a legal hold.")
        return Exit.OK

    return session.run(lambda services: run(services.pool))


async def _named(pool: Pool, bundle: str | None, matter: str | None) -> tuple[UUID | None, UUID | None]:
    async with pool.connection() as conn:
        bundle_id = await bundles.find(conn, bundle) if bundle else None
        return bundle_id, await matters.find(conn, matter) if matter else None
