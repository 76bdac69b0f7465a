"""Putting first the papers that a court wants first, and working out what each page is numbered."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from string import ascii_uppercase

from paperbook import api
from paperbook_court_bundle.papers import Paper
from paperbook_court_bundle.profiles import Layout


def is_named(text: str, names: Sequence[str]) -> bool:
    """Return whether a title or a heading begins with one of a profile's names for a kind of paper."""
    return any(re.match(rf"(?i)\W*(?:the |copy of (?:the )?)?{re.escape(name)}", text) for name in names)


def in_the_courts_order(papers: Sequence[Paper], layout: Layout, *, move: bool = True) -> list[Paper]:
    """Mark, and `move` to the front, the unlabelled papers that are lettered, and then the one that is page 1."""

    def rank(paper: Paper) -> int:
        ranks = (at for at, names in enumerate((layout.lettered, layout.page_one)) if is_named(paper.title, names))
        return 2 if paper.label else next(ranks, 2)

    def place(paper: Paper) -> tuple[int, int]:
        names = layout.lettered if rank(paper) == 0 else []
        return rank(paper), next((at for at, name in enumerate(names) if is_named(paper.title, [name])), 0)

    return [
        replace(paper, before_the_main=rank(paper) < 2) for paper in (sorted(papers, key=place) if move else papers)
    ]


def lettered_pages(papers: Sequence[Paper], layout: Layout) -> int:
    """Count the pages at the front that bear letters: whole papers, and then the main document's opening sections."""
    whole = list(takewhile(lambda paper: not paper.label and is_named(paper.title, layout.lettered), papers))
    count = sum(len(paper.pages) for paper in whole)
    for paper in papers[len(whole) :][:1]:
        named = [is_named(heading, layout.lettered) for heading, _ in paper.sections]
        after = (page for at, (_, page) in enumerate(paper.sections) if any(named[:at]) and not named[at])
        count += next(map(paper.position, after), 0)
    return count


def page_numbers(count: int, lettered: int, first: int) -> list[str]:
    """Return B, C … Z, AA, BB and so on for the lettered pages, and then figures. A is left for the registry's own."""
    return [*map(_letters, range(1, lettered + 1)), *map(str, range(first, first + count - lettered))]


def _letters(at: int) -> str:
    return chr(ord("A") + at % 26) * (1 + at // 26)


def inserted_after(number: str) -> str:
    """Return the number of a page that is put in after another: 23A after 23, 23B after 23A, and D1 after D."""
    if found := re.fullmatch(r"(\d+)([A-Z]*)", number):
        return found[1] + _letters(26 * (len(found[2]) - 1) + ord(found[2][0]) - ord("A") + 1 if found[2] else 0)
    letters = number.rstrip("0123456789")
    return f"{letters}{int(number[len(letters) :] or 0) + 1}"


def around_fixed(fixed: Sequence[str | None], before: str) -> list[str]:
    """Fill in the numbers that are None, so that no other changes. `before` is what would precede the first figure.

    A gap in the figures is used up first. Raises `InputError` where there is no number left between two others.
    """
    numbers, taken, last_figure = list[str](), set(fixed), before
    to_come = [number for number in reversed(fixed) if number]
    for own in fixed:
        later = to_come[-1] if to_come else None
        if own:
            to_come.pop()
        else:
            if later and later[0].isalpha():
                own = inserted_after(numbers[-1] if numbers else "A")
            elif later is None or _figure(last_figure) + 1 < _figure(later):
                own = str(_figure(last_figure) + 1)
            else:
                own = inserted_after(numbers[-1] if numbers else before)
            if own in taken:
                raise api.InputError(
                    f"No number is left before {own}. Put the late paper further on, or unfix the numbers."
                )
        numbers.append(own)
        last_figure = own if own[0].isdecimal() else last_figure
    return numbers


def _figure(number: str) -> int:
    return int(number.rstrip(ascii_uppercase))


def gaps(numbers: Sequence[str]) -> str | None:
    """Say which figures the page numbers skip, if any."""
    figures = {int(number) for number in numbers if number.isdecimal()}
    skipped = set(range(min(figures), max(figures))) - figures if figures else ()
    return f"No page is numbered {api.page_list(skipped)}." if skipped else None
