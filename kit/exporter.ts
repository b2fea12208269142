import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { BatchSpanProcessor, type SpanExporter, type SpanProcessor } from "@opentelemetry/sdk-trace";

const EXPORT_EVERY_MS = 500;
/** While the collector is away, spans beyond this many are dropped. */
const MOST_QUEUED_SPANS = 8192;
const WARN_EVERY_MS = 60_000;

/** What sends spans to Turnscope; nothing if the address is unusable. */
export function exportingTo(url = process.env.TURNSCOPE_URL): SpanProcessor[] {
  if (url && !(/^https?:\/\//.test(url) && URL.canParse(url))) {
    console.warn("Turnscope's address must look like http://localhost:4318, so no turns will be sent.");
    return [];
  }
  const otlp = new OTLPTraceExporter(url ? { url: url.replace(/(\/v1\/traces)?\/*$/, "/v1/traces") } : {});
  const exporter = warningOfLosses(otlp, url ? new URL(url).origin + new URL(url).pathname : "its OTLP address");
  return [new BatchSpanProcessor({ exporter, scheduledDelayMillis: EXPORT_EVERY_MS, maxQueueSize: MOST_QUEUED_SPANS })];
}

/** OpenTelemetry is silent about failed exports by default, which leaves a wrong address looking like no traffic. */
function warningOfLosses(exporter: SpanExporter, address: string): SpanExporter {
  let [lost, warnedAt] = [0, -Infinity];
  return {
    export(spans, done) {
      exporter.export(spans, (result) => {
        if (result.error) lost += spans.length;
        if (result.error && Date.now() - warnedAt >= WARN_EVERY_MS) {
          warnedAt = Date.now();
          console.warn(
            `Turnscope could not send to ${address} (${result.error.message || result.error.name}). Spans lost so far: ${lost}.`,
          );
        }
        done(result);
      });
    },
    forceFlush: async () => exporter.forceFlush?.(),
    shutdown: () => exporter.shutdown(),
  };
}
