"""Links and bookmarks. Like every module here that imports pikepdf, it is loaded only in a child process."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pikepdf
from pikepdf import Array, Dictionary, Name

from paperbook import api
from paperbook.api import pdf as kit
from paperbook_court_bundle.papers import Paper


class Link(NamedTuple):
    """Its pages count from 0, through all the papers."""

    page: int
    rectangle: pikepdf.Rectangle
    to: int


def destination(page: pikepdf.Page) -> Array:
    """The top of the page, at whatever zoom the reader has chosen."""
    matrix, _, height = kit.upright(page, 0)
    return Array([page.obj, Name.XYZ, *matrix.transform((0, height)), None])


def add_link(pdf: pikepdf.Pdf, page: pikepdf.Page, rectangle: pikepdf.Rectangle, **target: pikepdf.Object) -> None:
    """It has no border, so the page looks as it did."""
    link = Dictionary(Type=Name.Annot, Subtype=Name.Link, Rect=rectangle.as_array(), Border=[0, 0, 0])
    for key, value in target.items():
        link[f"/{key}"] = value
    known = page.obj.get("/Annots")
    page.obj.Annots = Array([*(known.as_list() if isinstance(known, Array) else ()), pdf.make_indirect(link)])


def mention_links(papers: Sequence[Paper], pages: Sequence[pikepdf.Page]) -> Iterator[Link]:
    """From each place where the first paper names one of the others. `pages` is all the papers', as they came."""
    starts: dict[object, list[int]] = {}
    for paper, start in zip(papers, firsts(papers), strict=True):
        own = api.Label.parse(paper.label)
        # Under a new label it gets no link, and its old one must not lead to the paper that has that now.
        changed = own and paper.known_as and own[0].key != paper.known_as.key
        for label in filter(None, (own and own[0], paper.known_as if changed else None)):
            starts.setdefault(label.key, []).extend([start] * (2 if changed else 1))
    main = papers[0]
    text = {page.number: page for page in main.pages}
    # A label that two papers bear is left unlinked: a link to the wrong one would look right.
    found = [
        (text[mention.page], *mention.span, starts[mention.label.key][0])
        for mention in api.mentions(main.pages)
        if mention.span and not mention.anothers and len(starts.get(mention.label.key, ())) == 1
    ]
    for (page, _, _, to), boxes in zip(found, kit.locate_spans(main.file, [span[:3] for span in found]), strict=True):
        index = page.number - main.pages[0].number
        matrix, width, height = kit.upright(pages[index], page.turns)
        for left, top, right, bottom in boxes:
            edges = (left * width, (1000 - bottom) * height, right * width, (1000 - top) * height)
            yield Link(index, matrix.transform(pikepdf.Rectangle(*(edge / 1000 for edge in edges))), to)


def firsts(papers: Sequence[Paper]) -> list[int]:
    return [sum(len(paper.pages) for paper in papers[:index]) for index in range(len(papers))]


def sections_of(paper: Paper) -> list[tuple[str, int]]:
    """Each heading, and its page counted from the paper's first. One alone would only repeat the paper's title."""
    sections = [(heading, page - paper.pages[0].number) for heading, page in paper.sections]
    return sections if len(sections) > 1 else []
