"""From an error to a response: JSON for the API, and a page for a person."""

import logging
from collections.abc import Mapping
from urllib.parse import urlencode

import psycopg
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException

from paperbook import errors
from paperbook.accounts.passwords import ThrottledError
from paperbook.db.connection import is_outage
from paperbook.domain.steps import Record
from paperbook.domain.text import sentence
from paperbook.web.state import state_of

log = logging.getLogger(__name__)

HANDLED = (HTTPException, RequestValidationError, errors.PaperbookError, psycopg.Error)
_CODES = {
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.InputError: 422,
    errors.StoreError: 503,
    errors.PaperbookError: 500,
}


class Failure(Record):
    error: str


def explain(error: Exception) -> tuple[int, str, Mapping[str, str] | None]:
    match error:
        case HTTPException(status_code=404, detail="Not Found"):
            return 404, "There is no such page.", None
        case HTTPException():
            return error.status_code, error.detail, error.headers
        case RequestValidationError():
            fault = error.errors()[0]
            if fault["type"] == "json_invalid" or isinstance(error.body, bytes):
                return 422, "The body must be valid JSON, sent with Content-Type: application/json.", None
            return 422, f"In {'.'.join(map(str, fault['loc']))}: {fault['msg']}", None
        case ThrottledError():
            return 429, str(error), {"Retry-After": str(error.seconds)}
        case errors.PaperbookError():
            return next(code for kind, code in _CODES.items() if isinstance(error, kind)), str(error), None
    log.error("a request failed: %s", errors.for_log(error))
    if is_outage(error):
        return 503, "The database is busy or out of reach. Try again in a moment.", {"Retry-After": "5"}
    return 500, "Something went wrong in Paperbook. Its log says where.", None


async def respond(request: Request, error: Exception) -> Response:
    code, message, headers = explain(error)
    # A download link is an address in the API too, and a person who follows it should not be shown JSON.
    if request.url.path.startswith("/api/") and "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"error": sentence(message)}, code, headers)
    if code == 401:
        back = "" if request.url.path == "/" else "?" + urlencode({"next": request.url.path})
        return RedirectResponse(f"/sign-in{back}", 303)
    response = state_of(request).renderer.page(request, "failure", code, code=code, message=sentence(message))
    response.headers.update(headers or {})
    return response
