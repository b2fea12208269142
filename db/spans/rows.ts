// Spans as text, a line each: the form in which they go into ClickHouse, come out of it, and pass between threads.
import { LRUCache } from "lru-cache";
import { groupBy } from "../../lib/base/collections";
import type { Attributes, Span } from "../../lib/spans/span";
import { raw } from "../clickhouse/sql";

/** Lines that each hold a JSON array of `ROW_COLUMNS`. A tab, which JSON has nowhere else, stands before the resource. */
export interface SpanRows {
  text: string;
  count: number;
}

export const ROW_COLUMNS = [
  ...["trace_hex", "span_hex", "parent_hex", "name", "scope", "kind", "start_us", "duration_us", "failed"],
  ...["dropped_by_sender", "attributes", "removed", "events", "resource"],
];

type StoredEvent = [name: string, offsetUs: number, attributes: Attributes];
type Fields = [
  traceId: string,
  spanId: string,
  parentId: string,
  name: string,
  scope: string,
  kind: number,
  startUs: number,
  durationUs: number,
  failed: boolean,
  droppedBySender: number,
  attributes: Attributes,
  removed: Span["removed"],
  events: StoredEvent[],
];

const NO_PARENT = "0".repeat(16);

/** A stored span's line. */
export const ROW_TEXT = raw(`concat('["', lower(hex(trace)), '","', lower(hex(span)), '","', lower(hex(parent)), '",',
  toJSONString(name), ',', toJSONString(scope), ',', toString(kind), ',', toString(start_us), ',', toString(duration_us), ',',
  toString(failed), ',', toString(dropped_by_sender), ',', attributes, ',', removed, ',', events, ',', char(9), resource, ']')`);

/** ClickHouse reads a JSON object or array into a String column as its text, which spares escaping it twice. */
export function encodeRows(spans: readonly Span[]): SpanRows {
  const resources = new Map<Attributes, string>();
  const lines = spans.map((span) => {
    const resource = resources.get(span.resource) ?? JSON.stringify(span.resource);
    resources.set(span.resource, resource);
    const fields: Fields = [
      span.traceId,
      span.spanId,
      span.parentId ?? NO_PARENT,
      span.name,
      span.scope,
      span.kind,
      span.startUs,
      span.endUs - span.startUs,
      span.failed,
      span.droppedBySender,
      span.attributes,
      span.removed,
      span.events.map(({ name, timeUs, attributes }) => [name, timeUs - span.startUs, attributes]),
    ];
    return `${JSON.stringify(fields).slice(0, -1)},\t${resource}]`;
  });
  return { text: lines.join("\n"), count: spans.length };
}

export function joinRows(parts: readonly SpanRows[]): SpanRows {
  const filled = parts.filter(({ count }) => count > 0);
  return { text: filled.map(({ text }) => text).join("\n"), count: filled.reduce((all, { count }) => all + count, 0) };
}

export const linesOf = (text: string): string[] => (text === "" ? [] : text.split("\n"));

/** The ids are copies, as a slice would keep the whole text in memory for as long as its call is held. */
export const linesByTrace = (text: string): Map<string, string[]> =>
  new Map(
    [...groupBy(linesOf(text), (line) => line.slice(1, 35))].map(([id, lines]) => [JSON.parse(id) as string, lines]),
  );

/** The spans of one sender share one object. */
const resources = new LRUCache<string, Attributes>({ maxSize: 4_000_000, sizeCalculation: (_, text) => text.length });

function parseResource(text: string): Attributes {
  let resource = resources.get(text);
  if (!resource) resources.set(JSON.stringify((resource = JSON.parse(text) as Attributes)), resource);
  return resource;
}

const MOST_SHARED = 20_000;
const texts = new Map<string, string>();

/** One copy of a text. The builder holds the latest spans of every live call, and most of their text is the same. */
function share(text: string): string {
  const known = texts.get(text);
  if (known !== undefined || text.length > 64) return known ?? text;
  if (texts.size >= MOST_SHARED) texts.clear();
  texts.set(text, text);
  return text;
}

export function parseLine(line: string): Span {
  const tab = line.indexOf("\t");
  const [
    traceId,
    spanId,
    parent,
    name,
    scope,
    kind,
    startUs,
    durationUs,
    failed,
    droppedBySender,
    attributes,
    removed,
    events,
  ] = JSON.parse(`${line.slice(0, tab - 1)}]`) as Fields;
  for (const key in attributes) {
    const value = attributes[key];
    if (typeof value === "string") attributes[key] = share(value);
  }
  return {
    traceId,
    spanId,
    parentId: parent === NO_PARENT ? null : parent,
    name: share(name),
    scope: share(scope),
    kind,
    startUs,
    endUs: startUs + durationUs,
    failed,
    attributes,
    removed,
    droppedBySender,
    events: events.map(([name, offsetUs, attributes]) => ({ name, timeUs: startUs + offsetUs, attributes })),
    resource: parseResource(line.slice(tab + 1, -1)),
  };
}
