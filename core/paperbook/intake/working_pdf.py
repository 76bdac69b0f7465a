"""Deriving a bundle's one working PDF from its converted files, and saying where each file's pages are."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from paperbook.domain.limits import MAX_PAGES
from paperbook.domain.parts import Origin
from paperbook.domain.steps import check_date
from paperbook.domain.text import shorten
from paperbook.errors import ChildError, InputError, LockedError, TooLargeError
from paperbook.intake import in_child
from paperbook.intake.conversion import Item
from paperbook.layout.file_names import label_in, names_a_pleading
from paperbook.pdf.children import Children
from paperbook.storage.store import Store

_MAX_NAME_LENGTH = 100


class WorkingPdf(NamedTuple):
    """The PDF that a bundle's pages are counted in. It is the upload itself, if that needed no change."""

    path: Path
    pages: int
    parts: dict[int, Origin]
    warnings: list[str]


async def derive(children: Children, store: Store, volumes: Sequence[Item], folder: Path) -> WorkingPdf:
    """Join the volumes' PDFs, in `folder`. A file that could not be converted gets a page that says so."""
    count, sources, notices, warnings = 0, [], [], list[str]()
    parts: dict[int, Origin] = {}
    for volume in volumes:
        is_one_of_several = len(volumes) > 1 or any(item.depth for item in volume.walk())
        for item in volume.walk():
            shown = f"“{shorten(item.name, _MAX_NAME_LENGTH)}”"
            named = item.depth or (is_one_of_several and item.conversions)
            warnings += (f"{shown}: {warning}" if named else warning for warning in item.warnings)
            if item.inside:
                continue
            origin, path = Origin(item.name, item.title, _valid(item.date), item.date_doubt), item.path
            if item.fault or path is None:
                origin, path = Origin(item.name, f"File that could not be converted: {shown}"), folder / uuid4().hex
                notices.append((path, item.name, shorten(str(item.fault), 600)))
                again = ", after deleting this bundle" if isinstance(item.fault, LockedError) else ""
                warnings.append(
                    f"{shown} could not be converted: {item.fault}{again}. PDF {count + 1} stands in its place."
                )
            if item.depth or origin.title or origin.date or len(volume.inside) > 1:
                parts[count + 1] = origin
            sources.append(path)
            count += item.pages or 1
    if count > MAX_PAGES:
        raise TooLargeError(f"it has {count:,} pages, and the limit is {MAX_PAGES:,}")
    if len(volumes) > 1:  # A document may run on from one volume into the next.
        parts = {}
    elif len(parts) > 1 and volumes[0].leaves()[0].depth and _may_not_be_the_main(list(parts.values())):
        warnings.append(
            f"The first file, “{shorten(parts[1].name, _MAX_NAME_LENGTH)}”, is taken as the main document. "
            "To have another first, put a number before each file's name, and add them again."
        )
    path = sources[0]
    if len(sources) > 1:
        try:
            await children.call(
                in_child.join, sources, path := folder / uuid4().hex, notices, deadline=in_child.DEADLINE
            )
        except ChildError as error:
            await store.check_writable()
            raise InputError(f"its files cannot be joined: {error}") from error
    return WorkingPdf(path, count, parts, list(dict.fromkeys(warnings)))


def _may_not_be_the_main(files: Sequence[Origin]) -> bool:
    first, *others = (file.name for file in files)
    passed_over = not (first[0].isdigit() or names_a_pleading(first)) and any(map(names_a_pleading, others))
    return passed_over or label_in(first) is not None


def check_converted(volume: Item) -> None:
    """Raise `InputError` if nothing in an uploaded file could be converted, since its bundle would hold no paper."""
    leaves = volume.leaves()
    if (fault := leaves[0].fault) and all(item.fault for item in leaves):
        if not leaves[0].depth:
            raise fault
        raise type(fault)(f"nothing in it could be converted. “{shorten(leaves[0].name, _MAX_NAME_LENGTH)}”: {fault}")


def _valid(date: str | None) -> str | None:
    try:
        return date and check_date(date)
    except ValueError:
        return None
