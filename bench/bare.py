"""The baseline script: extracts a PDF's text with pypdfium2 and cuts it with pikepdf, in one process."""

import sys
from itertools import pairwise
from pathlib import Path

import pikepdf
import pypdfium2


def extract_and_cut(file: Path, firsts: list[int], out: Path) -> None:
    """Extract every page's text, and write one PDF to `out` for each first page (from 1) in `firsts`."""
    with pypdfium2.PdfDocument(file) as document:
        texts = [page.get_textpage().get_text_range() for page in document]
    with pikepdf.open(file) as source:
        for first, after in pairwise([*firsts, len(texts) + 1]):
            with pikepdf.new() as member:
                member.pages.extend(source.pages[first - 1 : after - 1])
                member.save(out / f"{first}.pdf")


if __name__ == "__main__":
    extract_and_cut(Path(sys.argv[1]), list(map(int, sys.argv[3:])), Path(sys.argv[2]))
