"""Checks a profile's rules. Wherever possible a check reads the finished files, and does not trust the plan."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property

import pikepdf
import pypdfium2

from paperbook import api
from paperbook_court_bundle import earlier_filing, numbering
from paperbook_court_bundle.papers import first_pages
from paperbook_court_bundle.plan import Plan, Verdict, Volume
from paperbook_court_bundle.profiles import Rule


class _InconclusiveError(Exception):
    """Raised by a check that can neither pass nor fail its rule. The message says why."""


def check_rules(plan: Plan, volumes: Sequence[Volume], index_pages: Sequence[int], numbers: list[str]) -> list[Verdict]:
    """Return a verdict on each of the profile's rules.

    `index_pages` is how many pages of index each volume has, and `numbers` what the other pages should bear.
    """
    with ExitStack() as stack:
        files = {v.file: stack.enter_context(pikepdf.open(plan.out.with_name(v.file))) for v in volumes}
        checks = _Checks(plan, files, dict(zip(files, index_pages, strict=True)), numbers)
        return [_verdict(rule, checks) for rule in plan.profile.rules]


def listed(numbers: Sequence[str]) -> str:
    """Write page numbers, of which some may be letters, as "B, C, 1–4"."""
    figures = api.page_list(int(number) for number in numbers if number.isdecimal())
    return api.shorten(
        ", ".join(filter(None, [*(number for number in numbers if not number.isdecimal()), figures])), 200
    )


def _verdict(rule: Rule, checks: "_Checks") -> Verdict:
    if rule.check is None:
        return Verdict(rule=rule.text, result="not checked")
    try:
        problem = checks.columns(rule) if rule.check == "columns" else getattr(checks, rule.check)()
    except _InconclusiveError as error:
        return Verdict(rule=rule.text, result="not checked", detail=str(error))
    return Verdict(rule=rule.text, result="failed" if problem else "passed", detail=problem)


class _Checks:
    """The checks named in `profiles.Check`. Each returns a description of the problem, or None if the rule is met.

    A page is identified by its volume's file name and its position in that file, from 0.
    """

    def __init__(
        self, plan: Plan, files: dict[str, pikepdf.Pdf], index_pages: dict[str, int], numbers: list[str]
    ) -> None:
        self._numbers = numbers
        self._plan = plan
        self._files = files
        self._index_pages = index_pages
        self._pages = [(name, index) for name, pdf in files.items() for index in range(len(pdf.pages))]
        self._body = [(name, index) for name, index in self._pages if index >= index_pages[name]]
        self._texts = [page for paper in plan.papers for page in paper.pages]
        self._starts = [self._body[first] for first in first_pages(plan.papers)]
        self._indexes = {
            name: {page.obj.objgen: at for at, page in enumerate(pdf.pages)} for name, pdf in files.items()
        }

    def numbers_are_positions(self) -> str | None:
        """Check that each page's stamped number equals its position in its PDF."""
        wrong = next(
            ((page, number) for page, number in self._stamped_numbers.items() if number != str(page[1] + 1)), None
        )
        if wrong:
            return f"PDF page {wrong[0][1] + 1} of {wrong[0][0]} bears {wrong[1] or 'no number'}."
        return self._second_numbers()

    def running_numbers(self) -> str | None:
        """Check that the stamped numbers after the index are consecutive, apart from inserted ones such as 23A."""
        if self._body_numbers != self._numbers:
            return "The stamped numbers could not all be read back in order."
        return numbering.gaps(self._numbers) or self._second_numbers()

    def common_index(self) -> str | None:
        """Check that there is only one index, and that the numbers run on."""
        return " ".join(filter(None, (self._second_index(), self.running_numbers()))) or None

    def entries_linked(self) -> str | None:
        """Check that each index entry links to its paper's first page."""
        name, pdf = next(iter(self._files.items()))
        links = [
            link
            for page in pdf.pages[: self._index_pages[name]]
            for link in page.obj.get("/Annots", pikepdf.Array()).as_list()
        ]
        targets = [
            (str(link.A.F.UF), int(link.A.D[0])) if "/A" in link else self._page_of(name, link.Dest) for link in links
        ]
        return self._second_index() if targets == self._starts else "A link does not lead to its document's first page."

    def bookmarks(self) -> str | None:
        """Check that each paper has a title, and a bookmark that states its page number."""
        titles = {
            self._page_of(name, item.destination): item.title
            for name, pdf in self._files.items()
            for item in pdf.open_outline().root
            if isinstance(item.destination, pikepdf.Array)
        }
        for paper, start in zip(self._plan.papers, self._starts, strict=True):
            if paper.title.startswith(api.UNTITLED) or not titles.get(start, "").endswith(
                f"(page {self._stamped_numbers[start]})"
            ):
                return f"The document on page {self._stamped_numbers[start]} has no description, or no bookmark."
        return None

    def searchable(self) -> str | None:
        """Check that text was read on every page. Inconclusive if OCR found none on a page with a picture."""
        if unreadable := self._pages_with_source("failed", "no_language"):
            return f"No text could be read on {unreadable}."
        if pictures := self._pages_with_source("illegible"):
            raise _InconclusiveError(f"OCR found no text on {pictures}. See whether there is any.")
        return None

    def upright(self) -> None:
        """Pass if every page has text, since assembly rotates pages by their text. Otherwise inconclusive."""
        if textless := self._pages_with_source("failed", "no_language", "illegible"):
            raise _InconclusiveError(f"There is no text to go by on {textless}.")

    def opens_at_full_size(self) -> str | None:
        """Check that every volume opens at 100% zoom."""
        return None if all(pdf.Root.OpenAction[4] == 1 for pdf in self._files.values()) else "It sets no zoom."

    def columns(self, rule: Rule) -> str | None:
        """Check that the index has the columns that the rule requires."""
        missing = [column for column in rule.columns if column not in self._plan.profile.layout.columns]
        return f"The layout has no column for {', '.join(missing)}." if missing else None

    def volume_indexes(self) -> str | None:
        """Check that each volume has an index."""
        return next((f"{name} has no index." for name, count in self._index_pages.items() if not count), None)

    def lettered(self) -> str | None:
        """Check that each page that is headed as one of the lettered papers, and is in no annexure, bears a letter."""
        names, own = self._plan.profile.layout.lettered, [not p.label for p in self._plan.papers for _ in p.pages]
        headed = [
            number
            for number, page, unlabelled in zip(self._body_numbers, self._texts, own, strict=True)
            if unlabelled
            and any(line.text.isupper() and numbering.is_named(line.text, names) for line in page.lines[:3])
        ]
        if wrong := [number for number in headed if number.isdecimal()]:
            return f"Page {listed(wrong)} bears a figure. Give those pages as a paper of their own."
        if self._body_numbers[0].isdecimal():
            raise _InconclusiveError(f"No paper's title begins with {_quoted(names)}.")
        return None

    def page_one(self) -> str | None:
        """Check that the paper or the section that the court wants on page 1 is there, with no label."""
        names, papers = self._plan.profile.layout.page_one, self._plan.papers
        found = [
            (self._body_numbers[first + paper.position(page)], paper.label)
            for paper, first in zip(papers, first_pages(papers), strict=True)
            for heading, page in [(paper.title, 0), *paper.sections]
            if numbering.is_named(heading, names)
        ]
        if not found:
            raise _InconclusiveError(f"No paper's title begins with {_quoted(names)}.")
        number, label = next((one for one in found if one[1]), found[0])
        return (
            None
            if ("1", None) in found and not label
            else f"It is on page {number}" + (f", as {label}." if label else ".")
        )

    def one_file(self) -> str | None:
        """Check that the filing is not in volumes."""
        return f"It is in {len(self._files)} volumes." if len(self._files) > 1 else None

    def a4(self) -> str | None:
        """Check that every page is A4, either way up, to within 2%."""
        sizes = (sorted(api.pdf.upright(self._files[name].pages[at], 0)[1:]) for name, at in self._body)
        a4 = (api.pdf.WIDTH, api.pdf.HEIGHT)
        wrong = [
            number
            for number, size in zip(self._body_numbers, sizes, strict=True)
            if any(abs(side / wanted - 1) > 0.02 for side, wanted in zip(size, a4, strict=True))
        ]
        return f"Page {listed(wrong)} is of another size." if wrong else None

    def _second_numbers(self) -> str | None:
        """Say which pages also bear an old number that differs from the stamped one, and is not struck through."""
        olds = (old for paper in self._plan.papers for old in earlier_filing.old_numbers(paper))
        both = [new for new, old in zip(self._body_numbers, olds, strict=True) if any(one.text != new for one in old)]
        if not both or self._plan.strike_old_numbers:
            return None
        return f"There is a second, older number on page {listed(both)}. Have it struck through."

    def _second_index(self) -> str | None:
        papers, stamped = self._plan.papers, self._body_numbers
        found = zip(papers, first_pages(papers), earlier_filing.old_indexes(papers), strict=True)
        numbers = [stamped[first + paper.position(number)] for paper, first, pages in found for number in pages]
        return f"There is a second, older index on page {', '.join(numbers)}. Have it left out." if numbers else None

    def _page_of(self, name: str, destination: pikepdf.Object) -> tuple[str, int]:
        return name, self._indexes[name][destination[0].objgen]

    def _pages_with_source(self, *sources: str) -> str:
        """Return "page 3, 7" for the pages whose text source is one of `sources`, or "" if there are none."""
        found = [number for number, page in zip(self._body_numbers, self._texts, strict=True) if page.source in sources]
        return f"page {listed(found)}" if found else ""

    @cached_property
    def _body_numbers(self) -> list[str]:
        return [self._stamped_numbers[page] for page in self._body]

    @cached_property
    def _stamped_numbers(self) -> dict[tuple[str, int], str]:
        return dict(
            zip(
                self._pages,
                (number for name in self._files for number in self._read_stamped_numbers(name)),
                strict=True,
            )
        )

    def _read_stamped_numbers(self, name: str) -> Iterator[str]:
        """Yield, for each page of a volume, the last word in the corner where numbers are stamped, or ""."""
        with pypdfium2.PdfDocument(self._plan.out.with_name(name)) as document:
            for page, pikepdf_page in zip(document, self._files[name].pages, strict=True):
                matrix, width, height = api.pdf.upright(pikepdf_page, 0)
                scale = min(width, height) / api.pdf.WIDTH
                box = matrix.transform(
                    pikepdf.Rectangle(width - 90 * scale, 18 * scale, width - 28 * scale, 33 * scale)
                )
                words = re.findall(r"\w+", page.get_textpage().get_text_bounded(box.llx, box.lly, box.urx, box.ury))
                page.close()
                yield words[-1] if words else ""


def _quoted(names: Sequence[str]) -> str:
    return " or ".join(f"“{name}”" for name in names)
