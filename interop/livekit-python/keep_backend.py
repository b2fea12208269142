from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.sampling import TraceIdRatioBased


def keep_backend(provider: TracerProvider, traces_url: str, ratio: float) -> None:
    """Also send a share of the traces, each one whole, to the backend you have."""
    sampler = TraceIdRatioBased(ratio)

    # A sampler on the provider would drop the traces for Turnscope too.
    class SampledProcessor(BatchSpanProcessor):
        def on_end(self, span: ReadableSpan) -> None:
            result = sampler.should_sample(None, span.context.trace_id, span.name)
            if result.decision.is_sampled():
                super().on_end(span)

    provider.add_span_processor(SampledProcessor(OTLPSpanExporter(endpoint=traces_url)))
