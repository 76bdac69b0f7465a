"""The server's end of isolated clerks.

Such a clerk is a worker like any other, whose heartbeat and fetches come over HTTP. So a lease is a job in hand, and
one whose clerk vanishes is rescued by the sweeper.
"""

import asyncio
import json
from importlib.metadata import version
from typing import Any
from uuid import UUID

from fastapi import HTTPException, Request

from paperbook.accounts.signed_urls import ROOT, Signer
from paperbook.config import Config
from paperbook.db.connection import Connection, Pool
from paperbook.db.tables import audit, runs
from paperbook.domain.drops import Drop, DropKey, Outcome
from paperbook.domain.envelope import Envelope
from paperbook.domain.steps import CLERK_STEPS, Step
from paperbook.errors import ConflictError
from paperbook.jobs import attempts, workers
from paperbook.jobs.attempts import Attempt
from paperbook.jobs.kinds import CLERK
from paperbook.jobs.tasks import wait_for_event
from paperbook.web import access
from paperbook.web.access import ClerkToken
from paperbook.web.state import (
    ClerkJobDep,
    ConfigDep,
    DeliveryDep,
    HandlersDep,
    LiveUpdatesDep,
    PoolDep,
)
from paperbook.worker.isolated import messages
from paperbook.worker.isolated.messages import FromClerk, OnLease

routes = access.router(ROOT)

LONGEST_DROP = 16 << 20
HELD_FOR = 5.0
_METADATA = ("x-paperbook-", "x-amz-meta-", "x-meta-")


@routes.post("/hello")
async def hello(pool: PoolDep, config: ConfigDep, token: ClerkToken, said: messages.Hello) -> messages.Welcome:
    if not config.clerks.isolated:
        raise ConflictError("The server reads members itself. Set `isolated = true` under [clerks] in its config")
    if said.version != version("paperbook"):
        raise ConflictError(f"The server is Paperbook {version('paperbook')}. Install the same version for the clerk")
    async with pool.connection() as conn:
        clerk = await workers.register(conn, _identity(token.id), config.worker.stalled_after)
    return messages.Welcome(clerk=clerk, beat_every=min(config.worker.stalled_after / 5, 3), reading=config.reading)


@routes.post("/beat")
async def beat(pool: PoolDep, token: ClerkToken, said: FromClerk) -> messages.Held:
    async with pool.connection() as conn:
        await _own(conn, token.id, said.clerk)
        return messages.Held(leases=[(held.id, held.spent) for held in await workers.held_by(conn, said.clerk)])


@routes.post("/lease")
async def lease(
    pool: PoolDep,
    config: ConfigDep,
    clerks: ClerkJobDep,
    live_updates: LiveUpdatesDep,
    request: Request,
    token: ClerkToken,
    said: FromClerk,
) -> messages.Lease | None:
    """It waits a while for a job, woken as a worker is."""
    until = asyncio.get_running_loop().time() + messages.LONG_POLL
    while asyncio.get_running_loop().time() < until and not live_updates.closed and not await request.is_disconnected():
        queued = live_updates.clerk_queued
        await access.authorize(request)  # Its token may have been revoked while it waited.
        async with pool.connection() as conn:
            await _own(conn, token.id, said.clerk, beat=False)
            signer = await Signer.load(conn)
            attempt = await attempts.take(conn, CLERK, said.clerk, token.firm_id)
        if attempt is None:
            await wait_for_event(queued, 2)  # A job that was put off sends no notification when it is due.
        elif given := await clerks.assignment(UUID(attempt.ids["run_id"])):
            async with pool.connection() as conn:
                await audit.record(conn, "lease", bundle_id=given.envelope.bundle_id, repeats=False)
            urls, parent = _urls(config, signer, given.envelope), attempt.ids.get("traceparent")
            return messages.Lease(job=attempt.id, spent=attempt.spent, traceparent=parent, assignment=given, urls=urls)
        else:
            async with pool.connection() as conn:
                await attempts.succeed(conn, [attempt])
    return None


@routes.post("/standing")
async def standing(
    pool: PoolDep, config: ConfigDep, clerks: ClerkJobDep, token: ClerkToken, said: OnLease
) -> messages.Renewed:
    """With fresh URLs, so that however long a member takes, each need only outlast one request to a model."""
    async with pool.connection() as conn:
        run_id = UUID((await _held(conn, token.id, said)).ids["run_id"])
        envelope = await runs.current_envelope(conn, run_id)
        urls = _urls(config, await Signer.load(conn), envelope) if envelope else {}
    wanted, local_only = await clerks.backend_for(run_id).run_state()
    return messages.Renewed(wanted=wanted, local_only=local_only, urls=urls)


@routes.post("/account")
async def account(pool: PoolDep, clerks: ClerkJobDep, token: ClerkToken, said: messages.CallReport) -> None:
    await clerks.backend_for(await _run_of(pool, token.id, said)).record_call(said.called)


@routes.post("/step")
async def step(pool: PoolDep, clerks: ClerkJobDep, token: ClerkToken, said: messages.StepEnded) -> None:
    await _run_of(pool, token.id, said)
    await clerks.output.step_ended(said.step, said.seconds, said.dropped)


@routes.post("/end")
async def end(pool: PoolDep, handlers: HandlersDep, token: ClerkToken, said: messages.Ended) -> None:
    async with pool.connection() as conn:
        attempt = await _held(conn, token.id, said)
        match said.how:
            case "done":  # If it has not delivered every step, the sweeper refuses the rest.
                await attempts.succeed(conn, [attempt])
            case "handed_back":
                await attempts.requeue(conn, attempt, spend=False)
            case "held":
                await attempts.hold(conn, attempt, said.reason, HELD_FOR)
            case "failed":
                await attempts.fail(conn, attempt, handlers[CLERK.name], said.reason, 0.5)


@routes.post("/leave")
async def leave(pool: PoolDep, token: ClerkToken, said: FromClerk) -> None:
    async with pool.connection() as conn:
        await _own(conn, token.id, said.clerk)
        await workers.leave(conn, said.clerk)


@routes.put("/drops/{rest:path}", openapi_extra={"requestBody": {}})
async def put_drop(
    pool: PoolDep, delivery: DeliveryDep, request: Request, rest: str, expires: str = "", signature: str = ""
) -> dict[str, str]:
    """The signature is the only authority. With a good one, any fault becomes a refusal that the index shows."""
    async with pool.connection() as conn:
        if fault := (await Signer.load(conn)).fault(f"drops/{rest}", expires, signature):
            raise HTTPException(403, fault)
    key = DropKey.parse(f"drops/{rest}")
    try:
        body = await _body(request)
    except ValueError as error:
        body = Drop(**key._asdict(), refusal=str(error)).model_dump(mode="json")
    try:
        first = await delivery.deliver(key, body)
    except LookupError:
        raise HTTPException(410, "The bundle has been deleted.") from None
    return {"outcome": "delivered" if first else Outcome.DUPLICATE_CLAIMED}


async def _body(request: Request) -> dict[str, Any]:
    if request.query_params.keys() - {"expires", "signature"} or any(h.startswith(_METADATA) for h in request.headers):
        raise ValueError("the upload carried metadata that its URL did not sign")
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > LONGEST_DROP:
            raise ValueError("the drop is too large")
    try:
        body = json.loads(content)
        storable = (
            isinstance(body, dict) and b"\\u0000" not in json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
        )
    except (ValueError, RecursionError):
        storable = False
    if not storable:
        raise ValueError("the drop is not a JSON object that can be stored")
    return dict(body)


def _identity(token_id: UUID) -> workers.Identity:
    return workers.Identity(stand_in=False, queues=[CLERK.queue], setup={}, clerk_token=token_id)


def _urls(config: Config, signer: Signer, envelope: Envelope) -> dict[Step, str]:
    keys = {step: str(DropKey(envelope.run_id, step, envelope.ordinal)) for step in CLERK_STEPS}
    return {step: signer.url(key, config.clerks.url_lifetime) for step, key in keys.items()}


async def _own(conn: Connection, token_id: UUID, clerk: int, *, beat: bool = True) -> None:
    """A clerk that was taken for dead has lost its row, and gets it back only by a heartbeat of its own."""
    known = await workers.clerk_token_of(conn, clerk)
    if known is not None and known != (token_id,):
        raise HTTPException(403, "That is another process's number.")
    if beat:
        await workers.beat(conn, clerk, _identity(token_id))
    elif known is None:
        raise HTTPException(403, "The clerk's heartbeat has lapsed.")


async def _held(conn: Connection, token_id: UUID, said: OnLease) -> Attempt:
    if await workers.clerk_token_of(conn, said.clerk) == (token_id,):
        for attempt in await workers.held_by(conn, said.clerk):
            if (attempt.id, attempt.spent) == (said.job, said.spent):
                return attempt
    raise HTTPException(410, "The lease has been taken over.")


async def _run_of(pool: Pool, token_id: UUID, said: OnLease) -> UUID:
    """The run of a lease. Raises if the lease has been taken over."""
    async with pool.connection() as conn:
        return UUID((await _held(conn, token_id, said)).ids["run_id"])
