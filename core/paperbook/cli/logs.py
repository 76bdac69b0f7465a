"""Logging to standard error, as plain lines or as JSON for a log collector."""

import json
import logging
import sys
from contextlib import suppress
from datetime import UTC, datetime

from paperbook.jobs import attempts
from paperbook.telemetry.tracing import PARENT

# These libraries' messages can contain SQL, URLs and arguments. Our own code logs what matters in them.
_SILENCED = "alembic boto3 botocore httpx2 procrastinate psycopg python_multipart s3transfer urllib3 uvicorn"


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # `sys.stderr` is looked up on every call, because a live progress table replaces it.
        with suppress(OSError):  # A log on a full disk must not fail the work that is being logged.
            print(self.format(record), file=sys.stderr, flush=True)


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if attempt := attempts.current.get():
            entry |= {"job_id": attempt.id} | {
                key: attempt.ids[key] for key in ("bundle_id", "run_id") if key in attempt.ids
            }
        if parent := PARENT.get():
            entry["trace_id"], entry["span_id"] = parent.split("-")[1:3]
        return json.dumps(entry)


def start(level: int, as_json: bool) -> None:
    """Configure the root logger, and silence the libraries' loggers."""
    handler = _StderrHandler()
    handler.setFormatter(_JsonFormatter() if as_json else logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=level, handlers=[handler])
    for library in _SILENCED.split():
        logging.getLogger(library).setLevel(logging.CRITICAL)
