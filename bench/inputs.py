"""Generates the fictional bundles that the benchmark measures."""

import random
import re
import zlib
from importlib.resources import files
from pathlib import Path

import pikepdf
import pypdfium2

from paperbook.demo.markup import type_line
from paperbook.demo.typist import Typist

_PETITION = (files("paperbook.demo") / "papers/petition.txt").read_text(encoding="utf-8")
_SENTENCES = [s for s in re.findall(r"[A-Z][^.@#\n]{60,240}\.", _PETITION) if "nnex" not in s and s.isascii()]


def prose_bundle(file: Path, members: int, pages: int, seed: int = 0, *, pleaded: bool = False) -> list[int]:
    """Write a bundle of typed pages, about 380 words each, and return its members' first pages.

    If it is `pleaded`, its main document is a tenth of it, and cites five annexures on each page.
    """
    rng, typist = random.Random(seed), Typist()
    firsts = [1 + member * pages // members for member in range(members)]
    if pleaded:
        firsts = [
            1,
            *(1 + pages // 10 + member * (pages - pages // 10) // (members - 1) for member in range(members - 1)),
        ]
    for number in range(1, pages + 1):
        typist.new_page()
        if number in firsts:
            label = firsts.index(number)
            for line in [f"> ANNEXURE P-{label}", f"# NOTICE {seed}-{label}"] if label else ["# WRIT PETITION"]:
                type_line(typist, line, leading=1.4)
        for cited in range(5 * number, 5 * number + 5) if pleaded and number < firsts[1] else ():
            sentence = (
                f"The notice dated {1 + cited % 28} May 2024 is annexed as Annexure P-{1 + cited % (members - 1)}."
            )
            type_line(typist, sentence, leading=1.4)
        while typist.y < 660:
            type_line(typist, " ".join(rng.sample(_SENTENCES, 2)), leading=1.4)
        typist.put(str(number), 300, 808, size=11, align="centre")
    assert len(typist.pages) == pages
    typist.save(file)
    return firsts


def heavy_scan(file: Path, megabytes: int) -> None:
    """Write a scanned bundle of two members, from uncompressed grey pages of 10 MB each."""
    prose_bundle(typed := file.with_suffix(".typed"), 2, megabytes // 10)
    with pypdfium2.PdfDocument(typed) as source, pikepdf.new() as pdf:
        for source_page in source:
            image = source_page.render(scale=4.47, grayscale=True).to_pil().convert("L")
            page = pdf.add_blank_page(page_size=(595, 842))
            grey = {"ColorSpace": pikepdf.Name.DeviceGray, "BitsPerComponent": 8, "Filter": pikepdf.Name.FlateDecode}
            size = {"Subtype": pikepdf.Name.Image, "Width": image.width, "Height": image.height}
            stream = pdf.make_stream(zlib.compress(image.tobytes(), 0), **grey, **size)
            page.contents_add(f"595 0 0 842 0 0 cm {page.add_resource(stream, pikepdf.Name.XObject)} Do".encode())
        pdf.save(file)


def unique_copy(file: Path) -> Path:
    """Return a copy with the same pages but a different digest, so that it is ingested as a new bundle."""
    copy = file.with_stem(f"{file.stem}-again")
    copy.write_bytes(file.read_bytes() + f"%{random.random()}\n".encode())
    return copy
