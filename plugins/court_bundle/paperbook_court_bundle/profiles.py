"""Court profiles: how a court wants a bundle laid out, and the rules to report on."""

import datetime
import tomllib
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError, field_validator

from paperbook import api

BUNDLED = Path(__file__).with_name("profiles")

Column = Literal["serial", "particulars", "pages", "part_1", "part_2", "remarks"]
Check = Literal[
    "numbers_are_positions",
    "running_numbers",
    "entries_linked",
    "bookmarks",
    "searchable",
    "opens_at_full_size",
    "upright",
    "columns",
]


class Layout(api.Settings):
    first_label: str = "Annexure 1"
    number_the_index: bool = True
    columns: dict[Column, str] = {"serial": "No.", "particulars": "Particulars", "pages": "Pages"}

    @field_validator("columns")
    @classmethod
    def _enough(cls, columns: dict[Column, str]) -> dict[Column, str]:
        if "particulars" not in columns or not ("pages" in columns or {"part_1", "part_2"} <= columns.keys()):
            raise ValueError("an index needs `particulars`, and `pages` or both `part_1` and `part_2`")
        return columns


class Rule(api.Settings):
    text: str
    check: Check | None = None
    """With none, it is reported as not checked."""
    columns: list[Column] = []


class Profile(api.Settings):
    name: str
    source: str = Field(min_length=1)
    date: datetime.date
    layout: Layout = Layout()
    rules: list[Rule] = []


def available(folder: Path | None) -> dict[str, Path]:
    """A firm's own takes the place of a bundled one of the same name."""
    return {file.stem: file for place in filter(None, (BUNDLED, folder)) for file in sorted(place.glob("*.toml"))}


def find(name: str, folder: Path | None) -> Path:
    known = available(folder)
    if name not in known:
        raise api.InputError(f"There is no court profile {name!r}. Choose from: {', '.join(known)}.")
    return known[name]


def load(file: Path) -> Profile:
    try:
        return Profile.model_validate(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise api.InputError(f"{file}: cannot read the profile: {error.strerror}.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        raise api.InputError(f"{file}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from error
    except ValueError as error:
        raise api.InputError(f"{file}: the profile is not TOML in UTF-8: {error}.") from error
