"""What a plugin is given, outside a settle pass and inside one."""

import pytest

from paperbook import api, app
from paperbook.db.tables import matters
from support import pdfs
from support.plugins import OnSettle

QUERIES = [
    "SELECT id FROM visible",
    "WITH mine AS (SELECT id FROM visible) SELECT id FROM mine",
    "\n with recursive mine AS (SELECT id FROM VISIBLE) SELECT id FROM mine",
    "SELECT id FROM visible WHERE pages > %(fewest)s",
]


async def test_a_desk_reaches_exactly_its_matters_in_every_form_of_query(world):
    async with world.services.pool.connection() as conn:
        general, closed = await matters.find(conn, None), await matters.create(conn, "Closed", local_only=False)
    ours = await world.submit()
    theirs = await world.take(pdfs.filing(world.folder / "b.pdf", name="Bela Shah"), matter="Closed")
    scopes = {None: {ours, theirs}, general: {ours}, "Closed": {theirs}, ours: {ours}, theirs: {theirs}}

    for matter_ids, reach in [(None, {ours, theirs}), ([closed], {theirs}), ([], set())]:
        async with world.services.desks.open(matter_ids) as desk:
            for query in QUERIES:
                for within, inside in scopes.items():
                    rows = await desk.sql(query, {"fewest": 0}, within=within)
                    assert {row.id for row in rows} == reach & inside, (matter_ids, query, within)
            for bundle_id in {ours, theirs} - reach:
                with pytest.raises(api.InputError, match="no bundle"):
                    await desk.open(bundle_id)


async def test_a_matters_name_tells_a_caller_nothing_about_matters_that_are_not_theirs(world):
    async with world.services.pool.connection() as conn:
        await matters.create(conn, "Closed", local_only=False)
    async with world.services.desks.open([]) as desk:
        assert [await desk.sql(QUERIES[0], within=name) for name in ("Closed", "Closet")] == [[], []]


async def test_code_written_for_a_desk_runs_in_a_settle_and_sees_the_uncommitted_pass(start):
    async def describe(desk):
        (row,) = await desk.sql("SELECT id, edition FROM visible")
        view = await desk.open(row.id)
        (page,) = await view.pages(3, 3)
        source = await view.source()
        (desk.scratch() / "note").write_text("in use")
        return (
            (row.edition, len(view.bundle.members), len(await view.readings()), page.text[:12], source.path.is_file()),
            [found.date for found in desk.dates.find("on 03.04.2024")],
            await desk.in_child(abs, -7, deadline=30),
        )

    seen = []

    async def in_settle(settle):
        seen.append(await describe(settle))

    world = await start(describing=OnSettle(in_settle))
    await world.carved()
    async with world.services.desks.open() as desk:
        assert seen == [await describe(desk)] == [((1, 3, 3, "ANNEXURE P-1", True), ["2024-04-03"], 7)]
    assert list((world.folder / "files/scratch").iterdir()) == []


async def test_in_a_settle_any_one_statement_is_run_as_it_is_written(start):
    seen = []

    async def in_settle(settle):
        await settle.sql("SET LOCAL work_mem = '8MB'")
        seen.append([tuple(row) for row in await settle.sql("SELECT '100%' AS a, current_setting('work_mem') AS b")])

    await (await start(querying=OnSettle(in_settle))).carved()
    assert seen == [[("100%", "8MB")]]


@pytest.mark.parametrize("kind", ["offline", "openai"])
def test_a_plugin_cannot_take_the_name_of_a_bundled_reader(kind):
    class Rival:
        @api.hookimpl
        def readers(self):
            return {kind: lambda leg, config: api.Reader()}

    with pytest.raises(api.ConfigError, match=f"Plugin a_rival supplies a reader of kind '{kind}'"):
        app.set_up(None, {"a_rival": Rival()})
