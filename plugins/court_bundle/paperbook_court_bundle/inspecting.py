"""Looking at what a page stores, to find what it does not show."""

import ctypes
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from paperbook import api
from paperbook_court_bundle.redactions import words_in

_SCAN = 0.3
"""The share of a page that one image covers if the page may be a scan."""
_MIN_COVER, _CROPPED = 100, 20  # In square points, and in points.
_PAGES_FOR_ONE_OPENING = 200
"""PDFium keeps all that it has read until the file is closed, and each opening takes longer in a longer file."""


class Inspection(NamedTuple):
    """What a page stores. Its points are in the PDF's own coordinates."""

    may_be_a_scan: bool
    hides: bool
    """Whether it stores letters that are not in its extracted text, or covers or crops a part of a scan."""
    words: set[str]
    """Every word that it stores or shows."""
    unshown_at: list[tuple[float, float]]
    """Where the stored words begin that are not in its extracted text."""


def loaded(pages: Iterable[tuple[Path, int]]) -> Iterator[pypdfium2.PdfPage]:
    """Yield pages in PDFium, each given by its file and number. One is closed when the next is asked for."""
    for (file, _), run in groupby(enumerate(pages), lambda one: (one[1][0], one[0] // _PAGES_FOR_ONE_OPENING)):
        with pypdfium2.PdfDocument(file) as document:
            for _, (_, number) in run:
                yield (page := document[number - 1])
                page.close()


def stored_text(layer: pypdfium2.PdfTextPage) -> str:
    """Return a page's text with one character for each of PDFium's, so that offsets in it are PDFium's."""
    text: str = layer.get_text_range(errors="replace")
    if len(text) == layer.count_chars() and text.isascii():
        return text
    return "".join(chr(min(raw.FPDFText_GetUnicode(layer, at), 0x10FFFF)) for at in range(layer.count_chars()))


def inspect(page: pypdfium2.PdfPage, extracted: api.Page) -> Inspection:
    """Compare what a page stores with the text that was extracted from it, which has only what is shown."""
    stored, shown = stored_text(layer := page.get_textpage()), words_in(extracted.text)
    unshown = (word for word in re.finditer(r"[^\W_]+", stored) if word[0].casefold() not in shown)
    points = [((a + c) / 2, (b + d) / 2) for word in unshown for a, b, c, d in [layer.get_charbox(word.start())]]
    is_scan, covered = _look_at_images(page)
    typed = extracted.source is api.TextSource.TEXT_LAYER and not is_scan
    hides = extracted.hidden_text or covered or (typed and (_letters(stored) - _letters(extracted.text)).total() > 1)
    return Inspection(is_scan, hides, shown | words_in(stored), points)


def _letters(text: str) -> Counter[str]:
    """Count a text's letters and figures. Short numbers are left out, since extraction drops line numbers."""
    return Counter(re.findall("[a-z0-9]", re.sub(r"\b\d\d?\b", "", unicodedata.normalize("NFKD", text).casefold())))


def _look_at_images(page: pypdfium2.PdfPage) -> tuple[bool, bool]:
    """Return whether a page may be a scan, and whether a filled shape or the page's edge hides a part of that."""
    (left, bottom, right, top), is_scan = page.get_cropbox(), False
    for item in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH]):
        if item.type == raw.FPDF_PAGEOBJ_PATH and not is_scan:
            continue
        a, b, c, d = item.get_bounds()
        if item.type == raw.FPDF_PAGEOBJ_PATH:
            raw.FPDFPath_GetDrawMode(item, filled := ctypes.c_int(), ctypes.c_int())
            if filled.value and min(c - a, d - b) > 4 and (c - a) * (d - b) > _MIN_COVER:
                return True, True
        elif (c - a) * (d - b) > _SCAN * (right - left) * (top - bottom):
            if not item.level and max(left - a, bottom - b, c - right, d - top) > _CROPPED:
                return True, True
            is_scan = True
    return is_scan, False
