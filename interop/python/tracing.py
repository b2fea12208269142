import os

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

# A provider of its own, so that no sampler elsewhere in the app drops turns.
provider = TracerProvider(
    resource=Resource.create({"service.name": "support", "service.version": "1.4.0"}),
    sampler=ALWAYS_ON,
)
url = os.getenv("TURNSCOPE_URL", "http://localhost:4318") + "/v1/traces"
provider.add_span_processor(
    BatchSpanProcessor(OTLPSpanExporter(endpoint=url), schedule_delay_millis=500)
)
tracer = provider.get_tracer("voice")
