"""Finding OCR language data. English ships with Paperbook, and other languages must be installed on the system."""

import os
from pathlib import Path

from paperbook.domain.scripts import DEVANAGARI, SCRIPTS

_SYSTEM_FOLDERS = ("usr/share/tesseract-ocr/*/tessdata", "usr/share/tessdata", "usr/share/tesseract/tessdata")


def installed() -> dict[str, list[Path]]:
    """Return the scripts that have Tesseract's data, each with its files' paths without the `.traineddata` suffix."""
    chosen = os.environ.get("TESSDATA_PREFIX")
    folders = [Path(chosen)] if chosen else [f for pattern in _SYSTEM_FOLDERS for f in Path("/").glob(pattern)]
    packs = {file.stem: file.with_suffix("") for folder in folders[::-1] for file in folder.glob("*.traineddata")}
    found = {name: [packs[pack] for pack in script.packs if pack in packs] for name, script in SCRIPTS.items()}
    return {name: paths for name, paths in found.items() if paths}


def can_read(script: str | None) -> bool:
    """Return whether there is now data for a page that was stored with this `Page.script`."""
    name = script or DEVANAGARI
    return not installed().keys().isdisjoint((name, SCRIPTS[name].lookalike))


def hindi_data() -> Path | None:
    """Return the path of Tesseract's Hindi data without its `.traineddata` suffix, or None if it is not installed."""
    return next((path for path in installed().get(DEVANAGARI, ()) if path.name == "hin"), None)
