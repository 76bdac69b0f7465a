"""OpenTelemetry tracing. The library is loaded only if the config names an endpoint.

A bundle's trace id is the bundle's id. So the trace is easy to look up, and work with no parent span, such as a pass
that the sweeper queued, still joins it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from paperbook.errors import ConfigError
from paperbook.telemetry.metrics import Span

PARENT: ContextVar[str | None] = ContextVar("traceparent", default=None)
"""The current span, as a W3C `traceparent`. It is added to the arguments of jobs that are queued inside the span."""
_BUNDLE: ContextVar[int] = ContextVar("traced bundle")


def trace_arguments() -> dict[str, str]:
    """Return the arguments to add to a job, so that its span becomes a child of the current one."""
    return {"traceparent": parent} if (parent := PARENT.get()) else {}


class Tracing:
    """Creates spans and exports them to an OTLP endpoint. With no endpoint, it does nothing."""

    def __init__(self, endpoint: str | None) -> None:
        self._provider = _provider(endpoint) if endpoint else None

    @contextmanager
    def span(self, spec: Span, bundle_id: UUID, **attributes: object) -> Iterator[Callable[..., None]]:
        """Open a span in a bundle's trace, and yield a function that sets more attributes on it.

        If the block raises, only the error's type is recorded, because its message may quote a document.
        """
        if self._provider is None:
            yield lambda **_: None
            return
        from opentelemetry import context, trace
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        def set_attributes(**more: object) -> None:
            assert more.keys() <= set(spec.attributes), f"{spec.name} has only {spec.attributes}"
            span.set_attributes({name: str(value) for name, value in more.items() if value is not None})

        parent = PARENT.get() or ""
        carrier = {"traceparent": parent} if bundle_id.hex in parent else {}
        _BUNDLE.set(bundle_id.int)
        parent_context = TraceContextTextMapPropagator().extract(carrier, context.Context())
        span = self._provider.get_tracer("paperbook").start_span(spec.name, parent_context, trace.SpanKind[spec.kind])
        set_attributes(**attributes)
        token = PARENT.set(f"00-{bundle_id.hex}-{span.get_span_context().span_id:016x}-01")
        try:
            yield set_attributes
        except Exception as error:
            span.set_status(trace.StatusCode.ERROR, type(error).__name__)
            raise
        finally:
            PARENT.reset(token)
            span.end()

    def close(self) -> None:
        """Export any remaining spans, and shut down."""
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

    class BundleIdGenerator(RandomIdGenerator):
        def generate_trace_id(self) -> int:
            return _BUNDLE.get()

    provider = TracerProvider(resource=Resource({"service.name": "paperbook"}), id_generator=BundleIdGenerator())
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint, timeout=3), schedule_delay_millis=1000))
    return provider
