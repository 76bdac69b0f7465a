"""Reading what a page's text layer and annotations show, and deciding whether the page needs OCR."""

from dataclasses import dataclass
from functools import partial
from itertools import filterfalse

import pypdfium2

from paperbook.domain.pages import COURT_STAMP, Box, Line
from paperbook.extract.hidden_text import PageView, needs_a_warning, remove_hidden
from paperbook.extract.legibility import gibberish_ratio, is_broken_hindi, is_garbled_line
from paperbook.layout import columns, margins
from paperbook.layout.form_answers import with_answers
from paperbook.layout.hyphens import with_whole_words
from paperbook.layout.line_numbers import without_line_numbers
from paperbook.pdf.annotations import annotations
from paperbook.pdf.drawn import drawn
from paperbook.pdf.text_layer import TextLayer

_MIN_BODY_LENGTH = 300  # characters: room for a typed label, a page number and a watermark
_MAX_GIBBERISH, _MAX_SCAN_GIBBERISH = 0.3, 0.1  # Above these fractions of gibberish, a typed page or a scan gets OCR.
_OUTLINED_TEXT_PATHS = 100  # paths: a page with this many and no text may have had its letters turned into outlines
_MAX_PATCHES = 4


@dataclass
class TypedText:
    """A page's text layer, and whether it can be used without OCR."""

    lines: list[Line]
    turns: int
    needs_ocr: bool
    garbled: bool
    hindi: bool
    patches: list[Box]
    """Regions of an otherwise usable page that only OCR can read."""
    hidden_text: bool


def read_typed_text(page: pypdfium2.PdfPage) -> TypedText:
    """Read a page's text layer and annotations, and decide whether it needs OCR."""
    layer = TextLayer(page)
    turns = layer.upright_turns()
    frame = layer.frame(turns)
    objects, marks = drawn(page, frame), list(annotations(page, frame))
    lines = layer.lines(frame, split_if=margins.RUNNING_LINE.fully_contain)
    if removed := remove_hidden(layer, PageView(page, layer, frame, objects, marks), lines):
        lines = layer.lines(frame, split_if=margins.RUNNING_LINE.fully_contain)
    redactions = [mark for mark in marks if mark.is_redaction]
    redacted = [mark for mark in marks if mark.text and any(redaction.covers(mark) for redaction in redactions)]
    marks = [mark for mark in marks if mark not in redacted]
    hidden_text = bool(redacted or (removed and needs_a_warning(removed, lines)))
    patches = [line[1:5] for line in lines if margins.ADDED_LINE.contain(line) and is_garbled_line(line.text)]
    patches += (mark.box for mark in marks if mark.needs_ocr)
    # Text in the margins is not counted: a court's stamp, however long, does not make a scan a typed page.
    body_length = sum(len(line.text) for line in lines if margins.FILING_STAMP.surround(line) and line.right > 80)

    lines = without_line_numbers(lines, partial(layer.without_first_word, frame=frame))
    split = partial(layer.split_at_gaps, frame=frame, ems=columns.GUTTER_EMS)
    lines = columns.in_reading_order(lines, split, layer.pieces_of)
    lines = with_whole_words(lines)
    lines = with_answers(lines, (Line(mark.text, *mark.box, size=12) for mark in marks if mark.text and mark.is_answer))
    lines += (Line(mark.text, *mark.box, size=12) for mark in marks if mark.text and not mark.is_answer)

    body = "\n".join(filterfalse(COURT_STAMP.match, [line.text for line in lines]))
    covered = objects.image_cover
    hindi = not body.isascii() and is_broken_hindi(body)
    garbled = hindi or gibberish_ratio(body) > (_MAX_SCAN_GIBBERISH if covered > 0.5 else _MAX_GIBBERISH)
    text_in_graphics = body_length < _MIN_BODY_LENGTH and (
        covered > (0.1 if body else 0) or (objects.paths > _OUTLINED_TEXT_PATHS and len(body) < 60)
    )
    return TypedText(lines, turns, garbled or text_in_graphics, garbled, hindi, patches[:_MAX_PATCHES], hidden_text)
