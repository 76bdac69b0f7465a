"""Turning an uploaded file into PDFs: choosing a converter for it, and then for each file that it holds."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import uuid4

from paperbook.domain.limits import MAX_DEPTH, MAX_PAGES
from paperbook.domain.text import one_line, shorten
from paperbook.errors import ChildError, InputError, LockedError, TooLargeError, WrongPasswordError
from paperbook.intake import in_child, other_formats
from paperbook.jobs.tasks import gather_or_cancel
from paperbook.pdf.children import Children
from paperbook.plugins.converting import Converter, Incoming, Part
from paperbook.storage.store import Store

_PORTFOLIO = Converter((), in_child.unpack_portfolio, unpacks=True)
_MAX_CONVERSIONS = 5
"""How many converters one file may pass through on its way to being a PDF."""
_RETRY_WITHIN = 10
"""A conversion that fails within this many seconds is tried a second time."""


@dataclass(frozen=True)
class Formats:
    """The converters, and the order in which they should write dates."""

    converters: Sequence[Converter]
    day_first: bool

    def inside_the_firm(self) -> "Formats":
        """Leave out the converters that send a file outside."""
        return replace(self, converters=[converter for converter in self.converters if not converter.external])


@dataclass
class Item:
    """A file on its way to being a PDF. In the end it has `pages`, or a `fault`, or other items `inside` it."""

    name: str
    path: Path | None
    depth: int = 0
    title: str | None = None
    date: str | None = None
    warnings: list[str] = field(default_factory=list)
    fault: InputError | None = None
    pages: int = 0
    inside: list["Item"] = field(default_factory=list)
    conversions: int = 0
    date_doubt: str | None = None

    def walk(self) -> Iterator["Item"]:
        """Yield this item and all that is inside it, in order."""
        yield self
        for item in self.inside:
            yield from item.walk()

    def leaves(self) -> list["Item"]:
        """Return the items that become pages, in order."""
        return [item for item in self.walk() if not item.inside]


class Conversion:
    """The conversion of one upload's files, which share the limits. `folder` is a scratch folder of the store."""

    def __init__(self, children: Children, store: Store, formats: Formats, folder: Path, password: str | None) -> None:
        self._children, self._store, self._converters = children, store, formats.converters
        self._room = Incoming("", folder, folder, password, day_first=formats.day_first)
        self._pages = 0

    async def run(self, name: str, path: Path) -> Item:
        """Convert a file. What cannot be converted gets a `fault`. Raises `TooLargeError` past a limit."""
        root = Item(name, path)
        await self._expand(root, only_unpack=True)
        leaves = iter(root.leaves())

        async def convert_leaves() -> None:
            for item in leaves:
                await self._expand(item, only_unpack=False)

        await gather_or_cancel(convert_leaves() for _ in range(self._children.size))
        return root

    async def _expand(self, item: Item, *, only_unpack: bool) -> None:
        if item.fault or item.path is None:
            return
        # A library may report a full disk or a lost mount as a damaged file, and the store may be back by now.
        path, began = item.path, time.monotonic()
        await self._attempt(item, path, only_unpack=only_unpack)
        if item.fault and time.monotonic() - began < _RETRY_WITHIN:
            item.fault = None
            await self._attempt(item, path, only_unpack=only_unpack)
        if any(one.fault for one in item.walk()):
            await self._store.check_writable()
        for inner in item.inside:
            await self._expand(inner, only_unpack=only_unpack)

    async def _attempt(self, item: Item, path: Path, *, only_unpack: bool) -> None:
        """Convert or check one file, and record any error that is the file's own as its `fault`."""
        try:
            converter = self._converter_for(item.name, path, converted=item.conversions > 0)
            if only_unpack and not (converter and converter.unpacks):
                return
            if converter := converter or await self._check_pdf(item, path):
                await self._convert(item, path, converter)
        except TooLargeError:
            raise
        except ChildError as error:
            item.fault = InputError(f"it cannot be opened: {error}")
        except InputError as error:
            wrong = isinstance(error, LockedError) and self._room.password
            item.fault = WrongPasswordError("the password is wrong") if wrong else error
            if self._converters and str(error) == other_formats.NOT_A_PDF:
                item.fault = InputError(f"{error}, nor in a format that can be converted")

    def _converter_for(self, name: str, path: Path, *, converted: bool) -> Converter | None:
        """Choose by a file's first bytes and its name together, or else by either. None is for a PDF, or no format."""
        with path.open("rb") as stream:
            head = stream.read(other_formats.HEAD_BYTES)
        if not head or other_formats.refusal(head) is None:
            return None

        def fit(converter: Converter) -> tuple[bool, bool, bool]:
            named = not converted and name.lower().endswith(tuple(converter.suffixes))
            begins = bool(converter.signature and re.match(converter.signature, head, re.DOTALL))
            return named and (begins or not converter.signature), begins, named

        return max((one for one in self._converters if any(fit(one))), key=fit, default=None)

    async def _check_pdf(self, item: Item, path: Path) -> Converter | None:
        """Check a PDF, and count its pages. If it is a portfolio, return the converter that unpacks it."""
        opened = self._room.new_file()
        checked = await self._children.call(
            in_child.check_pdf, path, opened, self._room.password, deadline=in_child.DEADLINE
        )
        item.path = opened if opened.exists() else path
        item.warnings += checked.warnings
        if checked.is_portfolio:
            return _PORTFOLIO
        item.pages = checked.pages
        self._pages += checked.pages
        if self._pages > MAX_PAGES:
            raise TooLargeError(f"it has more than the limit of {MAX_PAGES:,} pages")
        return None

    async def _convert(self, item: Item, path: Path, converter: Converter) -> None:
        if item.conversions == _MAX_CONVERSIONS:
            raise InputError("its converter did not make a PDF of it")
        (folder := self._room.folder / uuid4().hex).mkdir()
        file = replace(self._room, name=item.name, path=item.path or path, folder=folder)
        parts = await self._children.call(in_child.convert, converter.convert, file, deadline=in_child.DEADLINE)
        if not parts:
            raise InputError("it holds no files")
        if unpacked := [part for part in parts if part.name is not None]:
            if item.depth == MAX_DEPTH:
                raise TooLargeError(f"it has archives or e-mails inside one another, more than {MAX_DEPTH} deep")
            room, size = self._room, sum(part.path.stat().st_size for part in unpacked if part.path)
            room.check_room(len(unpacked), size)
            self._room = replace(room, files_left=room.files_left - len(unpacked), bytes_left=room.bytes_left - size)
        item.inside = [_item_of(part, item) for part in parts]


def _item_of(part: Part, source: Item) -> Item:
    item = Item(source.name, part.path, source.depth, source.title, source.date, conversions=source.conversions + 1)
    if part.name is not None:
        *folders, name = one_line(part.name).replace("\\", "/").split("/")
        if len(name) > 255:
            name = f"{name[:240]}…{name[-10:]}"
        item = Item("/".join([*(shorten(one, 60) for one in folders[-3:]), name or "Unnamed file"]), part.path)
        item.depth = source.depth + 1
    item.title, item.date = shorten(one_line(part.title or ""), 300) or item.title, part.date or item.date
    item.date_doubt = part.date_doubt and one_line(part.date_doubt)
    item.warnings = [one_line(warning) for warning in part.warnings]
    if part.path is None:
        item.fault = InputError(one_line(part.fault or "it could not be got out"))
    return item
