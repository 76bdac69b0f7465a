"""`paperbook matter`."""

import json

from paperbook.cli import session, table
from paperbook.db.connection import Pool
from paperbook.db.tables import matters
from paperbook.errors import Exit


def matter(name: str | None, local_only: bool | None, as_json: bool, *, new: bool) -> Exit:
    """List the matters, or the one called `name`, after creating it or setting `local_only` if asked to."""

    async def run(pool: Pool) -> Exit:
        async with pool.connection() as conn:
            if name is not None and new:
                await matters.create(conn, name, bool(local_only))
            matter_id = await matters.find(conn, name)
            if local_only is not None:
                await matters.set_local_only(conn, matter_id, local_only)
            shown = [found for found in await matters.list_all(conn) if name is None or found.id == matter_id]
        if as_json:
            for found in shown:
                print(json.dumps({"id": str(found.id), "name": found.name, "local_only": found.local_only}))
        else:
            rows = [(found.name, "local legs only" if found.local_only else "any leg") for found in shown]
            table.print_rows(("Matter", "May be read by"), rows)
        return Exit.OK

    return session.run(lambda services: run(services.pool))
