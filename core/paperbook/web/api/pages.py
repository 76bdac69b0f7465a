"""A bundle's pages: their numbers, their pictures, and where words stand on them."""

import re
from enum import StrEnum
from typing import Annotated
from uuid import UUID

from fastapi import Header, Query, Response
from pydantic import Field

from paperbook.bundles.snapshot import PrintedJson
from paperbook.db.connection import Pool
from paperbook.db.tables import bundles, pages
from paperbook.db.tables.bundles import BundleRow
from paperbook.domain.pages import Box
from paperbook.errors import ChildError, InputError, NotFoundError
from paperbook.pdf import in_child
from paperbook.web import access
from paperbook.web.api import Json
from paperbook.web.state import ChildrenDep, PoolDep, StoreDep

routes = access.router("/api/v1/bundles/{bundle_id}/pages", tags=["pages"])

DEADLINE = 30


class Size(StrEnum):
    THUMBNAIL = "thumbnail"
    FULL = "full"


_WIDTHS = {Size.THUMBNAIL: 260, Size.FULL: 1500}


class Picture(Response):
    media_type = "image/jpeg"


class PageJson(Json):
    number: int
    printed: PrintedJson | None


class PageText(Json):
    text: str | None


class Quotes(Json):
    quotes: list[Annotated[str, Field(max_length=5000)]] = Field(max_length=50)


class Marks(Json):
    boxes: list[list[Box]] = Field(description="For each quote: left, top, right and bottom, in thousandths.")


@routes.get("")
async def page_numbers(
    pool: PoolDep, bundle_id: UUID, printed: Annotated[str | None, Query(description="Such as 148 or 23A.")] = None
) -> list[PageJson]:
    """Every page, or those that bear a number. An annexure's own numbers may repeat the bundle's."""
    async with pool.connection() as conn:
        bundle, borne = await bundles.require(conn, bundle_id), await pages.printed(conn, bundle_id)
    numbers = list(range(1, bundle.pages + 1))
    if printed is not None:
        typed = re.sub(r"(?i)^(?:page|p\.)|[\s\[\]-]", "", printed.strip())
        numbers = sorted(number for number, found in borne.items() if found.text.lower() == typed.lower())
        numbers = [number for number in numbers if borne[number].text == typed] or numbers  # `I` is not `i`.
    return [PageJson(number=n, printed=PrintedJson(**borne[n]._asdict()) if n in borne else None) for n in numbers]


@routes.get("/{number}/text")
async def page_text(pool: PoolDep, bundle_id: UUID, number: int) -> PageText:
    """Null until the page has been extracted."""
    await _with_page(pool, bundle_id, number)
    async with pool.connection() as conn:
        found = await pages.between(conn, bundle_id, number, number)
    return PageText(text=found[0].text if found else None)


@routes.get("/{number}/picture", response_class=Picture)
async def page_pictures(
    pool: PoolDep,
    store: StoreDep,
    children: ChildrenDep,
    bundle_id: UUID,
    number: int,
    size: Size = Size.FULL,
    if_none_match: Annotated[str, Header()] = "",
) -> Response:
    """Turned so that its text is upright."""
    bundle = await _with_page(pool, bundle_id, number)
    async with pool.connection() as conn:
        shape = (await pages.shapes(conn, bundle_id, number, number)).get(number)
    turns = shape.turns if shape else 0
    # A browser may keep it, but must ask each time: the person may have been taken off the matter.
    headers = {"ETag": f'"{bundle.working_sha256[:16]}-{turns}"', "Cache-Control": "private, no-cache"}
    if if_none_match == headers["ETag"]:
        return Picture(None, 304, headers)
    async with store.local(bundle.working_key) as working:
        try:
            jpeg = await children.call(in_child.picture, working, number, _WIDTHS[size], turns, deadline=DEADLINE)
        except ChildError as error:
            raise InputError(f"The page cannot be drawn: {error}") from error
    return Picture(jpeg, headers=headers)


@routes.post("/{number}/marks")
async def marks(
    pool: PoolDep, store: StoreDep, children: ChildrenDep, bundle_id: UUID, number: int, asked: Quotes
) -> Marks:
    """Where quotes stand on the page's picture. It changes nothing: it is a POST to keep them out of the address."""
    bundle = await _with_page(pool, bundle_id, number)
    async with pool.connection() as conn:
        found = await pages.between(conn, bundle_id, number, number)
    if not found:
        return Marks(boxes=[[] for _ in asked.quotes])
    async with store.local(bundle.working_key) as working:
        return Marks(boxes=await children.call(in_child.locate, working, found[0], asked.quotes, deadline=DEADLINE))


async def _with_page(pool: Pool, bundle_id: UUID, number: int) -> BundleRow:
    async with pool.connection() as conn:
        bundle = await bundles.require(conn, bundle_id)
    if not 1 <= number <= bundle.pages:
        raise NotFoundError(f"The bundle has no PDF page {number}. It has {bundle.pages}.")
    return bundle
