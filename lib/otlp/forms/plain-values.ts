import { isMessage, type Message } from "../fields";

/** Attributes that were saved as plain JSON values, as OTLP's key-value list. */
export const toKeyValues = (entries: Iterable<[string, unknown]>): Message[] =>
  Array.from(entries, ([key, value]) => ({
    key,
    value: Array.isArray(value) ? { arrayValue: { values: value.map(toScalar) } } : toScalar(value),
  }));

function toScalar(value: unknown): Message {
  if (typeof value === "number") return { doubleValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  return typeof value === "string" ? { stringValue: value } : {};
}

export const entriesIn = (value: unknown): [string, unknown][] => (isMessage(value) ? Object.entries(value) : []);

/** Python's `2026-01-02T03:04:05.678901Z` or Go's `2026-01-02 03:04:05.6789 +0000 UTC`. */
const UTC_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(?:Z|\+00:00| \+0000 UTC)$/;

/** Nanoseconds since 1970. `Date` alone would drop all below a millisecond. */
export function parseUtcTime(value: unknown): string | null {
  const [, day, time, fraction = ""] = (typeof value === "string" && UTC_TIME.exec(value)) || [];
  const seconds = Date.parse(`${day}T${time}Z`) / 1000;
  return Number.isNaN(seconds) ? null : `${seconds}${fraction.padEnd(9, "0")}`;
}

/** A negative duration that was stored in 64 unsigned bits. Pipecat ends some turns before they start. */
export const unwrapDuration = (duration: number): number => (duration >= 2 ** 63 ? duration - 2 ** 64 : duration);

/** The spans of an OTLP request in its usual spelling, to be mended in place. */
export function* spansIn(entries: unknown, groupKey: string): Generator<Message> {
  const listIn = (value: unknown): Message[] => (Array.isArray(value) ? value.filter(isMessage) : []);
  for (const entry of listIn(entries)) for (const group of listIn(entry[groupKey])) yield* listIn(group.spans);
}
