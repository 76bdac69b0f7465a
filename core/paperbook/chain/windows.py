"""Dividing pages into windows that fit a leg's context. Every character is in exactly one window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from paperbook.domain.pages import Page
from paperbook.domain.tokens import estimate

PAGE_MARKER_TOKENS = 12
"""The tokens that a prompt uses for the marker before each page."""


@dataclass
class Window:
    """Consecutive pages, or parts of pages, that fit in one request.

    `start` and `end` are character offsets in the member's text, so that two legs' windows can be compared.
    """

    start: int
    end: int
    pages: list[Page] = field(default_factory=list)


def windows(pages: Sequence[Page], room: int | None) -> list[Window]:
    """Divide pages into windows of at most `room` tokens each. If `room` is None, there is a single window."""
    found, used = [Window(0, 0)], 0
    for page in pages:
        for piece, cost in [(page, 0)] if room is None else _pieces(page, room):
            if room is not None and used + cost > room:
                found.append(Window(found[-1].end, found[-1].end))
                used = 0
            found[-1].pages.append(piece)
            found[-1].end += max(len(piece.text), 1)  # An empty page counts as 1, so that its window has a length.
            used += cost
    return found


def _pieces(page: Page, room: int) -> Iterator[tuple[Page, int]]:
    """Yield a page with its token cost. One that is too long is halved until it fits, at a line or word if possible."""
    cost = estimate(page.text) + PAGE_MARKER_TOKENS
    if cost <= room:
        yield page, cost
        return
    text = page.text
    middle = len(text) // 2
    cut = next((at + 1 for gap in "\n " if (at := text.rfind(gap, middle // 2, middle)) > 0), middle)
    for half in (text[:cut], text[cut:]):
        yield from _pieces(replace(page, text=half, layout="[]"), room)
