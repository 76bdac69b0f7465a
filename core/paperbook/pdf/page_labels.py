"""Carrying page labels, the numbers that a viewer shows for pages, into a PDF of copied pages."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, String

_MAX_DEPTH = 32


class LabelRange(NamedTuple):
    """Pages that are labelled alike, from the page at the index `at`, whose number is `start`."""

    at: int
    start: int = 1
    style: Name | None = Name.D
    prefix: bytes = b""


def read(pdf: pikepdf.Pdf) -> list[LabelRange]:
    """Return a PDF's label ranges, in order. Damaged entries are left out."""
    found = {label.at: label for label in _ranges(pdf.Root.get("/PageLabels"), set(), 0)}
    return [found[at] for at in sorted(found)]


def _ranges(node: Object | None, seen: set[tuple[int, int]], depth: int) -> Iterator[LabelRange]:
    if not isinstance(node, Dictionary) or depth > _MAX_DEPTH or (node.is_indirect and node.objgen in seen):
        return
    seen.add(node.objgen)
    numbers, kids = (
        list(items.as_list()) if isinstance(items := node.get(key), Array) else [] for key in ("/Nums", "/Kids")
    )
    for at, label in zip(numbers[::2], numbers[1::2], strict=False):
        if (index := _whole(at, -1)) >= 0 and isinstance(label, Dictionary):
            style, prefix = label.get("/S"), label.get("/P")
            yield LabelRange(
                index,
                _whole(label.get("/St"), 1),
                style if isinstance(style, Name) else None,
                bytes(prefix) if isinstance(prefix, String) else b"",
            )
    for kid in kids:
        yield from _ranges(kid, seen, depth + 1)


def _whole(value: object, default: int) -> int:
    return value if type(value) is int and 0 <= value < 2**31 else default


def of_pages(ranges: list[LabelRange], pages: range, to: int = 0) -> list[LabelRange]:
    """Return the ranges that keep the labels of `pages` once the first of them has been copied to the index `to`.

    A page that no range covers is labelled with its position, as a viewer shows it.
    """
    after = bisect_right(ranges, pages.start, key=lambda label: label.at)
    current = ranges[after - 1] if after else LabelRange(0)
    later = ranges[after : bisect_right(ranges, pages.stop - 1, key=lambda label: label.at)]
    first = current._replace(at=to, start=current.start + pages.start - current.at)
    return [first, *(label._replace(at=to + label.at - pages.start) for label in later)]


def write(pdf: pikepdf.Pdf, ranges: Iterable[LabelRange]) -> None:
    """Set a PDF's page labels."""
    numbers: list[object] = []
    for label in ranges:
        entry = Dictionary() if label.style is None else Dictionary(S=label.style, St=label.start)
        if label.prefix:
            entry.P = String(label.prefix)
        numbers += (label.at, entry)
    pdf.Root.PageLabels = Dictionary(Nums=numbers)
