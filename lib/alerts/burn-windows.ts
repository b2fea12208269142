import { durationMs, MINUTE_MS } from "../base/duration";
import { withoutFloatError } from "../base/rounding";
import type { Severity } from "../notify/notification";
import type { Slo } from "../slo/slo";
import type { Counts } from "./tally";

/** It breaches when both of its windows burn the budget faster than `burnRate`. */
export interface BurnWindow {
  severity: Severity;
  longMs: number;
  shortMs: number;
  burnRate: number;
}

export type Objective = Pick<Slo, "objective" | "window">;

// For 30 days, in minutes. Other windows scale these, down to `leastLong` and a short window of one minute.
// No rate can exceed 1 / (1 - objective), so a loose objective gets one that it can reach: at most that at which
// `mostLost` of the turns that ought to be good are bad. At 90%, the first row needs 10% + 0.8 × 90% = 82% bad.
const FAST = { severity: "page", long: 60, short: 5, leastLong: 5, burnRate: 14.4, mostLost: 0.8 } as const;
const SLOW = { severity: "page", long: 360, short: 30, leastLong: 10, burnRate: 6, mostLost: 0.6 } as const;
const DAY = { severity: "ticket", long: 1440, short: 120, leastLong: 20, burnRate: 3, mostLost: 0.3 } as const;
const DAYS = { severity: "ticket", long: 4320, short: 360, leastLong: 30, burnRate: 1, mostLost: 0 } as const;

export type BurnWindows = [fast: BurnWindow, slow: BurnWindow, day: BurnWindow, days: BurnWindow];

export function burnWindows({ objective, window }: Objective): BurnWindows {
  const scale = durationMs(window) / durationMs("30d");
  const scaled = (minutes: number, least: number): number => Math.max(Math.round(minutes * scale), least) * MINUTE_MS;
  const from = (row: typeof FAST | typeof SLOW | typeof DAY | typeof DAYS): BurnWindow => ({
    severity: row.severity,
    longMs: scaled(row.long, row.leastLong),
    shortMs: scaled(row.short, 1),
    burnRate: Math.min(row.burnRate, withoutFloatError(1 + (row.mostLost * objective) / (1 - objective))),
  });
  return [from(FAST), from(SLOW), from(DAY), from(DAYS)];
}

/** How far back an evaluation looks. */
export const lookBackMs = (slo: Objective): number => burnWindows(slo)[3].longMs;

/** At 1, the budget lasts exactly as long as the SLO's window. Null without turns. */
export const burnRateOf = ({ total, bad }: Counts, objective: number): number | null =>
  total === 0 ? null : withoutFloatError(bad / total / (1 - objective));
