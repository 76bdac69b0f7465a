"""Making the bundle to be filed: the papers are stamped once, and then bound into one volume or several."""

import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import pikepdf
import pypdfium2
from pikepdf import Array, Dictionary, Name

from paperbook import api
from paperbook.api import pdf as kit
from paperbook_court_bundle import front, rules, volumes
from paperbook_court_bundle.navigation import add_link, destination, firsts, mention_links, sections_of
from paperbook_court_bundle.papers import Paper
from paperbook_court_bundle.plan import Plan, Report, Volume
from paperbook_court_bundle.stamping import Stamp, Stamps

_TRIES = 12
_INDEX_PAGE = 12_000  # bytes, roughly, with its share of the fonts


def assemble(plan: Plan) -> Report:
    assembly = _Assembly(plan)
    assembly.stamp(body := plan.out.with_name(".body"))
    made = assembly.bind(body)
    warnings = [warning for paper in plan.papers for warning in paper.warnings]
    warnings += _label_warnings(plan.papers)
    labels = [paper.label for paper in plan.papers if paper.label]
    warnings += (f"More than one paper is labelled {label}." for label in labels if labels.count(label) > 1)
    if kit.MISSING in kit.drawable(plan.heading + "".join(paper.particulars + paper.remarks for paper in plan.papers)):
        warnings.append(f"The index prints {kit.MISSING} for characters of a script that it has no font for.")
    profile = plan.profile
    return Report(
        profile=profile.name,
        source=profile.source,
        date=profile.date,
        volumes=made,
        rules=rules.judge(plan, made, assembly.front_pages),
        warnings=list(dict.fromkeys(warnings + assembly.warnings)),
    )


def _label_warnings(papers: Sequence[Paper]) -> Iterator[str]:
    given = [(paper, found[0]) for paper in papers if (found := api.Label.parse(paper.label))]
    for paper, label in given:
        if paper.known_as and paper.known_as.key != label.key:
            yield f"{label} was {paper.known_as}. Its pages and the main document may still say so; neither is linked."
    cited = {mention.label.key: mention.label for mention in api.mentions(papers[0].pages) if mention.attached}
    if absent := [str(label) for key, label in cited.items() if key not in {label.key for _, label in given}]:
        yield f"The main document says that these are annexed, and no paper has their label: {', '.join(absent)}."


class _Assembly:
    """The body's pages count from 0, through all the papers, and without the index."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._firsts = firsts(plan.papers)
        self._count = sum(len(paper.pages) for paper in plan.papers)
        self._numbered = plan.profile.layout.number_the_index
        self.warnings: list[str] = []
        self.front_pages = self._start = 0
        self.front_pages = len(self._index([range(self._count)])[0])
        self._start = plan.start + self.front_pages * self._numbered

    def stamp(self, body: Path) -> None:
        papers = self._plan.papers
        numbers = [Stamp(str(self._start + index), False) for index in range(self._count)]
        heads = [Stamp(p.label.upper(), True) if p.label and not _bears_its_label(p) else None for p in papers]
        stamps = Stamps([*numbers, *dict.fromkeys(filter(None, heads))])
        with ExitStack() as stack, pikepdf.new() as whole:
            sources = {file: stack.enter_context(kit.streamed(file)) for file in {paper.file for paper in papers}}
            for paper in papers:
                whole.add_pages_from(sources[paper.file], [page.number - 1 for page in paper.pages])
            kit.isolate(whole)  # A member that was left out must not come along unseen.
            pages = list(whole.pages)
            for link in list(mention_links(papers, pages)):  # `_bind` aims it, once the volumes are known.
                add_link(whole, pages[link.page], link.rectangle, PaperbookTo=Array([link.to]))
            kit.add_ocr_text(whole, dict(enumerate(page for paper in papers for page in paper.pages)))
            for paper, first, head in zip(papers, self._firsts, heads, strict=True):
                with pypdfium2.PdfDocument(paper.file) as seen:
                    seen.init_forms()
                    for index, text in enumerate(paper.pages, first):
                        pages[index].rotate(90 * text.turns, relative=True)
                        own = [numbers[index], *([head] if head and index == first else [])]
                        stamps.put(whole, pages[index], own, shown := seen[text.number - 1], text.turns)
                        shown.close()
                    if pypdfium2.raw.FPDF_GetSignatureCount(seen) > 0:
                        self.warnings.append(f"The digital signature on “{paper.title}” does not hold in the bundle.")
            kit.save(whole, body, max(source.pdf_version for source in sources.values()))

    def bind(self, body: Path) -> list[Volume]:
        most = self._plan.most_bytes
        made = self._bind_all(body, [range(self._count)])
        if most is None or made[0].bytes <= most:
            return made
        with kit.streamed(body) as pdf:
            weights = [volumes.weights(page) for page in pdf.pages]
        budget = 0.98 * most
        for _ in range(_TRIES):  # The weights are estimates. Only the size of the saved file counts.
            parts = list(volumes.split(weights, set(self._firsts), budget, _INDEX_PAGE * self.front_pages))
            made = self._bind_all(body, parts)
            over = [(part, volume) for part, volume in zip(parts, made, strict=True) if volume.bytes > most]
            if not over:
                return made
            if lone := [volume for part, volume in over if len(part) == 1]:
                size = f"{lone[0].bytes / 1e6:.2f} MB"
                raise api.InputError(f"Page {lone[0].last_number} needs a volume of {size}, which is over the cap.")
            budget *= 0.97 * most / max(volume.bytes for _, volume in over)
        raise api.InputError("The bundle could not be split under that cap. Raise it.")

    def _bind_all(self, body: Path, parts: Sequence[range]) -> list[Volume]:
        out = self._plan.out
        names = [f"{out.stem} Volume {n}{out.suffix}" for n in range(1, len(parts) + 1)] if parts[1:] else [out.name]
        return [self._bind(body, dict(zip(names, parts, strict=True)), name) for name in names]

    def _bind(self, body: Path, parts: dict[str, range], name: str) -> Volume:
        part, file = parts[name], self._plan.out.with_name(name)
        lead = 0 if part.start else self.front_pages
        with kit.streamed(body) as source, pikepdf.new() as pdf, ExitStack() as stack:
            marks, placed = self._index(list(parts.values()))
            labels = [str(self._plan.start + at) if self._numbered else _roman(at + 1) for at in range(lead)]
            if lead:
                pdf.add_pages_from(stack.enter_context(pikepdf.open(io.BytesIO(kit.to_pdf(marks)))))
                stamps = Stamps([Stamp(label, False) for label in labels])
                for page, label in zip(pdf.pages, labels, strict=True):
                    stamps.put(pdf, page, [Stamp(label, False)], None, 0)
            pdf.add_pages_from(source, part)
            pages = list(pdf.pages)

            def target(index: int) -> dict[str, pikepdf.Object]:
                if index in part:
                    return {"Dest": destination(pages[lead + index - part.start])}
                other, there = next((other, there) for other, there in parts.items() if index in there)
                at = index - there.start + (0 if there.start else self.front_pages)
                named = Dictionary(Type=Name.Filespec, F=other, UF=other)
                return {"A": Dictionary(S=Name.GoToR, F=named, D=[at, Name.XYZ, None, None, None])}

            if parts.keys() != {name}:
                kit.isolate(pdf)
            for annotation in (found for page in pages for found in page.obj.get("/Annots", Array()).as_list()):
                if "/PaperbookTo" in annotation:
                    for key, value in target(int(annotation.PaperbookTo[0])).items():
                        annotation[f"/{key}"] = value
                    del annotation.PaperbookTo
            for row, first in zip(placed, self._firsts, strict=True) if lead else ():
                add_link(pdf, pages[row.page], pikepdf.Rectangle(*row.edges), **target(first))
            self._describe(pdf, pages, part, labels)
            kit.save(pdf, file, source.pdf_version)
        ends = [*labels, str(self._start + part.start)][0], str(self._start + part[-1])
        return Volume(file=name, bytes=file.stat().st_size, pages=len(pages), first_number=ends[0], last_number=ends[1])

    def _describe(self, pdf: pikepdf.Pdf, pages: list[pikepdf.Page], part: range, labels: list[str]) -> None:
        """The bookmarks, the numbers that a viewer shows, and how the file opens."""

        def bookmark(words: str, index: int) -> pikepdf.OutlineItem:
            there = destination(pages[len(labels) + index - part.start])
            return pikepdf.OutlineItem(f"{api.shorten(words, 200)} (page {self._start + index})", there)

        with pdf.open_outline() as outline:
            outline.root.extend(pikepdf.OutlineItem(f"Index (page {n})", destination(pages[0])) for n in labels[:1])
            for paper, first in zip(self._plan.papers, self._firsts, strict=True):
                if first < part.stop and first + len(paper.pages) > part.start:
                    words = paper.particulars + ", continued" * (first < part.start)
                    outline.root.append(item := bookmark(words, max(first, part.start)))
                    item.children += (bookmark(h, first + at) for h, at in sections_of(paper) if first + at in part)
                    item.is_closed = True
        index = Dictionary(S=Name.D, St=self._plan.start) if self._numbered else Dictionary(S=Name.r)
        counts = [*([0, index] if labels else []), len(labels), Dictionary(S=Name.D, St=self._start + part.start)]
        pdf.Root.PageLabels = Dictionary(Nums=counts)
        pdf.Root.PageMode = Name.UseOutlines
        pdf.Root.OpenAction = Array([pages[0].obj, Name.XYZ, None, None, 1])

    def _index(self, parts: Sequence[range]) -> tuple[list[list[kit.Mark]], list[front.Placed]]:
        rows = []
        for serial, (paper, first) in enumerate(zip(self._plan.papers, self._firsts, strict=True), 1):
            last = first + len(paper.pages) - 1
            numbers = api.page_range(self._start + first, self._start + last)
            within = [next(n for n, part in enumerate(parts, 1) if page in part) for page in (first, last)]
            row = {"serial": f"{serial}.", "particulars": paper.particulars, "remarks": paper.remarks, "pages": numbers}
            rows.append(row | {f"part_{paper.part}": numbers, "volume": api.page_range(*within)})
        columns = list(self._plan.profile.layout.columns.items())
        at = [name for name, _ in columns].index("particulars") + 1
        with_volumes = [*columns[:at], *[("volume", "Vol.")] * bool(self._plan.most_bytes), *columns[at:]]
        return front.lay_out(self._plan.heading, dict(with_volumes), rows)


def _bears_its_label(paper: Paper) -> bool:
    heads = (line.text.rpartition(": ")[2] for line in paper.pages[0].lines[:3] if line.sure)
    return any(head.casefold() == (paper.label or "").casefold() for head in heads)


def _roman(number: int) -> str:
    tens, ones = divmod(number, 10)
    return "x" * tens + {4: "iv", 9: "ix"}.get(ones, "v" * (ones // 5) + "i" * (ones % 5))
