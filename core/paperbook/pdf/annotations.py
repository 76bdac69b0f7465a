"""What a page shows besides its own content: text boxes, stamps and the answers in form fields."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from paperbook.domain.pages import Box
from paperbook.domain.text import one_line
from paperbook.pdf.text_layer import Frame

_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_CANNOT_COVER = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_UNDERLINE)
_TYPED_FIELDS = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_TICKED_FIELDS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_TICK = "[X]"


class Annotation(NamedTuple):
    """An annotation that a viewer shows. `kind` is one of PDFium's `FPDF_ANNOT_` constants."""

    kind: int
    box: Box
    text: str
    """The words of a text box, or the answer in a form field."""

    @property
    def needs_ocr(self) -> bool:
        """Whether it may show words that only OCR can read. A stamp's contents are a comment, not what it shows."""
        return self.kind in (raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_FREETEXT) and not self.text

    @property
    def is_redaction(self) -> bool:
        return bool(self.kind == raw.FPDF_ANNOT_REDACT)

    def covers(self, other: "Annotation") -> bool:
        """Return whether it lies over the centre of another annotation."""
        x, y = (other.box[0] + other.box[2]) / 2, (other.box[1] + other.box[3]) / 2
        return self.box[0] <= x <= self.box[2] and self.box[1] <= y <= self.box[3]

    @property
    def is_answer(self) -> bool:
        return bool(self.kind == raw.FPDF_ANNOT_WIDGET)


def annotations(page: pypdfium2.PdfPage, frame: Frame) -> Iterator[Annotation]:
    """Yield the page's visible annotations. Fields have answers only if the document's `init_forms` was called."""
    rect = raw.FS_RECTF()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        handle = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(handle)
        if kind not in _CANNOT_COVER and not raw.FPDFAnnot_GetFlags(handle) & _NOT_SHOWN:
            raw.FPDFAnnot_GetRect(handle, rect)
            box = frame.box(rect.left, rect.bottom, rect.right, rect.top)
            if box[0] < box[2] and box[1] < box[3]:  # Otherwise it is off the page.
                yield Annotation(kind, box, _text(page, handle, kind))
        raw.FPDFPage_CloseAnnot(handle)


def _text(page: pypdfium2.PdfPage, handle: Any, kind: int) -> str:
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return _string(raw.FPDFAnnot_GetStringValue, handle, b"Contents")
    if kind != raw.FPDF_ANNOT_WIDGET or not (form := page.formenv):
        return ""
    field = raw.FPDFAnnot_GetFormFieldType(form, handle)
    if field in _TICKED_FIELDS:
        return _TICK if raw.FPDFAnnot_IsChecked(form, handle) else ""
    if field not in _TYPED_FIELDS or raw.FPDFAnnot_GetFormFieldFlags(form, handle) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    # A list shows an option's label, which may differ from the value that it stores.
    options = range(raw.FPDFAnnot_GetOptionCount(form, handle))
    chosen = [index for index in options if raw.FPDFAnnot_IsOptionSelected(form, handle, index)]
    labels = ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, handle, index) for index in chosen)
    return labels or _string(raw.FPDFAnnot_GetFormFieldValue, form, handle)


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """Call a PDFium function that fills a buffer with UTF-16, and return the text on one line."""
    buffer = (raw.FPDF_WCHAR * (getter(*arguments, None, 0) // 2))()
    getter(*arguments, buffer, ctypes.sizeof(buffer))
    return one_line(bytes(buffer).decode("utf-16-le", errors="replace"))
