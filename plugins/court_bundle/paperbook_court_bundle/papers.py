"""Loads the papers to assemble: from a bundle's members, from PDF files, or from a CSV list of either."""

import csv
import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple
from uuid import UUID, uuid4

from paperbook import api
from paperbook_court_bundle import selection

_HEADER = re.compile(r'(?i)(?:^|[,;\t|])[\s"]*file[\s"]*(?:[,;\t|]|$)')
_COLUMNS = ("file", "label", "title", "part", "remarks")
BOTH_ORDERS = (api.Dates(day_first=True), api.Dates(day_first=False))
_BUNDLE_SELECTOR = re.compile(r"(?P<id>[0-9a-fA-F-]{4,36})(?::(?P<members>.+))?")


class Bookmark(NamedTuple):
    """One of a file's own bookmarks. `level` is 0 at the top."""

    title: str
    page: int
    level: int


@dataclass(frozen=True)
class Paper:
    """One document to assemble or export: some pages of a PDF, with its entry in the index."""

    file: Path
    pages: Sequence[api.Page]
    label: str | None
    title: str
    sections: Sequence[tuple[str, int]] = ()
    """Each heading, with its page in `file`."""
    part: int = 1
    """The part of the index that lists its pages: 1 or 2."""
    remarks: str = ""
    warnings: Sequence[str] = ()
    previous_label: str | None = None
    """Its label before it was relabelled, which is the one that the main document cites."""
    ordinal: int | None = None
    """Its number in the bundle that it is from, if it is from one."""
    printed: Mapping[int, str] = field(default_factory=dict)
    """The page numbers that its bundle printed, by page in `file`."""
    bookmarks: Sequence[Bookmark] = ()
    before_the_main: bool = False
    """Whether the court wants it before the main document, with no label."""
    key: UUID = field(default_factory=uuid4, compare=False)
    """What identifies it, whatever its place becomes."""

    @property
    def known_as(self) -> api.Label | None:
        """The label it is cited by: its previous label, else the one atop its first page, else its current label."""
        top_lines = (api.Label.parse(line.text) for line in self.pages[0].lines[:2])
        printed = next((found for found in top_lines if found and not found[1].strip()), None)
        found = api.Label.parse(self.previous_label) or printed or api.Label.parse(self.label)
        return found[0] if found else None

    def position(self, number: int) -> int:
        """Return where a page of `file` is among its pages, from 0. A page that was left out gives the next."""
        return min(bisect_left(self.pages, number, key=lambda page: page.number), len(self.pages) - 1)

    @property
    def particulars(self) -> str:
        """Its description in the index and the bookmarks: the label, if any, and the title."""
        return f"{self.label}: {self.title}" if self.label else self.title


def main_at(papers: Sequence[Paper]) -> int:
    """Return the main document's position among the papers."""
    return next((at for at, paper in enumerate(papers) if not paper.before_the_main), 0)


def first_pages(papers: Sequence[Paper]) -> list[int]:
    """Return the position of each paper's first page, counted from 0 across all the papers."""
    return [0, *accumulate(len(paper.pages) for paper in papers)][:-1]


async def of_bundle(view: api.BundleView, chosen: str | None = None) -> list[Paper]:
    """Return a bundle's members as papers: all, or those `chosen`, such as "0,3-5", in the order written."""
    rows = view.bundle.members
    if not rows:
        raise api.InputError(f"The bundle has {view.bundle.tally}.")
    source, readings = await view.source(), await view.readings()
    ordinals = selection.parse(chosen or "", {row.ordinal: row.label for row in rows}, "of this bundle")
    return [
        of_member(view, row, readings[row.ordinal], source.path, source.pages[row.first_page - 1 : row.last_page])
        for row in [rows[ordinal] for ordinal in ordinals] or rows
    ]


def of_member(view: api.BundleView, row: api.Row, read: api.Readings, file: Path, pages: Sequence[api.Page]) -> Paper:
    """Return a member as a paper, with warnings of whatever is unchecked in its entry."""
    title, date_warnings = dated_title(row)
    warnings = [*view.bundle.warnings, *date_warnings]
    if not (row.approved and row.date_approved):
        warnings.append("Some titles and dates were found by Paperbook, and are not approved.")
    warnings += [f"{row.short_name}: {note}" for note in row.notes]
    if row.title == api.UNTITLED:
        warnings.append(f"{row.short_name} has no title.")
    return Paper(
        file=file,
        pages=pages,
        label=row.label,
        title=title,
        sections=[(section.heading, section.page) for section in read.segment.sections] if read.segment else (),
        warnings=warnings,
        ordinal=row.ordinal,
        printed={page.number: view.printed[page.number].text for page in pages if page.number in view.printed},
    )


def dated_title(row: api.Row) -> tuple[str, list[str]]:
    """Return a member's title with its date, and any warning. A title that has a date never gets a second one."""
    named = [found.date for dates in BOTH_ORDERS for found in dates.find_loosely(row.title)]
    if not row.date or any(date.startswith(row.date) or row.date.startswith(date) for date in named):
        return row.title, []
    own = api.date_in_words(row.date)
    if named:
        return row.title, [
            f"{row.short_name} is dated {own}, but its title has another date. Only the title is listed."
        ]
    return f"{row.title}, dated {own}", []


async def of_source(desk: api.Desk, argument: str, password: str | None, folder: Path = Path()) -> list[Paper]:
    """Return the papers that one argument names: a PDF's path within `folder`, or a bundle as `ID` or `ID:0,3-5`.

    A PDF's label and title are taken from its file name.
    """
    file = folder / argument
    if not file.exists() and (selector := _BUNDLE_SELECTOR.fullmatch(argument)):
        return await of_bundle(await desk.open(selector["id"]), selector["members"])
    try:
        source = await desk.read_pdf(file, password)
    except (api.InputError, api.ChildError) as error:
        raise api.InputError(f"{file}: {error}.") from error
    warnings = [f"{file.name}: {warning}" for warning in source.warnings]
    return [Paper(source.path, source.pages, *named_in(file.stem), warnings=warnings)]


def named_in(stem: str) -> tuple[str | None, str]:
    """Return the label, if any, and the title that a file's name gives."""
    # Strip a leading serial number, such as `ingest --out` writes, so that its files can be assembled again.
    name = re.sub(
        r"^(?:0\d{1,2} |\d{1,3}[.)] |\d{2,3} (?=Annex|Exhibit|Appendix|Schedule))",
        "",
        " ".join(stem.replace("_", " ").split()),
    )
    label, rest = api.Label.parse(name) or (None, name)
    return str(label) if label else None, rest.strip(" :-–.") or name


async def of_list(desk: api.Desk, file: Path, password: str | None) -> list[Paper]:
    """Return the papers that a CSV list names. Its paths are relative to the list's own folder."""
    papers = []
    for line, row in _read_list(file):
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


def files_in(list_file: Path) -> list[Path]:
    """Return the paths in a CSV list's `file` column, without opening them."""
    return [list_file.parent / row["file"] for _, row in _read_list(list_file)]


def _read_list(file: Path) -> list[tuple[int, dict[str, str]]]:
    """Read and validate a CSV list. Return each row's line number, and its cells by column name."""
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines(keepends=True)
        above = next((at for at, line in enumerate(lines) if _HEADER.search(line)), 0)  # A title, or empty rows.
        reader = csv.reader(
            lines[above:],
            delimiter=max(",;\t|", key="".join(lines[above:][:1]).count),
            strict=True,
            skipinitialspace=True,
        )
        rows = [
            (above + reader.line_num, [" ".join(cell.split()) for cell in row])
            for row in reader
            if "".join(row).strip()
        ]
    except OSError as error:
        raise api.InputError(f"{file}: cannot read the list: {error.strerror}.") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise api.InputError(f"{file}: the list is not CSV in UTF-8. Save it as “CSV UTF-8”.") from error
    headings = [heading.lower() for heading in rows[0][1]] if rows else []
    if "file" not in headings or set(headings) - {*_COLUMNS, ""}:
        raise api.InputError(f"{file}: a line must name the columns, from {', '.join(_COLUMNS)}. It needs `file`.")
    if too_long := [line for line, row in rows if any(row[len(headings) :])]:
        raise api.InputError(
            f"{file}, line {too_long[0]}: there are more cells than columns. Put a title with a comma in quotes."
        )
    return [(line, dict(zip(headings, row + [""] * len(headings), strict=False))) for line, row in rows[1:]]


def label_in_order(papers: Sequence[Paper], first_label: str) -> list[Paper]:
    """Label the papers that follow the main document, in sequence from `first_label`."""
    front, papers = papers[: main_at(papers)], papers[main_at(papers) :]
    label = parsed[0] if (parsed := api.Label.parse(first_label)) and not parsed[1].strip() else None
    if label is None:
        raise api.InputError(f"{first_label!r} is not a label such as “Annexure P-1” or “Exhibit A”.")
    if not label.number.isdigit() and not label.number.isalpha():
        raise api.InputError(f"A series cannot begin with an inserted label such as {label}.")
    end_number = (
        str(int(label.number) + len(papers)) if label.number.isdigit() else "LXXXIX" if label.number == "I" else "ZZ"
    )
    series = [label, *label.between(api.Label(label.word, label.series, end_number))]
    if len(series) < len(papers) - 1:
        raise api.InputError(f"The series of {label} does not reach {len(papers) - 1} papers. Use figures.")
    return [
        *front,
        *papers[:1],
        *(
            replace(paper, label=str(new_label), previous_label=paper.previous_label or paper.label)
            for paper, new_label in zip(papers[1:], series, strict=False)
        ),
    ]


def assign_part_two(papers: Sequence[Paper], serials: str | None, members: str | None = None) -> list[Paper]:
    """Return the papers with some put in Part II.

    `serials` chooses by position in the new index, from 1. `members` chooses by the bundle's own numbers.
    """
    by_serial = dict(enumerate(papers, 1))
    by_ordinal = {paper.ordinal: paper for paper in papers if paper.ordinal is not None}
    chosen = [by_serial[serial] for serial in selection.parse(serials or "", _labels(by_serial), "in the new index")]
    chosen += [by_ordinal[ordinal] for ordinal in selection.parse(members or "", _labels(by_ordinal), "that you chose")]
    return [replace(paper, part=2) if any(paper is one for one in chosen) else paper for paper in papers]


def _labels(papers: Mapping[int, Paper]) -> dict[int, str | None]:
    return {number: paper.label for number, paper in papers.items()}
