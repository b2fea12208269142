from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from opentelemetry.sdk.trace.sampling import TraceIdRatioBased


class SampledProcessor(BatchSpanProcessor):
    """Samples whole traces for one exporter; the others still get every trace."""

    def __init__(self, exporter: SpanExporter, ratio: float) -> None:
        super().__init__(exporter)
        self._sampler = TraceIdRatioBased(ratio)

    def on_end(self, span: ReadableSpan) -> None:
        result = self._sampler.should_sample(None, span.context.trace_id, span.name)
        if result.decision.is_sampled():
            super().on_end(span)


def keep_backend(provider: TracerProvider, traces_url: str, ratio: float) -> None:
    exporter = OTLPSpanExporter(endpoint=traces_url)
    provider.add_span_processor(SampledProcessor(exporter, ratio))
