"""The HTML page that shows a member's card beside its pages, and the "Go to page" form's route."""

import re
from uuid import UUID

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from paperbook.db.connection import Pool
from paperbook.db.tables import pages
from paperbook.domain.bundle import Row
from paperbook.errors import NotFoundError
from paperbook.plugins.desk import View
from paperbook.web import access
from paperbook.web.access import CallerDesk
from paperbook.web.api.bundles import row_of
from paperbook.web.api.pages import page_numbers
from paperbook.web.render import Renderer, page_url
from paperbook.web.state import PoolDep, RendererDep

routes = access.router("/bundles/{bundle_id}")


@routes.get("/members/{ordinal}")
async def member_page(
    pool: PoolDep, renderer: RendererDep, desk: CallerDesk, request: Request, bundle_id: UUID, ordinal: int
) -> Response:
    """Show a member, chosen by its ordinal."""
    view = await desk.open(bundle_id)
    return await _show(pool, renderer, request, view, row_of(view.bundle, ordinal), None)


@routes.get("/pages/{number}")
async def member_by_page(
    pool: PoolDep, renderer: RendererDep, desk: CallerDesk, request: Request, bundle_id: UUID, number: int
) -> Response:
    """Show the member that contains a PDF page, or all pages if the bundle has no members.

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

    "PDF 71" means a position in the PDF, as does a plain number if the bundle has no printed numbers.
    """
    view = await desk.open(bundle_id)
    found = [match.number for match in await page_numbers(pool, bundle_id, page)]
    numeric = re.fullmatch(r"(?i)\s*(pdf)?\s*([0-9]{1,6})\s*", page)
    position = int(numeric[2]) if numeric and 1 <= int(numeric[2]) <= view.bundle.pages else None
    if numeric and position and (numeric[1] or not view.printed):
        found = [position]
    if len(found) == 1:
        return RedirectResponse(page_url(bundle_id, found[0]), 303)
    values = {"bundle": view.bundle, "status": view.status, "printed": view.printed}
    return renderer.page(request, "go", 200 if found else 404, typed=page, found=found, position=position, **values)


async def _show(
    pool: Pool, renderer: Renderer, request: Request, view: View, row: Row | None, start: int | None
) -> Response:
    """Render a member's page, scrolled to PDF page `start`. With `row` None, show all of the bundle's pages."""
    first, last = (row.first_page, row.last_page) if row else (1, view.bundle.pages)
    async with pool.connection() as conn:
        shapes = await pages.shapes(conn, view.bundle.id, first, last)
    return renderer.page(
        request,
        "member",
        bundle=view.bundle,
        status=view.status,
        row=row,
        read=(await view.readings(row.ordinal))[row.ordinal] if row else None,
        panels=renderer.member_panels,
        printed=view.printed,
        numbers=range(first, last + 1),
        shapes=shapes,
        start=start,
    )
