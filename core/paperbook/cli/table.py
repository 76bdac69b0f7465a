"""Tables for a person to read. Every cell is `Text`, so a title is never taken for markup."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from uuid import UUID

from rich import box
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from paperbook.cli.out import Written
from paperbook.cli.session import say
from paperbook.db.tables.calls import Total
from paperbook.db.tables.projection import Status
from paperbook.domain.bundle import BundleState, MemberState, Row, counts
from paperbook.domain.text import page_range, plural

_STATES = {
    MemberState.PENDING: ("· pending", "dim"),
    MemberState.READ: ("✓ read", "green"),
    MemberState.UNREAD: ("✗ unread", "bold red"),
}
_ABOVE_ROWS = 7  # lines of a live table that are not rows


def console() -> Console:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    return Console(width=None if sys.stdout.isatty() else 160, highlight=False)


@contextmanager
def live() -> Iterator[Callable[[Sequence[Status]], None]]:
    """Shows progress on standard error: a table on a terminal, and otherwise a line for each change of state."""
    errors = Console(stderr=True)
    if not errors.is_terminal:
        last: dict[UUID, str] = {}

        def note(statuses: Sequence[Status]) -> None:
            for status in statuses:
                now = f"waiting: {status.waiting_on}" if status.waiting_on else status.bundle.state.value
                if last.get(status.bundle.id) != now:
                    last[status.bundle.id] = now
                    say(f"{status.bundle.name}: {now}")

        yield note
        return
    with Live(console=errors, transient=True, auto_refresh=False, redirect_stdout=False) as display:

        def draw(statuses: Sequence[Status]) -> None:
            room = max(1, errors.height // len(statuses) - _ABOVE_ROWS)
            display.update(Group(*(_progress(status, room) for status in statuses)), refresh=True)

        yield draw


def _progress(status: Status, room: int) -> RenderableType:
    """Where the rows do not fit the terminal, those around the first pending one are shown."""
    rows = status.bundle.members
    pending = next((row.ordinal for row in rows if row.state is MemberState.PENDING), len(rows))
    first = max(0, min(pending - room // 2, len(rows) - room))
    return Group(_heading(status), *([_members(rows[first : first + room], brief=True)] if rows else []))


def print_bundle(status: Status, written: Written, model_calls: Sequence[Total]) -> None:
    screen = console()
    screen.print(_heading(status), soft_wrap=True)
    if status.bundle.members:
        screen.print(_members(status.bundle.members, brief=False))
    for total in model_calls:
        tokens = f"{total.input_tokens:,} tokens in ({total.cached_tokens:,} cached), {total.output_tokens:,} out"
        calls = f"{plural(total.calls, 'call')} ({total.failed} failed), {total.seconds:.1f} s"
        screen.print(Text(f"{total.leg}: {calls}, {tokens}"), soft_wrap=True)
    if written.folder:
        index = f" and {written.index.name}" if written.index else ""
        screen.print(Text(f"Wrote {plural(len(written.members), 'PDF')}{index} in {written.folder}"), soft_wrap=True)


def print_list(statuses: Sequence[Status]) -> None:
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
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(heading, overflow="fold", no_wrap=index == 0)
    for row in rows:
        table.add_row(*map(Text, row))
    console().print(table)


def _counts(status: Status) -> str:
    return counts(row.state for row in status.bundle.members) if status.bundle.members else ""


def _heading(status: Status) -> Text:
    bundle = status.bundle
    state = "queued, to be cut" if bundle.state is BundleState.QUEUED else bundle.state.value
    generation = f"generation {bundle.generation}" if bundle.generation else ""
    facts = [state, plural(bundle.pages, "page"), generation, _counts(status), f"id {str(bundle.id)[:8]}"]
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
