import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from paperbook.testing import Status
from support import pdfs
from support.command import wait_for
from support.world import RULES_CARVE


def test_a_person_puts_a_bundle_right(paperbook, model, tmp_path):
    server = model(lambda asked: Status(400) if 5 in asked.pages else None)
    paperbook.configure(RULES_CARVE + server.leg())
    (bundle,) = paperbook.json("ingest", pdfs.filing(tmp_path / "bundle.pdf"), exits=3)
    server.script, short = None, bundle["id"][:8]
    assert {member["state"] for member in paperbook.json("retry", short)[0]["members"]} == {"read"}

    paperbook("rename", short, 1, "Notice to quit", "--date", "2024-05")
    assert "is not a date" in paperbook("rename", short, 1, "--date", "2024-13", exits=2).stderr
    assert [member["approved"] for member in paperbook.json("approve", short, 0)[0]["members"]] == [True, True, False]

    server.requests.clear()
    (recut,) = paperbook.json("recut", short, "--starts", "1,3,5,6", "--label", "6=Annexure P-3", "--out", "out")
    assert (recut["generation"], recut["state"], recut["carved_by"]) == (2, "final", "person")
    assert [member["label"] for member in recut["members"]] == [None, "Annexure P-1", "Annexure P-2", "Annexure P-3"]
    assert (recut["members"][1]["title"], recut["members"][1]["date"]) == ("Notice to quit", "2024-05")
    assert {page for asked in server.requests for page in asked.pages} == {5, 6}
    assert "Notice to quit May 2024" in pdfs.texts(tmp_path / "out/Index.pdf")[0]
    assert "meanwhile" in paperbook("recut", short, "--starts", "1,3", "--generation", 1, exits=2).stderr

    assert paperbook.json("revert", short)[0]["state"] == "reverted"
    assert paperbook.json("recut", short, "--starts", "1,3")[0]["members"][1]["approved"] is False


def test_jobs_can_be_listed_cancelled_and_retried(paperbook, tmp_path):
    paperbook("ingest", pdfs.filing(tmp_path / "bundle.pdf"), "--no-wait")
    (job,) = paperbook.json("jobs")
    assert (job["kind"], job["state"], job["reason"]) == ("carve", "waiting", "no worker is alive")
    assert "a person cancelled it" in paperbook("jobs", "--cancel", job["id"]).stdout
    paperbook.start_worker()
    assert paperbook.json("status", job["bundle"], "--wait", exits=1)[0]["state"] == "failed"
    paperbook("jobs", "--retry", job["id"])
    assert paperbook.json("status", job["bundle"], "--wait")[0]["state"] == "final"
    assert "There is no job" in paperbook("jobs", "--retry", job["id"], exits=2).stderr


def test_a_worker_starts_its_private_postgres_again_if_it_is_killed(alone):
    worker = alone.start("worker")
    assert "is ready" in worker.stderr.readline()
    pid_file = alone.home / "postgres/data/postmaster.pid"
    killed = pid_file.read_text().split()[0]
    os.kill(int(killed), signal.SIGKILL)
    wait_for(lambda: pid_file.exists() and "ready" in (text := pid_file.read_text()) and text.split()[0] != killed)


def test_a_short_run_of_chaos_loses_nothing():
    chaos = [sys.executable, Path(__file__).parents[2] / "bench/chaos.py"]
    done = subprocess.run([*chaos, "--bundles", "5", "--faults", "6", "--outage", "6"], capture_output=True, text=True)
    assert done.stdout, done.stderr
    result = json.loads(done.stdout)
    # How soon a job is rescued depends on the machine's load, so only the full run is judged on it.
    assert set(result["failed_checks"]) <= {"slow_rescues"}, done.stdout + done.stderr
    assert len(result["faults"]) == 7
