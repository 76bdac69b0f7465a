"""Where to end each volume, so that none is over a size."""

from collections.abc import Iterator, Sequence

import pikepdf
from pikepdf import Array, Dictionary, Stream

_EACH_OBJECT = 120  # bytes
_AWAY = ("/Parent", "/P", "/Dest", "/D")


def weights(page: pikepdf.Page) -> dict[tuple[int, int], int]:
    """Roughly the bytes of each object that a page needs. Pages that share a font pay for it once."""
    found: dict[tuple[int, int], int] = {}
    waiting: list[pikepdf.Object] = [page.obj]
    while waiting:
        item = waiting.pop()
        if item.is_indirect:
            if item.objgen in found:
                continue
            length = item.get("/Length", 0) if isinstance(item, Stream) else 0
            found[item.objgen] = _EACH_OBJECT + int(length)
        inner = (
            item.as_list() if isinstance(item, Array) else [value for key, value in item.items() if key not in _AWAY]
        )
        waiting += (value for value in inner if isinstance(value, Array | Dictionary | Stream))
    return found


def split(pages: Sequence[dict[tuple[int, int], int]], starts: set[int], budget: float, front: int) -> Iterator[range]:
    """Before a paper's first page, unless the paper is too large for any volume. `front` is the index's size."""
    first = 0
    while first < len(pages):
        end = _reach(pages, first, budget - (0 if first else front))
        whole = max((start for start in starts if first < start <= end), default=None)
        following = min((start for start in starts if whole and start > whole), default=len(pages))
        if end < len(pages) and whole and _reach(pages, whole, budget) >= following:
            end = whole
        yield range(first, end)
        first = end


def _reach(pages: Sequence[dict[tuple[int, int], int]], first: int, budget: float) -> int:
    held: set[tuple[int, int]] = set()
    for index in range(first, len(pages)):
        budget -= sum(size for key, size in pages[index].items() if key not in held)
        held.update(pages[index])
        if budget < 0:
            return max(index, first + 1)
    return len(pages)
