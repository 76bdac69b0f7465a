"""What is to be assembled: from a bundle's members, from PDFs, or from a list of either."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from paperbook import api

_COLUMNS = ("file", "label", "title", "part", "remarks")
_MEMBERS = re.compile(r"(?P<id>[0-9a-fA-F-]{4,36})(?::(?P<members>[\d,-]+))?")


@dataclass(frozen=True)
class Paper:
    file: Path
    pages: Sequence[api.Page]
    label: str | None
    title: str
    sections: Sequence[tuple[str, int]] = ()
    """Each heading, with its page in `file`."""
    part: int = 1
    remarks: str = ""
    warnings: Sequence[str] = ()
    relabelled: str | None = None
    """The label that it had before, which is the one that the main document knows it by."""

    @property
    def known_as(self) -> api.Label | None:
        """Where it has no earlier label, the one that heads its first page; and else the one that it is given."""
        heads = (api.Label.parse(line.text) for line in self.pages[0].lines[:2])
        borne = next((found for found in heads if found and not found[1].strip()), None)
        found = api.Label.parse(self.relabelled) or borne or api.Label.parse(self.label)
        return found[0] if found else None

    @property
    def particulars(self) -> str:
        return f"{self.label}: {self.title}" if self.label else self.title


async def of_bundle(view: api.BundleView, chosen: str | None = None) -> list[Paper]:
    """`chosen` is such as "0,3-5", in the order wanted."""
    rows = view.bundle.members
    if not rows:
        raise api.InputError(f"The bundle is {view.bundle.state}, and has no members.")
    source, readings, papers = await view.source(), await view.readings(), []
    for row in [rows[ordinal] for ordinal in ordinals(chosen, len(rows))] if chosen else rows:
        segment = readings[row.ordinal].segment
        dated = row.date and not any(found.date == row.date for found in view.desk.dates.find(row.title))
        warnings = [
            *source.warnings,
            *["Some titles and dates were read by machine, and are not approved."] * (not row.approved),
        ]
        warnings += [f"{row.short_name}: {note}" for note in row.notes]
        warnings += [f"{row.short_name} has no title."] * (row.title == api.UNTITLED)
        papers.append(
            Paper(
                file=source.path,
                pages=source.pages[row.first_page - 1 : row.last_page],
                label=row.label,
                title=f"{row.title}, dated {api.date_in_words(row.date)}" if dated and row.date else row.title,
                sections=[(section.heading, section.page) for section in segment.sections] if segment else (),
                warnings=warnings,
            )
        )
    return papers


def ordinals(chosen: str, count: int) -> list[int]:
    found: list[int] = []
    for piece in chosen.replace(" ", "").split(","):
        ends = re.fullmatch(r"([0-9]{1,4})(?:[-–]([0-9]{1,4}))?", piece)
        if not ends or not int(ends[1]) <= int(ends[2] or ends[1]) < count:
            raise api.InputError(f"{piece!r} is not among the members. Write such as 0,3-5, up to {count - 1}.")
        found += range(int(ends[1]), int(ends[2] or ends[1]) + 1)
    if len(set(found)) < len(found):
        raise api.InputError("A member is given twice.")
    return found


async def of_source(desk: api.Desk, typed: str, password: str | None, folder: Path = Path()) -> list[Paper]:
    file = folder / typed
    if not file.exists() and (named := _MEMBERS.fullmatch(typed)):
        return await of_bundle(await desk.open(named["id"]), named["members"])
    try:
        source = await desk.read_pdf(file, password)
    except (api.InputError, api.ChildError) as error:
        raise api.InputError(f"{file}: {error}.") from error
    # As `ingest --out` names its files, so that they can be put together again.
    name = re.sub(
        r"^(?:0\d{1,2} |\d{1,3}[.)] |\d{2,3} (?=Annex|Exhibit|Appendix|Schedule))",
        "",
        " ".join(file.stem.replace("_", " ").split()),
    )
    label, rest = api.Label.parse(name) or (None, name)
    warnings = [f"{file.name}: {warning}" for warning in source.warnings]
    return [
        Paper(source.path, source.pages, str(label) if label else None, rest.strip(" :-–.") or name, warnings=warnings)
    ]


async def of_list(desk: api.Desk, file: Path, password: str | None) -> list[Paper]:
    papers = []
    for line, row in _rows(file):
        part = {"": 1, "1": 1, "I": 1, "2": 2, "II": 2}.get(row.get("part", "").upper())
        if not row["file"] or part is None:
            raise api.InputError(f"{file}, line {line}: a row needs a file, and its part is 1 or 2.")
        for paper in await of_source(desk, row["file"], password, file.parent):
            label = (row["label"] or None) if "label" in row else paper.label
            papers.append(
                replace(
                    paper, label=label, title=row.get("title") or paper.title, part=part, remarks=row.get("remarks", "")
                )
            )
    return papers


def files_in(listed: Path) -> list[Path]:
    return [listed.parent / row["file"] for _, row in _rows(listed)]


def _rows(file: Path) -> list[tuple[int, dict[str, str]]]:
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines(keepends=True)
        reader = csv.reader(lines, delimiter=max(",;\t", key="".join(lines[:1]).count), strict=True)
        rows = [(reader.line_num, [" ".join(cell.split()) for cell in row]) for row in reader if "".join(row).strip()]
    except OSError as error:
        raise api.InputError(f"{file}: cannot read the list: {error.strerror}.") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise api.InputError(f"{file}: the list is not CSV in UTF-8. Save it as “CSV UTF-8”.") from error
    headings = [heading.lower() for heading in rows[0][1]] if rows else []
    if "file" not in headings or set(headings) - {*_COLUMNS, ""}:
        raise api.InputError(f"{file}: the first line names the columns, from {', '.join(_COLUMNS)}. It needs `file`.")
    if long := [line for line, row in rows if any(row[len(headings) :])]:
        raise api.InputError(
            f"{file}, line {long[0]}: there are more cells than columns. Put a title with a comma in quotes."
        )
    return [(line, dict(zip(headings, row + [""] * len(headings), strict=False))) for line, row in rows[1:]]


def labelled(papers: Sequence[Paper], first_label: str) -> list[Paper]:
    """The first paper is the main document. The others are labelled in order."""
    label = parsed[0] if (parsed := api.Label.parse(first_label)) and not parsed[1].strip() else None
    if label is None:
        raise api.InputError(f"{first_label!r} is not a label such as “Annexure P-1” or “Exhibit A”.")
    far = str(int(label.number) + len(papers)) if label.number.isdigit() else "LXXXIX" if label.number == "I" else "ZZ"
    series = [label, *label.between(api.Label(label.word, label.series, far))]
    if len(series) < len(papers) - 1:
        raise api.InputError(f"The series of {label} does not reach {len(papers) - 1} papers. Use figures.")
    return [
        *papers[:1],
        *(
            replace(paper, label=str(own), relabelled=paper.label)
            for paper, own in zip(papers[1:], series, strict=False)
        ),
    ]


def in_part_two(papers: Sequence[Paper], serials: str | None) -> list[Paper]:
    chosen = ordinals(serials, len(papers) + 1) if serials else []
    if 0 in chosen:
        raise api.InputError("The serial numbers of the index start from 1.")
    return [replace(paper, part=2) if serial in chosen else paper for serial, paper in enumerate(papers, 1)]
