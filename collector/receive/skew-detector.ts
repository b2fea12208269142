import { LRUCache } from "lru-cache";
import { sourceOf } from "../../lib/sources";
import { extendStreak, isSkewed, type Skew, type Streak } from "../../lib/spans/clock-skew";
import { endMs, labelAt, serviceOf, type Attributes, type Span } from "../../lib/spans/span";

const REPORT_EVERY_MS = 10_000;

export interface SenderTime extends Pick<Skew, "service" | "instance"> {
  newestMs: number;
}

const isLive = (span: Span): boolean => {
  const source = sourceOf(span);
  return source !== undefined && !source.comesAfterCall;
};

/** Not for simulated calls, which run on a clock of their own. */
export function newestBySender(spans: readonly Span[]): SenderTime[] {
  const newest = new Map<Attributes, Span>();
  for (const span of spans)
    if (span.endUs > (newest.get(span.resource)?.endUs ?? -Infinity) && isLive(span)) newest.set(span.resource, span);
  return [...newest.values()].map((span) => ({
    service: serviceOf(span) ?? "",
    instance: labelAt(span.resource, "service.instance.id"),
    newestMs: endMs(span),
  }));
}

/** Compares each agent's newest span with the time at which it came. */
export class SkewDetector {
  readonly #senders = new LRUCache<string, { streak: Streak; reportedAtMs: number }>({ max: 10_000 });

  constructor(private readonly report: (skew: Skew) => void) {}

  see(senders: readonly SenderTime[], nowMs: number): void {
    for (const { newestMs, ...sender } of senders) {
      const [key, offsetMs] = [JSON.stringify(sender), newestMs - nowMs];
      const { streak: before, reportedAtMs = -Infinity } = this.#senders.get(key) ?? {};
      const streak = extendStreak(before, offsetMs, nowMs);
      const isDue = isSkewed(streak, offsetMs, nowMs) && Math.abs(nowMs - reportedAtMs) >= REPORT_EVERY_MS;
      this.#senders.set(key, { streak, reportedAtMs: isDue ? nowMs : reportedAtMs });
      if (isDue) this.report({ ...sender, offsetMs, seenAtMs: nowMs });
    }
  }
}
