"""Terminal tables. Every cell is a `Text`, so that Rich never interprets a title as markup."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from uuid import UUID

from rich import box
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from paperbook.bundles.snapshot import Snapshot
from paperbook.cli.out import Written
from paperbook.cli.session import say
from paperbook.db.tables.projection import Status
from paperbook.domain.bundle import BundleState, MemberState, Row, counts
from paperbook.domain.text import page_range, plural

_STATES = {
    MemberState.PENDING: ("· pending", "dim"),
    MemberState.READ: ("✓ read", "green"),
    MemberState.UNREAD: ("✗ unread", "bold red"),
}
Show = Callable[[Sequence[Status], Mapping[UUID, str | None]], None]
"""Shows bundles, with a remark on the progress of each that has one."""
_NON_ROW_LINES = 7  # lines of a live table that are not rows


def console() -> Console:
    """Return a console for standard output, which replaces characters that it cannot encode."""
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    return Console(width=None if sys.stdout.isatty() else 160, highlight=False)


@contextmanager
def live() -> Iterator[Show]:
    """Yield a function that shows progress on standard error.

    It draws a table on a terminal, and otherwise prints a line for each change of state.
    """
    stderr = Console(stderr=True)
    if not stderr.is_terminal:
        last: dict[UUID, str] = {}

        def print_changes(statuses: Sequence[Status], remarks: Mapping[UUID, str | None]) -> None:
            for status in statuses:
                state = f"waiting: {status.waiting_on}" if status.waiting_on else status.bundle.state.value
                state += f", {remarks[status.bundle.id]}" if remarks.get(status.bundle.id) else ""
                if last.get(status.bundle.id) != state:
                    last[status.bundle.id] = state
                    say(f"{status.bundle.name}: {state}")

        yield print_changes
        return
    with Live(console=stderr, transient=True, auto_refresh=False, redirect_stdout=False) as display:

        def draw(statuses: Sequence[Status], remarks: Mapping[UUID, str | None]) -> None:
            max_rows = max(1, stderr.height // len(statuses) - _NON_ROW_LINES)
            display.update(
                Group(*(_progress(status, max_rows, remarks.get(status.bundle.id)) for status in statuses)),
                refresh=True,
            )

        yield draw


def _progress(status: Status, max_rows: int, remark: str | None) -> RenderableType:
    """Render a bundle's heading and at most `max_rows` rows, centred on the first pending member."""
    rows = status.bundle.members
    pending = next((row.ordinal for row in rows if row.state is MemberState.PENDING), len(rows))
    first = max(0, min(pending - max_rows // 2, len(rows) - max_rows))
    return Group(
        _heading(status, remark),
        *([_members(rows[first : first + max_rows], brief=True)] if rows else []),
    )


def print_bundle(snapshot: Snapshot, written: Written) -> None:
    """Print a bundle's heading, members and model usage, and where its files were written."""
    screen, status = console(), snapshot.status
    screen.print(_heading(status, snapshot.outlook.remark), soft_wrap=True)
    if status.bundle.state is BundleState.QUEUED:
        screen.print(f"Text extracted from {snapshot.progress.extracted} of {plural(status.bundle.pages, 'page')}")
    if preview := snapshot.outlook.preview:
        screen.print(Text("A provisional index. Do not cite from it.", "yellow"))
        print_rows(
            ("Label", "Title", "Pages"),
            ((row.label or "", row.title, page_range(row.first_page, row.last_page)) for row in preview),
        )
    if status.bundle.members:
        screen.print(_members(status.bundle.members, brief=False))
    for total in snapshot.model_calls:
        tokens = f"{total.input_tokens:,} tokens in ({total.cached_tokens:,} cached), {total.output_tokens:,} out"
        calls = f"{plural(total.calls, 'call')} ({total.failed} failed), {total.seconds:.1f} s"
        screen.print(Text(f"{total.leg}: {calls}, {tokens}"), soft_wrap=True)
    if written.folder:
        index = f" and {written.index.name}" if written.index else ""
        screen.print(Text(f"Wrote {plural(len(written.members), 'PDF')}{index} in {written.folder}"), soft_wrap=True)


def print_list(statuses: Sequence[Status]) -> None:
    """Print a table with one row for each bundle."""
    rows = [
        (
            str(s.bundle.id)[:8],
            s.bundle.name,
            str(s.bundle.pages),
            s.bundle.state,
            s.waiting_on or s.failure or _counts(s),
        )
        for s in statuses
    ]
    print_rows(("ID", "Name", "Pages", "State", "Members"), rows)


def print_rows(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a plain table of strings."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(heading, overflow="fold", no_wrap=index == 0)
    for row in rows:
        table.add_row(*map(Text, row))
    console().print(table)


def _counts(status: Status) -> str:
    return counts(row.state for row in status.bundle.members) if status.bundle.members else ""


def _heading(status: Status, remark: str | None) -> Text:
    bundle = status.bundle
    state = "queued, to be cut" if bundle.state is BundleState.QUEUED else bundle.state.value
    generation = f"generation {bundle.generation}" if bundle.generation else ""
    facts = [state, plural(bundle.pages, "page"), generation, _counts(status), f"id {str(bundle.id)[:8]}", remark]
    heading = Text.assemble((bundle.name, "bold"), "\n", " · ".join(filter(None, facts)))
    if status.waiting_on:
        heading.append(f"\nWaiting: {status.waiting_on}", "yellow")
    return heading


def _members(rows: Sequence[Row], *, brief: bool) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, expand=sys.stdout.isatty() or brief)
    table.add_column("No.", justify="right", no_wrap=True)
    table.add_column("Label", no_wrap=True)
    table.add_column("Title", ratio=1, no_wrap=brief, overflow="ellipsis" if brief else "fold")
    table.add_column("Date", no_wrap=True, min_width=10)
    table.add_column("Pages", justify="right", no_wrap=True)
    table.add_column("State", no_wrap=True, min_width=9)
    for row in rows:
        title = Text(row.title)
        for note in () if brief else row.notes:
            title.append(f"\n{note}", "yellow")
        label, pages = Text(row.label or ""), page_range(row.first_page, row.last_page)
        table.add_row(str(row.ordinal), label, title, row.date or "", pages, Text(*_STATES[row.state]))
    return table
