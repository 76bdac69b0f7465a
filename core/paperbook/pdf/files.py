"""Opening and saving with pikepdf so that memory does not grow with a file."""

from pathlib import Path

import pikepdf


def streamed(file: Path) -> pikepdf.Pdf:
    """A source to copy pages from.

    One from `pikepdf.open` loads every image that is copied from it into memory. One from a job streams them
    as the copy is saved. The job is never run, so nothing is written to its output.
    """
    return pikepdf.Job(["qpdf", "--no-warn", str(file), f"{file}.unused"]).create_pdf()


def save(pdf: pikepdf.Pdf, file: Path, version: str = "") -> None:
    """The same pages always give the same bytes, and images are copied as they are."""
    pdf.save(
        file,
        deterministic_id=True,
        min_version=version,
        stream_decode_level=pikepdf.StreamDecodeLevel.none,
        fix_metadata_version=False,
    )
