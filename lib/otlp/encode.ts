import { groupBy } from "../base/collections";
import type { Attributes, AttributeValue, Span } from "../spans/span";

const STATUS_ERROR = 2;

/** Spans as an OTLP JSON export request. */
export const encodeJson = (spans: readonly Span[]): string => JSON.stringify({ resourceSpans: resourceSpansOf(spans) });

/** One such request in pieces, for more spans than should be held at once. */
export async function* encodeJsonPieces(batches: AsyncIterable<readonly Span[]>): AsyncIterable<string> {
  yield '{"resourceSpans":[';
  let separator = "";
  for await (const spans of batches) {
    for (const entry of resourceSpansOf(spans)) {
      yield separator + JSON.stringify(entry);
      separator = ",";
    }
  }
  yield "]}";
}

function resourceSpansOf(spans: readonly Span[]): object[] {
  return [...groupBy(spans, (span) => span.resource)].map(([resource, ofResource]) => ({
    resource: { attributes: keyValues(resource) },
    scopeSpans: [...groupBy(ofResource, (span) => span.scope)].map(([name, ofScope]) => ({
      scope: { name },
      spans: ofScope.map(encodeSpan),
    })),
  }));
}

const nanoseconds = (us: number): string => `${us}000`;

/** Readers go by a removed value's length. In a list, it cannot be taken for the value itself. */
const removedAsLengths = ({ removed }: Span): Attributes =>
  Object.fromEntries(Object.entries(removed).map(([key, length]) => [key, [`${length} removed`]]));

function encodeSpan(span: Span): object {
  return {
    traceId: span.traceId,
    spanId: span.spanId,
    parentSpanId: span.parentId ?? undefined,
    name: span.name,
    kind: span.kind,
    startTimeUnixNano: nanoseconds(span.startUs),
    endTimeUnixNano: nanoseconds(span.endUs),
    attributes: keyValues({ ...removedAsLengths(span), ...span.attributes }),
    droppedAttributesCount: span.droppedBySender,
    events: span.events.map(({ name, timeUs, attributes }) => ({
      name,
      timeUnixNano: nanoseconds(timeUs),
      attributes: keyValues(attributes),
    })),
    status: span.failed ? { code: STATUS_ERROR } : {},
  };
}

const keyValues = (attributes: Attributes): object[] =>
  Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value) }));

function anyValue(value: AttributeValue): object {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  return Number.isSafeInteger(value) ? { intValue: String(value) } : { doubleValue: value };
}
