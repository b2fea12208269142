import { ROOT_CONTEXT } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { BatchSpanProcessor, SamplingDecision, TraceIdRatioBasedSampler } from "@opentelemetry/sdk-trace";
import type { ReadableSpan, SpanProcessor } from "@opentelemetry/sdk-trace";

/** Pass this in startTurnscope's spanProcessors. It samples whole traces, for your backend alone. */
export function keepBackend(url: string, ratio: number): SpanProcessor {
  const sampler = new TraceIdRatioBasedSampler(ratio);
  class SampledProcessor extends BatchSpanProcessor {
    override onEnd(span: ReadableSpan): void {
      const { decision } = sampler.shouldSample(ROOT_CONTEXT, span.spanContext().traceId);
      if (decision === SamplingDecision.RECORD_AND_SAMPLED) super.onEnd(span);
    }
  }
  return new SampledProcessor({ exporter: new OTLPTraceExporter({ url }) });
}
