"""A page's margins: the bands at its head and foot that hold things other than the document's own text.

Positions are in thousandths of the page, from its top left corner, as in a `Line`. Each thing that is looked for
has its own margins: a court's stamp is at the very edge, while a label may be a quarter of the way down.
"""

from typing import NamedTuple

from paperbook.domain.pages import Line


class Margins(NamedTuple):
    """A pair of margins: the top one ends at `head`, and the bottom one begins at `foot`."""

    head: int
    foot: int

    def contain(self, line: Line) -> bool:
        """Return whether a line's top edge is in either margin."""
        return line.top < self.head or line.top > self.foot

    def surround(self, line: Line) -> bool:
        """Return whether a line's top edge is between the two margins."""
        return self.head < line.top < self.foot

    def fully_contain(self, line: Line) -> bool:
        """Return whether a line lies entirely in either margin."""
        return line.bottom < self.head or line.top > self.foot


_RUNNING_HEAD = 110

EDGE = Margins(60, 930)
"""The outermost margins, which no list or table reaches into."""
LINE_NUMBERS = Margins(75, 915)
"""The line numbers of pleading paper are between these margins."""
FILING_STAMP = Margins(90, 890)
"""Where a court prints its stamp when a page is filed."""
ADDED_BY_BUNDLE = Margins(90, 900)
"""Where a bundle adds page numbers and labels, so that two copies of a page may differ there."""
RUNNING_LINE = Margins(_RUNNING_HEAD, 890)
"""Where running headers and footers are."""
PAGE_NUMBER = Margins(_RUNNING_HEAD, 870)
PAGE_COUNT = Margins(_RUNNING_HEAD, 830)
"""Where a count such as "Page 2 of 5" is."""
RUNNING_LABEL = Margins(120, 900)
"""Where a label is when it is repeated on every page of its annexure."""
SECOND_OCR = Margins(160, 840)
"""The strips that get a second OCR pass, for stamps and isolated numbers."""
ADDED_LINE = Margins(200, 850)
"""Where a line may be typed onto a finished page, often in a different font."""
LABEL = Margins(250, 820)
"""Where an annexure's label is on its first page."""

BELOW_AN_INDEX = 880
"""A short line below this position is the page's own number, not an index entry."""


def in_body(line: Line) -> bool:
    """Return whether a line is outside the margins in which a bundle adds its page numbers and labels."""
    return ADDED_BY_BUNDLE.surround(line)
