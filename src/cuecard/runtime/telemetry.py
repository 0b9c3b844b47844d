"""OpenTelemetry spans and metrics. They hold names, counts and times, and never a caller's words or values."""

import os
import time
from typing import TYPE_CHECKING

from opentelemetry import metrics, trace
from opentelemetry.util.types import AttributeValue

from .hooks import Hooks, JobUpdate, ModelCall, log
from .reply import Reply

if TYPE_CHECKING:
    from .agent import Agent

_BUCKETS = [0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30]


class Telemetry(Hooks):
    def __init__(
        self, agent: str, tracers: trace.TracerProvider | None = None, meters: metrics.MeterProvider | None = None
    ) -> None:
        self._agent, self._tracer = agent, trace.get_tracer("cuecard", tracer_provider=tracers)
        meter = metrics.get_meter("cuecard", meter_provider=meters)
        self._seconds = {
            name: meter.create_histogram(f"cuecard.{name}.duration", "s", explicit_bucket_boundaries_advisory=_BUCKETS)
            for name in ("turn", "reader", "model", "job")
        }

    def _record(
        self,
        name: str,
        conversation: str,
        start: float,
        seconds: float,
        about: dict[str, AttributeValue],
        parent: trace.Span | None = None,
    ) -> trace.Span:
        attributes = {f"cuecard.{key}": value for key, value in {"agent": self._agent, **about}.items()}
        self._seconds[name].record(seconds, attributes)
        span = self._tracer.start_span(
            f"cuecard.{name}",
            trace.set_span_in_context(parent) if parent else None,
            attributes={**attributes, "gen_ai.conversation.id": conversation},
            start_time=int(start * 1e9),
        )
        if about.get("status") == "failed":
            span.set_status(trace.StatusCode.ERROR)
        span.end(int((start + seconds) * 1e9))
        return span

    def on_turn(self, conversation: str, reply: Reply) -> None:
        if reader := reply.trace.reader:
            start, about = reply.trace.started, {"reader": reader, "node": reply.node or ""}
            turn = self._record("turn", conversation, start, time.time() - start, {**about})
            self._record("reader", conversation, start, reply.trace.timings["understand"], {"reader": reader}, turn)

    def on_model(self, conversation: str, call: ModelCall) -> None:
        status = "failed" if call.response is None else "done"
        self._record("model", conversation, time.time() - call.seconds, call.seconds, {"status": status})

    def on_job(self, conversation: str, update: JobUpdate) -> None:
        if update.status not in ("started", "cancelled"):
            about: dict[str, AttributeValue] = {"task": update.task, "status": update.status}
            self._record("job", conversation, time.time() - update.seconds, update.seconds, about)


def watch(agent: "Agent") -> None:
    """If the program has set up OpenTelemetry. If not, turns cost nothing more."""
    providers = (trace.get_tracer_provider(), metrics.get_meter_provider())
    exported = any(
        not type(one).__module__.startswith(("opentelemetry.trace", "opentelemetry.metrics")) for one in providers
    )
    if exported and not any(isinstance(hook, Telemetry) for hook in agent.hooks):
        agent.hooks.append(Telemetry(agent.graph.name))


def export_if_configured() -> None:
    """Over OTLP and HTTP, by OpenTelemetry's own environment variables."""
    if not os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
        return
    try:
        from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.metrics import MeterProvider
        from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ModuleNotFoundError:
        log.warning("OTEL_EXPORTER_OTLP_ENDPOINT is set, but exporting needs the `otel` extra: pip install '.[otel]'.")
        return
    os.environ.setdefault("OTEL_SERVICE_NAME", "cuecard")
    tracers = TracerProvider()
    tracers.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(tracers)
    metrics.set_meter_provider(MeterProvider([PeriodicExportingMetricReader(OTLPMetricExporter())]))
