import os

from livekit.agents.telemetry import set_tracer_provider
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.sampling import ALWAYS_ON


def setup_tracing(service: str, version: str) -> TracerProvider:
    """Call this before the session starts, and flush the provider at shutdown."""
    url = os.environ.get("TURNSCOPE_URL", "http://localhost:4318")
    resource = Resource.create({"service.name": service, "service.version": version})
    # A P99 needs every turn, so nothing is sampled away.
    provider = TracerProvider(resource=resource, sampler=ALWAYS_ON)
    exporter = OTLPSpanExporter(endpoint=f"{url}/v1/traces")
    provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=500))
    set_tracer_provider(provider)
    return provider
