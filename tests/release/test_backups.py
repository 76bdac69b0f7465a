"""What a release stored must open, whole, in this version. Each backup here was made by `make_backup.py`."""

import hashlib
import json
import zipfile
from pathlib import Path

import httpx2
import pikepdf
import pytest

import paperbook_migrations
from support import pdfs
from support.web import PASSWORD, send_form

BACKUPS = sorted(Path(__file__).parent.glob("backups/*.zip"))


def cut_down(now, then):
    """`now` without the keys that were added to its objects after `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: cut_down(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [cut_down(*pair) for pair in zip(now, then, strict=True)]
    return now


def assert_shows(now, then):
    assert cut_down(now, then) == then


def test_there_is_a_backup_with_every_kind_of_queued_job():
    shown = json.loads(BACKUPS[0].with_suffix(".json").read_text())
    assert {job["kind"] for job in shown["jobs"]} == {"carve", "clerk", "settle"}


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda backup: backup.stem)
async def test_a_releases_backup_is_restored_upgraded_finished_and_shown_whole(paperbook, firms_database, backup):
    then = json.loads(backup.with_suffix(".json").read_text())
    paperbook.environment["PAPERBOOK_DATABASE_URL"] = firms_database()

    paperbook("restore", backup)
    assert paperbook.sql("TABLE alembic_version") == [(paperbook_migrations.HEAD,)]
    assert paperbook.json("verify")[0]["faults"] == []
    with zipfile.ZipFile(backup) as whole:
        for table in json.loads(whole.read("manifest.json"))["tables"]:
            rows = whole.read(f"tables/{table}").count(b"\n") + (1 if table == "audit_log" else 0)  # The restore's.
            assert paperbook.sql(f"SELECT count(*) FROM {table}") == [(rows,)], table
    assert_shows(paperbook.json("jobs"), then["jobs"])
    for command in then["commands"]:
        now, before = paperbook.json(*command["arguments"]), command["output"]
        assert_shows(now, before)

    _, url, _ = paperbook.serve()
    paperbook("status", "--wait", exits=1)  # One bundle had failed.
    for before in then["bundles"]:
        unread = before["state"] == "final" and any(member["state"] == "unread" for member in before["members"])
        asked = ("status", before["id"], "--cards", "--out", f"out/{before['id']}")
        (now,) = paperbook.json(*asked, exits=1 if before["failure"] else 3 if unread else 0)
        assert now["finished"]
        if before["state"] in ("queued", "draft"):
            assert [member["state"] for member in now["members"]] == ["read"] * 3
            for member, earlier in zip(now["members"], before["members"], strict=False):  # No step was done again.
                done = {step: earlier[step] for step in ("classify", "card", "segment") if earlier[step]}
                assert done
                assert_shows(member, done)
            continue
        if now["members"]:
            index = " ".join(" ".join(pdfs.texts(paperbook.folder / now["index"])).split())
            assert [member["title"] for member in before["members"] if member["title"] not in index] == []
        members = [member | {"file": None} for member in now["members"]]
        assert_shows(now | {"index": None, "members": members}, before | {"finished": True, "waiting_on": None})
    for name, sha256 in then["files"].items():
        written = (paperbook.folder / name).read_bytes()
        if "Untitled document" not in name:  # Its title follows the stored bytes, which must be whole.
            with pikepdf.open(paperbook.folder / name, attempt_recovery=False) as pdf:
                assert name.endswith(f" {pdf.docinfo.Title}.pdf")
            written = b"".join(written.removesuffix(b"%%EOF\n").rpartition(b"%%EOF\n")[:2])
        assert hashlib.sha256(written).hexdigest() == sha256
    assert "legal hold" in paperbook("delete", then["bundles"][0]["id"], "--yes", exits=2).stderr

    async with httpx2.AsyncClient(base_url=url, trust_env=False) as client:
        audit = await client.get("/api/v1/admin/audit", headers={"Authorization": f"Bearer {then['token']}"})
        assert {"upload", "recut", "rename", "revert", "backup"} <= {entry["action"] for entry in audit.json()}
        assert (await send_form(client, "/sign-in", email="meera@firm.example", password=PASSWORD)).status_code == 303
