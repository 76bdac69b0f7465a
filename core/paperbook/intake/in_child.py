"""Intake's calls to a child process. Each imports the PDF libraries there, so the parent never loads them."""

from collections.abc import Sequence
from pathlib import Path

from paperbook.domain.pages import CheckedPdf

DEADLINE = 300
"""Seconds for each of these calls."""


def check_pdf(upload: Path, working: Path, password: str | None) -> CheckedPdf:
    from paperbook.intake.pdf_format import check_pdf

    return check_pdf(upload, working, password)


def join(sources: Sequence[Path], joined: Path) -> None:
    from paperbook.intake.pdf_format import join

    join(sources, joined)
