"""Finding OCR language data. English ships with Paperbook, and Hindi must be installed on the system."""

import os
from pathlib import Path

_SYSTEM_FOLDERS = ("usr/share/tesseract-ocr/*/tessdata", "usr/share/tessdata", "usr/share/tesseract/tessdata")


def hindi_data() -> Path | None:
    """Return the path of Tesseract's Hindi data without its `.traineddata` suffix, or None if it is not installed."""
    chosen = os.environ.get("TESSDATA_PREFIX")
    folders = [Path(chosen)] if chosen else [f for pattern in _SYSTEM_FOLDERS for f in Path("/").glob(pattern)]
    return next((folder / "hin" for folder in folders if (folder / "hin.traineddata").is_file()), None)
