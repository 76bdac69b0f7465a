"""Making the member PDFs."""

from collections.abc import Sequence
from pathlib import Path

import pikepdf

from paperbook.storage.store import sha256_of


def cut(working: Path, ranges: Sequence[tuple[int, int]], folder: Path) -> list[tuple[Path, str]]:
    """Write each range of pages to a file in the folder. Gives each file with its SHA-256."""
    files = []
    # A source from `pikepdf.open` loads every image that is copied from it into memory. One from a job
    # streams them as the copy is saved. The job is never run, so nothing is written to its output.
    with pikepdf.Job(["qpdf", "--no-warn", str(working), str(folder / "unused")]).create_pdf() as source:
        for first, last in ranges:
            file = folder / f"{first}-{last}.pdf"
            with pikepdf.new() as member:
                member.add_pages_from(source, range(first - 1, last))
                # Pages that share a resource dictionary would bring other members' images along.
                member.remove_unreferenced_resources()
                member.save(
                    file,
                    deterministic_id=True,
                    min_version=source.pdf_version,
                    stream_decode_level=pikepdf.StreamDecodeLevel.none,
                )
            files.append((file, sha256_of(file)))
    return files
