import itertools
import os
import signal
import subprocess
import sys
import urllib.request

import pytest
from prometheus_client.parser import text_string_to_metric_families

from paperbook.domain.drops import Outcome
from paperbook.domain.steps import Step
from support import pdfs
from support.command import free_port


def scrape(port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}/metrics") as response:
        families = text_string_to_metric_families(response.read().decode())
        return {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}


def test_a_worker_does_the_work_and_serves_its_counters_from_zero(paperbook, tmp_path):
    port = free_port()
    worker = paperbook.start_worker("--metrics-port", port)
    before = scrape(port)
    assert set(before.values()) == {0}
    for labels in itertools.product(Step, Outcome):
        assert ("paperbook_drops_total", *sorted(labels)) in before
    for name in ("fanout", "clerk_fanout_skipped", "index_refresh", "model_calls"):
        assert f"paperbook_{name}_total" in {key[0] for key in before}

    assert paperbook.json("ingest", pdfs.filing(tmp_path / "bundle.pdf"))[0]["state"] == "final"
    after = scrape(port)
    assert after["paperbook_drops_total", "applied", "card"] == 3  # So `ingest` left the jobs to the worker.
    assert after["paperbook_fanout_total", "fanned_out"] == 1
    worker.send_signal(signal.SIGTERM)
    assert "Rao" not in paperbook.finish(worker).stderr


def test_queued_work_waits_visibly_for_a_worker(paperbook, tmp_path):
    paperbook.configure("[worker]\nstalled_after = 1")
    assert "no worker" in paperbook("ingest", pdfs.filing(tmp_path / "bundle.pdf"), "--no-wait").stderr
    (queued,) = paperbook.json("status")
    assert (queued["state"], queued["members"], queued["pages"]) == ("queued", [], 6)
    assert "no worker" in queued["waiting_on"]
    assert "no worker" in paperbook("status", queued["id"], "--wait", exits=1).stderr
    assert paperbook.sql("SELECT status::text, attempts FROM procrastinate_jobs") == [("todo", 0)]

    paperbook.start_worker()
    (final,) = paperbook.json("status", queued["id"][:6], "--wait", "--out", "out", "--cards")
    assert (final["state"], final["waiting_on"], final["index"]) == ("final", None, "out/Index.pdf")
    assert final["members"][1]["card"]["title"] == {"value": "Notice Number 1", "page": 3, "quote": "NOTICE NUMBER 1"}
    assert "PDF 3: “NOTICE NUMBER 1”" in paperbook("status", queued["id"], "--cards").stdout


def test_an_unknown_id_is_bad_usage(paperbook):
    assert "There is no bundle" in paperbook("status", "x'; --", exits=2).stderr


def test_a_database_that_cannot_be_reached_is_named_without_its_password(alone):
    alone.environment["PAPERBOOK_DATABASE_URL"] = f"postgresql://firm:hunter2@127.0.0.1:{free_port()}/paperbook"
    said = alone("status", exits=1).stderr
    assert "Cannot reach the database" in said
    assert "hunter2" not in said


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "paperbook", "--help"]
    said = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in said.stderr.splitlines()}
    assert "chronology" in said.stdout
    assert "click" in loaded
    pdf, database = {"pikepdf", "pypdfium2", "fpdf", "tesserocr", "PIL"}, {"psycopg", "procrastinate", "sqlalchemy"}
    assert not (pdf | database | {"openai"}) & loaded


@pytest.mark.parametrize("module", ["click", "pydantic", "psycopg", "paperbook_search"])
def test_a_signal_during_start_up_gives_one_line(module, tmp_path):
    script = f"""if True:
        import signal, sys
        class Interrupting:
            def find_spec(self, name, *_):
                if name == {module!r}:
                    signal.raise_signal(signal.SIGTERM)
        sys.meta_path.insert(0, Interrupting())
        from paperbook.cli.entry import main
        main()"""
    env = os.environ | {"PAPERBOOK_HOME": str(tmp_path)}
    ended = subprocess.run(
        [sys.executable, "-c", script, "worker"], capture_output=True, text=True, env=env, check=False
    )
    assert (ended.returncode, ended.stderr.strip().count("\n"), "interrupted" in ended.stderr) == (130, 0, True)
