"""The log, on standard error: lines for a person, or JSON for a collector."""

import json
import logging
import sys
from datetime import UTC, datetime

from paperbook.jobs import attempts
from paperbook.telemetry.tracing import PARENT

# Their messages hold statements, addresses and arguments. What matters in them is logged by our own code.
_SILENCED = "alembic boto3 botocore httpx2 procrastinate psycopg python_multipart s3transfer urllib3 uvicorn"


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)  # Looked up now: a live table replaces it.


class _Json(logging.Formatter):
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
    handler = _ToStderr()
    handler.setFormatter(_Json() if as_json else logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=level, handlers=[handler])
    for library in _SILENCED.split():
        logging.getLogger(library).setLevel(logging.CRITICAL)
