// An agent whose clock is wrong dates its turns outside every alert's window. Old spans alone do not show that, since
// imports and backlogs are old too. But only a live sender's times keep pace with the receiver's.
import { z } from "zod";
import { MINUTE_MS } from "../base/duration";
import { formatSpan } from "../overview/now";

export const skewSchema = z.object({
  service: z.string(),
  instance: z.string().nullable(),
  /** The sender's clock less the receiver's. */
  offsetMs: z.number(),
  seenAtMs: z.number(),
});
export type Skew = z.infer<typeof skewSchema>;

/** Less only delays an alert a little, and an exporter's batch can be as late. */
export const LEAST_SKEW_MS = 2 * MINUTE_MS;
const JITTER_MS = 30_000;
const ENOUGH = { requests: 4, ms: 3000 };

/** Requests of one sender whose newest spans were all about as far from the receiver's clock. */
export interface Streak {
  firstAtMs: number;
  firstOffsetMs: number;
  requests: number;
}

export function extendStreak(streak: Streak | undefined, offsetMs: number, nowMs: number): Streak {
  return streak && Math.abs(offsetMs - streak.firstOffsetMs) <= JITTER_MS
    ? { ...streak, requests: streak.requests + 1 }
    : { firstAtMs: nowMs, firstOffsetMs: offsetMs, requests: 1 };
}

export function isSkewed({ firstAtMs, firstOffsetMs, requests }: Streak, offsetMs: number, nowMs: number): boolean {
  // No delay can make a span come before its time.
  if (offsetMs > -LEAST_SKEW_MS) return offsetMs >= LEAST_SKEW_MS;
  const elapsedMs = nowMs - firstAtMs;
  const advancedMs = elapsedMs + offsetMs - firstOffsetMs;
  return requests >= ENOUGH.requests && elapsedMs >= ENOUGH.ms && advancedMs >= elapsedMs / 2;
}

export function describeSkew({ service, offsetMs }: Pick<Skew, "service" | "offsetMs">): string {
  // A span is a moment old when it comes, which would make 3 hours read as 2.
  const size = formatSpan(Math.round(Math.abs(offsetMs) / MINUTE_MS) * MINUTE_MS);
  const whose = service || "an unnamed service";
  return offsetMs > 0
    ? `The clock of ${whose} is ${size} ahead of Turnscope's.`
    : `The clock of ${whose} is ${size} behind Turnscope's, or its spans come that late.`;
}
