import { MINUTE_MS } from "../base/duration";
import type { Severity } from "../notify/notification";
import { judgeBurn, type Burn } from "./burn";
import { burnWindows, type Objective } from "./burn-windows";
import { resolveAfterMs, type Alerting } from "./settings";
import { minuteOf, Tally, type Bucket } from "./tally";
import { transition, type Open } from "./transition";

export interface ReplayedIncident {
  /** The highest that it reached. */
  severity: Severity;
  openedMs: number;
  /** When a ticket became a page. */
  escalatedMs: number | null;
  /** Null if it was still open at the end. */
  resolvedMs: number | null;
  /** What opened it, or escalated it. */
  burn: Burn;
}

/**
 * The incidents that an SLO's burn rates would have had, evaluated on each whole minute of the range. `minutes` are its
 * counts, oldest first, and should start `lookBackMs(slo)` before the range.
 */
export function replay(
  slo: Objective,
  minutes: readonly Bucket[],
  { fromMs, toMs }: { fromMs: number; toMs: number },
  alerting: Alerting,
): ReplayedIncident[] {
  const tally = new Tally(minutes);
  const fixed = { objective: slo.objective, windows: burnWindows(slo), minTurns: alerting.minTurns };
  const holdMs = resolveAfterMs(alerting);
  const incidents: ReplayedIncident[] = [];
  let open: Open | null = null;
  let pageEndedMs: number | null = null;

  const firstMs = minuteOf(Math.max(fromMs, minutes[0]?.startMs ?? toMs)) + MINUTE_MS;
  for (let nowMs = firstMs; nowMs <= toMs; nowMs += MINUTE_MS) {
    const { condition, burn } = judgeBurn(tally, { ...fixed, nowMs, open: open?.severity ?? null, pageEndedMs });
    const next = transition(open, condition, nowMs, holdMs);
    open = next.open;
    const last = incidents.at(-1);
    if (next.event === "opened") {
      incidents.push({ severity: burn.severity, openedMs: nowMs, escalatedMs: null, resolvedMs: null, burn });
    } else if (last && next.event === "escalated") {
      Object.assign(last, { severity: burn.severity, escalatedMs: nowMs, burn });
    } else if (last && next.event === "resolved") {
      last.resolvedMs = nowMs;
      if (last.severity === "page") pageEndedMs = nowMs;
    }
  }
  return incidents;
}
