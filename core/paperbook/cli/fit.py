"""`paperbook fit` and `add-examples`."""

import asyncio
import json
import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from paperbook import config
from paperbook.app import Services
from paperbook.cli import out as out_folder
from paperbook.cli import session
from paperbook.db.tables import audit, bundles, members, projection
from paperbook.domain.bundle import Row
from paperbook.domain.text import plural
from paperbook.errors import Exit, InputError, PaperbookError
from paperbook.layout import fitted
from paperbook.pdf.children import Children
from paperbook.storage.scratch import atomic_write


def fit(folders: Sequence[Path], out: Path, texts: Path | None, *, set_aside: bool, compare: bool) -> Exit:
    """Fit the models to the labelled PDFs in some folders, write them to `out`, and print their figures."""
    if not find_spec("lightgbm"):
        raise PaperbookError("Fitting needs more libraries. In a clone, use ./run fit, or: pip install '.[fit]'")
    from paperbook.fitting import figures, folder
    from paperbook.fitting import fit as fitting

    settings, labels = config.load(config.config_file()), folder.labels_in(folders)
    sources = {one.source.repo for one in labels.values()}
    fitting.check_enough([one for one in labels.values() if not (set_aside and fitting.is_set_aside(one.source.repo))])
    if out.is_dir():
        raise InputError(f"--out: {out} is a folder. Name a file, such as models.json.")
    for wanted in filter(None, (out.parent, texts)):
        out_folder.check(wanted)
        wanted.mkdir(parents=True, exist_ok=True)

    def report(done: int) -> None:
        if done % 50 == 0 or done == len(labels):
            session.say(f"read {done} of {plural(len(labels), 'PDF')}.")

    async def read() -> Any:
        children = Children(settings.worker.pdf_processes)
        try:
            return await folder.read_papers(labels, children, texts, report)
        finally:
            await children.close()

    papers = asyncio.run(read())
    session.say(f"fitting on {plural(len(sources), 'source')}. This takes some minutes.")
    in_use = fitted.load(settings.reading.models)
    result = fitting.fit(papers, settings.reading.dates, in_use, set_aside=set_aside, compare=compare)
    with atomic_write(out) as partial:
        partial.write_bytes(result.models.to_json())
    rows = figures.table(result.columns)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    if not result.cut_fitted:
        session.say(
            f"there are fewer than {fitting.MIN_BUNDLES} bundles, so the models that cut were kept as they are."
        )
    session.say(f"wrote {out}. To use it, set `models` to its path under [reading] in the config.")
    return Exit.OK


def add_examples(folder: Path, id_prefixes: Sequence[str], source: str | None) -> Exit:
    """Write bundles into a folder of labelled PDFs, with the titles and dates that a person has approved."""
    out_folder.check(folder)

    async def run(services: Services) -> Exit:
        async with services.pool.connection() as conn:
            found = [await bundles.require(conn, await bundles.find(conn, prefix)) for prefix in id_prefixes]
        status_of_command = Exit.BAD_INPUT
        for bundle in found:
            async with services.pool.connection() as conn:
                status = await projection.status(conn, bundle.id)
                dates = await members.approved_dates(conn, bundle.id, status.bundle.generation or 0)
                rows = status.bundle.members
                if not (count := sum(row.approved or row.ordinal in dates for row in rows)):
                    session.say(f"{status.bundle.name} has no approved title or date, so it was not added.")
                    continue
            folder.mkdir(parents=True, exist_ok=True)
            async with services.store.local(bundle.working_key) as working:
                with atomic_write(folder / f"{bundle.id}.pdf") as partial:
                    await asyncio.to_thread(shutil.copyfile, working, partial)
            async with services.pool.connection() as conn:
                await audit.record(conn, "download", "as an example for fitting", bundle_id=bundle.id)
            labels = {"source": {"repo": source or status.matter}, "pages": bundle.pages} | _labels(rows, dates)
            with atomic_write(folder / f"{bundle.id}.json") as partial:
                partial.write_text(json.dumps(labels, ensure_ascii=False, indent=1), encoding="utf-8")
            print(f"{status.bundle.name}: added {plural(count, 'approved row')} to {folder}.")
            status_of_command = Exit.OK
        return status_of_command

    return session.run(run)


def _labels(rows: Sequence[Row], dates: dict[int, str]) -> dict[str, Any]:
    """Return a bundle's labels. What no person has approved is left unknown, so that no guess is learnt."""
    truths = [
        {
            "label": row.label,
            "first_page": row.first_page,
            "last_page": row.last_page,
            "title": row.title if row.approved else None,
            "date": dates.get(row.ordinal) or None,
            "undated": dates.get(row.ordinal) == "",
        }
        for row in rows
    ]
    unchecked = [row.first_page for row in rows[1:] if not row.approved]
    return {"is_bundle": len(rows) > 1, "optional_starts": unchecked, "members": truths}
