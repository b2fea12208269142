import { HOUR_MS } from "../base/duration";
import { numberAt, type Span } from "../spans/span";

/** No part of a turn takes an hour. A larger figure is a timestamp, or in the wrong unit. */
export const LONGEST_PLAUSIBLE_MS = HOUR_MS;

export const plausibleMs = (ms: number | null): number | null =>
  ms !== null && ms >= 0 && ms <= LONGEST_PLAUSIBLE_MS ? ms : null;

/** An attribute in seconds, as milliseconds. It may be negative: each reader knows what that means. */
export function secondsAsMs(span: Span, key: string): number | null {
  const seconds = numberAt(span.attributes, key);
  return seconds !== null && Math.abs(seconds * 1000) <= LONGEST_PLAUSIBLE_MS ? seconds * 1000 : null;
}
