"""The reader, which shows a whole bundle beside its index and one member's card, and the "Go to page" form's route."""

import re
from functools import partial
from itertools import groupby
from uuid import UUID

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from paperbook.db.connection import Pool
from paperbook.db.tables import page_ranges, pages
from paperbook.db.tables.projection import row_of
from paperbook.domain.bundle import BundleState, Row
from paperbook.domain.text import one_line
from paperbook.errors import NotFoundError
from paperbook.plugins.specs import Scope
from paperbook.plugins.views import OpenBundle
from paperbook.web import access
from paperbook.web.access import CallerDesk
from paperbook.web.api.pages import page_numbers
from paperbook.web.render import Renderer, page_url
from paperbook.web.state import PoolDep, RendererDep

routes = access.router("/bundles/{bundle_id}")

_MAX_TYPED = 200
_TO_LAST = r"(?: ?(?:[-–—]|to) ?\[?\w+\]?)?"
_IN_PDF = re.compile(rf"(?i)\(?\bpdf(?: ?(?:pages?|pp?)\b)?\.? ?(?P<first>[0-9]{{1,6}}){_TO_LAST}\)?")
_CITED = re.compile(
    rf"(?i)(?:^|, |\bat )(?:(?:pages?|pg|pp?)(?:\. ?| |(?=\d))(?:no\.? ?)?)?\[?(?P<first>\w+)\]?{_TO_LAST}[ .,;]*$"
)


@routes.get("/members/{ordinal}")
async def member_page(
    pool: PoolDep, renderer: RendererDep, desk: CallerDesk, request: Request, bundle_id: UUID, ordinal: int
) -> Response:
    """Open the reader at a member, chosen by its ordinal."""
    view = await desk.open(bundle_id)
    return await _show(pool, renderer, request, view, row_of(view.bundle, ordinal), None)


@routes.get("/pages/{number}")
async def member_by_page(
    pool: PoolDep, renderer: RendererDep, desk: CallerDesk, request: Request, bundle_id: UUID, number: int
) -> Response:
    """Open the reader at a PDF page.

    Citations use this URL, because a page's number survives a recut and an ordinal may not.
    """
    view = await desk.open(bundle_id)
    if not 1 <= number <= view.bundle.pages:
        raise NotFoundError(f"The bundle has no PDF page {number}. It has {view.bundle.pages}.")
    return await _show(pool, renderer, request, view, view.bundle.member_at(number), number)


@routes.get("/go")
async def printed_page(
    pool: PoolDep, renderer: RendererDep, desk: CallerDesk, request: Request, bundle_id: UUID, page: str = ""
) -> Response:
    """Redirect to the page with this printed number if exactly one has it; otherwise list the candidates.

    "PDF 71" means a position in the PDF, as does a plain number if the bundle has no printed numbers. A citation such
    as "Annexure P-1, pp. 48–52 (PDF 66–70)" leads to its first page.
    """
    view, page = await desk.open(bundle_id), one_line(page)[:_MAX_TYPED]
    in_pdf, cited = _IN_PDF.search(page), _CITED.search(_IN_PDF.sub("", page))
    found = [match.number for match in await page_numbers(pool, bundle_id, page)]
    if cited and not found:
        found = [match.number for match in await page_numbers(pool, bundle_id, cited["first"])]
    number = in_pdf["first"] if in_pdf else cited["first"] if cited else ""
    position = int(number) if number.isdecimal() and 1 <= int(number) <= view.bundle.pages else None
    unnumbered = not view.printed and (in_pdf or view.bundle.state is not BundleState.QUEUED)
    if position and ((position in found and in_pdf) or unnumbered or (in_pdf and not cited)):
        found = [position]
    elif position and in_pdf:  # The two numbers disagree, so the citation may be of another bundle.
        return _choice(renderer, request, view, page, found, position)
    if len(found) == 1:
        return RedirectResponse(page_url(bundle_id, found[0]), 303)
    return _choice(renderer, request, view, page, found, position)


def _choice(
    renderer: Renderer, request: Request, view: OpenBundle, typed: str, found: list[int], position: int | None
) -> Response:
    """Render the list of the pages that a person may have meant."""
    values = {"bundle": view.bundle, "status": view.status, "printed": view.printed}
    return renderer.page(request, "go", 200 if found else 404, typed=typed, found=found, position=position, **values)


async def _show(
    pool: Pool, renderer: Renderer, request: Request, view: OpenBundle, row: Row | None, start: int | None
) -> Response:
    """Render the reader at PDF page `start`, beside the card of the member `row`, if the bundle has members."""
    bundle, layout = view.bundle, None
    if "x-live-parts" not in request.headers:  # An open reader asks again only for what is beside the pages.
        async with pool.connection() as conn:
            shapes = await pages.shapes(conn, bundle.id, 1, bundle.pages)
        sizes = (shapes[number][:2] if number in shapes else (595, 842) for number in range(1, bundle.pages + 1))
        layout = {
            "sizes": [[*size, len(list(run))] for size, run in groupby(sizes)],
            "printed": {number: str(printed) for number, printed in view.printed.items()},
        }
    async with pool.connection() as conn:
        preview, _ = (None, None) if bundle.members else await page_ranges.outlook(conn, bundle.id)
    return renderer.page(
        request,
        "reader",
        preview=preview or (),
        bundle=bundle,
        status=view.status,
        row=row,
        read=(await view.readings(row.ordinal))[row.ordinal] if row else None,
        panels=renderer.panels[Scope.MEMBER],
        printed=view.printed,
        citation=partial(view.desk.citations.pieces, bundle),
        shape=layout,
        start=start or (row.first_page if row else 1),
    )
