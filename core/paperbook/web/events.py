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
    """A response of server-sent events."""

    media_type = "text/event-stream"


def stream(request: Request, bundle_id: UUID, event: str, render: Callable[[Snapshot], str]) -> EventStream:
    """Return a stream that sends `render(snapshot)` as an `event`, at once and after each change to the bundle.

    `render` must not depend on the caller, because its result is shared by all streams of this event.
    """
    live = state_of(request).live_updates

    async def events() -> AsyncIterator[str]:
        with suppress(HTTPException, psycopg.OperationalError):
            async with aclosing(live.follow(bundle_id)) as updates:
                async for update in updates:
                    async with live.turn:  # The caller may have been signed out, or removed from the matter.
                        await access.authorize(request)
                    if update and event not in update.rendered:
                        lines = re.split("[\r\n]+", render(update.snapshot))
                        update.rendered[event] = (
                            f"event: {event}\n" + "".join(f"data: {line}\n" for line in lines) + "\n"
                        )
                    yield update.rendered[event] if update else "event: quiet\ndata:\n\n"

    return EventStream(events(), headers={"X-Accel-Buffering": "no"})
