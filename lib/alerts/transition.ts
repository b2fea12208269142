// The life of an incident, which is the same for every kind of alert.
import type { Severity } from "../notify/notification";
import type { Timers } from "./incident";

/**
 * What one evaluation found. `pending` is trouble that is too brief, or on too few turns, to open an incident, and
 * `lingering` is not bad enough to open one. Both keep one open.
 */
export type Condition = Severity | "pending" | "lingering" | "well" | "no_data";

export interface Open {
  severity: Severity;
  /** Since when all has been well. */
  calmSinceMs: number | null;
}

export interface Transition {
  open: Open | null;
  event: "opened" | "escalated" | "resolved" | null;
}

export const isBreach = (condition: Condition): condition is Severity => condition === "page" || condition === "ticket";

/** A breach is pending until it has held for a time. A gap in the data that is shorter than that does not end it. */
export function holdBreach(
  before: Timers["breach"],
  condition: Condition,
  nowMs: number,
  forMs: number,
): { breach: Timers["breach"]; hasHeld: boolean } {
  if (!isBreach(condition))
    return {
      breach: condition === "well" || nowMs - (before?.lastMs ?? nowMs) >= forMs ? null : before,
      hasHeld: false,
    };
  const sinceMs = before?.sinceMs ?? nowMs;
  return { breach: { sinceMs, lastMs: nowMs }, hasHeld: nowMs - sinceMs >= forMs };
}

export function transition(open: Open | null, condition: Condition, nowMs: number, resolveAfterMs: number): Transition {
  if (isBreach(condition)) {
    const event = !open ? "opened" : open.severity === "ticket" && condition === "page" ? "escalated" : null;
    return { open: { severity: open && !event ? open.severity : condition, calmSinceMs: null }, event };
  }
  if (!open || condition === "no_data") return { open, event: null };
  if (condition !== "well") return { open: { ...open, calmSinceMs: null }, event: null };
  const calmSinceMs = open.calmSinceMs ?? nowMs;
  return nowMs - calmSinceMs >= resolveAfterMs
    ? { open: null, event: "resolved" }
    : { open: { ...open, calmSinceMs }, event: null };
}
