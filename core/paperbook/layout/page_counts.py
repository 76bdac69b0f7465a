""" "Page 2 of 5": a paper's count of its own pages."""

import re
from typing import NamedTuple

from paperbook.domain.pages import Page
from paperbook.layout import margins

_COUNT = re.compile(r"Page\s*:?\s*([\dlI]{1,4})\s*of\s*([\dlI]{1,4})\b", re.IGNORECASE)
_ONES = str.maketrans("lIiL", "1111")


class Count(NamedTuple):
    page: int
    of: int
    stamped: bool
    """By a court's filing system, which counts a whole filing. A web page's printout counts only itself."""


def counts(page: Page) -> list[Count]:
    outer = [(line.text, False) for line in page.lines if margins.PAGE_COUNT.hold(line)]
    return [
        Count(int(found[1].translate(_ONES)), int(found[2].translate(_ONES)), stamped)
        for text, stamped in (*((stamp, True) for stamp in page.stamps), *outer)
        if (found := _COUNT.search(text))
    ]
