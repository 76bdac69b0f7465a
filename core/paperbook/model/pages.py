"""A page's text, line by line, with where each line sits."""

import json
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

# The line that an electronic filing system prints on every page, scans included.
_COURT_STAMP = re.compile(r"Case\s*\d.{0,70}Doc(?:ument|\.).{0,70}(?:Filed|Entered)", re.IGNORECASE)


class TextSource(StrEnum):
    TEXT_LAYER = "text_layer"
    IMAGE_ONLY = "image_only"
    """The page shows a picture, with next to no text beside it."""
    FAILED = "failed"


class Line(NamedTuple):
    """Edges are thousandths of the page as it is displayed, from its top left corner."""

    text: str
    left: int
    top: int
    right: int
    bottom: int
    size: float
    """The height of the type, in points."""
    bold: bool


@dataclass(frozen=True)
class Page:
    number: int
    """The position in the working PDF, from 1."""
    source: TextSource
    text: str
    """The lines in the order that the PDF holds them, which may not be the order that the eye takes."""
    layout: str
    """A JSON list with `[left, top, right, bottom, size, bold]` for each line of `text`."""

    @cached_property
    def lines(self) -> list[Line]:
        """The lines from the top of the page down, without a court's filing stamp."""
        boxes = zip(self.text.split("\n"), json.loads(self.layout), strict=False)
        lines = [Line(text, *box) for text, box in boxes if not _COURT_STAMP.match(text)]
        return sorted(lines, key=lambda line: (line.top + line.bottom, line.left))

    @property
    def unreadable(self) -> bool:
        return self.source is not TextSource.TEXT_LAYER


class Bookmark(NamedTuple):
    page: int
    level: int
    title: str
