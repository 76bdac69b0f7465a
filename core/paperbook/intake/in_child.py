"""Intake's functions that run in a child process. They import the PDF libraries there, so the parent never does."""

from collections.abc import Sequence
from pathlib import Path

from paperbook.domain.pages import CheckedPdf

DEADLINE = 300
"""The time limit for each of these calls, in seconds."""


def check_pdf(upload: Path, working: Path, password: str | None) -> CheckedPdf:
    """Call `pdf_format.check_pdf`."""
    from paperbook.intake.pdf_format import check_pdf

    return check_pdf(upload, working, password)


def join(sources: Sequence[Path], joined: Path) -> None:
    """Call `pdf_format.join`."""
    from paperbook.intake.pdf_format import join

    join(sources, joined)
