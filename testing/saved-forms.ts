// Spans as other systems save them, with what each loses or changes.
import { groupBy } from "../lib/base/collections";
import { encodeJson } from "../lib/otlp/encode";
import type { Attributes, Span } from "../lib/spans/span";

const KINDS = ["", "internal", "server", "client", "producer", "consumer"];
const isoTime = (us: number) =>
  new Date(Math.floor(us / 1000)).toISOString().replace("Z", `${String(us % 1000).padStart(3, "0")}Z`);

const toTags = (attributes: Attributes) =>
  Object.entries(attributes).map(([key, value]) => {
    if (typeof value === "number") return { key, type: Number.isInteger(value) ? "int64" : "float64", value };
    if (typeof value === "boolean") return { key, type: "bool", value };
    return { key, type: "string", value: Array.isArray(value) ? JSON.stringify(value) : value };
  });

export function asJaeger(spans: Span[]) {
  const data = [...groupBy(spans, (span) => span.traceId)].map(([traceId, trace]) => {
    const traceID = traceId.replace(/^0{16}/, "");
    const resources = [...new Set(trace.map((span) => span.resource))];
    const processes = resources.map(({ "service.name": serviceName, ...rest }, at) => [
      `p${at}`,
      { serviceName, tags: toTags(rest) },
    ]);
    const toSpan = (span: Span) => ({
      traceID,
      spanID: span.spanId,
      operationName: span.name,
      references: span.parentId ? [{ refType: "CHILD_OF", traceID, spanID: span.parentId }] : [],
      startTime: span.startUs,
      duration: Math.max(span.endUs - span.startUs, 0),
      tags: toTags({
        "otel.scope.name": span.scope,
        ...span.attributes,
        ...(span.kind > 0 && { "span.kind": KINDS[span.kind] }),
        ...(span.failed && { error: true, "otel.status_code": "ERROR" }),
      }),
      logs: span.events.map(({ name, timeUs, attributes }) => ({
        timestamp: timeUs,
        fields: toTags({ event: name, ...attributes }),
      })),
      processID: `p${resources.indexOf(span.resource)}`,
      warnings:
        span.endUs > span.startUs
          ? null
          : [
              `Negative duration detected, sanitizing end timestamp. Original end timestamp: ${isoTime(span.endUs).replace("T", " ").replace("Z", " +0000 UTC")}, adjusted to: …`,
            ],
    });
    return { traceID, spans: trace.map(toSpan), processes: Object.fromEntries(processes), warnings: null };
  });
  return JSON.stringify({ data, total: 0, limit: 0, offset: 0, errors: null });
}

/** With a web framework's span first, whose scope Grafana gives to all. */
export function asGrafanaDownload(spans: Span[]) {
  const batches = [...groupBy(spans, (span) => span.resource).values()].map((group) => {
    const [{ resource, scopeSpans }] = JSON.parse(
      encodeJson(group.map((span) => ({ ...span, scope: "" }))),
    ).resourceSpans;
    for (const span of scopeSpans[0].spans) {
      const durationNs = BigInt.asUintN(64, BigInt(span.endTimeUnixNano) - BigInt(span.startTimeUnixNano));
      const startMs = Number(span.startTimeUnixNano) / 1e6;
      span.startTimeUnixNano = startMs * 1e6;
      span.endTimeUnixNano = (startMs + Number(durationNs) / 1e6) * 1e6;
    }
    const instrumentationLibrary = { name: "opentelemetry.instrumentation.fastapi" };
    return { resource, instrumentationLibrarySpans: [{ instrumentationLibrary, spans: scopeSpans[0].spans }] };
  });
  return JSON.stringify({ batches });
}

export function asConsoleOutput(spans: Span[]) {
  const printed = spans.map((span) => ({
    name: span.name,
    context: { trace_id: `0x${span.traceId}`, span_id: `0x${span.spanId}`, trace_state: "[]" },
    kind: `SpanKind.${KINDS[span.kind]?.toUpperCase()}`,
    parent_id: span.parentId && `0x${span.parentId}`,
    start_time: isoTime(span.startUs),
    end_time: isoTime(span.endUs),
    status: { status_code: span.failed ? "ERROR" : "UNSET" },
    attributes: span.attributes,
    events: span.events.map(({ name, timeUs, attributes }) => ({ name, timestamp: isoTime(timeUs), attributes })),
    links: [],
    resource: { attributes: span.resource, schema_url: "" },
  }));
  return printed.map((span) => `INFO exporting\n${JSON.stringify(span, null, 4)}\n`).join("");
}
