"""The table that gives each page of an earlier version its place in the new one."""

from collections.abc import Iterator
from typing import NamedTuple

from paperbook import api
from paperbook_versions.comparing import Comparison


class Run(NamedTuple):
    """Consecutive pages, by their printed numbers and their positions in each version, and what became of them."""

    old_printed: str
    old_pdf: str
    new_printed: str
    new_pdf: str
    fate: str


def runs(old: api.BundleView, new: api.BundleView, found: Comparison, *, page_by_page: bool = False) -> Iterator[Run]:
    """Yield the old version's pages in order, and then the added ones."""
    fates = {one.old_page: "cannot tell" for one in found.unsure}
    for change in found.changes:
        fates |= {page: ", ".join(filter(None, [fates.get(page), change.kind])) for page in change.old_pages}
    rows = [(page, found.pages.get(page, 0), fates.get(page, "unchanged")) for page in range(1, old.bundle.pages + 1)]
    rows += [(0, page, "added") for change in found.changes if change.kind == "added" for page in change.new_pages]
    groups: list[list[tuple[int, int, str]]] = []
    for row in rows:
        last = groups[-1][-1] if groups and not page_by_page else None
        if not (last and last[2] == row[2] and _follows(old, last[0], row[0]) and _follows(new, last[1], row[1])):
            groups.append([])
        groups[-1].append(row)
    for first, last in ((group[0], group[-1]) for group in groups):
        yield Run(*_numbers(old, first[0], last[0]), *_numbers(new, first[1], last[1]), first[2])


def _follows(view: api.BundleView, before: int, page: int) -> bool:
    """Return whether a page comes next after another, in the PDF and in print. 0 stands for no page."""
    one, other = (view.printed[number].text if number in view.printed else "" for number in (before, page))
    in_print = one == other == "" or (one.isdecimal() and other == str(int(one) + 1))
    return before == page == 0 or (page == before + 1 and in_print)


def _numbers(view: api.BundleView, first: int, last: int) -> tuple[str, str]:
    printed = "–".join(dict.fromkeys(str(view.printed[page]) for page in (first, last) if page in view.printed))
    return printed, api.page_range(first, last) if first else ""


def as_table(old: api.BundleView, new: api.BundleView, found: Comparison, *, page_by_page: bool) -> api.Table:
    """Return the table for a file."""
    columns = {"Old page": 3.0, "Old PDF page": 3, "New page": 3, "New PDF page": 3, "What became of it": 5}
    notes = [f"Old: {old.bundle.name}", f"New: {new.bundle.name}"]
    return api.Table("Old and new page numbers", notes, columns, list(runs(old, new, found, page_by_page=page_by_page)))
