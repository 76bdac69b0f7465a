"""Pages that are missing, repeated or unreadable."""

import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from paperbook import api
from paperbook_bundle_check.findings import Kind, Notes

_FEWEST_WORDS = 25  # Slip sheets and blank forms repeat by nature.
_SKETCH, _ALIKE = 48, 0.8
_WHY = {
    "illegible": "It holds a picture or handwriting in which no text was found.",
    "no_language": "It is in Hindi, and the OCR data for that is not installed.",
    "failed": "It is damaged, or too large to draw.",
}


class Print(NamedTuple):
    """All that is kept of a page, so that a long bundle's text is never held at once."""

    number: int
    head: str | None
    labels: list[api.Label]
    """Those that stand alone on a line."""
    opening: str
    unreadable: str | None
    counts: list[tuple[int, int, bool]]
    typed: bool
    digest: int | None
    figures: int
    sketch: frozenset[int]


def print_of(page: api.Page) -> Print:
    # Without the margins, where a repeated page has another number or label.
    body = " ".join(
        line.text for line in page.lines if (api.in_body(line) or len(line.text) > 60) and not _only_a_label(line.text)
    )
    words = re.findall(r"\w+", body.lower())
    runs = {_hash(words[index : index + 3]) for index in range(len(words) - 2)}
    labels = {label: line.text for line in page.lines if (label := _only_a_label(line.text))}
    worded = (line.text for line in page.lines if sum(map(str.isalpha, line.text)) > 3)
    return Print(
        number=page.number,
        head=next(chain(labels.values(), worded), None),
        labels=list(labels),
        opening=api.shorten(body, 120).removesuffix("…"),
        unreadable=_WHY[page.source] if page.unreadable else None,
        counts=list(api.page_counts(page)),
        typed=page.source == "text_layer",
        digest=_hash(words) << 32 | _hash(words[::-1]) if len(words) >= _FEWEST_WORDS else None,
        figures=_hash(sorted(word for word in words if word.isdigit())),
        sketch=frozenset(sorted(runs)[:_SKETCH]),
    )


def _only_a_label(text: str) -> api.Label | None:
    parsed = api.Label.parse(text.replace("|", "I").replace("॥", "II"))  # As OCR reads Roman numerals.
    return parsed[0] if parsed and not parsed[1].strip(" :-") else None


def _hash(words: Sequence[str]) -> int:
    return zlib.crc32(" ".join(words).encode())


def check_unreadable(prints: Sequence[Print], notes: Notes) -> None:
    unreadable = [page for page in prints if page.unreadable]
    for page in unreadable:
        row = notes.bundle.member_at(page.number)
        notes.find(Kind.UNREADABLE_PAGE, page.number, page.head, page.unreadable or "", row and row.label)
    if lost := [page.number for page in unreadable if page.number <= notes.bundle.members[0].last_page]:
        notes.not_checked.append(f"Whatever the main document cites on PDF {api.page_list(lost)} could not be read.")


def check_duplicates(prints: Sequence[Print], notes: Notes) -> None:
    repeats = list(_repeats(prints))
    for _, run in groupby(enumerate(repeats), lambda at: (at[1][0].number - at[0], at[1][1].number - at[0])):
        pairs = [pair for _, pair in run]
        (page, earlier), (last, last_earlier) = pairs[0], pairs[-1]
        nearly = "nearly " * any(a.digest != b.digest for a, b in pairs)
        message = (
            f"PDF {api.page_range(page.number, last.number)} has {nearly}the same text as "
            f"PDF {api.page_range(earlier.number, last_earlier.number)}."
        )
        row = notes.bundle.member_at(page.number)
        compare = notes.quoted(earlier.number, earlier.opening)
        notes.find(Kind.DUPLICATE_PAGES, page.number, page.opening, message, row and row.label, compare)


def _repeats(prints: Sequence[Print]) -> Iterator[tuple[Print, Print]]:
    """Two scans of a page never read quite alike. Two letters on one form do, so their figures must be the same."""
    by_digest: dict[int, Print] = {}
    by_figures: dict[int, list[Print]] = {}
    for page in prints:
        if page.digest is None:
            continue
        alike = (
            other
            for other in by_figures.get(page.figures, ())[-200:]
            if not (page.typed and other.typed) and len(page.sketch & other.sketch) >= _ALIKE * len(page.sketch)
        )
        if earlier := by_digest.get(page.digest) or next(alike, None):
            yield page, earlier
        else:
            by_digest[page.digest] = page
            by_figures.setdefault(page.figures, []).append(page)


def check_gaps(prints: Sequence[Print], notes: Notes) -> None:
    gaps = dict(_in_numbers(prints, notes)) | dict(_in_counts(prints))
    for page, (quote, message) in sorted(gaps.items()):
        row = notes.bundle.member_at(page)
        notes.find(Kind.PAGE_GAP, page, quote, message, row and row.label)
    if bare := [page.number for page in prints if page.number not in notes.printed and not page.counts]:
        listed = api.shorten(api.page_list(bare), 300)
        notes.not_checked.append(f"No page number was read on PDF {listed}, so a page missing there would not show.")


def _in_numbers(prints: Sequence[Print], notes: Notes) -> Iterator[tuple[int, tuple[str, str]]]:
    read = {page: int(n.text) for page, n in sorted(notes.printed.items()) if n.text.isdigit() and not n.inferred}
    starts = {row.first_page for row in notes.bundle.members}
    steps = [(page, later, not starts.isdisjoint(range(page + 1, later + 1))) for page, later in pairwise(read)]
    # Where each paper has only its own numbers, a jump from one paper to the next means nothing.
    running = any(across and read[later] - read[page] == later - page for page, later, across in steps)
    highest, leads = 0, set()
    for page, later, across in steps:
        number, borne = read[page], read[later]
        highest = max(highest, number)
        leads.add(number - page)
        lost = borne - number - (later - page)
        hidden = borne - later in leads  # The bundle's count was there all along, behind an annexure's own.
        misread = not prints[later - 1].typed and read.get(later + 1) != borne + 1
        counted_on = not across or (running and number == highest)
        if lost > 0 and later - page <= 3 and counted_on and not hidden and not misread:
            message = f"The page numbers go from {number} to {borne}: {api.plural(lost, 'page')} may be missing."
            yield later, (str(borne), message)


def _in_counts(prints: Sequence[Print]) -> Iterator[tuple[int, tuple[str, str]]]:
    """From "Page 3 of 5"."""
    for page, following in pairwise([*prints, None]):
        assert page
        for number, total, stamped in page.counts:
            quote = f"Page {number} of {total}"
            later = [
                n for n, of, by_court in (following.counts if following else ()) if (of, by_court) == (total, stamped)
            ]
            counted = page.number > 1 and (number - 1, total, stamped) in prints[page.number - 2].counts
            if following and later and number + 1 < min(later) <= total and following.typed and page.typed:
                yield following.number, (f"Page {min(later)} of {total}", f"It follows page {number} of {total}.")
            elif (
                not later
                and number < total
                and (counted or number == 1)
                and page.typed
                and not _goes_on(prints, page, total)
            ):
                yield page.number, (quote, f"The pages stop at {number} of {total}.")


def _goes_on(prints: Sequence[Print], page: Print, total: int) -> bool:
    """A count may be missed on a page or two, and a last page often bears none."""
    after = prints[page.number : page.number + 4]
    return any(of == total for other in after for _, of, _ in other.counts) or bool(after and not after[0].typed)
