"""Local files: copying one in safely, and extracting one's text without creating a bundle."""

import asyncio
import hashlib
import stat
from pathlib import Path
from typing import BinaryIO

from paperbook.domain.limits import MAX_BYTES
from paperbook.domain.ocr import OcrEngine
from paperbook.domain.pages import Page, hidden_text_warnings
from paperbook.errors import InputError, StoreError, TooLargeError
from paperbook.extract.bundle_text import Extraction
from paperbook.intake.conversion import Conversion, Formats
from paperbook.intake.working_pdf import check_converted, derive
from paperbook.pdf.children import Children
from paperbook.plugins.interfaces import Source
from paperbook.storage.store import Store

TOO_LARGE = f"it is larger than the limit of {MAX_BYTES // 1024**3} GB"


def copy_in(file: Path, copy: Path) -> str:
    """Copy a file, and return its SHA-256."""
    digest = hashlib.sha256()
    with _open(file) as source:
        try:
            with copy.open("wb") as target:
                while chunk := source.read(1 << 20):
                    digest.update(chunk)
                    target.write(chunk)
        except OSError as error:
            raise StoreError(f"cannot copy it into the store: {error.strerror}") from error
    return digest.hexdigest()


def _open(file: Path) -> BinaryIO:
    """Open a regular file that is within the size limit, or raise `InputError` with the reason."""
    try:
        mode = file.stat().st_mode
        if not stat.S_ISREG(mode):
            raise InputError("it is a folder, not a file" if stat.S_ISDIR(mode) else "it is not an ordinary file")
        if file.stat().st_size > MAX_BYTES:
            raise TooLargeError(TOO_LARGE)
        return file.open("rb")
    except FileNotFoundError:
        raise InputError("there is no such file") from None
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from error


async def read_loose_pdf(
    store: Store,
    children: Children,
    formats: Formats,
    ocr: OcrEngine,
    folder: Path,
    file: Path,
    password: str | None,
) -> Source:
    """Copy a file into `folder`, and convert it and extract its pages as for an upload, but create no bundle."""
    copy = folder / "file.pdf"
    pages: list[Page] = []

    async def collect(batch: list[Page]) -> None:
        pages.extend(batch)

    await asyncio.to_thread(copy_in, file, copy)
    check_converted(converted := await Conversion(children, store, formats, folder, password).run(file.name, copy))
    pdf = await derive(children, store, [converted], folder)
    await Extraction(children, children, store, pdf.path, collect, ocr).run(range(1, pdf.pages + 1))
    pages.sort(key=lambda page: page.number)
    hidden = hidden_text_warnings([page.number for page in pages if page.hidden_text])
    return Source(pdf.path, pages, pdf.warnings + hidden)
