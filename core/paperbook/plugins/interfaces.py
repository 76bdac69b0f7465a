"""What a plugin's code is given: a `Desk`, which inside a settle pass is a `Settle`, and the views that it opens."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar
from uuid import UUID

from paperbook.domain.bundle import Bundle
from paperbook.domain.pages import Page, Printed
from paperbook.domain.steps import Readings
from paperbook.layout.dates import Dates
from paperbook.storage.store import Stored
from paperbook.telemetry.metrics import Counter

T = TypeVar("T")


class File(NamedTuple):
    """Something for a person to keep: the name to give it, and where it is in the desk's scratch folder."""

    name: str
    path: Path


class Source(NamedTuple):
    """A PDF that opens with no password, and the text of each of its pages."""

    path: Path
    pages: list[Page]
    warnings: list[str]


class Desk(Protocol):
    """The context of a plugin's route, command, job or settle hook, through which it opens bundles and runs queries.

    In a web request it reaches only the caller's matters. The paths that it returns are valid until that work ends.
    """

    @property
    def dates(self) -> Dates:
        """Finds dates in text, in the firm's order of day and month."""

    async def open(self, bundle: UUID | str) -> "BundleView":
        """By id, or the start of one. Raises `InputError` where it is not there, or not the caller's to see."""

    async def sql(
        self, query: str, params: Mapping[str, Any] | None = None, *, within: UUID | str | None = None
    ) -> list[Any]:
        """Run one statement on the plugin's own tables. Its rows are named tuples.

        It can read `visible (id, firm_id, pages, finished, edition)`: the caller's bundles, or those `within` a
        matter or a bundle. `edition` changes when a bundle's text may have, and is null until its carve has ended.
        """

    async def read_pdf(self, file: Path, password: str | None = None) -> Source:
        """Check a file and read its pages as an upload's are, with OCR, and store nothing."""

    async def in_child(self, function: Callable[..., T], *args: Any, deadline: float) -> T:
        """Call a module-level function in a child process, as PDF work must be. Raises `ChildError`."""

    def count(self, counter: Counter, **labels: str) -> None:
        """Add one."""

    def scratch(self) -> Path:
        """A new empty folder."""

    async def save(self, file: File, to: Path) -> None:
        """For a command: put a file in a person's folder, whole or not at all."""


class Settle(Desk, Protocol):
    """The `Desk` that `on_settle` gets. Its queries run in the pass's transaction, and it can also file documents.

    What it writes and counts takes effect only if the pass commits.
    """

    @property
    def bundle(self) -> Bundle:
        """The bundle that is being settled, with its rows as this pass leaves them."""

    async def fingerprint(self, kind: str) -> str | None:
        """The fingerprint of this plugin's document of a kind, in the live generation. None if there is none."""

    async def store(self, content: bytes) -> Stored:
        """Put bytes in the store, to be passed to `file`. Changes no row. Raises `StoreError`."""

    async def file(self, kind: str, stored: Stored, *, fingerprint: str, rebuildable: bool) -> None:
        """Make stored bytes this plugin's document of a kind, and retire the one that it filed before."""

    async def retire(self, kind: str) -> None:
        """Withdraw this plugin's document of a kind."""

    async def queue(self, job: str, **ids: str) -> None:
        """Queue one of this plugin's jobs. Pass ids, never a document's text. `bundle_id` is added to them."""

    def try_again(self, reason: str) -> None:
        """Ask for another pass in a few seconds. Until then, `status` gives this reason."""


class BundleView(Protocol):
    """One bundle, as opened by `Desk.open`."""

    @property
    def desk(self) -> Desk: ...

    @property
    def bundle(self) -> Bundle:
        """The rows, at the moment when the view was opened."""

    @property
    def matter_id(self) -> UUID: ...

    @property
    def printed(self) -> Mapping[int, Printed]:
        """The numbers that pages bear, by PDF page."""

    async def readings(self) -> Mapping[int, Readings]:
        """What was read in each of those members, by ordinal."""

    async def pages(self, first: int, last: int) -> list[Page]:
        """The text of those of these pages that have been extracted."""

    async def source(self) -> Source:
        """The working PDF."""
