"""Making the copies that go into a filing: with no comments, embedded files, scripts, hidden text or metadata."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, islice
from pathlib import Path

import pikepdf
import pypdfium2
from pikepdf import Array, Dictionary, Name, Stream

from paperbook import api
from paperbook.api import pdf as kit
from paperbook_court_bundle import annotations, blacking_out, descriptions, inspecting, volumes
from paperbook_court_bundle.annotations import Fate
from paperbook_court_bundle.papers import Bookmark, Paper
from paperbook_court_bundle.plan import Plan
from paperbook_court_bundle.redactions import Box, dates_in, words_in

_HIDDEN, _REDACTED = "Hidden text, or what was under a cover", "Redacted words or areas"
_EMBEDDED, _SCRIPTS, _METADATA = "Embedded files", "Scripts and other actions", "Metadata"
_REMOVED = {
    Fate.COMMENT: "Comments and highlights",
    Fate.DRAWING: "Pen strokes, which could be signatures",
    Fate.TEXT_BOX: "Text boxes, which could be typed signatures",
    Fate.EMBEDDED: _EMBEDDED,
    Fate.SCRIPT: _SCRIPTS,
}
_PRIVATE_KEYS = {
    "/Metadata": _METADATA,
    "/PieceInfo": _METADATA,
    "/Thumb": _METADATA,
    "/AF": _EMBEDDED,
    "/AA": _SCRIPTS,
}
_EXIF = re.compile(rb"\xff[\xe1\xed\xfe]")  # A JPEG's segments of Exif or XMP, of IPTC, and of comments.
_MAX_BOOKMARKS = 2000


@dataclass
class Cleaned:
    """What was done to one file. `removed` has the pages of each kind of thing, where 0 is the file as a whole."""

    pages: dict[int, api.Page]
    removed: dict[str, set[int]] = field(default_factory=dict)
    bookmarks: list[Bookmark] = field(default_factory=list)
    signed: bool = False
    inspections: dict[int, inspecting.Inspection] = field(default_factory=dict)
    typed_on: set[int] = field(default_factory=set)
    """The pages whose text boxes were kept."""

    def note(self, what: str, number: int = 0) -> None:
        """Record that something was removed."""
        self.removed.setdefault(what, set()).add(number)


def make_safe(plan: Plan) -> tuple[Plan, list[str]]:
    """Return the plan with a cleaned copy of each file, and what was removed. A copy's pages keep their numbers."""
    plan.redactions.check_found(plan.papers)
    areas: dict[Path, dict[int, list[Box]]] = {paper.file: {} for paper in plan.papers}
    for area in plan.redactions.areas:
        paper = plan.papers[area.paper - 1]
        areas[paper.file].setdefault(paper.pages[area.page - 1].number, []).append(area.box)
    copies = {}
    total, inspected = sum(len(paper.pages) for paper in plan.papers), count()

    def progress() -> None:
        plan.report_progress("Removing comments and hidden text", 35 * next(inspected) / total)

    for number, file in enumerate(areas):
        cleaned = Cleaned({page.number: page for paper in plan.papers if paper.file == file for page in paper.pages})
        copies[file] = copy, _ = plan.out.with_name(f".safe{number}"), cleaned
        _inspect(file, cleaned, progress)
        _clean(plan, file, copy, cleaned, areas[file])
    papers, removed, gone = [], list[str](), set[str]()
    for paper in plan.papers:
        copy, cleaned = copies[paper.file]
        gone |= (own := _blacked_out(paper, cleaned))
        safe = plan.redactions.out_of_entry(_from_the_copy(paper, copy, cleaned), own)
        retitled = [f"A title had words that were removed. The index has “{safe.particulars}”."] * (
            safe.title != paper.title
        )
        papers.append(
            safe := replace(safe, warnings=[*safe.warnings, *retitled, *_what_to_look_at(safe, cleaned, plan)])
        )
        removed += _account(safe, cleaned.removed)
        cleaned.removed = {what: numbers - {0} for what, numbers in cleaned.removed.items()}  # Said once for a file.
    gone = gone and gone - _words_and_dates(page for paper in papers for page in paper.pages)
    return replace(plan, papers=papers, heading=plan.redactions.out_of(plan.heading, gone)), removed


def _from_the_copy(paper: Paper, copy: Path, cleaned: Cleaned) -> Paper:
    pages = [cleaned.pages[page.number] for page in paper.pages]
    numbers = {page.number for page in pages}
    # In a received bundle, a top bookmark on a document's first page is that bundle's entry for it.
    own = [
        one
        for one in cleaned.bookmarks
        if one.page in numbers and (paper.ordinal is None or one.level or one.page != pages[0].number)
    ]
    warnings = [warning for warning in paper.warnings if "still in the file" not in warning]
    return replace(paper, file=copy, pages=pages, bookmarks=own, warnings=warnings)


def _blacked_out(paper: Paper, cleaned: Cleaned) -> set[str]:
    """Return the words and dates that a paper had only where something was removed. Its title must not show them."""
    numbers = [page.number for page in paper.pages]
    changed = {number for number in numbers if cleaned.pages[number].source is not api.TextSource.FAILED} & (
        cleaned.removed.get(_REDACTED, set()) | cleaned.removed.get(_HIDDEN, set())
    )
    had = {word for number in changed for word in cleaned.inspections[number].words if len(word) > 2}
    if not had:
        return had
    had |= {date for page in paper.pages if page.number in changed for date in dates_in(page.text)}
    return had - _words_and_dates(cleaned.pages[number] for number in numbers) - {"dated"}


def _words_and_dates(pages: Iterable[api.Page]) -> set[str]:
    return {found for page in pages for found in words_in(page.text) | dates_in(page.text)}


def _what_to_look_at(paper: Paper, cleaned: Cleaned, plan: Plan) -> Iterator[str]:
    """Yield warnings of what may be left in a paper that should not be, or was lost from it."""

    def pages(test: Callable[[api.Page], object]) -> str:
        own = api.page_list(at for at, page in enumerate(paper.pages, 1) if test(page))
        return own and f"page {api.shorten(own, 200)} of “{api.shorten(paper.label or paper.title, 80)}”"

    if cleaned.signed:
        yield f"The digital signature on “{paper.title}” does not hold in the bundle."
    if typed_on := pages(lambda page: page.number in cleaned.typed_on):
        yield f"Text boxes that look like labels or typed-on answers are kept, on {typed_on}. See that none is a note."
    if plan.redactions.words:
        yield "Words in a picture, in handwriting or that OCR misread are not redacted. Read the result."
        if scans := pages(lambda page: page.unreadable or cleaned.inspections[page.number].may_be_a_scan):
            yield f"Look hardest at the scans: {scans}."
        if left := pages(lambda page: plan.redactions.has_a_part(page.text)):
            yield f"A part of what you redacted is still on {left}."


def _account(paper: Paper, removed: Mapping[str, set[int]]) -> Iterator[str]:
    """Say what was removed from a paper, but never its words, since the report may be sent on."""
    for what, numbers in removed.items():
        own = [at for at, page in enumerate(paper.pages, 1) if page.number in numbers]
        if own or 0 in numbers:
            where = f", on its page {api.shorten(api.page_list(own), 200)}" if own and 0 not in numbers else ""
            yield f"{what}, from “{api.shorten(paper.label or paper.title, 80)}”{where}."


def _inspect(file: Path, cleaned: Cleaned, progress: Callable[[], None]) -> None:
    with pypdfium2.PdfDocument(file) as document:
        cleaned.bookmarks = _bookmarks(document)
    stored_pages = inspecting.loaded((file, number) for number in cleaned.pages)
    for (number, extracted), stored in zip(cleaned.pages.items(), stored_pages, strict=True):
        progress()
        cleaned.inspections[number] = inspecting.inspect(stored, extracted)


def _clean(plan: Plan, file: Path, copy: Path, cleaned: Cleaned, areas: dict[int, list[Box]]) -> None:
    with kit.streamed(file) as pdf:
        form = pdf.Root.get("/AcroForm")
        form = form if isinstance(form, Dictionary) else Dictionary()
        redrawn, hidden_layers = bool(form.get("/NeedAppearances")), _hidden_layers(pdf)
        kept, pictured, layered = {}, [], set()
        texts = {number: page.text for number, page in cleaned.pages.items()}

        def finder(number: int) -> blacking_out.Find:
            return partial(plan.redactions.spans, beside="\n".join(texts.get(number + step, "") for step in (-1, 1)))

        for number, page in enumerate(pdf.pages, 1):
            if not (text := cleaned.pages.get(number)):
                page.obj.Resources, page.obj.Contents, page.obj.Annots = Dictionary(), Array(), Array()
                continue
            kept[number], shown = _sort_annotations(plan, page, cleaned, number, areas, hidden_layers)
            hides = cleaned.inspections[number].hides or Fate.COVER in (fate for _, fate in shown)
            if hidden_layers and hidden_layers & volumes.object_sizes(page).keys():
                layered.add(number)
            if hides or number in layered:
                cleaned.note(_HIDDEN, number)
            if number in areas or finder(number)(text.text):
                cleaned.note(_REDACTED, number)
            if any(number in cleaned.removed.get(what, ()) for what in (_HIDDEN, _REDACTED)) or not all(
                annotations.can_be_flattened(one, redrawn=redrawn) for one, _ in shown
            ):
                pictured.append(number)
        if pictured:
            kit.save(pdf, copy)
            _replace_with_pictures(pdf, copy, cleaned, {number: finder(number) for number in pictured}, areas)
        for number in layered:  # Its extracted text has the hidden layer's words among the rest, so none can be kept.
            cleaned.pages[number] = blacking_out.with_lines(cleaned.pages[number], [], source=api.TextSource.FAILED)
        if redrawn:
            pdf.generate_appearance_streams()
        pdf.flatten_annotations("screen")
        for number, page in enumerate(pdf.pages, 1):
            page.obj.Annots = Array(kept.get(number, []))
        _remove_private_data(pdf, cleaned)
        kit.save(pdf, copy, pdf.pdf_version)


def _replace_with_pictures(
    pdf: pikepdf.Pdf, saved: Path, cleaned: Cleaned, finders: dict[int, blacking_out.Find], areas: dict[int, list[Box]]
) -> None:
    """Replace the pages that have `finders` with pictures. They are drawn from `saved`, a file of `pdf` as it is."""
    with pypdfium2.PdfDocument(saved) as drawn:
        drawn.init_forms()
        for number, find in finders.items():
            page, scan = drawn[number - 1], cleaned.inspections[number].may_be_a_scan
            cleaned.pages[number] = blacking_out.replace_with_picture(
                pdf, page, cleaned.pages[number], find, areas.get(number, ()), scan=scan
            )
            pdf.pages[number - 1].obj.Annots = Array()
            page.close()


def _sort_annotations(
    plan: Plan,
    page: pikepdf.Page,
    cleaned: Cleaned,
    number: int,
    areas: dict[int, list[Box]],
    layers: set[tuple[int, int]],
) -> tuple[list[Dictionary], list[tuple[Dictionary, Fate]]]:
    """Leave on a page only the annotations that become a part of it. Returns those that stay as they are, and these."""
    kept, shown, text = [], list[tuple[Dictionary, Fate]](), cleaned.pages[number]
    for one, fate in annotations.of_page(page, cleaned.inspections[number].unshown_at, layers):
        stays = fate is Fate.LINK or (plan.keep_comments and fate in (Fate.COMMENT, Fate.DRAWING, Fate.TEXT_BOX))
        if fate in (Fate.SHOWN, Fate.COVER):
            shown.append((one, fate))
            cleaned.signed |= isinstance(one.get("/V"), Dictionary)
            if one.get("/Subtype") == Name.FreeText and fate is Fate.SHOWN:
                cleaned.typed_on.add(number)
            if one.get("/Subtype") == Name.Redact:
                areas.setdefault(number, []).extend(annotations.boxes_of(one, page, text.turns))
        elif stays and number not in areas and not plan.redactions.spans(annotations.words_of(one)):
            kept.append(annotations.plain_link(one) if fate is Fate.LINK else one)
        elif fate in _REMOVED:
            cleaned.note(_REMOVED[fate], number)
            if one.get("/Subtype") == Name.FreeText:  # Its words were read with the page's, and may be in OCR's lines.
                (left, top, right, bottom), *_ = *annotations.boxes_of(one, page, text.turns), (0, 0, 0, 0)
                lines = (
                    line
                    for line in cleaned.pages[number].all_lines
                    if line.font
                    or not (left < line.right and line.left < right and top < line.bottom and line.top < bottom)
                )
                cleaned.pages[number] = blacking_out.with_lines(text, lines)
    page.obj.Annots = Array([one for one, _ in shown])
    return kept, shown


def _hidden_layers(pdf: pikepdf.Pdf) -> set[tuple[int, int]]:
    """Return the ids of the layers that a viewer does not show at first."""
    layers = pdf.Root.get("/OCProperties")
    if not isinstance(layers, Dictionary) or not isinstance(default := layers.get("/D"), Dictionary):
        return set()
    hidden = layers.get("/OCGs") if default.get("/BaseState") == Name.OFF else default.get("/OFF")
    return (
        {one.objgen for one in hidden.as_list() if isinstance(one, Dictionary)} if isinstance(hidden, Array) else set()
    )


def _bookmarks(document: pypdfium2.PdfDocument) -> list[Bookmark]:
    found = ((one, one.get_dest()) for one in islice(document.get_toc(), _MAX_BOOKMARKS))
    return [
        Bookmark(api.one_line(one.get_title()), index + 1, one.level)
        for one, target in found
        if target and (index := target.get_index()) is not None
    ]


def _remove_private_data(pdf: pikepdf.Pdf, cleaned: Cleaned) -> None:
    """Remove what pages carry unseen. Of the file as a whole, only its pages and its layers are copied further."""
    names = pdf.Root.get("/Names")
    names = names if isinstance(names, Dictionary) else Dictionary()
    opening = pdf.Root.get("/OpenAction")
    for what, found in (
        (_METADATA, bool(pdf.trailer.get("/Info"))),
        (_EMBEDDED, "/EmbeddedFiles" in names),
        (_SCRIPTS, "/JavaScript" in names or (isinstance(opening, Dictionary) and opening.get("/S") != Name.GoTo)),
    ):
        if found:
            cleaned.note(what)
    if descriptions.remove(pdf):
        cleaned.note("Descriptions for screen readers")
    if "/AcroForm" in pdf.Root:
        del pdf.Root.AcroForm
    for item in (item for item in pdf.objects if isinstance(item, Dictionary | Stream)):
        for key in _PRIVATE_KEYS.keys() & item.keys():
            cleaned.note(_PRIVATE_KEYS[key])
            del item[key]
        if isinstance(item, Stream) and item.get("/Filter") in (Name.DCTDecode, Array([Name.DCTDecode])):
            whole = item.read_raw_bytes()
            if (bare := _without_exif(whole)) != whole:
                cleaned.note(_METADATA)
                parameters = item.get("/DecodeParms")
                item.write(bare, filter=Name.DCTDecode)
                if parameters is not None:
                    item.DecodeParms = parameters[0] if isinstance(parameters, Array) else parameters


def _without_exif(jpeg: bytes) -> bytes:
    """Return a JPEG without the segments that say where and with what it was taken. Its pixels are untouched."""
    kept, at = [jpeg[:2]], 2
    while jpeg[at : at + 1] == b"\xff" and (b"\xe0" <= jpeg[at + 1 : at + 2] <= b"\xfe"):
        end = at + 2 + int.from_bytes(jpeg[at + 2 : at + 4])
        kept += [] if _EXIF.match(jpeg, at) else [jpeg[at:end]]
        at = end
    return b"".join([*kept, jpeg[at:]])
