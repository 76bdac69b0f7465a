"""Names for the files that a bundle is written out as."""

import re

from paperbook.domain.bundle import Bundle, Row
from paperbook.domain.text import one_line

_LONGEST_STEM = 150  # bytes, of the 255 that file systems allow
# Path separators, and what Windows or a shared drive would refuse.
_NOT_IN_NAMES = re.compile(r'[/\\:*?"<>|]+')


def safe_stem(text: str) -> str:
    stem = one_line(_NOT_IN_NAMES.sub(" ", text.replace("/", "-")))
    return stem.encode()[:_LONGEST_STEM].decode(errors="ignore").strip(" .")


def bundle_stem(bundle: Bundle) -> str:
    return safe_stem(bundle.stem) or "Bundle"


def member_stem(row: Row, members: int) -> str:
    digits = max(2, len(str(members - 1)))
    return safe_stem(f"{row.ordinal:0{digits}} {row.label or ''} {row.title}")
