"""A bundle's state as server-sent events. Each holds the whole state, so a reconnect needs no replay."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, suppress
from uuid import UUID

import psycopg
from fastapi import HTTPException, Request
from fastapi.responses import StreamingResponse

from paperbook.bundles.snapshot import Snapshot
from paperbook.web import access
from paperbook.web.state import state_of


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


def stream(request: Request, bundle_id: UUID, event: str, render: Callable[[Snapshot], str]) -> EventStream:
    """`render` must give the same for every caller: its result is shared."""

    async def events() -> AsyncIterator[str]:
        with suppress(HTTPException, psycopg.OperationalError):
            async with aclosing(state_of(request).live_updates.follow(bundle_id)) as looks:
                async for look in looks:
                    await access.authorize(request)  # They may have been signed out, or taken off the matter.
                    if look and event not in look.rendered:
                        lines = re.split("[\r\n]+", render(look.snapshot))
                        look.rendered[event] = f"event: {event}\n" + "".join(f"data: {line}\n" for line in lines) + "\n"
                    yield look.rendered[event] if look else "event: quiet\ndata:\n\n"

    return EventStream(events(), headers={"X-Accel-Buffering": "no"})
