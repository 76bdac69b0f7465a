"""Writing the member PDFs."""

from collections.abc import Sequence
from pathlib import Path

import pikepdf

from paperbook.domain.pages import Page
from paperbook.pdf import page_labels, searchable
from paperbook.pdf.files import save, streamed
from paperbook.pdf.isolate import isolate
from paperbook.storage.store import sha256_of


def cut(
    working: Path, ranges: Sequence[tuple[int, int]], folder: Path, recognised: Sequence[Page] = ()
) -> list[tuple[Path, str]]:
    """Write each range of pages to a PDF in the folder, and return each file with its SHA-256.

    The OCR text of the `recognised` pages is added as an invisible layer. Pages keep their labels.
    """
    files = []
    with streamed(working) as source:
        labels = page_labels.read(source)
        for first, last in ranges:
            file = folder / f"{first}-{last}.pdf"
            with pikepdf.new() as member:
                member.add_pages_from(source, range(first - 1, last))
                isolate(member)
                if labels:
                    page_labels.write(member, page_labels.of_pages(labels, range(first - 1, last)))
                searchable.add(
                    member, {page.number - first: page for page in recognised if first <= page.number <= last}
                )
                save(member, file, source.pdf_version)
            files.append((file, sha256_of(file)))
    return files
