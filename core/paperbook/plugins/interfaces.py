"""The interfaces that plugin code is given: `Desk`, its settle-time form `Settle`, and the views that it opens."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar
from uuid import UUID

from pydantic import BaseModel

from paperbook.domain.bundle import Bundle, Row
from paperbook.domain.citing import Citations
from paperbook.domain.documents import Document
from paperbook.domain.pages import Page, Printed
from paperbook.domain.steps import Readings
from paperbook.domain.versions import Followed
from paperbook.jobs.kinds import JobState
from paperbook.layout.dates import Dates
from paperbook.storage.store import Stored
from paperbook.telemetry.metrics import Counter

if TYPE_CHECKING:
    from paperbook.plugins.specs import Job

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)


class File(NamedTuple):
    """A file for a person to download or save: the name to give it, and its path in the desk's scratch folder."""

    name: str
    path: Path


class Source(NamedTuple):
    """A PDF that opens with no password, and the text of each of its pages."""

    path: Path
    pages: list[Page]
    warnings: list[str]


class Caller(NamedTuple):
    """The signed-in person who made a web request."""

    id: UUID
    name: str
    email: str
    admin: bool


class Answered(NamedTuple, Generic[T]):
    """A model's answer to a question, and the alias of the leg that gave it."""

    answer: T
    by: str


class Desk(Protocol):
    """The context of a plugin's route, command, job or settle hook, through which it opens bundles and runs queries.

    In a web request it can access only the caller's matters and, in one that makes a change, only those that they may
    change. The paths that it returns are valid until the route, command, job or hook ends.
    """

    @property
    def dates(self) -> Dates:
        """A finder of dates in text, which uses the firm's configured order of day and month."""

    @property
    def citations(self) -> Citations:
        """A writer of citations and dates in the firm's configured form."""

    @property
    def caller(self) -> Caller | None:
        """Who made the web request. None in a command, a job or a settle hook."""

    async def matter(self, matter: UUID | str) -> "MatterView":
        """Open a matter by its id or name. Raises `InputError` if there is none that the caller may see."""

    async def documents(
        self, within: UUID | str | None = None, among: Collection[UUID] | None = None
    ) -> list[Document]:
        """List the members of the caller's bundles, oldest bundle first, without opening those.

        `within` is as for `sql`. `among`, if given, is the ids of the only bundles that are wanted.
        """

    async def ingest(self, file: Path, matter: UUID | str, *, note: str | None = None) -> UUID:
        """Take a file or a folder as a bundle, queue its work and return its id. The same bytes give the same bundle.

        Raises `InputError` with the reason if it is refused. It cannot be used in a settle hook, or in a web request
        that only reads.
        """

    async def ask(self, instruction: str, material: Mapping[str, str], answer: type[Model]) -> Answered[Model]:
        """Ask the model chain for an instance of `answer`. Raises `ReaderError` with the reason if no leg gives one.

        Put all text from people and documents in `material`, by name. No external leg is asked if this desk has
        opened or queried a local-only matter. It cannot be used in a settle hook.
        """

    async def audit(self, did: str, of: "BundleView | MatterView | None" = None) -> None:
        """Add an entry to the audit log, such as "sent a notice". The log is never erased: put no names in it."""

    def lock(self, name: str) -> AbstractAsyncContextManager[bool]:
        """Try to take a lock that all processes share, and yield whether it was free. A dead process loses it."""

    async def open(self, bundle: UUID | str) -> "BundleView":
        """Open a bundle by its id, or by a unique prefix of its id.

        Raises `InputError` if the bundle does not exist, the caller may not see it, or the prefix is ambiguous.
        """

    async def sql(
        self, query: str, params: Mapping[str, Any] | None = None, *, within: UUID | str | None = None
    ) -> list[Any]:
        """Run one statement on the plugin's own tables, and return its rows as named tuples.

        The statement can read `visible (id, firm_id, pages, finished, edition, replaced)`, which lists the caller's
        bundles. `within` narrows that list to one matter (by id or name) or one bundle (by `UUID`). `edition` changes
        whenever a bundle's text may have changed, and is null while a carve is in progress or the bundle has failed.
        """

    async def read_pdf(self, file: Path, password: str | None = None) -> Source:
        """Check a PDF or convert another file, and extract its text as for an upload, but without storing anything."""

    async def in_child(self, function: Callable[..., T], *args: Any, deadline: float) -> T:
        """Call a module-level function in a child process, where all PDF work must run, and return its result.

        Raises `ChildError` if the child fails, crashes or takes longer than `deadline` seconds.
        """

    def count(self, counter: Counter, **labels: str) -> None:
        """Add one to a counter. Raises `ValueError` unless a `counters` hook declares it with exactly these labels."""

    def scratch(self) -> Path:
        """Return a new empty folder, which is deleted when the desk closes."""

    async def save(self, file: File, to: Path) -> None:
        """Copy a file to the path `to` atomically, for a command. Raises `InputError` if it cannot be written."""

    async def keep(self, file: Path, made_from: Sequence["BundleView"]) -> UUID:
        """Move a scratch file into the store, and return its id. It is backed up, and erased with any of these."""

    async def kept(self, file_id: UUID) -> Path | None:
        """Return the path of a kept file, or None if it has been erased or the caller may not see its bundles."""

    async def discard(self, *file_ids: UUID) -> None:
        """Give up kept files. Those that were made from a bundle under a legal hold stay."""

    async def job_state(self, job: "Job", **ids: str) -> JobState | None:
        """Return how the job with these ids stands, or None if it has succeeded or has been removed."""


class Settle(Desk, Protocol):
    """The `Desk` that `on_settle` gets. Its queries run in the pass's transaction, and it can also file documents.

    What it writes and counts takes effect only if the pass commits.
    """

    @property
    def bundle(self) -> Bundle:
        """The bundle that is being settled, with its rows as this pass leaves them."""

    async def fingerprint(self, kind: str) -> str | None:
        """Return the fingerprint of this plugin's document of a kind in the live generation, or None if it has none."""

    async def store(self, content: bytes) -> Stored:
        """Put bytes in the store, to be passed to `file`. Changes no row. Raises `StoreError`."""

    async def file(self, kind: str, stored: Stored, *, fingerprint: str, rebuildable: bool) -> None:
        """Make stored bytes this plugin's document of a kind, and retire the one that it filed before.

        `fingerprint` identifies what the document was made from, so that a later pass can skip making it again.
        `rebuildable` says that the plugin can make it again: such a document is retired by a pass that runs without the
        plugin. Raises `ValueError` if the bundle has no members.
        """

    async def retire(self, kind: str) -> None:
        """Withdraw this plugin's document of a kind."""

    async def queue(self, job: str, **ids: str) -> None:
        """Queue one of this plugin's jobs. Pass ids, never a document's text. `bundle_id` is added to them."""

    def try_again(self, reason: str) -> None:
        """Ask for another pass, in a few seconds at first and up to five minutes if each pass asks again.

        Until then, `paperbook status` shows this reason.
        """


class BundleView(Protocol):
    """One bundle, as opened by `Desk.open`."""

    @property
    def desk(self) -> Desk:
        """The desk that opened this view."""

    @property
    def bundle(self) -> Bundle:
        """The bundle and its rows, as they were when the view was opened."""

    @property
    def matter_id(self) -> UUID:
        """The id of the bundle's matter."""

    @property
    def printed(self) -> Mapping[int, Printed]:
        """The printed page numbers, by PDF page. A page that has none is left out."""

    async def readings(self) -> Mapping[int, Readings]:
        """Return the results of the clerk's steps for each member in `bundle`, by ordinal."""

    async def pages(self, first: int, last: int) -> list[Page]:
        """Return the pages from `first` to `last` inclusive. Pages that have not been extracted are left out."""

    async def source(self) -> Source:
        """Return the bundle's working PDF as a local file, with the text of its pages."""

    async def follow(self, page: int, quote: str = "", start: int = 0) -> Followed | None:
        """Find a page of the version that this bundle replaces, or some words of it, in this one.

        `start` is roughly the words' offset in the old page's text. Returns None if they are gone or have changed.
        """

    async def remember(self, name: str, kind: type[Model], work: Callable[["BundleView"], Awaitable[Model]]) -> Model:
        """Return `work(self)`, which is worked out once for each state of a finished bundle, and then stored.

        Everyone gets the same result, so it must depend on nothing but this bundle.
        """

    async def queue(self, job: "Job", **ids: str) -> None:
        """Queue one of this plugin's jobs. Pass ids, never a document's text. `bundle_id` is added to them."""

    async def get(self, route: str, **query: object) -> Any:
        """Call any plugin's GET route for this bundle, and return its JSON or `File`. None if no plugin has it."""


class MemberView(BundleView, Protocol):
    """A bundle, opened at one of its members."""

    @property
    def row(self) -> Row:
        """The member's row."""


class MatterView(Protocol):
    """One matter, as opened by `Desk.matter`."""

    @property
    def desk(self) -> Desk:
        """The desk that opened this view."""

    @property
    def id(self) -> UUID:
        """The matter's id."""

    @property
    def name(self) -> str:
        """The matter's name."""

    async def bundles(self) -> list[BundleView]:
        """Open each of the matter's bundles, oldest first, those that have been replaced too."""

    async def get(self, route: str, **query: object) -> Any:
        """Call any plugin's GET route for this matter, and return its JSON or `File`. None if no plugin has it."""
