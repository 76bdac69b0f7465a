"""The connection to the server."""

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

PAUSE = 0.5


class RejectedError(PaperbookError):
    pass


class ServerClient:
    def __init__(self, server: str, token: str) -> None:
        self._server = server
        self._authorization = {"Authorization": f"Bearer {token}"}
        self._reached = True
        self._client = httpx2.AsyncClient(
            base_url=server,
            timeout=httpx2.Timeout(LONG_POLL + 20, connect=5),
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=2),
            verify=ssl.create_default_context(),
            trust_env=False,  # A proxy named in the environment would see the documents.
        )

    async def ask(self, what: str, message: BaseModel, *, patient: bool = True) -> Any:
        sent = {"json": message.model_dump(mode="json"), "headers": self._authorization}
        return await self._send("POST", f"{ROOT}/{what}", patient, sent)

    async def put(self, url: str, body: BaseModel) -> None:
        """The URL is its own authority, and the token is not sent."""
        await self._send("PUT", url, True, {"json": body.model_dump(mode="json")})

    async def close(self) -> None:
        await self._client.aclose()

    async def _send(self, method: str, path: str, patient: bool, sent: dict[str, Any]) -> Any:
        """While `patient`, it waits out the server's absence. Everything that is sent is safe to send twice."""
        while True:
            try:
                response = await self._client.request(method, path, **sent)
                if response.status_code not in (502, 503, 504):
                    self._reached = True
                    return _answer(response)
                cause = f"HTTP {response.status_code}"
            except httpx2.TransportError as error:
                cause = str(error) or type(error).__name__
            if not patient:
                raise PaperbookError(f"Cannot reach {self._server}: {cause}.")
            if self._reached:
                log.warning("cannot reach the server, and will keep trying: %s", cause)
            self._reached = False
            await asyncio.sleep(PAUSE)


def _answer(response: httpx2.Response) -> Any:
    try:
        body = response.json() if response.content else None
    except ValueError:
        raise RejectedError(f"The server answered HTTP {response.status_code}, and not as Paperbook does.") from None
    if response.is_success:
        return body
    said = body.get("error") if isinstance(body, dict) else None
    if response.status_code == 410:
        raise ReplacedError
    raise (ConfigError if response.status_code in (401, 409) else RejectedError)(said or f"HTTP {response.status_code}")
