"""The scripts that OCR can be taught to read, and what to tell a user whose page needs one."""

from collections.abc import Iterable
from typing import NamedTuple


class Script(NamedTuple):
    """A writing system other than Latin."""

    language: str
    """What a user would call a page in it."""
    packs: tuple[str, ...]
    """The names of Tesseract's data for it. Any one of them is enough, and the first is the one recommended."""
    detectable: bool = True
    """Whether Tesseract can tell that a page is in it."""
    lookalike: str | None = None
    """An undetectable script that is mistaken for this one."""

    @property
    def package(self) -> str:
        """The Debian package that holds the recommended data."""
        return f"tesseract-ocr-{self.packs[0].replace('_', '-')}"


DEVANAGARI = "Devanagari"

SCRIPTS = {
    DEVANAGARI: Script("Hindi", ("hin", "mar", "nep")),
    "Arabic": Script("Urdu or Arabic", ("urd", "ara", "fas")),
    "Bengali": Script("Bengali", ("ben", "asm"), lookalike="Gurmukhi"),
    "Cyrillic": Script("Cyrillic", ("rus", "ukr")),
    "Greek": Script("Greek", ("ell",)),
    "Gujarati": Script("Gujarati", ("guj",), detectable=False, lookalike="Oriya"),
    "Gurmukhi": Script("Punjabi", ("pan",), detectable=False),
    "Han": Script("Chinese", ("chi_sim", "chi_tra")),
    "Hebrew": Script("Hebrew", ("heb",)),
    "Japanese": Script("Japanese", ("jpn",)),
    "Kannada": Script("Kannada", ("kan",), lookalike="Oriya"),
    "Korean": Script("Korean", ("kor",)),
    "Malayalam": Script("Malayalam", ("mal",)),
    "Oriya": Script("Odia", ("ori",), detectable=False),
    "Tamil": Script("Tamil", ("tam",)),
    "Telugu": Script("Telugu", ("tel",)),
    "Thai": Script("Thai", ("tha",)),
}
"""Each script, by the name that `Page.script` holds."""


def missing_ocr_data(scripts: Iterable[str | None]) -> str:
    """Say which languages pages with these values of `Page.script` are in, and what to install to read them.

    The text completes "The page is in " or "Some pages are in ".
    """
    wanted = [SCRIPTS[name] for name in sorted({name or DEVANAGARI for name in scripts})]
    languages = " and ".join(script.language for script in wanted)
    packages = " ".join(script.package for script in wanted)
    lookalikes = dict.fromkeys(SCRIPTS[script.lookalike] for script in wanted if script.lookalike)
    return (
        f"{languages}, and could not be read. Install Tesseract's data for that on the worker (on Debian: "
        f"apt-get install {packages}), and ingest the file again."
    ) + "".join(f" {other.language} looks similar to OCR, and needs {other.package}." for other in lookalikes)
