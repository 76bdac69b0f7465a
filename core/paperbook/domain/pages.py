"""A page's text, line by line, with where each line sits."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Self

COURT_STAMP = re.compile(r"\W{0,3}Case:?\s*\d.{0,70}Doc(?:ument|\.|\b).{0,70}(?:Filed|Entered)", re.IGNORECASE)
"""The line that an electronic filing system prints on every page, scans included."""


Box = tuple[int, int, int, int]
"""Left, top, right and bottom, as in a `Line`."""


class TextSource(StrEnum):
    TEXT_LAYER = "text_layer"
    OCR = "ocr"
    BOTH = "both"
    """Typed text, and text that only OCR could see: a label over a scan, or a stamp on a typed page."""
    ILLEGIBLE = "illegible"
    """There is something on the page, such as a photograph or handwriting, in which OCR found no text."""
    NO_LANGUAGE = "no_language"
    """It is in Hindi, and the OCR data for that is not installed."""
    FAILED = "failed"


UNREADABLE = frozenset({TextSource.ILLEGIBLE, TextSource.NO_LANGUAGE, TextSource.FAILED})


class Line(NamedTuple):
    """Edges are thousandths of the page, from its top left corner, once it is turned so that its text is upright."""

    text: str
    left: int
    top: int
    right: int
    bottom: int
    size: float
    """The size of the type, in points."""
    bold: bool = False
    confidence: int = 0
    """OCR's, from 1 to 100, in the line's least certain word. 0 for a line that was typed."""

    @property
    def sure(self) -> bool:
        return self.confidence == 0 or self.confidence >= 60


@dataclass(frozen=True)
class Page:
    number: int
    """The position in the working PDF, from 1."""
    source: TextSource
    text: str
    """The lines in the order that the PDF holds them, which may not be the order that the eye takes."""
    layout: str = "[]"
    """A JSON list with the other fields of `Line` for each line of `text`."""
    width: int = 0
    height: int = 0
    turns: int = 0
    """Quarter turns clockwise, from the page as it is displayed to the page with its text upright."""

    @classmethod
    def of(cls, number: int, source: TextSource, lines: Iterable[Line], size: tuple[float, float], turns: int) -> Self:
        lines = list(lines)
        layout = json.dumps([line[1:] for line in lines], separators=(",", ":"))
        page = cls(
            number, source, "\n".join(line.text for line in lines), layout, round(size[0]), round(size[1]), turns
        )
        vars(page)["lines"] = _from_the_top(lines)
        return page

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """Without `lines`, which cost more to send to another process than to work out again."""
        return type(self), (self.number, self.source, self.text, self.layout, self.width, self.height, self.turns)

    @property
    def all_lines(self) -> list[Line]:
        return [Line(text, *box) for text, box in zip(self.text.split("\n"), json.loads(self.layout), strict=False)]

    @cached_property
    def lines(self) -> list[Line]:
        """The lines from the top of the page down, without a court's filing stamp."""
        return _from_the_top(self.all_lines)

    @property
    def stamps(self) -> list[str]:
        return [text for text in self.text.split("\n") if COURT_STAMP.match(text)]

    @property
    def unreadable(self) -> bool:
        return self.source in UNREADABLE


def _from_the_top(lines: list[Line]) -> list[Line]:
    kept = [line for line in lines if not COURT_STAMP.match(line.text)]
    return sorted(kept, key=lambda line: (line.top + line.bottom, line.left))


class Bookmark(NamedTuple):
    page: int
    level: int
    title: str


class CheckedPdf(NamedTuple):
    """What opening an upload found."""

    pages: int
    warnings: list[str]
    parts: dict[int, str]
    """For a portfolio, the name of each inner file by its first page."""


class Printed(NamedTuple):
    """The number that a page bears, such as `B` or `23A`."""

    text: str
    inferred: bool
    """It was not read on the page, but follows from those of its neighbours."""

    def __str__(self) -> str:
        return f"[{self.text}]" if self.inferred else self.text


def cite(number: int, printed: Printed | str | None) -> str:
    """Such as "p. 48 (PDF 71)". An inferred number stands in square brackets."""
    return f"p. {printed} (PDF {number})" if printed else f"PDF {number}"
