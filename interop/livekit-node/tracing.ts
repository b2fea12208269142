import { telemetry } from "@livekit/agents";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { defaultResource, resourceFromAttributes } from "@opentelemetry/resources";
import { AlwaysOnSampler, BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import type { SpanProcessor } from "@opentelemetry/sdk-trace-node";

/** Call this before the session starts, and flush the provider at shutdown. */
export function setupTracing(service: string, version: string, others: SpanProcessor[] = []): NodeTracerProvider {
  const url = process.env.TURNSCOPE_URL ?? "http://localhost:4318";
  const exporter = new OTLPTraceExporter({ url: `${url}/v1/traces` });
  // LiveKit adds its own processors here, for LiveKit Cloud and for stripping personal data.
  const fanout = new telemetry.FanoutSpanProcessor();
  const provider = new NodeTracerProvider({
    // The default resource names the language, which tells Turnscope the units of LiveKit's delays.
    resource: defaultResource().merge(resourceFromAttributes({ "service.name": service, "service.version": version })),
    // A P99 needs every turn, so nothing is sampled away.
    sampler: new AlwaysOnSampler(),
    spanProcessors: [fanout, new BatchSpanProcessor(exporter, { scheduledDelayMillis: 500 }), ...others],
  });
  // Without register(), one call falls apart into many traces.
  provider.register();
  telemetry.setTracerProvider(provider, { registerSpanProcessor: (processor) => fanout.add(processor) });
  return provider;
}
