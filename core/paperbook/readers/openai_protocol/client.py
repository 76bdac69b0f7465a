"""One chat completion, through the `openai` SDK. It takes long to import, so only this module does."""

import json
import logging
import time
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
import openai

from paperbook.config import Leg
from paperbook.domain.reader import ReaderError, TransientError, Usage
from paperbook.domain.text import one_line, shorten

logging.getLogger("openai").setLevel(logging.CRITICAL)  # OPENAI_LOG would have it log whole prompts.

_HEADERS = (
    "host",
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "user-agent",
)
_PER_CLIENT = 16
"""Requests at once. A client looks over all of its connections whenever a request begins or ends."""


class ChatClient:
    def __init__(self, leg: Leg, key: str | None) -> None:
        self._leg = leg
        self._key = key
        self._tls = httpx2.create_ssl_context(trust_env=leg.is_external)  # It is slow to make, so the clients share it.
        self._requests_of = {self._new_client(): 0}

    def _new_client(self) -> openai.AsyncOpenAI:
        return openai.AsyncOpenAI(
            base_url=self._leg.base_url,
            api_key="set in _own_headers",
            max_retries=0,
            timeout=None,  # Its time-out is per read, which a dripping answer outlives. The caller has a deadline.
            # A redirect, or a proxy named in the environment, would take the text where the config does not say.
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False,
                trust_env=self._leg.is_external,
                verify=self._tls,
                event_hooks={"request": [self._own_headers]},
            ),
        )

    async def _post(self, settings: dict[str, Any]) -> httpx2.Response:
        with_room = (client for client, requests in self._requests_of.items() if requests < _PER_CLIENT)
        client = next(with_room, None) or self._new_client()
        self._requests_of[client] = self._requests_of.get(client, 0) + 1
        try:
            return await client.post("/chat/completions", body=settings, cast_to=httpx2.Response)
        finally:
            self._requests_of[client] -= 1

    async def _own_headers(self, request: Any) -> None:
        """The SDK adds headers from OPENAI_* variables, which were meant for some other server."""
        for name in [name for name in request.headers if name not in _HEADERS]:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    async def complete(self, settings: dict[str, Any], usage: Usage) -> str:
        """The answer's text. The SDK raises nothing for most bad answers, so the body is read here.

        Its typed `create` would spend longer checking the request than all the rest of a step takes.
        """
        try:
            response = await self._post(settings)
        except openai.APIStatusError as error:
            raise self._failure(error.status_code, error.body, error.response.headers.get("retry-after")) from None
        except openai.APIConnectionError:
            raise TransientError("the connection failed") from None
        try:
            body = json.loads(response.content)
        except (ValueError, RecursionError):
            raise ReaderError("the server's reply is not JSON") from None

        usage.input_tokens = _count(body, "usage", "prompt_tokens")
        usage.cached_tokens = _count(body, "usage", "prompt_tokens_details", "cached_tokens")
        usage.output_tokens = _count(body, "usage", "completion_tokens")
        choice = _at(body, "choices", 0)
        if fault := _at(body, "error") or _at(choice, "error"):  # A gateway has sent its 200 before the model fails.
            raise self._failure(_count(fault, "code") or 200, fault, None)
        ending, content = _at(choice, "finish_reason"), _at(choice, "message", "content")
        if _at(choice, "message", "refusal") or ending == "content_filter":
            raise ReaderError("the model refused")
        if ending == "length":
            raise ReaderError("the answer was cut off at max_output_tokens")
        if not isinstance(content, str) or not content.strip():
            raise ReaderError("the answer is empty")
        return content

    async def close(self) -> None:
        for client in list(self._requests_of):
            await client.close()

    def _failure(self, status: int, body: object, retry_after: str | None) -> ReaderError:
        said = _at(body, "message")
        message = "an error in place of an answer" if status == 200 else f"HTTP {status}"
        if isinstance(said, str) and status not in (401, 403):  # Those repeat part of the key.
            message += f" ({shorten(one_line(said.replace(self._key, '…') if self._key else said), 120)})"
        if status in (408, 429) or status >= 500:
            return TransientError(message, _seconds(retry_after))
        return ReaderError(message)


def _at(value: Any, *path: str | int) -> Any:
    for step in path:
        try:
            value = None if isinstance(value, str) else value[step]
        except (LookupError, TypeError):
            return None
    return value


def _count(value: Any, *path: str) -> int | None:
    found = _at(value, *path)
    return found if type(found) is int and 0 <= found < 2**31 else None


def _seconds(retry_after: str | None) -> float | None:
    """The header is a number of seconds, or a date."""
    if retry_after is None:
        return None
    try:
        if retry_after.replace(".", "", 1).isdecimal():
            return float(retry_after)
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except ValueError:
        return None
