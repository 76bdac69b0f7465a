"""Many clerks asking one leg at the same moment."""

import asyncio
import threading
from contextlib import asynccontextmanager
from uuid import uuid4

from paperbook.api import Request, Step
from paperbook.config import Config, Leg
from paperbook.domain.envelope import Envelope
from paperbook.domain.pages import Page, TextSource
from paperbook.readers.openai_protocol import OpenAIReader, prompt


@asynccontextmanager
async def reader_of(server):
    reader = OpenAIReader(Leg(alias="a", base_url=server.url, model="scripted"), Config())
    await reader.open()
    try:
        yield reader
    finally:
        await reader.close()


def request(number):
    pages = {"first_page": number, "last_page": number}
    envelope = Envelope(run_id=uuid4(), bundle_id=uuid4(), generation=1, ordinal=1, label=None, fence_key="", **pages)
    return Request(Step.CLASSIFY, envelope, [Page(number, TextSource.TEXT_LAYER, f"Letter {number}", "[]")], {}, [])


async def test_the_model_is_at_work_before_the_last_request_is_ready(model, monkeypatch):
    server, build, heard = model(), prompt.build, []

    def noting(*args, **options):
        heard.append(len(server.requests))
        return build(*args, **options)

    monkeypatch.setattr(prompt, "build", noting)
    async with reader_of(server) as reader:
        await asyncio.gather(*(reader.read(request(number)) for number in range(1, 201)))
    assert heard[-1] > 0


async def test_all_are_with_the_model_at_once_and_each_gets_its_own_answer(model):
    numbers = range(1, 51)
    everyone = threading.Barrier(len(numbers), timeout=60)

    def when_all_have_asked(_):
        everyone.wait()

    async with reader_of(model(when_all_have_asked)) as reader:
        answers = await asyncio.gather(*(reader.read(request(number)) for number in numbers))
    assert [answer.suggested_name for answer in answers] == [f"Letter {number}" for number in numbers]
