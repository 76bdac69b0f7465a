"""Dividing pages into windows that fit a leg. Every character is in exactly one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from paperbook.domain.pages import Page
from paperbook.domain.tokens import estimate

PAGE_MARK = 12
"""The tokens that a prompt spends on saying which page comes next."""


@dataclass
class Window:
    """`start` and `end` count characters from the member's first, so that two legs' windows can be compared."""

    start: int
    end: int
    pages: list[Page] = field(default_factory=list)


def windows(pages: Sequence[Page], room: int | None) -> list[Window]:
    found, used = [Window(0, 0)], 0
    for page in pages:
        for piece, cost in [(page, 0)] if room is None else _pieces(page, room):
            if room is not None and used + cost > room:
                found.append(Window(found[-1].end, found[-1].end))
                used = 0
            found[-1].pages.append(piece)
            found[-1].end += len(piece.text) + (piece.text == "")
            used += cost
    return found


def _pieces(page: Page, room: int) -> Iterator[tuple[Page, int]]:
    """A page that is too long by itself is halved, at a line or a word where there is one."""
    cost = estimate(page.text) + PAGE_MARK
    if cost <= room:
        yield page, cost
        return
    text = page.text
    middle = len(text) // 2
    cut = next((at + 1 for gap in "\n " if (at := text.rfind(gap, middle // 2, middle)) > 0), middle)
    for half in (text[:cut], text[cut:]):
        yield from _pieces(replace(page, text=half, layout="[]"), room)
