"""What a plugin is handed outside a settle. A desk reaches only what its caller may see."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar
from uuid import UUID

from paperbook.domain.bundle import Bundle
from paperbook.domain.pages import Page, Printed
from paperbook.domain.steps import Readings
from paperbook.layout.dates import Dates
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
    """It lasts for one request, command or job, and so do the paths that it gives."""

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


class BundleView(Protocol):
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
