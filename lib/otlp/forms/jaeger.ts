// Jaeger's own model (the UI's download and /api/traces), and the OTLP that its /api/v3 wraps in `result`.
import { groupBy } from "../../base/collections";
import { InputError } from "../../base/errors";
import { attributesIn, isMessage, messagesIn, numberIn, textIn, type Message } from "../fields";
import { parseUtcTime, spansIn, toKeyValues, unwrapDuration } from "./plain-values";

const SCOPE_TAGS = ["otel.scope.name", "otel.library.name"];
/** Tags that stand for OTLP's own fields, or that Jaeger adds. */
const NOT_AN_ATTRIBUTE =
  /^(otel\.(scope|library)\.|otel\.status_|span\.kind$|error$|internal\.span\.format$|w3c\.tracestate$)/;
const ORIGINAL_END = /Original end timestamp: ([^,]+),/;

export const isJaegerTrace = (value: unknown): value is Message =>
  isMessage(value) && "traceID" in value && Array.isArray(value.spans);

export const isJaegerReply = ({ data, errors }: Message): boolean =>
  Array.isArray(data) && data.length > 0 ? data.some(isJaegerTrace) : data !== undefined && errors !== undefined;

export function convertJaegerReply({ data, errors }: Message): Message {
  const [fault] = messagesIn(errors, "errors");
  if (fault) throw new InputError(`Jaeger answered with an error: ${textIn(fault.msg).slice(0, 200)}`);
  return { resourceSpans: messagesIn(data, "data").flatMap(toResourceSpans) };
}

export const convertJaegerTrace = (trace: Message): Message => ({ resourceSpans: toResourceSpans(trace) });

export function convertJaegerResult(result: Message): Message {
  for (const span of spansIn(result.resourceSpans, "scopeSpans")) {
    if (!Array.isArray(span.attributes)) continue;
    const added = span.attributes.filter((pair) => isMessage(pair) && pair.key === "@jaeger@warnings");
    span.endTimeUnixNano = findOriginalEnd(attributesIn(added)["@jaeger@warnings"]) ?? span.endTimeUnixNano;
  }
  return result;
}

/** Jaeger moves an end that comes before the start, and keeps the real one in a warning. */
const findOriginalEnd = (warnings: unknown): string | null =>
  parseUtcTime(ORIGINAL_END.exec([warnings].flat().map(textIn).join())?.[1]);

function toResourceSpans(trace: Message): Message[] {
  const processes = isMessage(trace.processes) ? trace.processes : {};
  const byProcess = groupBy(
    messagesIn(trace.spans, "spans"),
    (span) => processes[textIn(span.processID)] ?? span.process,
  );
  return [...byProcess].map(([process, spans]) => {
    const { serviceName, tags } = isMessage(process) ? process : ({} as Message);
    return {
      resource: { attributes: toKeyValues([...readTags(tags), ["service.name", serviceName]]) },
      scopeSpans: spans.map(toScopeSpans),
    };
  });
}

function toScopeSpans(span: Message): Message {
  const tags = readTags(span.tags);
  const traceId = padId(span.traceID, 32);
  // A link is a reference too, but one that follows from its span or lies in another trace.
  const parent = messagesIn(span.references, "references").find(
    ({ refType, traceID }) => refType === "CHILD_OF" && padId(traceID ?? span.traceID, 32) === traceId,
  );
  const startUs = numberIn(span.startTime) ?? NaN;
  const endUs = startUs + unwrapDuration(numberIn(span.duration) ?? NaN);
  const failed = tags.get("error") === true || tags.get("error") === "true" || tags.get("otel.status_code") === "ERROR";
  const converted = {
    traceId,
    spanId: padId(span.spanID, 16),
    parentSpanId: padId(parent?.spanID ?? span.parentSpanID, 16),
    name: span.operationName,
    kind: tags.get("span.kind") ?? "internal",
    startTimeUnixNano: toNanoseconds(startUs),
    endTimeUnixNano: findOriginalEnd(span.warnings) ?? toNanoseconds(endUs),
    status: { code: failed ? "ERROR" : "UNSET" },
    attributes: toKeyValues([...tags].filter(([key]) => !NOT_AN_ATTRIBUTE.test(key))),
    events: messagesIn(span.logs, "logs").map(toEvent),
  };
  return { scope: { name: SCOPE_TAGS.map((key) => tags.get(key)).find(Boolean) }, spans: [converted] };
}

function toEvent({ timestamp, fields }: Message): Message {
  const values = readTags(fields);
  const nameKey = values.has("event") ? "event" : "message";
  return {
    name: values.get(nameKey),
    timeUnixNano: toNanoseconds(numberIn(timestamp) ?? NaN),
    attributes: toKeyValues([...values].filter(([key]) => key !== nameKey)),
  };
}

const readTags = (tags: unknown): Map<string, unknown> =>
  new Map(messagesIn(tags, "tags").map((tag) => [textIn(tag.key), readTagValue(tag)]));

/** Some stores keep every value as a string beside its type. */
function readTagValue({ type, value }: Message): unknown {
  if (typeof value !== "string") return value;
  if (type === "int64" || type === "float64") return numberIn(value);
  return type === "bool" ? value === "true" : value;
}

/** Jaeger leaves out an id's leading zeros. */
const padId = (id: unknown, digits: number): string => textIn(id).padStart(digits, "0");
const toNanoseconds = (us: number): string => `${Math.round(us)}000`;
