"""Builds links and bookmarks. Like every module here that imports pikepdf, it is loaded only in a child process."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pikepdf
from pikepdf import Array, Dictionary, Name

from paperbook import api
from paperbook.api import pdf as kit
from paperbook_court_bundle.papers import Paper, first_pages, main_at


class Link(NamedTuple):
    """A link from a rectangle on `page` to the page `to`. Both count from 0, across all the papers."""

    page: int
    rectangle: pikepdf.Rectangle
    to: int


def destination(page: pikepdf.Page) -> Array:
    """Return a PDF destination for the top of the page, which keeps the viewer's current zoom."""
    matrix, _, height = kit.upright(page, 0)
    return Array([page.obj, Name.XYZ, *matrix.transform((0, height)), None])


def add_link(pdf: pikepdf.Pdf, page: pikepdf.Page, rectangle: pikepdf.Rectangle, **target: pikepdf.Object) -> None:
    """Add a link with no border, so that the page looks the same. `target` holds its PDF entries, such as `Dest`."""
    link = Dictionary(Type=Name.Annot, Subtype=Name.Link, Rect=rectangle.as_array(), Border=[0, 0, 0])
    for key, value in target.items():
        link[f"/{key}"] = value
    existing = page.obj.get("/Annots")
    page.obj.Annots = Array([*(existing.as_list() if isinstance(existing, Array) else ()), pdf.make_indirect(link)])


def mention_links(papers: Sequence[Paper], pages: Sequence[pikepdf.Page]) -> Iterator[Link]:
    """Yield a link for each place where the main document mentions another by its label.

    `pages` is the pages of all the papers, before any is rotated or stamped.
    """
    starts: dict[object, list[int]] = {}
    for paper, start in zip(papers, first_pages(papers), strict=True):
        parsed = api.Label.parse(paper.label)
        # A relabelled paper gets no link, and its old label must not lead to the paper that has that label now.
        # Entering both labels twice makes them ambiguous, so neither is linked.
        relabelled = parsed and paper.known_as and parsed[0].key != paper.known_as.key
        for label in filter(None, (parsed and parsed[0], paper.known_as if relabelled else None)):
            starts.setdefault(label.key, []).extend([start] * (2 if relabelled else 1))
    main, main_first = papers[main_at(papers)], first_pages(papers)[main_at(papers)]
    main_pages = {page.number: page for page in main.pages}
    # A label that two papers share is left unlinked: a link to the wrong one would look right.
    found = [
        (main_pages[mention.page], *mention.span, starts[mention.label.key][0])
        for mention in api.mentions(main.pages)
        if mention.span and not mention.anothers and len(starts.get(mention.label.key, ())) == 1
    ]
    for (page, _, _, to), boxes in zip(found, kit.locate_spans(main.file, [span[:3] for span in found]), strict=True):
        index = main_first + main.position(page.number)
        matrix, width, height = kit.upright(pages[index], page.turns)
        for left, top, right, bottom in boxes:
            edges = (left * width, (1000 - bottom) * height, right * width, (1000 - top) * height)
            yield Link(index, matrix.transform(pikepdf.Rectangle(*(edge / 1000 for edge in edges))), to)


def sections_of(paper: Paper) -> list[tuple[str, int]]:
    """Return each section's heading and its page, counted from 0 within the paper.

    A paper with only one section returns none, because that bookmark would repeat the paper's title.
    """
    sections = [(heading, paper.position(page)) for heading, page in paper.sections]
    return sections if len(sections) > 1 else []
