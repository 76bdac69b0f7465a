"""The provisional index, from pages of which only the heads and feet may have been read."""

from collections.abc import Container, Sequence
from itertools import pairwise
from pathlib import Path

from paperbook.carve.by_file import starts_by_file
from paperbook.carve.evidence import Evidence, features_of
from paperbook.carve.scoring.outline import starts_from_outline
from paperbook.domain.bundle import UNTITLED, PreviewRow
from paperbook.domain.pages import Bookmark, Page
from paperbook.domain.parts import Origin
from paperbook.domain.steps import Start
from paperbook.layout import fitted
from paperbook.layout.identity import Identity


def preview_of(
    pages: Sequence[Page],
    whole: Container[int],
    bookmarks: list[Bookmark],
    parts: dict[int, Origin],
    models_file: Path | None,
) -> list[PreviewRow]:
    """Return the rows. A start with no label is trusted only among the pages that were read `whole`."""
    evidence, models = (
        Evidence(features_of(pages, firsts=list(parts) or [1]), bookmarks, parts),
        fitted.load(models_file),
    )
    given = {1, *parts, *(start.first_page for start in starts_from_outline(evidence) or ())}
    starts = [
        start
        for start in starts_by_file(evidence, models.cut)
        if start.label or start.first_page in given or (start.first_page in whole and start.first_page - 1 in whole)
    ]
    ends = [after - 1 for _, after in pairwise([*(start.first_page for start in starts), len(pages) + 1])]
    return [
        PreviewRow(
            label=start.label,
            title=_title(start, pages[start.first_page - 1 : last][:4], models),
            first_page=start.first_page,
            last_page=last,
        )
        for start, last in zip(starts, ends, strict=True)
    ]


def _title(start: Start, pages: Sequence[Page], models: fitted.Models) -> str:
    identity = Identity(pages, start.descriptions or {}, models, labelled=start.label is not None)
    return identity.title or start.title or UNTITLED
