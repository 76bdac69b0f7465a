"""The `index_renderer` plugin: draws Index.pdf. It keeps no state, and uses nothing but the bundle's rows."""

import asyncio
import hashlib
import json
import logging
from dataclasses import asdict

from pydantic import Field

from paperbook import api
from paperbook_index_renderer.sheet import Sheet

log = logging.getLogger(__name__)

KIND = "index"
"""The kind of derived document that the index is filed as."""


class IndexRenderer(api.Plugin):
    """Keeps Index.pdf true to the bundle's rows."""

    class Settings(api.Settings):
        timeout: float = Field(default=10, gt=0, le=15)
        """Seconds allowed for drawing and storing the index."""

    settings: Settings

    @api.hookimpl
    async def on_settle(self, settle: api.Settle) -> None:
        """Redraw and file the index if its content has changed. On failure, retire the old one and ask for a retry."""
        if not settle.bundle.members:
            return
        sheet = Sheet.of(settle.bundle)
        fingerprint = hashlib.sha256(json.dumps(asdict(sheet)).encode()).hexdigest()
        if await settle.fingerprint(KIND) == fingerprint:
            settle.count(api.INDEX_REFRESH, outcome="unchanged")
            return
        # This block runs no query, so a database error is never mistaken for a failed render.
        try:
            async with asyncio.timeout(self.settings.timeout):
                pdf = await settle.in_child(draw, sheet, deadline=self.settings.timeout)
                stored = await settle.store(pdf)
        except (api.ChildError, api.StoreError, TimeoutError) as error:
            log.error("render_failed: the index of bundle %s: %s", settle.bundle.id, type(error).__name__)
            settle.count(api.INDEX_REFRESH, outcome="render_failed")
            await settle.retire(KIND)  # Having no index is better than having an outdated one.
            cause = str(error) or f"it took more than {self.settings.timeout:g} s"
            settle.try_again(f"the index could not be drawn: {cause}")
            return
        await settle.file(KIND, stored, fingerprint=fingerprint, rebuildable=True)
        settle.count(api.INDEX_REFRESH, outcome="filed")


def draw(sheet: Sheet) -> bytes:
    """Return the index as a PDF. Runs in a child process, so that only the child imports the PDF library."""
    from paperbook_index_renderer.layout import render

    return render(sheet)
