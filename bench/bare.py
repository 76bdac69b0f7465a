"""The floor: a PDF's text with pypdfium2 and its cut with pikepdf, in one process, and nothing else."""

import sys
from itertools import pairwise
from pathlib import Path

import pikepdf
import pypdfium2


def extract_and_cut(file: Path, firsts: list[int], out: Path) -> None:
    with pypdfium2.PdfDocument(file) as document:
        texts = [page.get_textpage().get_text_range() for page in document]
    with pikepdf.open(file) as source:
        for first, after in pairwise([*firsts, len(texts) + 1]):
            with pikepdf.new() as member:
                member.pages.extend(source.pages[first - 1 : after - 1])
                member.save(out / f"{first}.pdf")


if __name__ == "__main__":
    extract_and_cut(Path(sys.argv[1]), list(map(int, sys.argv[3:])), Path(sys.argv[2]))
