"""An isolated clerk's HTTP client."""

import asyncio
import logging
import ssl
from typing import Any

import httpx2
from pydantic import BaseModel

from paperbook.accounts.signed_urls import ROOT
from paperbook.errors import ConfigError, PaperbookError
from paperbook.jobs.attempts import ReplacedError
from paperbook.worker.isolated.messages import LONG_POLL

log = logging.getLogger(__name__)

RETRY_DELAY = 0.5
"""Seconds between attempts to reach the server."""


class RejectedError(PaperbookError):
    """The server rejected a request, or its response was not JSON."""


class ServerClient:
    """Calls the server's routes for isolated clerks.

    A request raises `ReplacedError` if the lease or its bundle is gone (410), `ConfigError` if the token or the set-up
    is wrong (401, 409), and `RejectedError` for any other error response.
    """

    def __init__(self, server: str, token: str) -> None:
        self._server = server
        self._authorization = {"Authorization": f"Bearer {token}"}
        self._reachable = True
        self._client = httpx2.AsyncClient(
            base_url=server,
            timeout=httpx2.Timeout(LONG_POLL + 20, connect=5),
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=2),
            verify=ssl.create_default_context(),
            trust_env=False,  # A proxy named in the environment would see the documents.
        )

    async def ask(self, route: str, message: BaseModel, *, retry: bool = True) -> Any:
        """POST a message to a route, and return the decoded response. With `retry`, wait out a server outage."""
        options = {"json": message.model_dump(mode="json"), "headers": self._authorization}
        return await self._send("POST", f"{ROOT}/{route}", retry, options)

    async def put(self, url: str, body: BaseModel) -> None:
        """PUT a body to a signed URL. The signature authorizes it, so the token is not sent."""
        await self._send("PUT", url, True, {"json": body.model_dump(mode="json")})

    async def close(self) -> None:
        await self._client.aclose()

    async def _send(self, method: str, path: str, retry: bool, options: dict[str, Any]) -> Any:
        """Send a request. With `retry`, repeat it until the server is reachable: every request is safe to repeat."""
        while True:
            try:
                response = await self._client.request(method, path, **options)
                if response.status_code not in (502, 503, 504):
                    self._reachable = True
                    return _parse_response(response)
                cause = f"HTTP {response.status_code}"
            except httpx2.TransportError as error:
                cause = str(error) or type(error).__name__
            if not retry:
                raise PaperbookError(f"Cannot reach {self._server}: {cause}.")
            if self._reachable:
                log.warning("cannot reach the server, and will keep trying: %s", cause)
            self._reachable = False
            await asyncio.sleep(RETRY_DELAY)


def _parse_response(response: httpx2.Response) -> Any:
    try:
        body = response.json() if response.content else None
    except ValueError:
        raise RejectedError(f"The server answered HTTP {response.status_code}, and not as Paperbook does.") from None
    if response.is_success:
        return body
    message = body.get("error") if isinstance(body, dict) else None
    if response.status_code == 410:
        raise ReplacedError
    raise (ConfigError if response.status_code in (401, 409) else RejectedError)(
        message or f"HTTP {response.status_code}"
    )
