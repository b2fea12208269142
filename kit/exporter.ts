import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { core } from "@opentelemetry/sdk-node";
import { LONGEST_TIMER_MS } from "./clock.js";
import { LossLog } from "./loss-log.js";
import { SpanSender, type SenderLimits } from "./span-sender.js";

/** What sends spans to Turnscope; nothing if the address is unusable. */
export function exportingTo(url = process.env.TURNSCOPE_URL): { sender: SpanSender; losses: LossLog } | undefined {
  if (url && !(/^https?:\/\//.test(url) && URL.canParse(url))) {
    console.warn("Turnscope's address must look like http://localhost:4318, so no turns will be sent.");
    return undefined;
  }
  const protocol =
    core.getStringFromEnv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") ?? core.getStringFromEnv("OTEL_EXPORTER_OTLP_PROTOCOL");
  if (!url && protocol === "grpc") {
    console.warn("Turnscope's kit sends OTLP over HTTP, not gRPC. Set TURNSCOPE_URL to the HTTP port, usually 4318.");
  }
  const exporter = new OTLPTraceExporter(url ? { url: url.replace(/(\/v1\/traces)?\/*$/, "/v1/traces") } : {});
  const losses = new LossLog(url ? new URL(url).origin + new URL(url).pathname : "its OTLP address");
  return { sender: new SpanSender(exporter, limits(), losses), losses };
}

function limits(): SenderLimits {
  const setting = (name: string, usual: number, least = 1): number => {
    const value = core.getNumberFromEnv(`OTEL_BSP_${name}`);
    return value !== undefined && value >= least && value <= LONGEST_TIMER_MS ? Math.floor(value) : usual;
  };
  const mostQueued = setting("MAX_QUEUE_SIZE", 16_384);
  return {
    delayMs: setting("SCHEDULE_DELAY", 500, 0),
    mostQueued,
    batchSize: Math.min(setting("MAX_EXPORT_BATCH_SIZE", 512), mostQueued),
    timeoutMs: setting("EXPORT_TIMEOUT", 30_000),
  };
}
