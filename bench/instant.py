"""Runs `paperbook` with an extra kind of reader, `instant`, which answers at once."""

from paperbook import api, app
from paperbook.cli.entry import main

INSTANT = '[[models.chain]]\nalias = "instant"\nkind = "instant"\n'
"""The config that makes the instant reader a leg of the chain."""
_ANSWERS = {api.Step.CLASSIFY: api.Classification, api.Step.CARD: api.Card, api.Step.SEGMENT: api.Segments}


class Instant(api.Reader):
    """A reader that returns an empty result for every step. It is also the plugin that registers itself."""

    checked = False

    @api.hookimpl
    def readers(self):
        return {"instant": lambda *_: self}

    async def read(self, request):
        return _ANSWERS[request.step]()


if __name__ == "__main__":
    set_up = app.set_up
    app.set_up = lambda file: set_up(file, {"instant": Instant()})
    main()
