"""Where a sentence ends. The full stop of an abbreviation or an initial does not end one."""

import re
from collections.abc import Iterator

_ABBREVIATIONS = """
    no nos sl sr rs re mr ms mrs dr smt sh shri adv prof hon dy addl asst commr govt dept co corp ltd pvt inc bros
    anr ors ex exs exh ext ann annx dt dtd v vs viz decl compl dkt aff art sec cl para pp vol cr crl civ misc
    jan feb mar apr jun jul aug sep sept oct nov dec"""

FULL_STOP = (
    r"\."
    + "".join(rf"(?<!(?i:\b{word})\.)" for word in _ABBREVIATIONS.split())
    + r"(?:(?<!\b(?i:[a-z])\.)|(?<=(?i:bit|ure|dix) [A-Z]\.))"  # An exhibit's letter is no initial.
)
"""A regular expression for a full stop that may end a sentence."""

_END = re.compile(rf"""(?:{FULL_STOP}|\?)["”’)]?\s+(?=[A-Z0-9“"(\u0904-\u0939])|।\s*""")


def sentence_ends(text: str) -> Iterator[int]:
    """Yield the offset at which each sentence after the first begins."""
    return (end.end() for end in _END.finditer(text))


def split_sentences(text: str) -> list[str]:
    """Return a text's sentences. The last one may be unfinished."""
    starts = [0, *sentence_ends(text)]
    return [
        part for start, end in zip(starts, [*starts[1:], len(text)], strict=True) if (part := text[start:end].strip())
    ]
