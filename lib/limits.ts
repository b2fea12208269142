// What Turnscope takes at most. Each is far above real use; docs/limits.md says what happens past it.
import { groupBy } from "./base/collections";
import { compareText, type Span } from "./spans/span";

export const MIB = 2 ** 20;

export const LIMITS = {
  /** As OTLP recommends, before and after unzipping. */
  requestBytes: 64 * MIB,
  /** Of all the requests that a process is reading or storing. */
  bytesAtOnce: 160 * MIB,
  uploadSeconds: 120,
  /** A field can take two bytes to send and a hundred to hold. An attribute has four. */
  fieldsPerRequest: 4_000_000,
  spansPerRequest: 100_000,
  /** A resource and a scope are sent once, and stored with each of their spans. */
  repeatedBytesPerRequest: 128 * MIB,
  /** How long the first in a queue of requests has waited to be decoded. */
  queueSeconds: 1,
  /** How long stored spans have waited for the builder. */
  builderLagSeconds: 15,
  spansWaiting: 100_000,
  /** Maps within an attribute. */
  nesting: 16,
  /** With the names of the maps around it. */
  attributeNameLength: 512,
  spansPerTrace: 50_000,
  dimensionLength: 256,
  dimensionsPerTurn: 128,
  daysAhead: 366,
} as const;

export const stated = (limit: number): string => limit.toLocaleString("en-US");

/** A request that must be sent in smaller parts. */
export class TooLargeError extends Error {}

export const LONG_TRACE = `The trace has over ${stated(LIMITS.spansPerTrace)} spans, and only the earliest give turns. Start a new trace for each call.`;

const keyOf = ({ startUs, spanId }: Span): string => `${startUs}:${spanId}`;

/** Spans sent twice count once. */
export const countDistinct = (spans: readonly Span[]): number => new Set(spans.map(keyOf)).size;

const byStart = (a: Span, b: Span): number => a.startUs - b.startUs || compareText(a.spanId, b.spanId);

/** A trace's first span past the limit. Those that start with it or later give no turns. */
function firstTooMany(trace: readonly Span[]): Span | undefined {
  if (trace.length <= LIMITS.spansPerTrace) return undefined;
  return [...new Map(trace.map((span) => [keyOf(span), span])).values()].sort(byStart)[LIMITS.spansPerTrace];
}

/** The spans of one trace that give turns. */
export function withinTraceLimit(trace: readonly Span[]): readonly Span[] {
  const cut = firstTooMany(trace);
  return cut ? trace.filter(({ startUs }) => startUs < cut.startUs) : trace;
}

/** Spans that can give no turn whatever else arrives. The first too many stays, so that the cut can be found again. */
export function pastTraceLimit(spans: readonly Span[]): Set<Span> {
  if (spans.length <= LIMITS.spansPerTrace) return new Set();
  return new Set(
    [...groupBy(spans, (span) => span.traceId).values()].flatMap((trace) => {
      const cut = firstTooMany(trace);
      return cut ? trace.filter((span) => byStart(span, cut) > 0) : [];
    }),
  );
}

const LONG_DIMENSION = `A dimension's value was cut to ${LIMITS.dimensionLength} characters. Keep dimensions to short labels.`;
const MANY_DIMENSIONS = `The turn has over ${LIMITS.dimensionsPerTurn} dimensions, so the last of its tags were left out.`;

type Dimension = [name: string, value: string];

const isLong = ([, value]: Dimension): boolean => value.length > LIMITS.dimensionLength;
const tagsLast = ([a]: Dimension, [b]: Dimension): number =>
  Number(a.startsWith("tag.")) - Number(b.startsWith("tag.")) || compareText(a, b);

/** Adds to `warnings` if anything is cut. */
export function withinDimensionLimits(dimensions: Record<string, string>, warnings: string[]): Record<string, string> {
  const names = Object.keys(dimensions);
  const isTooMany = names.length > LIMITS.dimensionsPerTurn;
  if (!isTooMany && !names.some((name) => isLong([name, dimensions[name] ?? ""]))) return dimensions;
  const all = Object.entries(dimensions);
  const kept = new Set(all.toSorted(tagsLast).slice(0, LIMITS.dimensionsPerTurn));
  if (isTooMany) warnings.push(MANY_DIMENSIONS);
  if ([...kept].some(isLong)) warnings.push(LONG_DIMENSION);
  // The cut may fall inside a character.
  const cut = (value: string): string => `${value.slice(0, LIMITS.dimensionLength - 1).toWellFormed()}…`;
  return Object.fromEntries(
    all.filter((one) => kept.has(one)).map((one) => (isLong(one) ? [one[0], cut(one[1])] : one)),
  );
}
