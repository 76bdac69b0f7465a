"""What a model is shown of each page for a carve: its head, its foot, and what the rules made of it."""

from itertools import islice

from paperbook.domain.pages import Page
from paperbook.domain.steps import Start
from paperbook.domain.text import shorten
from paperbook.layout import margins

_HEAD_LINES, _HEAD_ROOM = 5, 170
_FOOT_LINES, _FOOT_ROOM = 2, 70
_NO_DIGITS = dict.fromkeys(range(48, 58))


def excerpt(page: Page) -> str:
    foot_begins = margins.ADDED_LINE.foot
    head = list(
        islice((line.text for line in page.lines if line.top < foot_begins and not _is_figures(line.text)), _HEAD_LINES)
    )
    foot = [line.text for line in page.lines if line.top >= foot_begins and not _is_figures(line.text)][-_FOOT_LINES:]
    shown = ["(could not be read)"] if page.unreadable else [] if page.lines else ["(blank)"]
    if head:
        shown.append(f"head: {shorten(' | '.join(head), _HEAD_ROOM)}")
    if foot:
        shown.append(f"foot: {' | '.join(shorten(text, _FOOT_ROOM) for text in foot)}")
    return "\n".join(shown)


def with_rules(shown: str, start: Start | None) -> str:
    if start is None:
        return shown
    doubt = f"; doubt: {start.doubt}" if start.doubt else ""
    return f"{shown}\nrules: starts {start.label or 'a document'} ({start.why}{doubt})".lstrip("\n")


def _is_figures(text: str) -> bool:
    """A row of a table says nothing of where a document starts, and costs the most tokens."""
    return len(text) > 25 and len(text) - len(text.translate(_NO_DIGITS)) > 0.28 * len(text)
