"""Deciding whether an upload is a whole PDF, and deriving a working PDF where it needs one."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import pikepdf
import pypdfium2

from paperbook.domain.limits import MOST_MEMBERS, MOST_PAGES
from paperbook.domain.pages import CheckedPdf
from paperbook.domain.text import one_line
from paperbook.errors import InputError, LockedError
from paperbook.pdf.files import save, streamed

REPAIRED = "The file was damaged, and has been repaired. Check that no page is missing."
_TAIL = 1 << 20


def check_pdf(upload: Path, working: Path, password: str | None) -> CheckedPdf:
    """Writes `working` only where the upload will not serve."""
    _check_ends(upload)
    try:
        try:
            return _open_and_check(upload, working, password, repair=False)
        except (pikepdf.PdfError, pypdfium2.PdfiumError):
            return _open_and_check(upload, working, password, repair=True)
    except pikepdf.PasswordError:
        error = InputError("the password is wrong") if password else LockedError("it is locked. Give its password")
        raise error from None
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


def _open_and_check(upload: Path, working: Path, password: str | None, *, repair: bool) -> CheckedPdf:
    try:
        opened = pikepdf.open(upload, attempt_recovery=repair)
    except pikepdf.PasswordError:
        opened = pikepdf.open(upload, password=password or "", attempt_recovery=repair)
    with opened as pdf:
        pages = len(pdf.pages)
        if pages == 0:
            raise InputError("it has no pages")
        if pages > MOST_PAGES:
            raise InputError(f"it has {pages:,} pages, and the limit is {MOST_PAGES:,}")
        if "/Collection" in pdf.Root and pdf.attachments:
            return _unpack(pdf, working, password)
        derived = repair or pdf.is_encrypted
        if derived:
            save(pdf, working)
    # One library reads the text and the other cuts, so they must agree on what page 12 is.
    with pypdfium2.PdfDocument(working if derived else upload) as document:
        if len(document) != pages:
            raise pypdfium2.PdfiumError("the libraries count different pages")
    return CheckedPdf(pages, [REPAIRED] if repair else [], {})


def _unpack(portfolio: pikepdf.Pdf, working: Path, password: str | None) -> CheckedPdf:
    """A portfolio's own page is a placeholder. Its inner PDFs are joined, and each will be a member."""
    pages, warnings, sources = 0, [], []
    parts: dict[int, str] = {}
    if len(portfolio.attachments) > MOST_MEMBERS:
        raise InputError(f"it holds more than {MOST_MEMBERS:,} files")
    for number, (key, attached) in enumerate(portfolio.attachments.items()):
        name = one_line(attached.filename or key)
        inner, mended = (working.with_name(f"{working.stem}-{number}.{kind}") for kind in ("inner", "mended"))
        inner.write_bytes(attached.get_file().read_bytes())
        try:
            checked = check_pdf(inner, mended, password)
        except InputError as error:
            warnings.append(f"The portfolio's file {name} is left out: {error}.")
            continue
        parts |= {pages + first: title for first, title in (checked.parts or {1: _title(name)}).items()}
        pages += checked.pages
        warnings += checked.warnings
        sources.append(mended if mended.exists() else inner)
    if not sources:
        raise InputError("it is a portfolio with no PDF in it that can be opened")
    join(sources, working)
    return CheckedPdf(pages, warnings, parts)


def _title(name: str) -> str:
    return re.sub(r"(?i)\.pdf$", "", name).strip() or "Unnamed file"


def join(sources: Sequence[Path], joined: Path) -> None:
    with ExitStack() as stack, pikepdf.new() as whole:
        for source in sources:
            whole.add_pages_from(stack.enter_context(streamed(source)))
        save(whole, joined)
