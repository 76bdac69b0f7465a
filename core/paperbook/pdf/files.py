"""Opening and saving PDFs with pikepdf so that memory use does not grow with the file's size."""

from pathlib import Path

import pikepdf


def streamed(file: Path) -> pikepdf.Pdf:
    """Open a PDF to copy pages from, without loading its images into memory.

    A PDF from `pikepdf.open` loads every image that is copied from it. One opened through a qpdf job, as here, streams
    them while the copy is saved. The job is never run, so its output file is never written.
    """
    return pikepdf.Job(["qpdf", "--no-warn", str(file), f"{file}.unused"]).create_pdf()


def save(pdf: pikepdf.Pdf, file: Path, version: str = "") -> None:
    """Save a PDF so that the same pages always produce the same bytes. Images are copied without re-encoding.

    `version` is the lowest PDF version to declare, such as that of the PDF that the pages came from.
    """
    pdf.save(
        file,
        deterministic_id=True,
        min_version=version,
        stream_decode_level=pikepdf.StreamDecodeLevel.none,
        fix_metadata_version=False,
    )
