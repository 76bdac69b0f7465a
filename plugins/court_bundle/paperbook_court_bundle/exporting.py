"""Exports a received bundle with OCR text, bookmarks and links added. No page is copied, moved or drawn on."""

from collections.abc import Sequence
from pathlib import Path

import pikepdf

from paperbook.api import pdf as kit
from paperbook_court_bundle.navigation import add_link, destination, mention_links, sections_of
from paperbook_court_bundle.papers import Paper, first_pages

SIGNATURE_WARNING = "The bundle is digitally signed, and the signature does not hold for this copy. Keep the original."


def export(papers: Sequence[Paper], out: Path) -> list[str]:
    """Write the bundle to `out`, and return any warnings. `papers` must be all the members of one bundle, in order."""
    with kit.streamed(papers[0].file) as pdf:
        pages = list(pdf.pages)
        for link in list(mention_links(papers, pages)):
            add_link(pdf, pages[link.page], link.rectangle, Dest=destination(pages[link.to]))
        kit.add_ocr_text(pdf, {page.number - 1: page for paper in papers for page in paper.pages})
        with pdf.open_outline() as outline:
            received, outline.root[:] = list(outline.root), []
            for paper, first in zip(papers, first_pages(papers), strict=True):
                outline.root.append(item := pikepdf.OutlineItem(paper.particulars, destination(pages[first])))
                item.children += (
                    pikepdf.OutlineItem(h, destination(pages[first + at])) for h, at in sections_of(paper)
                )
                item.is_closed = bool(first)
            if received:
                outline.root.append(item := pikepdf.OutlineItem("Bookmarks as received", destination(pages[0])))
                item.children, item.is_closed = received, True
        pdf.Root.PageMode = pikepdf.Name.UseOutlines
        kit.save(pdf, out)
        form = pdf.Root.get("/AcroForm")
        return [SIGNATURE_WARNING] if isinstance(form, pikepdf.Dictionary) and int(form.get("/SigFlags", 0)) & 1 else []
