"""Giving a member's PDF its title as it is handed out.

A member is stored before it is read, and may be renamed at any time, so the stored file has no title. The title is
appended as an incremental update, which leaves the stored bytes as they are. No PDF library is needed, since only files
that `cut` wrote are updated: they have a cross-reference table, and neither document information nor XMP.
"""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from paperbook.domain.bundle import UNTITLED, Row
from paperbook.storage.store import Area, Stored

_TAIL_BYTES = 512
_TRAILER = re.compile(
    rb"trailer << /Root (?P<root>\d+ 0 R) /Size (?P<size>\d+) /ID \[(?P<id><\w+>)<\w+>\] >>\n"
    rb"startxref\n(?P<xref>\d+)\n%%EOF\n\Z"
)


class Handout(NamedTuple):
    """A stored file, and the title that it is to bear. With no title, it is handed out unchanged."""

    stored: Stored
    title: str | None = None

    def ending(self, file: Path) -> bytes:
        """Return the bytes to append to `file`, a local copy of the stored file. They may be none."""
        return _update(file, self.title) if self.title else b""


def of_member(row: Row, stored: Stored) -> Handout:
    """Return a member's file with the title in its row. An upload that was not cut gets none: it may be signed."""
    was_cut = stored.key.startswith(f"{Area.MEMBERS}/")
    return Handout(stored, row.title if was_cut and row.title != UNTITLED else None)


def _update(file: Path, title: str) -> bytes:
    """Return an incremental update that sets the title, or nothing if the file does not end as `cut` ends one."""
    with file.open("rb") as stream:
        length = stream.seek(0, os.SEEK_END)
        stream.seek(max(0, length - _TAIL_BYTES))
        if not (trailer := _TRAILER.search(stream.read())):
            return b""
    number = int(trailer["size"])
    information = f"{number} 0 obj\n<< /Title <feff{title.encode('utf-16-be').hex()}> >>\nendobj\n"
    revision = hashlib.sha256(trailer[0] + information.encode()).hexdigest()[:32]
    return (
        f"{information}xref\n0 1\n0000000000 65535 f \n{number} 1\n{length:010} 00000 n \n"
        f"trailer << /Root {trailer['root'].decode()} /Info {number} 0 R /Size {number + 1} "
        f"/Prev {int(trailer['xref'])} /ID [{trailer['id'].decode()}<{revision}>] >>\n"
        f"startxref\n{length + len(information)}\n%%EOF\n"
    ).encode()
