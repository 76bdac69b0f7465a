"""Building a paper book as a job, and saying how far that has got."""

import asyncio
import re
from dataclasses import replace
from pathlib import Path
from typing import Literal
from uuid import UUID, uuid4

from pydantic import BaseModel, Field

from paperbook import api
from paperbook_court_bundle import making
from paperbook_court_bundle.builder import drafts
from paperbook_court_bundle.builder.planning import Courts, Planned, plan_of
from paperbook_court_bundle.plan import Report

REPORT, REPORT_JSON = "Report.txt", "report.json"
_PROGRESS_EVERY = 0.4


class Build(BaseModel):
    """The latest build of a paper book."""

    state: Literal["waiting", "running", "built", "failed"] = "waiting"
    percent: int = 0
    detail: str = Field(default="", description="What it is doing or waiting for, or why it failed.")
    fingerprint: str = Field(description="That of the paper book when the build was asked for.")
    files: dict[str, UUID] = Field(default={}, description="By name: the volumes, and the report on the court's rules.")


class Builds:
    """Queues and runs builds."""

    def __init__(self, courts: Courts) -> None:
        self._courts = courts
        self.job = api.Job("build", self._work, attempts=2)

    async def start(self, matter: api.MatterView, filing_id: UUID, planned: Planned) -> None:
        """Queue a build in place of any earlier one, whose files are given up."""
        ids = {
            "id": filing_id,
            "build_id": uuid4(),
            "build": Build(fingerprint=planned.preview.fingerprint).model_dump_json(),
        }
        replaced = await matter.desk.sql(
            """UPDATE filings f SET build_id = %(build_id)s, build = %(build)s
               FROM (SELECT build FROM filings WHERE id = %(id)s FOR UPDATE) old
               WHERE id = %(id)s RETURNING old.build""",
            ids,
        )
        await next(iter(planned.views.values())).queue(
            self.job, filing_id=str(filing_id), build_id=str(ids["build_id"])
        )
        await discard(matter.desk, [row.build for row in replaced])

    async def latest(self, matter: api.MatterView, filing_id: UUID) -> Build | None:
        """Return a paper book's latest build. Until that ends, its state is its job's, so it cannot hang unseen."""
        query = "SELECT build_id, build FROM filings WHERE id = %(id)s AND matter_id = %(matter)s"
        ids = {"id": filing_id, "matter": matter.id}
        if not (rows := await matter.desk.sql(query, ids)):
            raise api.NotFoundError(drafts.NO_SUCH)
        if (build := rows[0].build and Build(**rows[0].build)) is None or build.state in ("built", "failed"):
            return build or None
        if job := await matter.desk.job_state(self.job, build_id=str(rows[0].build_id)):
            detail = build.detail if job.state == "running" else job.reason or ""
            return build.model_copy(update={"state": job.state, "detail": detail})
        if rows != await matter.desk.sql(query, ids):  # It has just ended.
            return await self.latest(matter, filing_id)
        return Build(state="failed", detail="its job is gone", fingerprint=build.fingerprint)

    async def _work(self, desk: api.Desk, ids: dict[str, str]) -> None:
        query = "SELECT matter_id, build FROM filings WHERE id = %(filing_id)s AND build_id = %(build_id)s"
        if not (rows := await desk.sql(query, ids)) or (build := Build(**rows[0].build)).state in ("built", "failed"):
            return
        try:
            draft = await drafts.load(await desk.matter(rows[0].matter_id), UUID(ids["filing_id"]))
            planned = await plan_of(desk, draft, self._courts)
            if planned.preview.fingerprint != build.fingerprint:
                raise api.InputError("it was changed before its turn came")
            name = planned.plan.redactions.out_of(draft.options.name)
            build.files, build.state = await _assemble(desk, ids, build, planned, name), "built"
            build.percent, build.detail = 100, ""
        except api.InputError as error:
            build.state, build.detail = "failed", str(error).rstrip(".")
        except OSError as error:  # Every file here is the store's. The job is then held, and spends no attempt.
            raise api.StoreError(f"cannot use the store: {error.strerror}") from error
        if not await _record(desk, ids, build):
            await desk.discard(*build.files.values())


async def discard(desk: api.Desk, builds: list[dict[str, object] | None]) -> None:
    """Give up the files of builds, which are given as they are stored."""
    await desk.discard(*(file for build in builds if build for file in Build.model_validate(build).files.values()))


async def report_of(desk: api.Desk, build: Build | None) -> Report | None:
    """Return a finished build's report, or None if its files have been erased."""
    path = await desk.kept(build.files[REPORT_JSON]) if build and build.files else None
    return Report.model_validate_json(await asyncio.to_thread(path.read_bytes)) if path else None


async def _record(desk: api.Desk, ids: dict[str, str], build: Build) -> bool:
    """Store a build's state. Returns False if a later build has taken its place, or another attempt has ended it."""
    query = """UPDATE filings SET build = %(build)s
               WHERE id = %(filing_id)s AND build_id = %(build_id)s AND build ->> 'state' NOT IN ('built', 'failed')
               RETURNING id"""
    return bool(await desk.sql(query, ids | {"build": build.model_dump_json()}))


async def _assemble(desk: api.Desk, ids: dict[str, str], build: Build, planned: Planned, name: str) -> dict[str, UUID]:
    files = {Path(str(bundle_id)): (await view.source()).path for bundle_id, view in planned.views.items()}
    folder, progress = desk.scratch(), desk.scratch() / "progress"
    stem = re.sub(r'[\\/:*?"<>|]', " ", name).encode()[:150].decode(errors="ignore").strip(" .") or "Paper book"
    papers = [replace(paper, file=files[paper.file]) for paper in planned.plan.papers]
    plan = replace(planned.plan, papers=papers, out=folder / f"{api.one_line(stem)}.pdf", progress_file=progress)
    progress.touch()
    assembly = asyncio.create_task(making.assemble_for_filing(desk, plan))
    try:
        while not (await asyncio.wait([assembly], timeout=_PROGRESS_EVERY))[0]:
            if found := re.fullmatch(r"(\d+) (.+)\.", progress.read_text(errors="ignore")):  # It may be half written.
                build.percent, build.detail = int(found[1]), found[2]
            if not await _record(desk, ids, build):
                raise api.InputError("a later build has taken its place")
    finally:
        assembly.cancel()
        await asyncio.wait([assembly])
    report = assembly.result()
    (folder / REPORT).write_text("\r\n".join(report.lines()), "utf-8")
    (folder / REPORT_JSON).write_text(report.model_dump_json(indent=1), "utf-8")
    names = [*(volume.file for volume in report.volumes), REPORT, REPORT_JSON]
    return {own: await desk.keep(folder / own, list(planned.views.values())) for own in names}
