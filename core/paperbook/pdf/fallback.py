"""Chooses among the machine's fonts for characters that the bundled fonts lack, and names the fonts to install."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

from fontTools.unicodedata import script as script_of
from fontTools.unicodedata import script_extension, script_name

from paperbook.pdf import installed_fonts
from paperbook.pdf.direction import CONTROLS
from paperbook.pdf.faces import Face, bundled_characters, bundled_face

_NO_SCRIPT = ("Zyyy", "Zinh", "Zzzz")
_CJK = {"Hani", "Hira", "Kana", "Hang", "Bopo"}
_NAMES = {"Hani": "Chinese", "Hira": "Japanese", "Kana": "Japanese", "Hang": "Korean", "Arab": "Urdu or Arabic"}
_MAX_NAMES = 4


@lru_cache(maxsize=8192)
def can_draw(character: str) -> bool:
    """Return whether a character that the bundled fonts lack is in one of the machine's, or needs no glyph."""
    if _is_invisible(character):
        return True
    return _is_standard(character) and any(
        face.has(character) for face in installed_fonts.ranked(script_of(character), False)
    )


def faces_for(text: str, bold: bool) -> list[Face]:
    """Return the font for each character of a text that is `drawable`."""
    faces: list[Face] = []
    for script, clusters in _script_runs(text):
        if script is None:
            faces += (bundled_face(character, bold) for character in "".join(clusters))
        # Letters join only within one font, so a font that has the whole word is preferred.
        elif whole := _best_face("".join(clusters), script, bold):
            faces += [whole] * sum(map(len, clusters))
        else:
            for cluster in clusters:
                face = _best_face(cluster, script, bold)
                faces += (face or _best_face(one, script, bold) or bundled_face(one, bold) for one in cluster)
    return faces


def advice(characters: Iterable[str]) -> str:
    """Return a sentence that names the Debian packages with fonts for these characters, or "" if there are none."""
    names: dict[str, set[str]] = {}
    for character in filter(_is_standard, characters):
        script = script_of(character)
        if script_extension(character) & _CJK or unicodedata.east_asian_width(character) == "F":
            package = "fonts-noto-cjk"
        else:
            package = "fonts-symbola" if unicodedata.category(character).startswith("S") else "fonts-noto-core"
        scripts = names.setdefault(package, set())
        if script not in _NO_SCRIPT:
            scripts.add(_NAMES.get(script) or script_name(script))
    packages = [f"{package} (for {_listed(sorted(scripts))})" for package, scripts in sorted(names.items())]
    return f"Install Debian's {' and '.join(packages)}." if packages else ""


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_MAX_NAMES]) + (" and others" if len(names) > _MAX_NAMES else "") or "symbols"


def _script_runs(text: str) -> Iterator[tuple[str | None, list[str]]]:
    """Yield each run's script and its clusters (a letter with its marks). The script is None for the bundled fonts."""
    clusters: list[str] = []
    for character in text:
        attached = unicodedata.category(character).startswith("M") or character in "\u200c\u200d"
        if attached and clusters:
            clusters[-1] += character
        else:
            clusters.append(character)
    # Punctuation belongs to the script before it, or at the start to the first script.
    foreign = (script_of(character) for character in text if character not in bundled_characters())
    current = next((script for script in foreign if script not in _NO_SCRIPT), "Zyyy")
    scripts: list[str | None] = []
    for cluster in clusters:
        if all(character in bundled_characters() or _is_invisible(character) for character in cluster):
            scripts.append(None)
        else:
            current = current if script_of(cluster[0]) in _NO_SCRIPT else script_of(cluster[0])
            scripts.append(current)
    for script, run in groupby(zip(scripts, clusters, strict=True), lambda pair: pair[0]):
        yield script, [cluster for _, cluster in run]


@lru_cache(maxsize=8192)
def _best_face(text: str, script: str, bold: bool) -> Face | None:
    """Return the best of the machine's fonts that has all of the text."""
    needed = [character for character in text if not _is_invisible(character)]
    return next((face for face in installed_fonts.ranked(script, bold) if all(map(face.has, needed))), None)


def _is_invisible(character: str) -> bool:
    """Return whether the character only affects its neighbours: their direction, their joining or their form."""
    selects_form = "\ufe00" <= character <= "\ufe0f" or "\U000e0100" <= character <= "\U000e01ef"
    return selects_form or character in CONTROLS or character in "\u200c\u200d"


def _is_standard(character: str) -> bool:
    """Return whether fonts agree on what the character looks like. They do not for a control or private-use code."""
    return unicodedata.category(character) != "Cc" and script_of(character) != "Zzzz"
