"""Splits a bundle into volumes that each stay under a size limit."""

from collections.abc import Iterator, Sequence

import pikepdf
from pikepdf import Array, Dictionary, Stream

_OBJECT_OVERHEAD_BYTES = 120
_OUTWARD_KEYS = ("/Parent", "/P", "/Dest", "/D")  # These lead to other pages, so they are not followed.


def object_sizes(page: pikepdf.Page) -> dict[tuple[int, int], int]:
    """Estimate the bytes of each PDF object that a page needs, by object id, so that a shared font can count once."""
    sizes: dict[tuple[int, int], int] = {}
    stack: list[pikepdf.Object] = [page.obj]
    while stack:
        item = stack.pop()
        if item.is_indirect:
            if item.objgen in sizes:
                continue
            length = item.get("/Length", 0) if isinstance(item, Stream) else 0
            sizes[item.objgen] = _OBJECT_OVERHEAD_BYTES + int(length)
        children = (
            item.as_list()
            if isinstance(item, Array)
            else [value for key, value in item.items() if key not in _OUTWARD_KEYS]
        )
        stack += (value for value in children if isinstance(value, Array | Dictionary | Stream))
    return sizes


def split(
    pages: Sequence[dict[tuple[int, int], int]], starts: set[int], budget: float, index_bytes: int
) -> Iterator[range]:
    """Yield each volume's range of pages. A volume ends between papers, unless a paper is too large for any volume.

    `pages` holds each page's `object_sizes`, and `starts` the papers' first pages. `index_bytes` comes out of the first
    volume's budget.
    """
    first = 0
    while first < len(pages):
        end = _end_within_budget(pages, first, budget - (0 if first else index_bytes))
        last_start = max((start for start in starts if first < start <= end), default=None)
        next_start = min((start for start in starts if last_start and start > last_start), default=len(pages))
        if end < len(pages) and last_start and _end_within_budget(pages, last_start, budget) >= next_start:
            end = last_start
        yield range(first, end)
        first = end


def _end_within_budget(pages: Sequence[dict[tuple[int, int], int]], first: int, budget: float) -> int:
    """Return the exclusive end of the longest run of pages from `first` that fits. It takes at least one page."""
    counted: set[tuple[int, int]] = set()
    for index in range(first, len(pages)):
        budget -= sum(size for key, size in pages[index].items() if key not in counted)
        counted.update(pages[index])
        if budget < 0:
            return max(index, first + 1)
    return len(pages)
