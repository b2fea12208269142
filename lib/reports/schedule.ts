// Which periods a schedule owes. They are counted in calendar dates, so no change of the clocks makes or skips one.
import { DateTime } from "luxon";
import { MINUTE_MS } from "../base/duration";
import { WEEKDAYS, type Schedule } from "./settings";

/** After a longer stop, older periods are dropped. */
const MOST_CAUGHT_UP = 7;
/** A report at hour 0 waits for the spans of the day's last turns. */
const SETTLE_MS = 5 * MINUTE_MS;

export interface Period {
  /** The local date of its last day, as in 2026-12-06. It names the period. */
  lastDay: string;
  fromMs: number;
  toMs: number;
  /** The start of as many local days before. */
  baselineFromMs: number;
}

type Timing = Pick<Schedule, "every" | "timeZone" | "weekday" | "hour">;

/** A repeated hour is its first occurrence, and a skipped one is the time that the clocks jump to. */
function localMs({ year, month, day }: DateTime, hour: number, zone: string): number {
  const time = DateTime.fromObject({ year, month, day, hour }, { zone });
  return Math.min(...time.getPossibleOffsets().map((one) => one.toMillis()));
}

/** The latest periods that are due, oldest first. */
function duePeriods({ every, timeZone, weekday = "monday", hour }: Timing, nowMs: number): Period[] {
  const days = every === "week" ? 7 : 1;
  const startMs = (date: DateTime): number => localMs(date, 0, timeZone);
  const today = DateTime.fromMillis(nowMs, { zone: timeZone }).setZone("utc", { keepLocalTime: true }).startOf("day");
  const sendDay = today.minus({ days: (today.weekday + 6 - WEEKDAYS.indexOf(weekday)) % days });
  const isDue = nowMs >= Math.max(localMs(sendDay, hour, timeZone), startMs(sendDay) + SETTLE_MS);
  return Array.from({ length: MOST_CAUGHT_UP }, (_, back) => {
    const end = sendDay.minus({ days: days * (back + (isDue ? 0 : 1)) });
    return {
      lastDay: end.minus({ days: 1 }).toFormat("yyyy-MM-dd", { locale: "en-US" }),
      fromMs: startMs(end.minus({ days })),
      toMs: startMs(end),
      baselineFromMs: startMs(end.minus({ days: 2 * days })),
    };
  }).reverse();
}

/** What one channel is owed, oldest first, given the `lastDay` of each period that was ever queued for it. */
export function owedPeriods(timing: Timing, queuedDays: readonly string[], nowMs: number): Period[] {
  const due = duePeriods(timing, nowMs);
  if (queuedDays.length === 0) return due.slice(-1);
  // A period that was queued while the clock ran ahead must not hold back the ones before it.
  const latestDay = due.at(-1)?.lastDay ?? "";
  const reachedDay = queuedDays
    .filter((day) => day <= latestDay)
    .sort()
    .at(-1);
  return reachedDay === undefined ? [] : due.filter(({ lastDay }) => lastDay > reachedDay);
}
