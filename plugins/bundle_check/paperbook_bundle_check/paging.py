"""Pages that are missing, repeated or unreadable."""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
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
    opening: str
    unreadable: str | None
    counts: list[tuple[int, int, bool]]
    typed: bool
    digest: int | None
    figures: int
    sketch: frozenset[int]


def print_of(page: api.Page) -> Print:
    # Without the margins, where a repeated page has another number or label.
    body = " ".join(line.text for line in page.lines if 90 < line.top < 900 and not _is_label(line.text))
    words = re.findall(r"\w+", body.lower())
    runs = {_hash(words[index : index + 3]) for index in range(len(words) - 2)}
    labelled = next((line.text for line in page.lines if api.Label.parse(line.text)), None)
    return Print(
        number=page.number,
        head=labelled or (page.lines[0].text if page.lines else None),
        opening=api.shorten(body, 120).removesuffix("…"),
        unreadable=_WHY[page.source] if page.unreadable else None,
        counts=list(api.page_counts(page)),
        typed=page.source == "text_layer",
        digest=_hash(words) << 32 | _hash(words[::-1]) if len(words) >= _FEWEST_WORDS else None,
        figures=_hash(sorted(word for word in words if word.isdigit())),
        sketch=frozenset(sorted(runs)[:_SKETCH]),
    )


def _is_label(text: str) -> bool:
    return bool((parsed := api.Label.parse(text)) and len(parsed[1]) < 3)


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
    gaps = dict(_in_numbers(notes.printed, notes.bundle)) | dict(_in_counts(prints))
    for page, (quote, message) in sorted(gaps.items()):
        row = notes.bundle.member_at(page)
        notes.find(Kind.PAGE_GAP, page, quote, message, row and row.label)
    if bare := [page.number for page in prints if page.number not in notes.printed and not page.counts]:
        listed = api.shorten(api.page_list(bare), 300)
        notes.not_checked.append(f"No page number was read on PDF {listed}, so a page missing there would not show.")


def _in_numbers(printed: Mapping[int, api.Printed], bundle: api.Bundle) -> Iterator[tuple[int, tuple[str, str]]]:
    read = [
        (page, int(borne.text))
        for page, borne in sorted(printed.items())
        if borne.text.isdigit() and not borne.inferred
    ]
    steps = [(a, b, bundle.member_at(a[0]) is not bundle.member_at(b[0])) for a, b in pairwise(read)]
    # Where each paper has only its own numbers, a jump from one paper to the next means nothing.
    running = any(across and b[1] - a[1] == b[0] - a[0] for a, b, across in steps)
    highest = 0
    for (page, number), (later, borne), across in steps:
        highest = max(highest, number)
        # A count that was there before and has only kept pace was hidden by an annexure's own.
        resumes = any(value - at == borne - later for at, value in read if at < page)
        lost = borne - number - (later - page)
        if (
            lost > 0
            and later - page <= 3
            and not resumes
            and (not across or (running and number == highest) or borne > later > 2 >= number - page + 2 > 1)
        ):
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
