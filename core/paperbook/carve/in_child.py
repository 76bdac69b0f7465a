"""A page's signs are read in the child that has just extracted it, while its lines are still at hand."""

from collections.abc import Sequence
from pathlib import Path

from paperbook.carve.evidence import Signs, signs_of
from paperbook.model.pages import Page


def extract(file: Path, numbers: Sequence[int], strips: bool) -> tuple[list[Page], list[Signs], list[int]]:
    from paperbook.pdf.extract import extract

    found, left = extract(file, numbers)
    return found, signs_of(found, strips), left
