// What Python's ConsoleSpanExporter prints: `ReadableSpan.to_json()`, which has no scope.
import { isMessage, messagesIn, textIn, type Message } from "../fields";
import { entriesIn, parseUtcTime, toKeyValues } from "./plain-values";

export const isConsoleSpan = (value: unknown): value is Message =>
  isMessage(value) &&
  isMessage(value.context) &&
  "parent_id" in value &&
  "start_time" in value &&
  !("span_kind" in value);

export function convertConsoleSpan(span: Message): Message {
  const { context, status, resource } = span;
  const toId = (id: unknown): string => textIn(id).replace(/^0x/, "");
  const converted = {
    traceId: isMessage(context) && toId(context.trace_id),
    spanId: isMessage(context) && toId(context.span_id),
    parentSpanId: toId(span.parent_id),
    name: span.name,
    kind: span.kind,
    startTimeUnixNano: parseUtcTime(span.start_time),
    endTimeUnixNano: parseUtcTime(span.end_time),
    status: { code: isMessage(status) && status.status_code },
    attributes: toKeyValues(entriesIn(span.attributes)),
    events: messagesIn(span.events, "events").map(({ name, timestamp, attributes }) => ({
      name,
      timeUnixNano: parseUtcTime(timestamp),
      attributes: toKeyValues(entriesIn(attributes)),
    })),
  };
  const attributes = toKeyValues(entriesIn(isMessage(resource) && (resource.attributes ?? resource)));
  return { resourceSpans: [{ resource: { attributes }, scopeSpans: [{ spans: [converted] }] }] };
}
