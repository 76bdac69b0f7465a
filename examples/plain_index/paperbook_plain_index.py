"""An example of a firm's own index. Its entry point has the bundled plugin's name, and so replaces that plugin."""

import hashlib

from paperbook import api

_LINES_ON_A_PAGE = 40


class PlainIndex(api.Plugin):
    """Draws the index as a plain list."""

    @api.hookimpl
    async def on_settle(self, settle: api.Settle) -> None:
        """Redraw and file the index if its lines have changed."""
        bundle = settle.bundle
        lines = [f"Contents ({bundle.state})"]
        lines += (f"PDF {row.first_page}: {row.short_name}, {row.title} ({row.state})" for row in bundle.members)
        fingerprint = hashlib.sha256("\n".join(lines).encode()).hexdigest()
        if not bundle.members or await settle.fingerprint("index") == fingerprint:
            return
        try:
            stored = await settle.store(await settle.in_child(draw, lines, deadline=10))
        except (api.ChildError, api.StoreError) as error:
            await settle.retire("index")  # The index on file is now out of date.
            settle.count(api.INDEX_REFRESH, outcome="render_failed")
            settle.try_again(f"the index could not be drawn: {error}")
            return
        await settle.file("index", stored, fingerprint=fingerprint, rebuildable=True)
        settle.count(api.INDEX_REFRESH, outcome="filed")


def draw(paragraphs: list[str]) -> bytes:
    """Return a PDF of the paragraphs, wrapped and split into pages. Runs in a child process."""
    pdf = api.pdf
    lines = [line for paragraph in paragraphs for line in pdf.wrap(paragraph, pdf.WIDTH - 120, 11)]
    pages = [lines[start : start + _LINES_ON_A_PAGE] for start in range(0, len(lines), _LINES_ON_A_PAGE)]
    return pdf.to_pdf(
        [[pdf.Words(60, 70 + 18 * n, line, 11, (0, 0, 0)) for n, line in enumerate(page)] for page in pages]
    )
