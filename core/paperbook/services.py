"""What one process works with. `app` builds it; everything else is handed it."""

from collections.abc import Sequence
from dataclasses import dataclass

from paperbook.chain.concurrency import SharedLimiter
from paperbook.config import Config
from paperbook.db.batches import Batches
from paperbook.db.connection import Pool
from paperbook.pdf.children import Children
from paperbook.plugins.manager import Plugins
from paperbook.settle.preflight import Link, Preflight
from paperbook.storage.store import Store
from paperbook.telemetry.metrics import Metrics
from paperbook.telemetry.tracing import Tracing


@dataclass(frozen=True)
class Services:
    config: Config
    conninfo: str
    pool: Pool
    batches: Batches
    store: Store
    plugins: Plugins
    metrics: Metrics
    tracing: Tracing
    chain: Sequence[Link]
    slots: SharedLimiter
    proof: Preflight
    pdf: Children
    settle_children: Children
    """Apart from `pdf`, so that a long extraction never keeps a settle waiting with the lock held."""
