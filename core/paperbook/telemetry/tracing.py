"""Traces. A bundle's trace has the bundle's id, so it can be looked up by that, and a pass that the sweeper asked for
joins it too. Nothing of OpenTelemetry is loaded unless the config names an endpoint.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from paperbook.errors import ConfigError
from paperbook.telemetry.metrics import Span

PARENT: ContextVar[str | None] = ContextVar("traceparent", default=None)
"""The open span, as a W3C `traceparent`. It rides in the arguments of the jobs that are queued under it."""
_BUNDLE: ContextVar[int] = ContextVar("traced bundle")


def traced() -> dict[str, str]:
    """What to add to a job's arguments, so that its span falls under the open one."""
    return {"traceparent": parent} if (parent := PARENT.get()) else {}


class Tracing:
    def __init__(self, endpoint: str | None) -> None:
        self._provider = _provider(endpoint) if endpoint else None

    @contextmanager
    def span(self, spec: Span, bundle_id: UUID, **attributes: object) -> Iterator[Callable[..., None]]:
        """Gives a function that sets more attributes. Of an error only the type is kept: it may quote a document."""
        if self._provider is None:
            yield lambda **_: None
            return
        from opentelemetry import context, trace
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        def note(**more: object) -> None:
            assert more.keys() <= set(spec.attributes), f"{spec.name} has only {spec.attributes}"
            span.set_attributes({name: str(value) for name, value in more.items() if value is not None})

        parent = PARENT.get() or ""
        carrier = {"traceparent": parent} if bundle_id.hex in parent else {}
        _BUNDLE.set(bundle_id.int)
        above = TraceContextTextMapPropagator().extract(carrier, context.Context())
        span = self._provider.get_tracer("paperbook").start_span(spec.name, above, trace.SpanKind[spec.kind])
        note(**attributes)
        token = PARENT.set(f"00-{bundle_id.hex}-{span.get_span_context().span_id:016x}-01")
        try:
            yield note
        except Exception as error:
            span.set_status(trace.StatusCode.ERROR, type(error).__name__)
            raise
        finally:
            PARENT.reset(token)
            span.end()

    def close(self) -> None:
        if self._provider:
            self._provider.shutdown()


def _provider(endpoint: str) -> Any:
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
        from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
    except ImportError as error:
        raise ConfigError(
            "monitoring.traces_url needs the exporter. In a clone, run: pip install '.[traces]'"
        ) from error

    class ByBundle(RandomIdGenerator):
        def generate_trace_id(self) -> int:
            return _BUNDLE.get()

    provider = TracerProvider(resource=Resource({"service.name": "paperbook"}), id_generator=ByBundle())
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint, timeout=3), schedule_delay_millis=1000))
    return provider
