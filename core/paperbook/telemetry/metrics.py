"""Every metric and span, by name. A counter is at zero from start-up, so an alert can fire on its first rise."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import prometheus_client

from paperbook.domain.drops import Outcome
from paperbook.domain.envelope import FanOut, Skip
from paperbook.domain.steps import CLERK_STEPS, Step


@dataclass(frozen=True)
class Metric:
    name: str
    help: str
    labels: Mapping[str, Iterable[str]] = field(default_factory=dict, hash=False)


class Counter(Metric):
    """What this process has committed."""


class Histogram(Metric):
    """Seconds, in this process."""


class Gauge(Metric):
    """The whole install's, read from the database. Every worker gives the same."""


@dataclass(frozen=True)
class Span:
    name: str
    kind: str
    attributes: tuple[str, ...]


DROPS = Counter("paperbook_drops_total", "Drops, by what became of them.", {"step": Step, "outcome": Outcome})
FANOUT = Counter("paperbook_fanout_total", "Offers of a bundle's members to clerks.", {"outcome": FanOut})
FANOUT_SKIPPED = Counter("paperbook_clerk_fanout_skipped_total", "Fan-outs that were held.", {"reason": Skip})
INDEX_REFRESH = Counter(
    "paperbook_index_refresh_total",
    "Refreshes of an index.",
    {"outcome": ("filed", "unchanged", "render_failed")},
)
HOOK_FAILURES = Counter("paperbook_hook_failures_total", "Settle hooks that raised.", {"plugin": ()})
MODEL_CALLS = Counter(
    "paperbook_model_calls_total",
    "Requests to a leg of the chain.",
    {"leg": (), "step": Step, "outcome": ("answered", "timeout", "failed")},
)
MODEL_TOKENS = Counter(
    "paperbook_model_tokens_total",
    "Tokens, as the server counted them.",
    {"leg": (), "kind": ("input", "cached", "output")},
)
FACTS_DROPPED = Counter(
    "paperbook_facts_dropped_total", "Facts that the pages did not bear out.", {"step": CLERK_STEPS}
)
STEP_SECONDS = Histogram("paperbook_step_seconds", "From a step's start to its drop.", {"step": Step})
SETTLE_SECONDS = Histogram("paperbook_settle_seconds", "A settle pass, from asking for the lock to the commit.")
QUEUE_JOBS = Gauge("paperbook_queue_jobs", "Jobs.", {"queue": (), "state": ("waiting", "running", "failed")})
QUEUE_AGE = Gauge("paperbook_queue_oldest_seconds", "How long the oldest waiting job has been due.", {"queue": ()})
OLDEST_BUNDLE = Gauge("paperbook_oldest_unfinished_bundle_seconds", "How long a bundle has been unfinished, at most.")
HELD_BUNDLES = Gauge("paperbook_held_bundles", "Bundles that wait for something to be mended.")
LIVE_WORKERS = Gauge("paperbook_live_workers", "Processes with a heartbeat.", {"kind": ("worker", "isolated_clerk")})
DATABASE_UP = Gauge("paperbook_database_up", "Whether this process could last read the other gauges.")
METRICS = tuple(value for value in list(globals().values()) if isinstance(value, Metric))

INTAKE_SPAN = Span("paperbook.intake", "PRODUCER", ())
JOB_SPAN = Span("paperbook.job", "CONSUMER", ("job_kind", "job_id", "attempt"))
STEP_SPAN = Span("paperbook.step", "INTERNAL", ("step", "run_id"))
SETTLE_SPAN = Span("paperbook.settle", "INTERNAL", ())
FANOUT_SPAN = Span("paperbook.fanout", "PRODUCER", ("firm_id", "run_id", "outcome"))
SPANS = tuple(value for value in list(globals().values()) if isinstance(value, Span))

Tally = list[tuple[Counter, dict[str, str]]]
"""Counts made inside a transaction, which are added only once it has committed."""

_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900)


class Metrics:
    def __init__(self, configured: Mapping[str, Iterable[str]], added: Iterable[Counter] = ()) -> None:
        """`configured` is the values of the labels that depend on the config. `added` is plugins' counters."""
        prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = prometheus_client.CollectorRegistry()
        self._metrics: dict[Metric, Any] = {}
        for spec in (*METRICS, *added):
            options: dict[str, Any] = {"buckets": _BUCKETS} if isinstance(spec, Histogram) else {}
            kind = getattr(prometheus_client, type(spec).__name__)
            self._metrics[spec] = kind(spec.name, spec.help, spec.labels, registry=self.registry, **options)
            for values in product(*(fixed or configured.get(name, ()) for name, fixed in spec.labels.items())):
                self._one(spec, dict(zip(spec.labels, values, strict=True)))

    def check(self, counter: Counter, labels: Mapping[str, str]) -> None:
        if counter not in self._metrics or labels.keys() != counter.labels.keys():
            raise ValueError(f"{counter.name} must be given by a `counters` hook, and counted with all its labels")

    def count(self, counter: Counter, amount: int = 1, /, **labels: str) -> None:
        self._one(counter, labels).inc(amount)

    def observe(self, histogram: Histogram, seconds: float, /, **labels: str) -> None:
        self._one(histogram, labels).observe(seconds)

    def set(self, gauge: Gauge, value: float, /, **labels: str) -> None:
        self._one(gauge, labels).set(value)

    def add(self, tally: Tally) -> None:
        for counter, labels in tally:
            self.count(counter, **labels)

    def serve(self, host: str, port: int) -> None:
        prometheus_client.start_http_server(port, host, self.registry)

    def _one(self, spec: Metric, labels: Mapping[str, str]) -> Any:
        return self._metrics[spec].labels(**labels) if labels else self._metrics[spec]
