import asyncio
import json
import os
import threading
from itertools import pairwise
from unittest.mock import ANY

import pytest

from paperbook.clerk.second_opinion import fitted_card
from paperbook.config import Leg, ModelsConfig
from paperbook.db.tables import matters
from paperbook.domain.steps import Step
from paperbook.errors import InputError
from paperbook.jobs import attempts
from paperbook.pdf.children import Children
from paperbook.testing import Fault, Status
from support import pdfs
from support.command import free_port
from support.world import NO_CONTEXT, RULES_CARVE, until

STEPS = ["classify", "card", "segment"]
OFFLINE = '[[models.chain]]\nalias = "offline"\n'


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr("paperbook.chain.call.RETRY_DELAYS", (0.01, 0.01, 0.01))


def steps(server):
    return [asked.step for asked in server.requests]


async def read_one(start, config):
    world = await start(config)
    await world.carved(1)
    await world.work()
    return world


def completion(**message):
    return json.dumps({"choices": [{"message": message}], "usage": None}).encode()


@pytest.mark.parametrize(
    "reply",
    [
        *Fault,
        Status(429),
        Status(500),
        Status(401),
        {"wrong": "shape"},
        {"kind": 7, "suggested_name": None, "language": None, "possibly_privileged": None},
        b"[]",
        b'{"choices": "none"}',
        completion(content=" "),
    ],
    ids=str,
)
async def test_a_failing_first_leg_is_asked_once_and_the_member_finishes_on_the_second(start, model, reply):
    first, second = model(reply), model()
    world = await read_one(start, RULES_CARVE + "leg_timeout = 1\n" + first.leg("first") + second.leg("second"))
    assert (steps(first), steps(second)) == (["classify"], STEPS)
    row = (await world.rows())[0]
    assert (row.state, row.read_by) == ("read", "second")
    outcome = "timeout" if reply in (Fault.HANG, Fault.DRIP) else "failed"
    assert world.count("model_calls", leg="first", step="classify", outcome=outcome) == 1


async def test_a_valid_but_poor_answer_stands(start, model):
    first, second = model(lambda asked: asked.answer(title=None, summary=None)), model()
    world = await read_one(start, RULES_CARVE + first.leg("first") + second.leg("second"))
    row = (await world.rows())[0]
    assert (row.state, row.read_by, row.date, second.requests) == ("read", "first", None, [])


async def test_with_two_legs_hanging_the_third_has_its_own_full_time(start, model):
    legs = [model(Fault.HANG), model(Fault.DRIP), model(delay=0.3)]
    config = (
        RULES_CARVE + "leg_timeout = 1\nstep_timeout = 3.5\n" + "".join(m.leg(f"leg{n}") for n, m in enumerate(legs, 1))
    )
    world = await read_one(start, config)
    assert [steps(leg) for leg in legs] == [["classify"], ["classify"], STEPS]
    assert (await world.rows())[0].read_by == "leg3"


async def test_segment_has_longer_but_never_more_than_is_left_of_its_step(start, model):
    assert [ModelsConfig().timeout_for(Step(step)) for step in STEPS] == [70, 70, 105]
    first, second = (model(lambda asked: Fault.HANG if asked.step == "segment" else None) for _ in range(2))
    world = await read_one(
        start, RULES_CARVE + "leg_timeout = 1\nstep_timeout = 2\n" + first.leg("a") + second.leg("b")
    )
    reason = await world.value("SELECT reason FROM drops WHERE step = 'segment'")
    assert reason.startswith("a: no answer within 1.5 s; b: no answer within 0.")
    assert await world.states() == ["read"]


async def test_the_seat_never_moves_past_the_last_leg(start, model):
    first, last = model(Status(500)), model(lambda asked: Fault.REFUSAL if asked.step == "classify" else None)
    world = await read_one(start, RULES_CARVE + first.leg("first") + last.leg("last"))
    assert (steps(first), steps(last)) == (["classify"], STEPS)
    assert (await world.outcome(0, "classify"), await world.states()) == ("refused", ["read"])


@pytest.mark.parametrize("fault", [Status(429), Status(503), Fault.RESET, Fault.ERROR_BODY], ids=str)
async def test_the_last_leg_is_asked_again_after_a_passing_fault(start, model, fault):
    only = model(lambda _: fault if len(only.requests) <= 2 else None)
    world = await read_one(start, RULES_CARVE + only.leg())
    assert steps(only) == ["classify", "classify", *STEPS]
    assert await world.outcome(0, "classify") == "applied"


@pytest.mark.parametrize(
    ("fault", "tries"), [(Status(500), 4), (Status(400), 1), (Status(429, {"Retry-After": "600"}), 1)]
)
async def test_retries_are_few_and_only_where_they_can_help(start, model, fault, tries):
    only = model(fault)
    world = await read_one(start, RULES_CARVE + only.leg())
    assert steps(only).count("card") == tries
    assert (await world.rows())[0].unread_reason == f"scripted: HTTP {fault.code} (scripted)"


async def test_retry_after_is_honoured(start, model):
    only = model(lambda _: Status(429, {"Retry-After": "1"}) if len(only.requests) == 1 else None)
    await read_one(start, RULES_CARVE + only.leg() + OFFLINE)
    assert only.requests[1].at - only.requests[0].at >= 1


async def test_a_resumed_clerk_keeps_its_seat(start, model):
    first, second = model(Status(500)), model(lambda asked: Fault.HANG if asked.step == "card" else None)
    world = await start(RULES_CARVE + first.leg("first") + second.leg("second"))
    await world.carved(1)
    async with world.running():
        await until(lambda: asyncio.sleep(0, "card" in steps(second)))
    second.script = None
    await world.work()
    assert (steps(first), steps(second)) == (["classify"], ["classify", "card", "card", "segment"])


async def test_the_offline_reader_is_a_last_leg_only_where_it_is_listed(start, model):
    dead = model(Status(500))
    assert (await (await read_one(start, dead.leg() + OFFLINE)).rows())[0].read_by == "offline"
    world = await start(dead.leg())
    await world.carved(1, name="Bina Shah")
    await world.work()
    assert await world.states() == ["unread"]


def test_with_every_leg_dead_the_bundle_ends_final_and_unread(paperbook, model, tmp_path):
    nobody = f'[[models.chain]]\nalias = "gone"\nbase_url = "http://127.0.0.1:{free_port()}/v1"\nmodel = "m"\n'
    paperbook.configure(nobody + model(Status(500)).leg("broken") + model(Fault.HTML).leg("portal"))
    (bundle,) = paperbook.json("ingest", pdfs.filing(tmp_path / "bundle.pdf"), "--out", "out", exits=3)
    assert (bundle["state"], bundle["carved_by"]) == ("final", "rules")
    assert [member["state"] for member in bundle["members"]] == ["unread"] * 3
    assert "Paperbook's own split (gone: the connection failed; broken: HTTP 500" in bundle["warnings"][0]
    assert "3 documents: 3 could not be indexed" in pdfs.texts(tmp_path / "out/Index.pdf")[0]


def test_each_call_is_on_the_account(paperbook, model, tmp_path):
    def with_usage(asked):
        usage = {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 60}}
        choice = {"message": {"content": json.dumps(asked.answer())}}
        return json.dumps({"choices": [choice], "usage": usage}).encode()

    paperbook.configure(model(with_usage).leg("local"))
    (bundle,) = paperbook.json("ingest", pdfs.filing(tmp_path / "bundle.pdf"))
    (total,) = bundle["model_calls"]
    assert total.pop("seconds") > 0
    assert total == {
        "leg": "local",
        "calls": 10,
        "failed": 0,
        "input_tokens": 1000,
        "cached_tokens": 600,
        "output_tokens": 70,
    }
    assert {member["read_by"] for member in bundle["members"]} == {bundle["carved_by"]} == {"local"}
    assert "1,000 tokens in (600 cached), 70 out" in paperbook("status", bundle["id"]).stdout
    assert paperbook.sql("SELECT DISTINCT prompt_version FROM model_calls WHERE step = 'card'") == [("rules.2+card.2",)]


async def test_200_members_behind_2_slots_all_finish_across_two_workers(start, model):
    server = model(delay=0.005)
    config = NO_CONTEXT + RULES_CARVE + server.leg(more="max_concurrency = 2")
    one, other = await start(config), await start(config)
    await one.submit(200)
    async with one.running(), other.running():
        await until(lambda: one.value("SELECT finished FROM bundles"), within=120)
    assert await one.states() == ["read"] * 200
    assert (server.most_at_once, len(server.requests)) == (2, 600)
    assert all(world.count("model_calls", leg="scripted", step="card", outcome="answered") for world in (one, other))


async def test_waiting_for_a_slot_is_not_on_the_clock(start, model):
    server = model(delay=0.1)
    world = await start(
        NO_CONTEXT + RULES_CARVE + "leg_timeout = 1\nstep_timeout = 1\n" + server.leg(more="max_concurrency = 1")
    )
    await world.carved(8)
    async with world.running():
        await world.finished()
    assert next(asked.at for asked in server.requests if 15 in asked.pages) - server.requests[0].at > 1
    assert await world.value("SELECT count(*) FROM drops WHERE outcome <> 'applied'") == 0


async def test_a_dead_workers_slot_comes_free(start, model):
    server = model()
    world = await start(RULES_CARVE + server.leg(more="max_concurrency = 1") + "[worker]\nstalled_after = 1")
    await world.carved(1)
    expiry = await world.value(
        "INSERT INTO leg_tickets (leg, expires_at) VALUES ('scripted', now() + '1 s') RETURNING expires_at"
    )
    await world.work()
    assert await world.value("SELECT min(ended_at) FROM model_calls") > expiry
    assert await world.states() == ["read"]


async def test_behind_one_slot_a_members_steps_stay_close_together(start, model):
    server = model(delay=0.05)
    world = await start(NO_CONTEXT + RULES_CARVE + server.leg(more="max_concurrency = 1"))
    await world.carved(8)
    async with world.running():
        await world.finished()
    for first_page in range(1, 16, 2):
        turns = [turn for turn, asked in enumerate(server.requests) if first_page in asked.pages]
        assert max(after - before for before, after in pairwise(turns)) < 7


async def test_a_local_only_matter_never_reaches_an_external_leg(start, model):
    before, local, after = model(), model(Status(500)), model()
    world = await start(before.leg("a", "external = true") + local.leg("local") + after.leg("b", "external = true"))
    async with world.services.pool.connection() as conn:
        await matters.create(conn, "Rao", local_only=True)
    await world.take(pdfs.filing(world.folder / "bundle.pdf"), matter="Rao")
    await world.work()
    assert before.requests == after.requests == []
    assert set(steps(local)) == {"carve", *STEPS}
    assert "b: it is external, and the matter is local-only" in (await world.rows())[0].unread_reason
    with pytest.raises(InputError, match="Did you mean 'Rao'"):
        await world.take(world.folder / "bundle.pdf", matter="Roa ")


async def test_marking_a_matter_stops_a_clerk_that_is_waiting_for_its_slot(start, model):
    marked = threading.Event()
    hosted = model(lambda _: marked.wait(30) and None)
    world = await start(NO_CONTEXT + RULES_CARVE + hosted.leg("hosted", "external = true\nmax_concurrency = 1"))
    await world.carved()
    async with world.running():
        await until(lambda: asyncio.sleep(0, hosted.requests))
        await world.sql("UPDATE matters SET local_only = true")
        marked.set()
        await until(lambda: world.value("SELECT count(*) = 0 FROM claims"))
    assert len(hosted.requests) == 1
    assert await world.states() == ["pending"] * 3
    assert "the matter is local-only" in (await world.status()).waiting_on


def test_a_bundle_is_held_while_no_leg_is_permitted_or_has_its_key(paperbook, model, tmp_path):
    hosted, local = model(), model()
    legs = hosted.leg("hosted", "external = true") + local.leg("local", 'api_key_env = "LOCAL_KEY"')
    paperbook.configure(legs + "[worker]\nstalled_after = 1")
    assert paperbook.json("matter", "Rao", "--new", "--local-only") == [{"id": ANY, "name": "Rao", "local_only": True}]
    command = ("ingest", pdfs.filing(tmp_path / "bundle.pdf"), "--matter", "Rao")
    (held,) = paperbook.json(*command, exits=1)
    assert "the matter is local-only; local: LOCAL_KEY is not set" in held["waiting_on"]
    assert paperbook.sql("SELECT count(*) FROM claims") == [(0,)]

    paperbook.environment["LOCAL_KEY"] = "sesame"
    assert paperbook.json(*command)[0]["state"] == "final"
    assert hosted.requests == []
    assert {asked.headers["authorization"] for asked in local.requests} == {"Bearer sesame"}


async def test_text_and_keys_go_nowhere_that_the_config_does_not_name(start, model, monkeypatch):
    elsewhere = model()
    local = model(Status(307, {"Location": f"{elsewhere.url}/chat/completions"}))
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: secret")
    for name in ("OPENAI_BASE_URL", "http_proxy", "HTTP_PROXY"):
        monkeypatch.setenv(name, elsewhere.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    await read_one(start, local.leg())
    assert (steps(local), elsewhere.requests) == (["carve", *STEPS], [])
    assert "secret" not in str(local.requests[0].headers)


@pytest.mark.parametrize(
    ("host", "external"), [("127.0.0.1", False), ("localhost", False), ("192.168.1.9", False), ("llm.example", True)]
)
def test_a_leg_is_external_unless_it_is_plainly_not(host, external):
    assert Leg(alias="a", base_url=f"http://{host}/v1").is_external is external


@pytest.mark.parametrize(("kind", "before"), [("carve", ()), ("clerk", ("carve", "settle"))])
async def test_a_worker_that_resumes_after_losing_its_job_asks_no_model(start, model, kind, before):
    server = model()
    world = await start(server.leg())
    await world.submit(1)
    if before:
        await world.work(*before)
    server.requests.clear()
    attempts.current.set(attempts.Attempt(id=0, spent=0, ids={}, worker=0))
    with pytest.raises(attempts.ReplacedError):
        await world.work(kind)
    assert server.requests == []


async def test_a_member_is_read_although_the_child_with_its_second_opinion_dies(start, model, monkeypatch):
    async def dying(children, function, *arguments, deadline):
        died.append(function is fitted_card)
        return await call(children, *((os.abort,) if died[-1] else (function, *arguments)), deadline=deadline)

    died, call = [], Children.call
    monkeypatch.setattr(Children, "call", dying)
    world = await read_one(start, RULES_CARVE + model().leg())
    assert (sum(died), await world.states()) == (1, ["read"])
