import { ROOT_CONTEXT } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BatchSpanProcessor, SamplingDecision, TraceIdRatioBasedSampler } from "@opentelemetry/sdk-trace-node";
import type { ReadableSpan, SpanProcessor } from "@opentelemetry/sdk-trace-node";

/** Also sends a share of the traces, each one whole, to the backend you have. Pass it to setupTracing. */
export function keepBackend(tracesUrl: string, ratio: number): SpanProcessor {
  const sampler = new TraceIdRatioBasedSampler(ratio);

  // A sampler on the provider would drop the traces for Turnscope too.
  class SampledProcessor extends BatchSpanProcessor {
    override onEnd(span: ReadableSpan): void {
      const { decision } = sampler.shouldSample(ROOT_CONTEXT, span.spanContext().traceId);
      if (decision === SamplingDecision.RECORD_AND_SAMPLED) super.onEnd(span);
    }
  }

  return new SampledProcessor(new OTLPTraceExporter({ url: tracesUrl }));
}
