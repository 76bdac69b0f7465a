import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from paperbook.telemetry import metrics
from paperbook.testing import Status
from paperbook.testing.command import wait_for
from paperbook.worker.sweeper import gauges
from support import pdfs
from support.needs import program
from support.plugins import Provider


@pytest.fixture
def collector():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers["Content-Length"]))
            server.sent += sent
            for resource in ExportTraceServiceRequest.FromString(sent).resource_spans:
                server.spans += [span for scope in resource.scope_spans for span in scope.spans]
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.spans, server.sent = [], b""
        server.config = f'[monitoring]\nlogs = "json"\ntraces_url = "http://127.0.0.1:{server.server_port}/v1/traces"\n'
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def fan_outs(collector):
    spans = [span for span in collector.spans if span.name == metrics.FANOUT_SPAN.name]
    assert all(span.kind == Span.SPAN_KIND_PRODUCER for span in spans)
    return [{field.key: field.value.string_value for field in span.attributes} for span in spans]


def test_the_alert_rules_fire_when_they_should():
    done = subprocess.run(
        [program("promtool"), "test", "rules", Path(__file__).with_name("alerts_test.yml")], capture_output=True
    )
    assert done.returncode == 0, done


def test_one_trace_follows_a_bundle_across_processes_and_the_log_is_json(paperbook, collector, tmp_path):
    paperbook.configure(collector.config)
    worker, log = paperbook.service("worker")
    (bundle,) = paperbook.json("ingest", pdfs.filing(tmp_path / "a.pdf"))
    worker.terminate()
    worker.wait(30)
    assert {span.trace_id.hex() for span in collector.spans} == {bundle["id"].replace("-", "")}
    assert {span.name for span in collector.spans} == {span.name for span in metrics.SPANS}
    known = {span.span_id for span in collector.spans}
    assert [span.name for span in collector.spans if span.parent_span_id not in known] == ["paperbook.intake"]
    assert {span["outcome"] for span in fan_outs(collector)} == {"waiting_for_main", "fanned_out", "already_claimed"}
    assert fan_outs(collector)[-1].keys() == {"firm_id", "run_id", "outcome"}
    assert b"Asha" not in collector.sent
    assert "is ready" in json.loads(log.read_text().splitlines()[0])["message"]


async def test_a_fan_out_that_is_held_or_cut_short_says_so_and_a_single_document_has_none(start, collector):
    provider = Provider(RuntimeError("Asha"))
    world = await start(collector.config + '[plugins]\ndisabled = ["d18_context"]', provider=provider)
    await world.submit(1, "Alone")
    await world.work()
    await world.fanned_out()
    provider.answer = "context"
    async with world.database_refuses("INSERT ON claims"):
        await world.settle()
    world.services.tracing.close()
    assert [span["outcome"] for span in fan_outs(collector)] == ["waiting_for_main", "held", "fanout_incomplete"]
    assert b"Asha" not in collector.sent


async def test_the_gauges_give_the_queues_and_the_age_of_what_is_unfinished(world):
    async def read(name, **labels):
        await gauges.read(
            world.services.pool, world.services.metrics, world.services.config.worker.stalled_after, ["pdf"]
        )
        return world.services.metrics.registry.get_sample_value(f"paperbook_{name}", labels)

    await world.submit()
    await world.sql("UPDATE bundles SET unfinished_since = now() - interval '1 hour'")
    await world.sql("UPDATE procrastinate_events SET at = now() - interval '1 minute'")
    assert await read("queue_jobs", queue="pdf", state="waiting") == 1
    assert await read("queue_oldest_seconds", queue="pdf") >= 60
    assert await read("oldest_unfinished_bundle_seconds") >= 3600
    await world.work()
    assert [await read("oldest_unfinished_bundle_seconds"), await read("queue_oldest_seconds", queue="pdf")] == [0, 0]
    assert await read("step_seconds_count", step="card") == 3
    await world.take(world.folder / "Asha Rao.pdf")  # An old bundle that has work again is not an old straggler.
    assert 0 < await read("oldest_unfinished_bundle_seconds") < 3600


def test_the_doctor_passes_a_sound_install_and_gives_a_remedy_for_each_fault(paperbook, model, tmp_path):
    paperbook.configure(model().leg("sound"))
    results = {finding["check"]: finding["result"] for finding in paperbook.json("doctor")}
    assert [results[check] for check in ("plugins", "listen", "store", "leg sound", "workers")] == ["ok"] * 4 + [
        "warning"
    ]
    assert results.keys() >= {"database", "disk", "ocr"}

    (tmp_path / "a file").touch()
    legs = model(Status(404)).leg("wrong") + model().leg("keyless", 'api_key_env = "UNSET"')
    paperbook.configure(f'[store]\npath = "a file/files"\n{legs}')
    paperbook.environment["PAPERBOOK_DATABASE_URL"] = f"host={tmp_path}"
    failed = [finding for finding in paperbook.json("doctor", exits=1) if finding["result"] == "failed"]
    assert [finding["check"] for finding in failed if finding["remedy"]] == [
        "database",
        "store",
        "leg wrong",
        "leg keyless",
    ]


async def test_the_doctor_fails_a_store_that_is_not_this_databases(world, paperbook):
    await world.carved()
    paperbook.configure('[store]\npath = "elsewhere"')
    (failed,) = [finding for finding in paperbook.json("doctor", exits=1) if finding["result"] == "failed"]
    assert "lacks files" in failed["detail"]


def test_a_log_on_a_full_disk_does_not_stop_the_work(paperbook, tmp_path):
    (bundle,) = paperbook.json("ingest", pdfs.filing(tmp_path / "a.pdf"), "--no-wait")
    with Path("/dev/full").open("w") as full:
        paperbook.start("worker", stderr=full)
        wait_for(lambda: paperbook.sql("SELECT 1 FROM bundles WHERE id = %s AND finished", bundle["id"]))
    assert paperbook.sql("SELECT DISTINCT outcome FROM drops") == [("applied",)]
