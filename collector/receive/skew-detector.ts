import { LRUCache } from "lru-cache";
import { sourceOf } from "../../lib/sources";
import { extendStreak, isSkewed, type Skew, type Streak } from "../../lib/spans/clock-skew";
import { endMs, labelAt, serviceOf, type Attributes, type Span } from "../../lib/spans/span";
import { isSimulated } from "../../lib/turns/dimensions";

const REPORT_EVERY_MS = 10_000;

/** Compares each agent's newest span with the time at which it came. */
export class SkewDetector {
  readonly #senders = new LRUCache<string, { streak: Streak; reportedAtMs: number }>({ max: 10_000 });

  constructor(private readonly report: (skew: Skew) => void) {}

  see(spans: readonly Span[], nowMs: number): void {
    const newest = new Map<Attributes, Span>();
    for (const span of spans)
      if (span.endUs > (newest.get(span.resource)?.endUs ?? -Infinity) && sourceOf(span))
        newest.set(span.resource, span);

    for (const span of newest.values()) {
      // Simulated calls run on a clock of their own.
      if (isSimulated(span)) continue;
      const sender = { service: serviceOf(span) ?? "", instance: labelAt(span.resource, "service.instance.id") };
      const [key, offsetMs] = [JSON.stringify(sender), endMs(span) - nowMs];
      const { streak: before, reportedAtMs = -Infinity } = this.#senders.get(key) ?? {};
      const streak = extendStreak(before, offsetMs, nowMs);
      const isDue = isSkewed(streak, offsetMs, nowMs) && Math.abs(nowMs - reportedAtMs) >= REPORT_EVERY_MS;
      this.#senders.set(key, { streak, reportedAtMs: isDue ? nowMs : reportedAtMs });
      if (isDue) this.report({ ...sender, offsetMs, seenAtMs: nowMs });
    }
  }
}
