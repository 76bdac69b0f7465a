"""Makes the fictional backup that stands for a release, and records what that release showed of it.

Run it in a checkout of the release: PYTHONPATH=tests .venv/bin/python tests/release/make_backup.py OUT.zip
"""

import hashlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from paperbook.demo.scanner import scan
from paperbook.testing import Fault, ScriptedModel, Status
from paperbook.testing.command import wait_for
from support import pdfs
from support.command import Command
from support.web import PASSWORD

RULES_CARVE = "[models]\ncarve = false\n"


def fill(paperbook, model):
    """Bundles in every state. Returns an API token."""

    def ingest(name, *flags, exits=0):
        return paperbook.json("ingest", pdfs.filing(paperbook.folder / f"{name}.pdf", 3, name), *flags, exits=exits)[0]

    paperbook("matter", "Shah v Rao", "--new", "--local-only")
    adding = paperbook.start("user", "add", "meera@firm.example", "--admin", "--password-stdin", stdin=subprocess.PIPE)
    adding.stdin.write(f"{PASSWORD}\n")
    paperbook.finish(adding)
    paperbook("user", "add", "arjun@firm.example", "--matter", "Shah v Rao")
    token = paperbook("user", "token", "meera@firm.example").stdout.strip()

    corrected = ingest("Asha Rao")["id"]
    paperbook("recut", corrected, "--starts", "1,3,5,6", "--label", "6=Annexure P-3")
    paperbook("rename", corrected, 1, "किराया समझौता", "--date", "2024-05")
    paperbook("approve", corrected, 0)
    paperbook("legal-hold", corrected)

    dated = (
        f"> ANNEXURE P-1\n\n# LEASE DEED\n> Dated: 4 March 2025\nOn 1 May 2024 the tenant paid Rs. 5,000. {pdfs.PROSE}"
    )
    file = pdfs.typed(paperbook.folder / "Scanned.pdf", "# PETITION\nThe lease is annexed as Annexure P-1.", dated)
    scan(file, {2: 0})
    paperbook("ingest", file, "--matter", "Shah v Rao")
    paperbook("revert", ingest("Reverted")["id"])
    cancelled = ingest("Cancelled", "--no-wait")["id"]
    paperbook("jobs", "--cancel", next(job["id"] for job in paperbook.json("jobs") if job["bundle"] == cancelled))

    paperbook.configure(RULES_CARVE + model.leg())
    model.script = lambda asked: Status(400) if 5 in asked.pages else None
    ingest("One unread", "--note", "The limitation point matters most.", exits=3)
    paperbook("search", "rains")  # It fills the plugin's tables.

    model.script = lambda asked: Fault.HANG if asked.step == "card" and min(asked.pages) > 1 else None
    model.requests.clear()
    worker, _ = paperbook.service("worker")
    ingest("Half read", "--no-wait")
    wait_for(lambda: sum(asked.step == "card" for asked in model.requests) == 3)
    wait_for(lambda: [job["kind"] for job in paperbook.json("jobs") if job["state"] != "cancelled"] == ["clerk"] * 2)
    worker.kill()
    worker.wait()
    ingest("Queued", "--no-wait", "--urgent")
    ingest("Asha Rao", "--no-wait")  # A bundle that is ingested again gets a settle job.
    return token


def record(paperbook, token):
    bundles = paperbook.json("status")
    finished = [bundle["id"] for bundle in bundles if bundle["state"] == "final"]
    asked = [["matter"], ["user", "list"], ["search", "tenant"], *(["chronology", id_] for id_ in finished)]
    for id_ in finished:
        paperbook("status", id_, "--out", f"out/{id_}", "--json", exits=exit_of(bundles, id_))
    return {
        "token": token,
        "jobs": [{key: job[key] for key in ("id", "kind", "bundle", "attempts")} for job in paperbook.json("jobs")],
        "bundles": [paperbook.json("status", b["id"], "--cards", exits=exit_of(bundles, b["id"]))[0] for b in bundles],
        "commands": [{"arguments": arguments, "output": paperbook.json(*arguments)} for arguments in asked],
        "files": {
            str(file.relative_to(paperbook.folder)): hashlib.sha256(file.read_bytes()).hexdigest()
            for file in sorted(paperbook.folder.glob("out/*/[0-9]*.pdf"))
        },
    }


def exit_of(bundles, id_):
    (bundle,) = (bundle for bundle in bundles if bundle["id"] == id_)
    unread = bundle["state"] == "final" and any(member["state"] == "unread" for member in bundle["members"])
    return 1 if bundle["failure"] else 3 if unread else 0


if __name__ == "__main__":
    out = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as folder, Command(Path(folder)) as paperbook, ScriptedModel() as model:
        shown = record(paperbook, fill(paperbook, model))
        paperbook("backup", out)
    out.with_suffix(".json").write_text(json.dumps(shown, indent=1, ensure_ascii=False) + "\n")
