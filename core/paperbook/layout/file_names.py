"""What a file's name says of the document in it: its label, and its title."""

import re

from paperbook.domain.text import one_line, without_suffix
from paperbook.layout.citations import description_as_title
from paperbook.layout.date_patterns import SHORT_MONTHS
from paperbook.layout.labels import WORDS, Label, leading_label

_MONTH = rf"(?i:{SHORT_MONTHS})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b"
_SERIAL = re.compile(rf"^\d{{1,3}}(?:\.\d{{1,2}})?[a-z]?(?:[.)]? +|[.)-])(?:[-–] )?(?=[^\W\d])(?!{_MONTH})")
_PLEADING = re.compile(r"(?i)\b(?:petition|plaint|complaint|appeal|application|motion|writ|claim|suit)\b")
_LOWER_CASE_LABEL = re.compile(rf"(?i)^(?:{WORDS}|exh?\.?)[ -]+(?:[a-z]-?\d{{1,3}}|[a-z]|[ivx]{{1,5}})\b")
_MADE_BY_A_MACHINE = re.compile(
    rf"(?i)(?:[\W\d]|{_MONTH}|(?:scanned (?:from|by|with)|xerox) .*|img(?: e)?|image"
    r"|dsc[nf]?|pxl|mvimg|photo|picture|screen ?shot|scan(?:ned)?|cam ?scanner|adobe|whatsapp|wa"
    r"|doc(?:ument)?|file|untitled|unnamed|new|attachment|att|page|copy|final|skm|mp|at|[ap]m|\b[0-9a-f]{8,}\b)*+"
)


def label_in(name: str) -> Label | None:
    """Return the label that a file's name begins with, after any number that only puts it in order, or its folder's."""
    folders, _, own = name.rpartition("/")
    found = _labelled(_words(own)) or _labelled(_words(f"{folders}.pdf"))
    return found[0] if found else None


def names_several(name: str) -> bool:
    """Return whether a name has a run of labels, as in "Annexure P-3 to P-5"."""
    found = _labelled(_words(name))
    return bool(
        found and re.match(rf"(?i) ?(?:to|and|[&,–-]) ?(?:{WORDS})? ?(?:[a-z]?-?\d{{1,3}}|[a-z])(?: |$)", found[1])
    )


def names_a_pleading(name: str) -> bool:
    """Return whether a name is like that of a main document."""
    return bool(_PLEADING.search(_words(name))) and not label_in(name)


def _labelled(words: str) -> tuple[Label, str] | None:
    """In "Schedule 2024" and "Schedule 12 March", the number is a date's."""
    found = leading_label(words)
    return None if not found or re.match(rf"\w+\W+(?:(?:19|20)\d\d\b|\d\d? {_MONTH})", words) else found


def title_in(name: str) -> str | None:
    """Return what a file's name calls its document. None for a name such as "IMG_2041.jpg" or "Annexure P-1.pdf"."""
    words = _words(name)
    words = (found[1] if (found := _labelled(words)) else words).strip(" :-–—.")
    return None if _MADE_BY_A_MACHINE.fullmatch(words) else description_as_title(words)


def _words(name: str) -> str:
    words = _SERIAL.sub("", one_line(without_suffix(name.rpartition("/")[2]).replace("_", " ")))
    words = re.sub(r" \(\d\d?\)$", "", words)  # A browser numbers the second download of a file.
    words = words if " " in words else re.sub(r"(?<=\w)-(?=[^\W\d]{2})", " ", words)
    return _LOWER_CASE_LABEL.sub(lambda label: label[0].upper(), words)
