"""Every counter, by name. Each exists at zero from start-up, so that an alert can fire on its first rise."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product

import prometheus_client

from paperbook.model.drops import Outcome
from paperbook.model.envelope import FanOut, Skip
from paperbook.model.steps import CLERK_STEPS, Step


@dataclass(frozen=True)
class Counter:
    name: str
    help: str
    labels: Mapping[str, Iterable[str]] = field(hash=False)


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
FACTS_DROPPED = Counter(
    "paperbook_facts_dropped_total", "Facts that the pages did not bear out.", {"step": CLERK_STEPS}
)
COUNTERS = (FACTS_DROPPED, DROPS, FANOUT, FANOUT_SKIPPED, INDEX_REFRESH, HOOK_FAILURES, MODEL_CALLS)

Tally = list[tuple[Counter, dict[str, str]]]
"""Counts made inside a transaction, which are added only once it has committed."""


class Metrics:
    def __init__(self, legs: Iterable[str], plugins: Iterable[str]) -> None:
        prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = prometheus_client.CollectorRegistry()
        self._counters: dict[Counter, prometheus_client.Counter] = {}
        configured = {"leg": list(legs), "plugin": list(plugins)}
        for spec in COUNTERS:
            counter = prometheus_client.Counter(spec.name, spec.help, spec.labels, registry=self.registry)
            for values in product(*(configured.get(name, fixed) for name, fixed in spec.labels.items())):
                counter.labels(*values)
            self._counters[spec] = counter

    def count(self, counter: Counter, amount: int = 1, /, **labels: str) -> None:
        self._counters[counter].labels(**labels).inc(amount)

    def add(self, tally: Tally) -> None:
        for counter, labels in tally:
            self.count(counter, **labels)

    def serve(self, host: str, port: int) -> None:
        prometheus_client.start_http_server(port, host, self.registry)
