"""A page's margins: the bands at its head and foot that hold things other than the document's own text.

Positions are in thousandths of the page, from its top left corner, as in a `Line`. How deep to look depends on
what is sought: a court's stamp is at the very edge, while a label may be a quarter of the way down.
"""

from typing import NamedTuple

from paperbook.domain.pages import Line


class Margins(NamedTuple):
    """The head margin ends at `head`, and the foot margin begins at `foot`."""

    head: int
    foot: int

    def hold(self, line: Line) -> bool:
        """Whether a line's top edge is in either margin."""
        return line.top < self.head or line.top > self.foot

    def surround(self, line: Line) -> bool:
        """Whether a line's top edge is between the two margins."""
        return self.head < line.top < self.foot

    def hold_all_of(self, line: Line) -> bool:
        """Whether a line lies wholly in either margin."""
        return line.bottom < self.head or line.top > self.foot


_RUNNING_HEAD = 110

EDGE = Margins(60, 930)
"""Nothing of a list or a table stands here."""
LINE_NUMBERS = Margins(75, 915)
"""The line numbers of pleading paper stand between these."""
FILING_STAMP = Margins(90, 890)
"""What a court prints on a page when it is filed."""
ADDED_BY_BUNDLE = Margins(90, 900)
"""What a bundle adds to a page, and so may differ between two copies of it."""
RUNNING_LINE = Margins(_RUNNING_HEAD, 890)
"""Running headers and footers."""
PAGE_NUMBER = Margins(_RUNNING_HEAD, 870)
PAGE_COUNT = Margins(_RUNNING_HEAD, 830)
"""Such as "Page 2 of 5"."""
RUNNING_LABEL = Margins(120, 900)
"""A label that is repeated on every page of its annexure."""
SECOND_OCR = Margins(160, 840)
"""What OCR reads again, for stamps and lone numbers."""
ADDED_LINE = Margins(200, 850)
"""A line typed onto a finished page, often in a font of its own."""
LABEL = Margins(250, 820)
"""An annexure's label on its first page."""

BELOW_AN_INDEX = 880
"""A short line below this is the page's own number, and no entry of an index."""


def in_body(line: Line) -> bool:
    """Whether a line is clear of the margins in which a bundle adds its page numbers and labels."""
    return ADDED_BY_BUNDLE.surround(line)
