"""Builds the bundle for filing: the papers are joined and stamped once, and then written as one or more volumes."""

import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import pikepdf
from pikepdf import Array, Dictionary, Name

from paperbook import api
from paperbook.api import pdf as kit
from paperbook_court_bundle import earlier_filing, indexing, inspecting, numbering, rules, safe_copy, volumes
from paperbook_court_bundle.label_checks import label_warnings
from paperbook_court_bundle.navigation import add_link, destination, mention_links, sections_of
from paperbook_court_bundle.papers import Bookmark, Paper, first_pages
from paperbook_court_bundle.plan import Numbers, Plan, Report, Volume
from paperbook_court_bundle.stamping import Stamp, Stamps, strike_through

_MAX_SPLIT_ATTEMPTS = 12
_INDEX_PAGE_BYTES = 12_000  # An estimate, which includes the page's share of the fonts.


def assemble(plan: Plan) -> Report:
    """Write the plan's volumes, and return the report on them. Runs in a child process."""
    plan, removed = safe_copy.make_safe(plan)
    assembly = _Assembly(plan, plan.numbers or indexing.fresh_numbers(plan))
    assembly.stamp(body := plan.out.with_name(".body"))
    plan.report_progress("Writing the file", 75)
    written = assembly.bind(body)
    plan.report_progress("Checking the court’s rules", 90)
    warnings = [warning for paper in plan.papers for warning in paper.warnings]
    warnings += label_warnings(plan.papers)
    warnings += _font_warnings(plan)
    if plan.strike_old_numbers and any(any(earlier_filing.old_numbers(paper)) for paper in plan.papers):
        warnings.append("Old page numbers are struck through, but not in a court's header or in the documents' text.")
    profile = plan.profile
    return Report(
        profile=profile.name,
        source=profile.source,
        date=profile.date,
        volumes=written,
        rules=rules.check_rules(plan, written, assembly.index_pages, assembly.numbers),
        warnings=list(dict.fromkeys(warnings)),
        removed=removed,
    )


def _font_warnings(plan: Plan) -> Iterator[str]:
    """Yield a warning if the index has characters that no font has, with the fonts to install."""
    text = "".join([plan.heading, *plan.profile.layout.columns.values()])
    text += "".join(paper.particulars + paper.remarks for paper in plan.papers)
    if kit.MISSING in kit.drawable(text):
        warning = f"The index prints {kit.MISSING} for characters of a script that it has no font for."
        yield f"{warning} {kit.font_advice(text)}".rstrip()


class _Assembly:
    """One assembly in progress: call `stamp`, and then `bind`.

    The body is all the papers' pages without the index. Positions in it count from 0, and a `part` is the range of
    positions in one volume.
    """

    def __init__(self, plan: Plan, numbers: Numbers) -> None:
        self._plan = plan
        self._first_pages = first_pages(plan.papers)
        self._page_count = sum(len(paper.pages) for paper in plan.papers)
        self.index_pages: list[int] = []
        """How many pages of index each volume has, once they are written."""
        self._numbers = numbers
        self.numbers = numbers.body

    def stamp(self, body: Path) -> None:
        """Join the papers into the file `body`, upright, with page numbers, labels, links and OCR text added."""
        papers = self._plan.papers
        numbers = [Stamp(number, False) for number in self.numbers]
        label_stamps = [Stamp(p.label.upper(), True) if p.label and not _shows_its_label(p) else None for p in papers]
        stamps = Stamps([*numbers, *dict.fromkeys(filter(None, label_stamps))])
        with ExitStack() as stack, pikepdf.new() as pdf:
            sources = {file: stack.enter_context(kit.streamed(file)) for file in {paper.file for paper in papers}}
            for paper in papers:
                pdf.add_pages_from(sources[paper.file], [page.number - 1 for page in paper.pages], outlines="ignore")
            kit.isolate(pdf)  # Otherwise a member that was left out could be copied in, hidden.
            pages = list(pdf.pages)
            for link in list(mention_links(papers, pages)):  # `_write_volume` sets the target, once volumes are known.
                add_link(pdf, pages[link.page], link.rectangle, PaperbookTo=Array([link.to]))
            kit.add_ocr_text(pdf, dict(enumerate(page for paper in papers for page in paper.pages)))
            originals = inspecting.loaded((paper.file, page.number) for paper in papers for page in paper.pages)
            for paper, first, label_stamp in zip(papers, self._first_pages, label_stamps, strict=True):
                old_numbers = earlier_filing.old_numbers(paper)
                for index, extracted in enumerate(paper.pages, first):
                    self._plan.report_progress("Numbering the pages", 40 + 35 * index / self._page_count)
                    pages[index].rotate(90 * extracted.turns, relative=True)
                    if self._plan.strike_old_numbers and (old := old_numbers[index - first]):
                        strike_through(pages[index], [number.edges for number in old])
                    page_stamps = [numbers[index], *([label_stamp] if label_stamp and index == first else [])]
                    stamps.put(pdf, pages[index], page_stamps, next(originals), extracted.turns)
            kit.save(pdf, body, max(source.pdf_version for source in sources.values()))

    def bind(self, body: Path) -> list[Volume]:
        """Write the index and `body` as volumes within the size limit. Raises `InputError` if they cannot fit."""
        max_bytes = self._plan.max_bytes
        written = self._write_volumes(body, [range(self._page_count)])
        if max_bytes is None or written[0].bytes <= max_bytes:
            return written
        with kit.streamed(body) as pdf:
            sizes = [volumes.object_sizes(page) for page in pdf.pages]
        budget = 0.98 * max_bytes
        for _ in range(_MAX_SPLIT_ATTEMPTS):  # The weights are estimates. Only the size of the saved file counts.
            parts = list(
                volumes.split(sizes, set(self._first_pages), budget, _INDEX_PAGE_BYTES * len(self._numbers.front))
            )
            written = self._write_volumes(body, parts)
            oversized = [
                (part, volume) for part, volume in zip(parts, written, strict=True) if volume.bytes > max_bytes
            ]
            if not oversized:
                return written
            if single_pages := [volume for part, volume in oversized if len(part) == 1]:
                size = f"{single_pages[0].bytes / 1e6:.2f} MB"
                raise api.InputError(
                    f"Page {single_pages[0].last_number} needs a volume of {size}, which is over the cap."
                )
            budget *= 0.97 * max_bytes / max(volume.bytes for _, volume in oversized)
        raise api.InputError("The bundle could not be split under that cap. Raise it.")

    def _write_volumes(self, body: Path, parts: Sequence[range]) -> list[Volume]:
        out = self._plan.out
        names = (
            [f"{out.stem} Volume {n}{out.suffix}" for n in range(1, len(parts) + 1)] if len(parts) > 1 else [out.name]
        )
        self.index_pages = [len(indexing.lay_out(self._plan, self._numbers, parts, at)[0]) for at in range(len(parts))]
        return [self._write_volume(body, dict(zip(names, parts, strict=True)), name) for name in names]

    def _write_volume(self, body: Path, parts: dict[str, range], name: str) -> Volume:
        """Write the volume called `name`. `parts` maps every volume's name to its range."""
        part, file = parts[name], self._plan.out.with_name(name)
        fronts = dict(zip(parts, self.index_pages, strict=True))
        index_pages = fronts[name]
        with kit.streamed(body) as source, pikepdf.new() as pdf, ExitStack() as stack:
            marks, placed = indexing.lay_out(self._plan, self._numbers, list(parts.values()), list(parts).index(name))
            labels = indexing.index_numbers(self._plan, index_pages)
            if part.start == 0:  # A redaction may have made the index longer or shorter than was foreseen.
                labels = self._numbers.front[:index_pages]
                while len(labels) < index_pages:
                    fresh = indexing.index_numbers(self._plan, index_pages)[len(labels)]
                    labels.append(numbering.inserted_after(labels[-1]) if fresh.isdecimal() else fresh)
            if index_pages:
                pdf.add_pages_from(stack.enter_context(pikepdf.open(io.BytesIO(kit.to_pdf(marks)))))
                stamps = Stamps([Stamp(label, False) for label in labels])
                for page, label in zip(pdf.pages, labels, strict=True):
                    stamps.put(pdf, page, [Stamp(label, False)], None, 0)
            pdf.add_pages_from(source, part)
            pages = list(pdf.pages)

            def target(index: int) -> dict[str, pikepdf.Object]:
                """Return the link entries that lead to a position in the body, in this volume or another."""
                if index in part:
                    return {"Dest": destination(pages[index_pages + index - part.start])}
                other, other_part = next(
                    (other, other_part) for other, other_part in parts.items() if index in other_part
                )
                at = index - other_part.start + fronts[other]
                file_spec = Dictionary(Type=Name.Filespec, F=other, UF=other)
                return {"A": Dictionary(S=Name.GoToR, F=file_spec, D=[at, Name.XYZ, None, None, None])}

            if parts.keys() != {name}:
                kit.isolate(pdf)
            for annotation in (found for page in pages for found in page.obj.get("/Annots", Array()).as_list()):
                if "/PaperbookTo" in annotation:
                    for key, value in target(int(annotation.PaperbookTo[0])).items():
                        annotation[f"/{key}"] = value
                    del annotation.PaperbookTo
            for first, row in placed:
                add_link(pdf, pages[row.page], pikepdf.Rectangle(*row.edges), **target(first))
            self._add_navigation(pdf, pages, part, labels)
            kit.save(pdf, file, source.pdf_version)
        ends = [*labels, self.numbers[part.start]][0], self.numbers[part[-1]]
        return Volume(file=name, bytes=file.stat().st_size, pages=len(pages), first_number=ends[0], last_number=ends[1])

    def _add_navigation(self, pdf: pikepdf.Pdf, pages: list[pikepdf.Page], part: range, labels: list[str]) -> None:
        """Add the bookmarks, the page labels that a viewer shows, and the initial view.

        `labels` holds the numbers of the index's pages, and is empty in a volume that has no index.
        """

        def bookmark(title: str, index: int) -> pikepdf.OutlineItem:
            target = destination(pages[len(labels) + index - part.start])
            return pikepdf.OutlineItem(f"{api.shorten(title, 200)} (page {self.numbers[index]})", target)

        with pdf.open_outline() as outline:
            outline.root.extend(pikepdf.OutlineItem(f"Index (page {n})", destination(pages[0])) for n in labels[:1])
            for paper, first in zip(self._plan.papers, self._first_pages, strict=True):
                if first < part.stop and first + len(paper.pages) > part.start:
                    title = paper.particulars + (", continued" if first < part.start else "")
                    outline.root.append(item := bookmark(title, max(first, part.start)))
                    parents = [(-1, item)]
                    for own in (own for own in _bookmarks_of(paper) if first + own.page in part):
                        parents = [parent for parent in parents if parent[0] < own.level]
                        parents[-1][1].children.append(child := bookmark(own.title, first + own.page))
                        parents.append((own.level, child))
                    item.is_closed = True
        pdf.Root.PageLabels = Dictionary(
            Nums=_page_labels([*labels, *self.numbers[part.start : part.stop]], len(labels))
        )
        pdf.Root.PageMode = Name.UseOutlines
        pdf.Root.OpenAction = Array([pages[0].obj, Name.XYZ, None, None, 1])


def _page_labels(numbers: Sequence[str], index_pages: int) -> list[object]:
    """Return the PDF's ranges of page labels, which make a viewer show the numbers that are printed."""
    ranges: list[object] = []
    for at, number in enumerate(numbers):
        if number.islower():
            ranges += [] if at else [0, Dictionary(S=Name.r)]
        elif not number.isdecimal():
            ranges += [at, Dictionary(P=number)]
        elif at in (0, index_pages) or numbers[at - 1] != str(int(number) - 1):
            ranges += [at, Dictionary(S=Name.D, St=int(number))]
    return ranges


def _bookmarks_of(paper: Paper) -> list[Bookmark]:
    """Return a paper's own bookmarks, or else its sections, with pages counted from 0 within it."""
    own = [one._replace(page=paper.position(one.page)) for one in paper.bookmarks]
    return own or [Bookmark(heading, at, 0) for heading, at in sections_of(paper)]


def _shows_its_label(paper: Paper) -> bool:
    """Return whether the paper's label is already at the top of its first page, and so needs no stamp."""
    headings = (line.text.rpartition(": ")[2] for line in paper.pages[0].lines[:3] if line.sure)
    return any(heading.casefold() == (paper.label or "").casefold() for heading in headings)
