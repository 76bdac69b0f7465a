"""Judging a profile's rules. What can be is read back from the finished files, and not taken from the plan."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property

import pikepdf
import pypdfium2

from paperbook import api
from paperbook_court_bundle.navigation import firsts
from paperbook_court_bundle.plan import Plan, Verdict, Volume
from paperbook_court_bundle.profiles import Rule


class _UnknownError(Exception):
    """It could be neither passed nor failed."""


def judge(plan: Plan, volumes: Sequence[Volume], front_pages: int) -> list[Verdict]:
    with ExitStack() as stack:
        files = {v.file: stack.enter_context(pikepdf.open(plan.out.with_name(v.file))) for v in volumes}
        checks = _Checks(plan, files, front_pages)
        return [_verdict(rule, checks) for rule in plan.profile.rules]


def _verdict(rule: Rule, checks: "_Checks") -> Verdict:
    if rule.check is None:
        return Verdict(rule=rule.text, result="not checked")
    try:
        fault = getattr(checks, rule.check)(*[rule] * (rule.check == "columns"))
    except _UnknownError as error:
        return Verdict(rule=rule.text, result="not checked", detail=str(error))
    return Verdict(rule=rule.text, result="failed" if fault else "passed", detail=fault)


class _Checks:
    """Each gives what is wrong, or None."""

    def __init__(self, plan: Plan, files: dict[str, pikepdf.Pdf], front_pages: int) -> None:
        self._plan = plan
        self._files = files
        self._front = front_pages
        self._pages = [(name, index) for name, pdf in files.items() for index in range(len(pdf.pages))]
        self._starts = [self._pages[front_pages + first] for first in firsts(plan.papers)]
        self._indexes = {
            name: {page.obj.objgen: at for at, page in enumerate(pdf.pages)} for name, pdf in files.items()
        }

    def numbers_are_positions(self) -> str | None:
        wrong = next(((page, borne) for page, borne in self._borne.items() if borne != str(page[1] + 1)), None)
        return f"PDF page {wrong[0][1] + 1} of {wrong[0][0]} bears {wrong[1] or 'no number'}." if wrong else None

    def running_numbers(self) -> str | None:
        borne = list(self._borne.values())[self._front :]
        running = borne[0].isdigit() and borne == [str(int(borne[0]) + step) for step in range(len(borne))]
        return None if running else "The stamped numbers could not all be read back in order."

    def entries_linked(self) -> str | None:
        name, pdf = next(iter(self._files.items()))
        links = [
            link for page in pdf.pages[: self._front] for link in page.obj.get("/Annots", pikepdf.Array()).as_list()
        ]
        led = [
            (str(link.A.F.UF), int(link.A.D[0])) if "/A" in link else self._page_of(name, link.Dest) for link in links
        ]
        return None if led == self._starts else "A link does not lead to its document's first page."

    def bookmarks(self) -> str | None:
        marked = {
            self._page_of(name, item.destination): item.title
            for name, pdf in self._files.items()
            for item in pdf.open_outline().root
            if isinstance(item.destination, pikepdf.Array)
        }
        for paper, start in zip(self._plan.papers, self._starts, strict=True):
            if paper.title.startswith(api.UNTITLED) or not marked.get(start, "").endswith(
                f"(page {self._borne[start]})"
            ):
                return f"The document on page {self._borne[start]} has no description, or no bookmark."
        return None

    def searchable(self) -> str | None:
        if lost := self._numbers_of("failed", "no_language"):
            return f"No text could be read on {lost}."
        if pictures := self._numbers_of("illegible"):
            raise _UnknownError(f"OCR found no text on {pictures}. See whether there is any.")
        return None

    def upright(self) -> None:
        """Each page was turned by its text."""
        if blind := self._numbers_of("failed", "no_language", "illegible"):
            raise _UnknownError(f"There is no text to go by on {blind}.")

    def opens_at_full_size(self) -> str | None:
        return None if all(pdf.Root.OpenAction[4] == 1 for pdf in self._files.values()) else "It sets no zoom."

    def columns(self, rule: Rule) -> str | None:
        lacking = [column for column in rule.columns if column not in self._plan.profile.layout.columns]
        return f"The layout has no column for {', '.join(lacking)}." if lacking else None

    def _page_of(self, name: str, destination: pikepdf.Object) -> tuple[str, int]:
        return name, self._indexes[name][destination[0].objgen]

    def _numbers_of(self, *sources: str) -> str:
        texts = (page for paper in self._plan.papers for page in paper.pages)
        borne = [
            self._borne[at]
            for at, page in zip(self._pages[self._front :], texts, strict=True)
            if page.source in sources
        ]
        return f"page {api.page_list(int(number) for number in borne if number.isdigit())}" if borne else ""

    @cached_property
    def _borne(self) -> dict[tuple[str, int], str]:
        return dict(zip(self._pages, (number for name in self._files for number in self._read(name)), strict=True))

    def _read(self, name: str) -> Iterator[str]:
        """The last word in the corner where the number is stamped."""
        with pypdfium2.PdfDocument(self._plan.out.with_name(name)) as document:
            for page, same in zip(document, self._files[name].pages, strict=True):
                matrix, width, height = api.pdf.upright(same, 0)
                scale = min(width, height) / api.pdf.WIDTH
                box = matrix.transform(
                    pikepdf.Rectangle(width - 90 * scale, 18 * scale, width - 28 * scale, 33 * scale)
                )
                words = re.findall(r"\w+", page.get_textpage().get_text_bounded(box.llx, box.lly, box.urx, box.ury))
                page.close()
                yield words[-1] if words else ""
