"""The `notes` plugin: counsel's highlights and notes, with their routes and panels."""

import asyncio
from collections.abc import Mapping
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from uuid import UUID

from pydantic import BaseModel, Field

from paperbook import api
from paperbook_notes import store
from paperbook_notes.store import Change, NewNote, Note

_NO_ISSUE = "No issue"
_MARKING_DEADLINE = 600


class Listed(BaseModel):
    """The notes that you may see: your own, and those that are shared. `issues` is the matter's."""

    notes: list[Note]
    issues: list[str]
    unplaced: list[Note] = Field(default=[], description="For a bundle: those on earlier versions that it lacks.")


class Which(BaseModel, extra="forbid"):
    """One note."""

    id: UUID


class Chosen(BaseModel, extra="forbid"):
    """Which notes to include."""

    issue: str | None = Field(default=None, description="Only those on this issue.")
    shared_only: bool = Field(default=False, description="Leave out your private notes.")

    def of(self, notes: list[Note]) -> list[Note]:
        """Return the notes that are chosen."""
        return [
            note
            for note in notes
            if (note.shared or not self.shared_only)
            and (not self.issue or (note.issue or "").casefold() == self.issue.casefold())
        ]


class Issue(BaseModel, extra="forbid"):
    """One of a matter's issues."""

    name: str = Field(max_length=store.MAX_ISSUE_LENGTH)


class Notes(api.Plugin):
    """Keeps counsel's highlights and notes on the words of a page, by issue."""

    @api.hookimpl
    def tables(self) -> list[str]:
        return store.TABLES

    @api.hookimpl
    async def on_replace(self, settle: api.Settle) -> None:
        await store.carry_over(await settle.open(settle.bundle.id))

    @api.hookimpl
    def routes(self) -> list[api.Route]:
        matter = api.Scope.MATTER
        return [
            api.Route("notes", _add, method="POST", body=NewNote),
            api.Route("notes", _of_bundle, Chosen),
            api.Route("notes", _change, Which, method="PATCH", body=Change),
            api.Route("notes", _delete, Which, method="DELETE"),
            api.Route("notes.pdf", _marked_copy, Chosen),
            api.Route("notes", _of_matter, Chosen, scope=matter),
            api.Route("notes.docx", _for_word, Chosen, scope=matter),
            api.Route("issues", _add_issue, scope=matter, method="POST", body=Issue),
            api.Route("issues", _remove_issue, Issue, scope=matter, method="DELETE"),
        ]

    @api.hookimpl
    def panels(self) -> list[api.Panel]:
        parts, member, bundle, matter = (
            (files(__name__) / f"{name}.html").read_text("utf-8") for name in ("parts", "member", "bundle", "matter")
        )
        return [
            api.Panel("Notes", parts + member, _member_panel, scope=api.Scope.MEMBER),
            api.Panel("Notes", parts + bundle, _bundle_panel),
            api.Panel("Notes", parts + matter, _matter_panel, scope=api.Scope.MATTER, own_tab=True),
        ]


async def _add(view: api.BundleView, new: NewNote) -> Note:
    """Add a note on some words of a page. It is private unless `shared` is true."""
    return await store.add(view, new)


async def _of_bundle(view: api.BundleView, chosen: Chosen) -> Listed:
    """List the notes on a bundle that you may see, in page order."""
    notes = await store.visible(view.desk, view.bundle.id)
    issues = await store.issues(view.desk, view.matter_id)
    return Listed(notes=chosen.of(notes), issues=issues, unplaced=chosen.of(await store.unplaced(view)))


async def _change(view: api.BundleView, which: Which, change: Change) -> Note:
    """Change one of your own notes."""
    return await store.change(view, which.id, change)


async def _delete(view: api.BundleView, which: Which) -> None:
    """Delete one of your own notes."""
    await store.delete(view, which.id)


async def _marked_copy(view: api.BundleView, chosen: Chosen) -> api.File:
    """Download the bundle with the notes that you may see, as highlights with comments. No other download has them."""
    notes, source = chosen.of(await store.visible(view.desk, view.bundle.id)), await view.source()
    out = view.desk.scratch() / "marked.pdf"
    await view.desk.in_child(_mark, source, notes, out, deadline=_MARKING_DEADLINE)
    return api.File(f"{view.bundle.stem}, marked with notes.pdf", out)


def _mark(source: api.Source, notes: list[Note], out: Path) -> None:
    from paperbook_notes.marking import mark

    mark(source, notes, out)


async def _of_matter(matter: api.MatterView, chosen: Chosen) -> Listed:
    """List the notes on a matter that you may see, by issue, and then in page order."""
    issues = await store.issues(matter.desk, matter.id)
    order = {name: place for place, name in enumerate(issues)}
    notes = sorted(
        await store.visible(matter.desk, matter.id), key=lambda note: order.get(note.issue or "", len(order))
    )
    return Listed(notes=chosen.of(notes), issues=issues)


async def _for_word(matter: api.MatterView, chosen: Chosen) -> api.File:
    """Download the matter's notes as a Word document, by issue, with their citations."""
    notes, rows = (await _of_matter(matter, chosen)).notes, list[tuple[str, ...]]()
    several = len({note.bundle for note in notes}) > 1
    for issue, own in groupby(notes, lambda note: note.issue):
        rows.append((issue or _NO_ISSUE,))
        for note in own:
            source = f"{note.cited}\nIn {note.bundle_name}" if several else note.cited
            source += "\nThis is a replaced version. The new one lacks these words." if note.unplaced else ""
            rows.append((source, note.text, note.author if note.shared else f"{note.author} (private)"))
    table = api.Table(f"Notes: {matter.name}", [], {"Words and source": 8, "Note": 6.5, "By": 2.5}, rows)
    await asyncio.to_thread(table.write, path := matter.desk.scratch() / "notes.docx")
    return api.File(f"Notes, {matter.name}.docx", path)


async def _add_issue(matter: api.MatterView, issue: Issue) -> None:
    """Add an issue to the matter's list, which everyone on the matter sees."""
    await store.add_issue(matter, issue.name)


async def _remove_issue(matter: api.MatterView, issue: Issue) -> None:
    """Take an issue off the matter's list. A note that is tagged with it keeps its tag."""
    await store.remove_issue(matter, issue.name)


async def _member_panel(view: api.MemberView, _: Mapping[str, str]) -> Mapping[str, object]:
    listed = await _of_bundle(view, Chosen())
    return {"notes": [note for note in listed.notes if note.member == view.row.ordinal], "issues": listed.issues}


async def _bundle_panel(view: api.BundleView, _: Mapping[str, str]) -> Mapping[str, object]:
    return dict(await _of_bundle(view, Chosen())) | {"matter_id": view.matter_id}


async def _matter_panel(matter: api.MatterView, _: Mapping[str, str]) -> Mapping[str, object]:
    listed = await _of_matter(matter, Chosen())
    by_issue = {name: [note for note in listed.notes if note.issue == name] for name in (*listed.issues, None)}
    return {"by_issue": by_issue, "issues": listed.issues, "notes": listed.notes, "no_issue": _NO_ISSUE}
