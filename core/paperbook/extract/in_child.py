"""A page's signs are read in the child that has just extracted it, while its lines are still at hand."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from paperbook.carve.evidence import PageFeatures, features_of
from paperbook.domain.pages import Page


def extract(file: Path, numbers: Sequence[int], strips: bool) -> tuple[list[Page], list[PageFeatures], list[int]]:
    from paperbook.extract.page_text import extract

    found, left = extract(file, numbers)
    signs: list[PageFeatures] = []
    with suppress(Exception):  # A rule's fault must not cost a page its text. The job reads them again, and says so.
        signs = features_of(found, strips)
    return found, signs, left
