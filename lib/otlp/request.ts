import { InputError } from "../base/errors";
import { stated, TooLargeError } from "../limits";
import type { Attributes, Span } from "../spans/span";
import { attributesIn, enumIn, idIn, isMessage, messagesIn, numberIn, textIn, timeUsIn, type Message } from "./fields";
import { parseJson } from "./json";

export interface DecodedRequest {
  spans: Span[];
  /** One reason for each span that could not be used. A bad span never costs its neighbours. */
  rejected: string[];
  /** One reason for each span that is kept without some attribute. Absent if there are none. */
  trimmed?: string[];
  /** What the reader of a file should know of it as a whole. */
  notice?: string;
}

/** Well-formed data of some other kind, as opposed to OTLP that is broken. */
export class NotTracesError extends InputError {}

const SPAN_KINDS = ["UNSPECIFIED", "INTERNAL", "SERVER", "CLIENT", "PRODUCER", "CONSUMER"];
/** Where the years 2017 to 2052 land when their times are sent in another unit. */
const WRONG_UNITS = [
  { name: "milliseconds", fromUs: 1.5e9, toUs: 2.6e9 },
  { name: "microseconds", fromUs: 1.5e12, toUs: 2.6e12 },
];
const STATUS_CODES = ["UNSET", "OK", "ERROR"];

export const decodeJson = (text: string, mostSpans?: number): DecodedRequest => readRequest(parseJson(text), mostSpans);

export function readRequest(request: unknown, mostSpans = Infinity): DecodedRequest {
  if (!isMessage(request))
    throw new NotTracesError("JSON, but not an OTLP export, which is an object with resourceSpans");
  const resourceSpans = request.resourceSpans ?? request.resource_spans ?? request.batches;
  if (resourceSpans === undefined && Object.keys(request).length > 0) throw new NotTracesError(describeOther(request));

  const decoded: DecodedRequest = { spans: [], rejected: [] };
  let [count, trimming] = [0, ""];
  const onTrimmed = (reason: string): void => {
    trimming = reason;
  };
  messagesIn(resourceSpans, "resourceSpans").forEach((entry, position) => {
    const place = `resourceSpans[${position}].scopeSpans`;
    trimming = "";
    const resource = isMessage(entry.resource) ? attributesIn(entry.resource.attributes, onTrimmed) : {};
    const ofResource = trimming;
    const current = messagesIn(entry.scopeSpans ?? entry.scope_spans, place);
    const legacy = messagesIn(entry.instrumentationLibrarySpans ?? entry.instrumentation_library_spans, place);
    (current.length > 0 ? current : legacy).forEach((group, groupPosition) => {
      const scope = group.scope ?? group.instrumentationLibrary ?? group.instrumentation_library;
      const scopeName = isMessage(scope) ? textIn(scope.name) : "";
      const spans = messagesIn(group.spans, `${place}[${groupPosition}].spans`);
      if ((count += spans.length) > mostSpans) throw new TooLargeError(`has over ${stated(mostSpans)} spans`);
      const placeOf = (spanPosition: number): string => `${place}[${groupPosition}].spans[${spanPosition}]`;
      spans.forEach((span, spanPosition) => {
        trimming = ofResource;
        try {
          decoded.spans.push(readSpan(span, scopeName, resource, onTrimmed));
          if (trimming) (decoded.trimmed ??= []).push(`${placeOf(spanPosition)}: ${trimming}`);
        } catch (error) {
          if (!(error instanceof InputError)) throw error;
          decoded.rejected.push(`${placeOf(spanPosition)}: ${error.message}`);
        }
      });
    });
  });
  return decoded;
}

function readSpan(span: Message, scope: string, resource: Attributes, onTrimmed: (reason: string) => void): Span {
  const traceId = idIn(span.traceId ?? span.trace_id, 16);
  if (traceId === null) throw new InputError("traceId must be 16 bytes (32 hex digits), not all zero");
  const spanId = idIn(span.spanId ?? span.span_id, 8);
  if (spanId === null) throw new InputError("spanId must be 8 bytes (16 hex digits), not all zero");
  const startUs = timeUsIn(span.startTimeUnixNano ?? span.start_time_unix_nano);
  const endUs = timeUsIn(span.endTimeUnixNano ?? span.end_time_unix_nano);
  if (startUs === null || endUs === null || startUs === 0) {
    throw new InputError("startTimeUnixNano and endTimeUnixNano must be nanoseconds since 1970");
  }
  const unit = WRONG_UNITS.find(({ fromUs, toUs }) => startUs >= fromUs && startUs < toUs);
  if (unit) throw new InputError(`startTimeUnixNano must be nanoseconds since 1970, and this looks like ${unit.name}`);
  const droppedAttributes = numberIn(span.droppedAttributesCount ?? span.dropped_attributes_count) ?? 0;
  const droppedEvents = numberIn(span.droppedEventsCount ?? span.dropped_events_count) ?? 0;
  return {
    traceId,
    spanId,
    parentId: idIn(span.parentSpanId ?? span.parent_span_id, 8),
    name: textIn(span.name),
    scope,
    kind: enumIn(span.kind, SPAN_KINDS),
    startUs,
    endUs,
    failed: isMessage(span.status) && STATUS_CODES[enumIn(span.status.code, STATUS_CODES)] === "ERROR",
    attributes: attributesIn(span.attributes, onTrimmed),
    removed: {},
    droppedBySender: Math.min(Math.max(Math.trunc(droppedAttributes + droppedEvents), 0), 2 ** 32 - 1),
    events: messagesIn(span.events, "events").map((event) => ({
      name: textIn(event.name),
      timeUs: timeUsIn(event.timeUnixNano ?? event.time_unix_nano) ?? 0,
      attributes: attributesIn(event.attributes, onTrimmed),
    })),
    resource,
  };
}

function describeOther(request: Message): string {
  if ("resourceMetrics" in request || "resource_metrics" in request) return "OTLP metrics, not traces";
  if ("resourceLogs" in request || "resource_logs" in request) return "OTLP logs, not traces";
  const keys = Object.keys(request)
    .slice(0, 5)
    .map((key) => JSON.stringify(key.slice(0, 40)));
  return `JSON with the keys ${keys.join(", ")}, not an OTLP export, which has resourceSpans`;
}
