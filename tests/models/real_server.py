"""Opt-in, so its name keeps it from being collected. docs/models.md says how to run it."""

import os

from support import pdfs
from support.pdfs import PROSE


async def test_a_real_server_reads_a_bundle_and_serves_later_steps_from_its_cache(start):
    world = await start(
        f"""[models]\nleg_timeout = 600\nstep_timeout = 1200\n[[models.chain]]\nalias = "real"\nmodel = "any"
        base_url = "{os.environ["PAPERBOOK_TEST_MODEL_URL"]}"\nmax_concurrency = 1\ncontext_tokens = 8192
        max_output_tokens = 600\nextra_body = {{ temperature = 0 }}"""
    )
    pages = [f"# PART {n} OF THE DEED\n" + f"{PROSE}\n" * 14 for n in range(1, 8)]
    await world.take(pdfs.typed(world.folder / "bundle.pdf", *pages, f"> ANNEXURE P-1\n# NOTICE\n{PROSE}"))
    await world.work()
    assert (await world.status()).bundle.state == "final"
    query = "SELECT step, input_tokens, cached_tokens, outcome FROM model_calls WHERE run_id = %s ORDER BY id"
    calls = await world.sql(query, await world.run_of(0))
    print(calls, await world.states())
    assert [step for step, *_ in calls] == ["classify", "card", "segment"]
    for _, tokens, cached, _ in calls[1:]:
        assert tokens > 2500
        assert cached > 0.8 * tokens
