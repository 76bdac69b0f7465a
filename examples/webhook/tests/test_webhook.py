import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from paperbook.testing.command import wait_for


@pytest.fixture
def receiver():
    """An HTTP server that records each call's body in `calls`. It refuses the first call, and accepts the rest."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.calls.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204 if server.calls[1:] else 503)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_final_bundle_is_announced_once_and_a_refusal_is_retried(paperbook, sample_bundle, receiver):
    paperbook.configure(f'[plugins.webhook]\nurl = "http://127.0.0.1:{receiver.server_port}/"')
    paperbook.service("worker")
    (bundle,) = paperbook.json("ingest", sample_bundle)
    paperbook("approve", bundle["id"], "--all")  # Causes another settle pass over the final bundle.
    wait_for(lambda: not paperbook.json("jobs"))
    assert receiver.calls == [{"bundle": bundle["id"], "generation": 1, "state": "final"}] * 2
