"""Intake's functions that run in a child process. They import the PDF libraries there, so the parent never does."""

import errno
import resource
from collections.abc import Callable, Sequence
from pathlib import Path

from paperbook.domain.pages import CheckedPdf
from paperbook.errors import InputError
from paperbook.plugins.converting import Incoming, Part

DEADLINE = 300
"""The time limit for each of these calls, in seconds."""
MAX_MEMORY = 3 * 1024**3
"""The memory that one conversion may take, and each program that it runs."""
_FAULTS_OF_THE_STORE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO, errno.ESTALE)


def check_pdf(upload: Path, working: Path, password: str | None) -> CheckedPdf:
    """Call `pdf_format.check_pdf`."""
    from paperbook.intake.pdf_format import check_pdf

    return check_pdf(upload, working, password)


def unpack_portfolio(portfolio: Incoming) -> list[Part]:
    """Call `pdf_format.unpack_portfolio`."""
    from paperbook.intake.pdf_format import unpack_portfolio

    return unpack_portfolio(portfolio)


def convert(function: Callable[[Incoming], Sequence[Part]], file: Incoming) -> list[Part]:
    """Call a converter's function, under the cap on memory."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    caps = (in_use + MAX_MEMORY, *(limit for limit in before if limit != resource.RLIM_INFINITY))
    resource.setrlimit(resource.RLIMIT_DATA, (min(caps), before[1]))
    try:
        return [_checked(part) for part in function(file)]
    except MemoryError:
        raise InputError(f"it needs more than the limit of {MAX_MEMORY // 1024**3} GB of memory") from None
    except OSError as error:  # Libraries raise this for a damaged file too, and that is no fault of the store.
        if error.errno in _FAULTS_OF_THE_STORE:
            raise
        raise InputError("it is damaged") from None
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


def _checked(part: Part) -> Part:
    """Raise `InputError` for a converter's mistake, so that it costs only that converter's file."""
    if part.path is not None and not (isinstance(part.path, Path) and part.path.is_file()):
        raise InputError("its converter named a file that it had not written")
    texts = (part.name, part.title, part.date, part.fault, part.date_doubt, *part.warnings)
    if not all(isinstance(text, str | None) for text in texts):
        raise InputError("its converter gave a name, a title, a date or a warning that is not text")
    return part


def join(sources: Sequence[Path], joined: Path, notices: Sequence[tuple[Path, str, str]] = ()) -> None:
    """Call `joining.write_notices`, and then `joining.join`."""
    from paperbook.intake import joining

    joining.write_notices(notices)
    joining.join(sources, joined)
