"""What a model is shown of each page for a carve: its head, its foot, and what the rules made of it."""

from paperbook.model.pages import Page
from paperbook.model.steps import Start
from paperbook.text import shorten

_HEAD_LINES, _HEAD_ROOM = 5, 170
_FOOT_LINES, _FOOT_ROOM = 2, 70
_FOOT = 850


def strip(page: Page, start: Start | None) -> Page:
    lines = [line for line in page.lines if not _is_figures(line.text)]
    head = [line.text for line in lines if line.top < _FOOT][:_HEAD_LINES]
    foot = [line.text for line in lines if line.top >= _FOOT][-_FOOT_LINES:]
    shown = ["(could not be read)"] if page.unreadable else [] if page.lines else ["(blank)"]
    if head:
        shown.append(f"head: {shorten(' | '.join(head), _HEAD_ROOM)}")
    if foot:
        shown.append(f"foot: {' | '.join(shorten(text, _FOOT_ROOM) for text in foot)}")
    if start:
        doubt = f"; doubt: {start.doubt}" if start.doubt else ""
        shown.append(f"rules: starts {start.label or 'a document'} ({start.why}{doubt})")
    return Page(page.number, page.source, "\n".join(shown), "[]")


def _is_figures(text: str) -> bool:
    """A row of a table says nothing of where a document starts, and costs the most tokens."""
    return len(text) > 25 and sum(map(str.isdigit, text)) > 0.28 * len(text)
