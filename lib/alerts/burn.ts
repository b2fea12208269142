import type { Severity } from "../notify/notification";
import { burnRateOf, type BurnWindow, type BurnWindows } from "./burn-windows";
import type { Counts, Tally } from "./tally";
import type { Condition } from "./transition";

/** An open incident holds until the rate is this far under its limit, so that one near the limit does not flap. */
const HOLD = 0.9;
/** It takes this many times `minTurns` to show a recovery. Fewer can be one lucky call that missed a canary. */
export const RECOVERY = 4;

export interface Burn extends BurnWindow {
  long: Counts;
  short: Counts;
}

export interface BurnQuestion {
  objective: number;
  windows: BurnWindows;
  minTurns: number;
  nowMs: number;
  /** The severity of the incident that is open. */
  open: Severity | null;
  /** When the last page was resolved. */
  pageEndedMs: number | null;
}

export interface BurnVerdict {
  condition: Condition;
  /** The windows that decided it. */
  burn: Burn;
}

export function judgeBurn(tally: Tally, question: BurnQuestion): BurnVerdict {
  const { objective, windows, minTurns, nowMs, open, pageEndedMs } = question;
  const measure = (window: BurnWindow): Burn => ({
    ...window,
    long: tally.last(window.longMs, nowMs),
    short: tally.last(window.shortMs, nowMs),
  });
  const exceeds = (counts: Counts, rate: number): boolean => (burnRateOf(counts, objective) ?? 0) > rate;
  const isOver = ({ long, short, burnRate }: Burn, share = 1): boolean =>
    exceeds(long, burnRate * share) && exceeds(short, burnRate * share);
  // One slow turn among a service's first ten is 10% of them, and no reason to wake anyone.
  const hasEnough = ({ long }: Burn): boolean => long.total >= minTurns && long.bad >= minTurns / 2;
  // A page covers the tickets for the same turns, which would otherwise follow it for hours.
  const isCovered = ({ severity, shortMs }: BurnWindow): boolean =>
    severity === "ticket" && (open === "page" || (pageEndedMs !== null && nowMs - shortMs < pageEndedMs));

  const burns = windows.filter((window) => !isCovered(window)).map(measure);
  const breached = burns.find((burn) => isOver(burn) && hasEnough(burn));
  if (breached) return { condition: breached.severity, burn: breached };

  const [fast, slow] = [measure(windows[0]), measure(windows[1])];
  if (!open) {
    const early = burns.find((burn) => isOver(burn));
    if (slow.short.total === 0) return { condition: "no_data", burn: slow };
    return early ? { condition: "pending", burn: early } : { condition: "well", burn: slow };
  }
  if (fast.short.total === 0) return { condition: "no_data", burn: fast };
  const held = burns.find((burn) => isOver(burn, HOLD) && hasEnough(burn));
  if (held) return { condition: "lingering", burn: held };
  // Bad turns that merely grew old prove nothing: the newest ones must be good.
  const isStillBad = exceeds(tally.lastAtLeast(RECOVERY * minTurns, fast.shortMs, nowMs), slow.burnRate);
  return { condition: isStillBad ? "lingering" : "well", burn: fast };
}
