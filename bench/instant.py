"""`paperbook worker`, with one more kind of reader: one that answers at once."""

from paperbook import api, app
from paperbook.cli.main import main

INSTANT = '[[models.chain]]\nalias = "instant"\nkind = "instant"\n'
_ANSWERS = {api.Step.CLASSIFY: api.Classification, api.Step.CARD: api.Card, api.Step.SEGMENT: api.Segments}


class Instant(api.Reader):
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
