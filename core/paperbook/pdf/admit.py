"""Deciding whether an upload is a whole PDF, and deriving a working PDF where it needs one."""

import re
from pathlib import Path

import pikepdf
import pypdfium2

from paperbook.errors import InputError

_TAIL = 1 << 20


def admit(upload: Path, working: Path, password: str | None) -> tuple[int, bool]:
    """The page count, and whether it was repaired. Writes `working` only where the upload will not serve."""
    _check_ends(upload)
    try:
        try:
            return _admit(upload, working, password, repair=False)
        except (pikepdf.PdfError, pypdfium2.PdfiumError):
            return _admit(upload, working, password, repair=True)
    except pikepdf.PasswordError:
        cause = "the password is wrong" if password else "it is locked. Give its password with --password"
        raise InputError(cause) from None
    except (pikepdf.PdfError, pypdfium2.PdfiumError):
        raise InputError("it is damaged, and cannot be repaired") from None


def _check_ends(upload: Path) -> None:
    size = upload.stat().st_size
    if size == 0:
        raise InputError("it is empty")
    with upload.open("rb") as stream:
        if b"%PDF-" not in stream.read(1024):
            raise InputError("it is not a PDF")
        stream.seek(max(0, size - _TAIL))
        _, end, after = stream.read().rpartition(b"startxref")
    # A repair would make a shorter PDF out of a broken-off download, and nobody would miss the pages.
    # An ending with objects after it is only that of an earlier revision.
    if not end or not re.match(rb"\s*\d+\s", after) or re.search(rb"\d+ \d+ obj", after):
        raise InputError("it is truncated: the end of the PDF is missing. Get the file again")


def _admit(upload: Path, working: Path, password: str | None, *, repair: bool) -> tuple[int, bool]:
    try:
        opened = pikepdf.open(upload, attempt_recovery=repair)
    except pikepdf.PasswordError:
        opened = pikepdf.open(upload, password=password or "", attempt_recovery=repair)
    with opened as pdf:
        pages = len(pdf.pages)
        if pages == 0:
            raise InputError("it has no pages")
        derived = repair or pdf.is_encrypted
        if derived:
            pdf.save(
                working,
                stream_decode_level=pikepdf.StreamDecodeLevel.none,
                fix_metadata_version=False,
                deterministic_id=True,
            )
    # One library reads the text and the other cuts, so they must agree on what page 12 is.
    with pypdfium2.PdfDocument(working if derived else upload) as document:
        if len(document) != pages:
            raise pypdfium2.PdfiumError("the libraries count different pages")
    return pages, repair
