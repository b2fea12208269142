import { z } from "zod";

export const MINUTE_MS = 60_000;
export const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };
const DURATION = /^(\d{1,9}(?:\.\d+)?) ?(ms|s|m|h|d|w)$/;

/** The length of a duration such as "5s" or "30d"; NaN for anything else. */
export function durationMs(text: string): number {
  const [, amount, unit = ""] = DURATION.exec(text) ?? [];
  return Math.round(Number(amount) * (UNIT_MS[unit] ?? NaN));
}

const ADVICE = "use a number and a unit, such as 15s, 5m, 1h or 30d";

/** A duration stays as it was written, so that it can be shown back in the same words. */
export const durationBetween = (least: string, most: string): z.ZodString =>
  z
    .string(ADVICE)
    .regex(DURATION, { error: ADVICE, abort: true })
    .refine((text) => durationMs(text) >= durationMs(least) && durationMs(text) <= durationMs(most), {
      error: `use from ${least} to ${most}`,
    });
